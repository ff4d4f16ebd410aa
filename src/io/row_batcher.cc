#include "io/row_batcher.h"

#include <algorithm>

namespace plateau::core {

RowBatcher::RowBatcher(const Schema& schema, const ReadOptions& options, std::string_view place_unit)
    : schema_(schema),
      options_(options),
      place_unit_(place_unit),
      takes_whole_tensors_(!std::ranges::all_of(schema.inputs(), &Field::batched)),
      example_(options.account) {
  for (const Field& field : schema.fields()) {
    row_shapes_.push_back(field.RowShape());
    row_.push_back({ValueList(options.account, field.dtype)});
    if (!field.is_feature) stacked_.push_back({ValueList(options.account, field.dtype)});
  }
}

std::optional<Batch> RowBatcher::Gather(Callback<Step()> read_row) {
  if (row_is_waiting_) AddRow();
  while (!Full() && read_row() == Step::kRow) {
    CompleteRow();
    row_is_waiting_ = true;
    if (!RowFits()) break;
    AddRow();
  }
  return has_rows() ? std::optional(TakeBatch()) : std::nullopt;
}

void RowBatcher::BeginRow(int64_t place) {
  row_place_ = place;
  for (Cell& cell : row_) {
    cell.values.Clear();
    cell.shape.reset();
  }
}

void RowBatcher::SetShape(size_t index, const Shape& shape) {
  const Field& field = schema_.fields()[index];
  Cell& cell = row_[index];
  cell.shape = FitShape(shape, row_shapes_[index]);
  cell.whole = !field.batched();
  // Beside an input without a batch dimension, such as the shape of a sparse tensor, the others may be whole too.
  const bool may_be_whole = takes_whole_tensors_ && !field.is_feature && field.shape.has_rank();
  if (may_be_whole && field.shape.Admits(shape)) {
    cell.shape = shape;
    cell.whole = true;
  }
  if (!cell.shape) {
    const auto describe = [](const auto& s) { return s.rank() == 0 ? "a single value" : "the shape " + s.ToString(); };
    throw InvalidArgument("{}: expected {}, got {}", field.subject, describe(row_shapes_[index]), describe(shape));
  }
}

void RowBatcher::CompleteRow() {
  if (const std::optional<size_t> input = schema_.example_input(); input && !Has(*input)) {
    for (size_t i = stacked_.size(); i < row_.size(); ++i) {
      if (Has(i)) example_.Add(schema_.fields()[i].name, row_[i].values);
    }
    example_.Finish(row_[*input].values);
    SetShape(*input, Shape());
  }
  for (size_t i = 0; i < stacked_.size(); ++i) {
    if (const Field& field = schema_.fields()[i]; field.required && !Has(i)) {
      throw InvalidArgument("{} {}: {} is missing", place_unit_, row_place_, field.subject);
    }
  }
}

bool RowBatcher::RowFits() const {
  for (size_t i = 0; has_rows() && i < stacked_.size(); ++i) {
    if (stacked_[i].shape != row_[i].shape) return false;
  }
  return true;
}

void RowBatcher::AddRow() {
  for (size_t i = 0; i < stacked_.size(); ++i) {
    stacked_[i].values.Append(row_[i].values);
    stacked_[i].shape = row_[i].shape;
    stacked_[i].whole = row_[i].whole;
  }
  places_.push_back(row_place_);
  row_is_waiting_ = false;
}

bool RowBatcher::Full() const {
  size_t bytes = 0;
  for (const Cell& cell : stacked_) bytes += cell.values.byte_size();
  return std::ssize(places_) >= (schema_.batchable() ? options_.batch_size : 1) || bytes >= options_.batch_bytes;
}

Batch RowBatcher::TakeBatch() {
  const int64_t rows = std::ssize(places_);
  Batch batch{.rows = rows, .places = std::exchange(places_, {}), .place_unit = place_unit_};
  const auto is_stacked = [](const Cell& cell) { return cell.shape && !cell.whole; };
  batch.is_stacked = std::ranges::any_of(stacked_, is_stacked);
  for (Cell& cell : stacked_) {
    Tensor& input = batch.inputs.emplace_back();
    if (cell.shape) input = cell.values.ToTensor(cell.whole ? *cell.shape : cell.shape->WithAxisInserted(0, rows));
    cell.values.Clear();
  }
  return batch;
}

}  // namespace plateau::core
