#pragma once

#include <map>

#include "base/callback.h"
#include "base/float8.h"
#include "io/batch.h"
#include "io/example_features.h"
#include "io/schema.h"

namespace plateau::core {

// Stacks the rows of any format into batches. A batch ends early before a row of other shapes, so sequences of
// different lengths need no padding.
class RowBatcher {
 public:
  // The schema and the options must outlive the batcher. `take` is given each batch.
  RowBatcher(const Schema& schema, const ReadOptions& options, std::string_view place_unit,
             std::function<void(Batch)> take);

  const Schema& schema() const { return schema_; }
  const ReadOptions& options() const { return options_; }

  // `read` appends the values of each field that the row has, and says their shape. It may throw for a bad row.
  void AddRow(int64_t place, std::string_view text, Callback<void()> read);
  bool Has(size_t field) const { return columns_[field].is_in_row; }
  ValueList& Values(size_t field) { return columns_[field].values; }
  void SetShape(size_t field, const Shape& shape);
  // Whether an empty cell or a null means that the row does not have the field.
  bool LeavesOutMissing(const Field& field) const {
    return !field.required && !options_.as_served &&
           (field.is_feature || !options_.missing_as_nan || !IsAnyFloat(field.dtype));
  }
  void Keep(std::string_view text, bool is_json) { row_kept_.push_back({std::string(text), is_json}); }

  // Throws `error`, unless it is the fault of this row alone and such rows are skipped.
  void Reject(int64_t place, std::string_view text, const Error& error);
  // A run of these tensors as they are.
  void AddWhole(std::vector<Tensor> inputs, std::vector<int64_t> places);
  // Ends the batch.
  void Flush();

  // For a column or a key that the model does not read. Throws if it may be a misspelling of an optional field that
  // `is_given` denies. Returns whether the user should be told of it, which is once, unless a flag names it.
  bool PassOver(std::string_view name, Callback<bool(size_t field)> is_given);

 private:
  // The values of the batch's rows, and after them those of the row that is being read.
  struct Column {
    ValueList values;
    PartialShape declared_row;
    int64_t stacked_count = 0;
    std::optional<Shape> shape;  // What each row adds to the tensor. Nothing if the batch lacks the field.
    bool is_whole = false;       // Whether that is the tensor itself.
    // The same for the latest row that had the field, with the shape in which that row gave it.
    std::optional<Shape> row_shape;
    bool row_is_whole = false;
    Shape given_shape;
    bool is_in_row = false;
  };

  void CompleteRow(int64_t place);

  const Schema& schema_;
  const ReadOptions& options_;
  const std::function<void(Batch)> take_;
  const bool takes_whole_tensors_;
  ExampleWriter example_;
  std::vector<Column> columns_;  // One for each field.
  std::vector<KeptCell> row_kept_;
  Batch batch_;
  size_t text_bytes_ = 0;
  std::map<std::string, std::vector<size_t>, std::less<>> passed_over_;  // With the fields that each name resembles.
};

}  // namespace plateau::core
