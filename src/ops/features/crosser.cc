#include "ops/features/crosser.h"

#include <algorithm>
#include <charconv>

#include "base/pace.h"
#include "format/hashes.h"
#include "ops/strings/each_string.h"

namespace plateau::core {

Crosser::Crosser(KernelContext& c, int column_count) : c_(c), columns_(c.Scratch<Column>(column_count)) {}

void Crosser::Add(const Column& column, int64_t rows) {
  if (const DType dtype = column.values->dtype(); dtype != DType::kInt64 && dtype != DType::kString) {
    throw InvalidArgument("column {}: expected int64 or string values, got {}", added_, dtype);
  }
  if (added_ > 0 && rows != rows_) throw InvalidArgument("column {}: expected {} rows, got {}", added_, rows_, rows);
  rows_ = rows;
  columns_[added_++] = column;
}

void Crosser::AddSparse(int indices_input, int values_input, int shape_input) {
  const Tensor& values = c_.Input(values_input, "values", 1);
  const Tensor& indices = c_.Input(indices_input, "indices", 2);
  const std::span<const int64_t> shape = c_.Input(shape_input, "shapes", 1).Values<int64_t>();
  if (indices.shape() != Shape{values.size(), 2} || shape.size() != 2 || shape[0] < 0) {
    throw InvalidArgument("column {}: expected a sparse matrix, got indices of {} for {} values in the shape {}",
                          added_, indices.shape(), values.size(), ListToString(shape));
  }
  // As in TensorFlow, a value whose row is out of order ends the column.
  const std::span<const int64_t> coordinates = indices.Values<int64_t>();
  const std::span<int64_t> splits = c_.Scratch<int64_t>(CheckedAdd(shape[0], 1));
  int64_t next = splits[0] = 0;
  Pace pace;
  for (int64_t row = 0; row < shape[0]; splits[++row] = next) {
    pace.Step();
    for (; next < values.size() && coordinates[2 * next] == row; pace.Step()) ++next;
  }
  Add({&values, splits.data(), 0}, shape[0]);
}

void Crosser::AddRagged(int values_input, int splits_input) {
  const Tensor& values = c_.Input(values_input, "ragged_values", 1);
  const int64_t rows = c_.Input(splits_input, "ragged_row_splits", 1).size() - 1;
  const std::span<const int64_t> splits = c_.Indices(splits_input);
  if (rows < 0 || splits[0] != 0 || splits.back() != values.size() || !std::ranges::is_sorted(splits)) {
    throw InvalidArgument("column {}: expected row splits that rise from 0 to {}", added_, values.size());
  }
  Add({&values, splits.data(), 0}, rows);
}

void Crosser::AddDense(int values_input) {
  const Tensor& values = c_.Input(values_input, "dense_inputs", 2);
  Add({&values, nullptr, values.dim(1)}, values.dim(0));
}

bool Crosser::HasOneCrossPerRow() const {
  return std::ranges::all_of(columns_,
                             [](const Column& column) { return column.splits == nullptr && column.width == 1; });
}

std::span<const int64_t> Crosser::Count() {
  splits_ = c_.Scratch<int64_t>(CheckedAdd(rows_, 1));
  if (HasOneCrossPerRow()) {
    PacedIota(splits_.begin(), splits_.end(), int64_t{0});
    return splits_;
  }
  splits_[0] = 0;
  for (const int64_t row : Paced(rows_)) {
    int64_t count = 1;
    for (const Column& column : columns_) count = CheckedMultiply(count, column.Start(row + 1) - column.Start(row));
    splits_[row + 1] = CheckedAdd(splits_[row], count);
  }
  return splits_;
}

// Calls `visit(cross, picks, kept)`: the index of a value in each column, of which the first `kept` are as they
// were in the previous call.
template <class Visit>
void Crosser::ForEachCross(const Visit& visit) {
  const std::span<int64_t> picks = c_.Scratch<int64_t>(std::ssize(columns_));
  for (const int64_t row : Paced(rows_)) {
    for (const size_t i : Paced(picks.size())) picks[i] = columns_[i].Start(row);
    size_t kept = 0;
    for (const int64_t cross : Paced(splits_[row], splits_[row + 1])) {
      visit(cross, picks, kept);
      for (kept = picks.size() - 1; ++picks[kept] == columns_[kept].Start(row + 1) && kept > 0; --kept) {
        picks[kept] = columns_[kept].Start(row);
      }
    }
  }
}

void Crosser::OutputJoined(int output, std::string_view separator) {
  struct Part {
    std::string_view text;
    char digits[20];
  };
  const std::span<Part> parts = c_.Scratch<Part>(std::ssize(columns_));
  Tensor& out = c_.Output(output, DType::kString, {splits_.back()});
  ForEachCross([&](int64_t cross, std::span<const int64_t> picks, size_t kept) {
    for (const size_t i : Paced(kept, picks.size())) {
      const Tensor& values = *columns_[i].values;
      auto& [text, digits] = parts[i];
      if (values.dtype() == DType::kString) {
        text = values.Values<String>()[picks[i]];
      } else {
        text = {digits, std::to_chars(digits, std::end(digits), values.Values<int64_t>()[picks[i]]).ptr};
      }
    }
    SetJoined(out, cross, std::ssize(parts), separator, [&](int64_t i) { return parts[i].text; });
  });
}

void Crosser::OutputHashed(int output, std::optional<uint64_t> seed, int64_t buckets, ValueHash hash) {
  const uint64_t modulus = buckets > 0 ? buckets : INT64_MAX;
  const std::span<int64_t> out = c_.Output<int64_t>(output, {splits_.back()});
  if (HasOneCrossPerRow()) {
    // A column at a time, so that the CPU can work on several rows at once.
    for (const size_t i : Paced(columns_.size())) {
      for (const int64_t row : Paced(rows_)) {
        const uint64_t value = hash(*columns_[i].values, row, /*dense=*/true);
        out[row] = static_cast<int64_t>(i > 0  ? FingerprintPair(out[row], value)
                                        : seed ? FingerprintPair(*seed, value)
                                               : value);
      }
    }
    for (int64_t& cross : Paced(out)) cross = static_cast<int64_t>(static_cast<uint64_t>(cross) % modulus);
    return;
  }
  const std::span<uint64_t> partial = c_.Scratch<uint64_t>(std::ssize(columns_));  // The hash up to each column.
  ForEachCross([&](int64_t cross, std::span<const int64_t> picks, size_t kept) {
    for (const size_t i : Paced(kept, picks.size())) {
      const uint64_t value = hash(*columns_[i].values, picks[i], columns_[i].splits == nullptr);
      partial[i] = i > 0 ? FingerprintPair(partial[i - 1], value) : seed ? FingerprintPair(*seed, value) : value;
    }
    out[cross] = static_cast<int64_t>(partial.back() % modulus);
  });
}

}  // namespace plateau::core
