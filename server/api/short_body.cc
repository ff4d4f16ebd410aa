#include "server/api/short_body.h"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>
#include <limits>

namespace plateau::core {
namespace {

// These bound the memory that is not charged, and the work that is lost if the general reader must start again.
constexpr size_t kMostBodyBytes = 64 << 10;
constexpr size_t kMostValueBytes = 16 << 10;
constexpr int kMostDepth = 6;
static_assert(kMostDepth < kMaxRank);

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// A method returns false when it meets something that only the general reader handles.
class ShortBody {
 public:
  ShortBody(std::string_view body, const Schema& schema)
      : at_(body.data()), end_(at_ + body.size()), schema_(schema), columns_(schema.inputs().size()) {
    cells_.reserve(columns_.size());
  }

  bool Read() {
    bool has_data = false;
    const bool is_read = ReadObject([&](std::string_view key) {
      if (key == "signature_name") return ReadString().has_value();
      if (std::exchange(has_data, true)) return false;
      return key == "inputs" ? ReadCells() : key == "instances" && ReadInstances();
    });
    return is_read && has_data;
  }

  Batch Take(const Account& account) {
    constexpr size_t kAlignment = sizeof(int64_t);
    size_t total = 0;
    for (Column& column : columns_) {
      column.offset = total;
      total += (column.bytes + kAlignment - 1) / kAlignment * kAlignment;
    }
    Tensor whole = Tensor::Allocate(account, DType::kUInt8, {static_cast<int64_t>(total)});
    Batch batch{.inputs = std::vector<Tensor>(columns_.size(), whole), .rows = rows_};
    for (size_t i = 0; i < columns_.size(); ++i) {
      const Column& column = columns_[i];
      Shape shape;
      if (rows_) shape.Append(*rows_);
      for (int axis = 0; axis < column.rank; ++axis) shape.Append(column.dims[axis]);
      batch.inputs[i].Narrow(static_cast<int64_t>(column.offset), {static_cast<int64_t>(column.bytes)});
      batch.inputs[i].Bitcast(schema_.inputs()[i].dtype, shape);
    }
    const std::byte* from = values_.data();
    for (const auto& [column, bytes] : cells_) {
      std::memcpy(whole.mutable_bytes() + column->offset, from, bytes);
      column->offset += bytes;
      from += bytes;
    }
    return batch;
  }

 private:
  struct Column {
    // The shape of each cell in the column, which the first cell sets.
    int rank = -1;
    std::array<int, kMostDepth> dims{};
    int cells = 0;
    size_t bytes = 0, offset = 0;
  };
  struct Cell {
    Column* column;
    size_t bytes;
  };

  char Peek() {
    for (; at_ != end_; ++at_) {
      if (*at_ > ' ' || (*at_ != ' ' && *at_ != '\n' && *at_ != '\r' && *at_ != '\t')) return *at_;
    }
    return '\0';
  }
  bool Skip(char c) {
    if (Peek() != c) return false;
    ++at_;
    return true;
  }

  std::optional<std::string_view> ReadString() {
    if (!Skip('"')) return std::nullopt;
    const char* begin = at_;
    at_ = std::find_if(at_, end_, [](unsigned char c) { return c == '"' || c == '\\' || c < ' '; });
    if (at_ == end_ || *at_ != '"') return std::nullopt;
    return std::string_view(begin, at_++);
  }

  template <class ReadValue>
  bool ReadObject(ReadValue read_value) {
    if (!Skip('{')) return false;
    do {
      const std::optional<std::string_view> key = ReadString();
      if (!key || !Skip(':') || !read_value(*key)) return false;
    } while (Skip(','));
    return Skip('}');
  }

  bool ReadInstances() {
    if (!Skip('[')) return false;
    for (rows_ = 0; ReadCells();) {
      ++*rows_;
      if (!Skip(',')) return Skip(']');
    }
    return false;
  }

  // One for each input.
  bool ReadCells() {
    if (Peek() != '{') return columns_.size() == 1 && ReadCell(0);
    size_t count = 0, next = 0;
    const bool is_read = ReadObject([&](std::string_view key) {
      const bool is_next = next < columns_.size() && schema_.inputs()[next].name == key;
      const std::optional<size_t> index = is_next ? next : schema_.FindInput(key);
      if (!index || key == "b64") return false;
      next = *index + 1;
      ++count;
      return ReadCell(*index);
    });
    return is_read && count == columns_.size();
  }

  bool ReadCell(size_t input) {
    Column& column = columns_[input];
    const size_t before = used_;
    if (column.cells++ != rows_.value_or(0) || !ReadLevel(schema_.inputs()[input].dtype, column, 0)) return false;
    column.bytes += cells_.emplace_back(Cell{&column, used_ - before}).bytes;
    return true;
  }

  bool ReadLevel(DType dtype, Column& column, int depth) {
    if (!Skip('[')) {
      if (column.rank < 0) column.rank = depth;
      return column.rank == depth && ReadNumber(dtype);
    }
    int length = 0;
    do {
      if (depth == kMostDepth || !ReadLevel(dtype, column, depth + 1)) return false;
      ++length;
    } while (Skip(','));
    if (column.dims[depth] == 0) column.dims[depth] = length;
    return column.dims[depth] == length && Skip(']');
  }

  bool ReadNumber(DType dtype) {
    if (!StartsJsonNumber()) return false;
    if (dtype == DType::kInt32) return ReadInteger<int32_t>();
    if (dtype == DType::kInt64) return ReadInteger<int64_t>();
    double value = 0;
    const auto [end, error] = fast_float::from_chars(at_, end_, value);
    at_ = end;
    if (error != std::errc() || std::abs(value) > std::numeric_limits<float>::max()) return false;
    return dtype == DType::kFloat32 ? Store(static_cast<float>(value)) : dtype == DType::kFloat64 && Store(value);
  }

  // from_chars would also take "01", "1.", ".5" and "inf".
  bool StartsJsonNumber() const {
    const char* first = at_ + (at_ != end_ && *at_ == '-');
    const char* after = first;
    while (after != end_ && IsDigit(*after)) ++after;
    if (after == first || end_ - after < 2 || (*first == '0' && after - first > 1)) return false;
    return after[0] != '.' || IsDigit(after[1]);
  }

  template <class Integer>
  bool ReadInteger() {
    Integer value = 0;
    const auto [end, error] = std::from_chars(at_, end_, value);
    at_ = end;
    return error == std::errc() && Store(value);
  }

  template <class T>
  bool Store(T value) {
    if (used_ + sizeof(T) > values_.size()) return false;
    std::memcpy(values_.data() + used_, &value, sizeof(T));
    used_ += sizeof(T);
    return true;
  }

  const char* at_;
  const char* const end_;
  const Schema& schema_;
  std::optional<int64_t> rows_;  // Only for "instances".
  std::vector<Column> columns_;  // One for each input.
  std::vector<Cell> cells_;      // In the order of the text, as their values are.
  size_t used_ = 0;
  std::array<std::byte, kMostValueBytes> values_;
};

}  // namespace

std::optional<Batch> ReadShortBody(std::string_view body, const Schema& schema, const Account& account) {
  if (body.size() > kMostBodyBytes) return std::nullopt;
  ShortBody reader(body, schema);
  if (!reader.Read()) return std::nullopt;
  return reader.Take(account);
}

}  // namespace plateau::core
