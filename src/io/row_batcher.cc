#include "io/row_batcher.h"

#include <algorithm>
#include <numeric>

#include "io/text.h"

namespace plateau::core {
namespace {

// Whether one name contains the other, or they are within an edit distance of two, or of a third of the longer name.
bool Resembles(std::string a, std::string b) {
  if (a.size() > b.size()) std::swap(a, b);
  if (a.size() >= 3 && b.find(a) != std::string::npos) return true;
  std::vector<size_t> edits(b.size() + 1);
  std::iota(edits.begin(), edits.end(), 0);
  for (const char letter : a) {
    for (size_t j = 1, diagonal = edits[0]++; j <= b.size(); ++j)
      diagonal = std::exchange(edits[j], std::min({edits[j] + 1, edits[j - 1] + 1, diagonal + (letter != b[j - 1])}));
  }
  return edits.back() <= std::max<size_t>(a.size() < 3 ? 1 : 2, b.size() / 3);
}

}  // namespace

RowBatcher::RowBatcher(const Schema& schema, const ReadOptions& options, std::string_view place_unit,
                       std::function<void(Batch)> take)
    : schema_(schema),
      options_(options),
      take_(std::move(take)),
      takes_whole_tensors_(!std::ranges::all_of(schema.inputs(), &Field::batched)),
      example_(options.account),
      batch_{.rows = 0, .place_unit = place_unit} {
  columns_.reserve(schema.fields().size());
  for (const Field& field : options.as_served ? schema.inputs() : schema.fields())
    columns_.push_back(
        {ValueList(options.account, field.dtype), options.as_served ? PartialShape() : field.RowShape()});
}

void RowBatcher::AddRow(int64_t place, std::string_view text, Callback<void()> read) {
  row_kept_.clear();
  for (Column& column : columns_) {
    column.is_in_row = false;
    if (column.values.size() > column.stacked_count) column.values.Truncate(column.stacked_count);
  }
  try {
    read();
    if (!options_.as_served) CompleteRow(place);
  } catch (const Error& error) {
    return Reject(place, text, error);
  }
  const std::span inputs = std::span(columns_).first(schema_.inputs().size());
  for (size_t i = 0; batch_.rows > 0 && i < inputs.size(); ++i) {
    const Column& column = inputs[i];
    const bool is_in_both = column.is_in_row && column.shape;
    if (is_in_both ? column.shape == column.row_shape : !column.is_in_row && !column.shape) continue;
    if (options_.as_served) {
      const std::string& subject = schema_.fields()[i].subject;
      if (!is_in_both) throw InvalidArgument("line {}: {} is in some rows but not all", place, subject);
      throw InvalidArgument("line {}: {}: expected the shape {} like the row before, got {}", place, subject,
                            *column.shape, *column.row_shape);
    }
    Flush();
  }
  size_t bytes = 0;
  for (Column& column : inputs) {
    if (batch_.rows == 0) {
      column.shape = column.is_in_row ? column.row_shape : std::nullopt;
      column.is_whole = column.row_is_whole;
    }
    column.stacked_count = column.values.size();
    bytes += column.values.byte_size();
  }
  batch_.rows = batch_.rows.value_or(0) + 1;
  if (options_.as_served) return;
  batch_.places.push_back(place);
  for (KeptCell& cell : row_kept_) text_bytes_ += batch_.kept.emplace_back(std::move(cell)).text.size();
  if (options_.skips_bad_rows) text_bytes_ += batch_.texts.emplace_back(text).size();
  if (batch_.rows >= (schema_.batchable() ? options_.batch_size : 1) || bytes + text_bytes_ >= options_.batch_bytes)
    Flush();
}

void RowBatcher::SetShape(size_t index, const Shape& shape) {
  const Field& field = schema_.fields()[index];
  Column& column = columns_[index];
  column.is_in_row = true;
  if (column.row_shape && shape == column.given_shape) return;
  column.given_shape = shape;
  // If any input has no batch dimension, such as the shape of a sparse tensor, a row may give the other inputs as whole
  // tensors too.
  const bool may_be_whole = takes_whole_tensors_ && !options_.as_served && !field.is_feature;
  const bool is_given_whole = may_be_whole && field.shape.has_rank() && field.shape.Admits(shape);
  column.row_is_whole = is_given_whole || (may_be_whole && !field.batched());
  column.row_shape = is_given_whole ? shape : FitShape(shape, column.declared_row);
  if (column.row_shape) return;
  const auto describe = [](const auto& s) { return s.rank() == 0 ? "a single value" : "the shape " + s.ToString(); };
  throw InvalidArgument("{}: expected {}, got {}", field.subject, describe(column.declared_row), describe(shape));
}

void RowBatcher::CompleteRow(int64_t place) {
  if (const std::optional<size_t> input = schema_.example_input(); input && !Has(*input)) {
    for (size_t i = schema_.inputs().size(); i < columns_.size(); ++i) {
      if (Has(i)) example_.Add(schema_.fields()[i].name, Values(i));
    }
    example_.Finish(Values(*input));
    SetShape(*input, Shape());
  }
  for (size_t i = 0; i < schema_.inputs().size(); ++i) {
    if (const Field& field = schema_.fields()[i]; field.required && !Has(i))
      throw InvalidArgument("{} {}: {} is missing", batch_.place_unit, place, field.subject);
  }
}

void RowBatcher::Reject(int64_t place, std::string_view text, const Error& error) {
  if (!options_.skips_bad_rows || error.code() != Code::kInvalidArgument) throw error;
  batch_.bad_rows.push_back({place, std::string(error.message()), std::string(text)});
  text_bytes_ += text.size();
  if (std::ssize(batch_.bad_rows) >= options_.batch_size || text_bytes_ >= options_.batch_bytes) Flush();
}

void RowBatcher::AddWhole(std::vector<Tensor> inputs, std::vector<int64_t> places) {
  if (!options_.kept.empty()) throw InvalidArgument("--keep needs rows, and this request is one run of whole tensors");
  Flush();
  take_({.inputs = std::move(inputs), .places = std::move(places), .place_unit = batch_.place_unit});
}

void RowBatcher::Flush() {
  const int64_t rows = batch_.rows.value_or(0);
  if (rows == 0 && batch_.bad_rows.empty()) return;
  batch_.is_stacked = false;
  batch_.inputs.resize(schema_.inputs().size());
  for (size_t i = 0; rows > 0 && i < batch_.inputs.size(); ++i) {
    Column& column = columns_[i];
    column.stacked_count = 0;
    if (!column.shape) continue;
    const Shape shape = column.is_whole ? *column.shape : column.shape->WithAxisInserted(0, rows);
    batch_.inputs[i] = column.values.Take(WithDeclaredTail(shape, schema_.fields()[i].shape));
    batch_.is_stacked |= !column.is_whole;
  }
  text_bytes_ = 0;
  take_(std::exchange(batch_, {.rows = 0, .place_unit = batch_.place_unit}));
}

bool RowBatcher::PassOver(std::string_view name, Callback<bool(size_t field)> is_given) {
  constexpr size_t kMostRemembered = 4096, kLongestName = 256;
  name = name.substr(0, kLongestName);
  const auto is_same = [name](const std::string& other) { return IsSameName(name, other); };
  if (std::ranges::any_of(options_.kept, is_same) || std::ranges::any_of(options_.ignored, is_same)) return false;
  auto entry = passed_over_.find(name);
  const bool is_new = entry == passed_over_.end();
  if (is_new) {
    if (passed_over_.size() == kMostRemembered) passed_over_.clear();
    entry = passed_over_.try_emplace(std::string(name)).first;
    for (size_t i = 0; i < schema_.fields().size(); ++i) {
      const Field& field = schema_.fields()[i];
      if (!field.required && Resembles(AsciiLower(name), AsciiLower(field.name))) entry->second.push_back(i);
    }
  }
  for (const size_t field : entry->second) {
    if (is_given(field)) continue;
    throw InvalidArgument(
        "{} may be a misspelling of {}, which is left out; rename it, or name it with --ignore or --keep",
        Excerpt(name), schema_.fields()[field].subject);
  }
  return is_new;
}

}  // namespace plateau::core
