// SequenceExamples to tensors: a context like an Example, and lists that have a feature for each step.
#include <algorithm>

#include "base/pace.h"
#include "ops/features/feature_group.h"

namespace plateau::core {
namespace {

// Turns one feature list after another into outputs.
class ListWriter {
 public:
  ListWriter(KernelContext& c, const ExampleBatch& batch)
      : c_(c), batch_(batch), splits_(c.Scratch<int64_t>(batch.size() + 1)) {}

  void Sparse(const FeatureColumn& column, int indices_output, int values_output, int shape_output) {
    Measure(column);
    const bool batched = batch_.shape.rank() > 0;
    int64_t* next = c_.Output<int64_t>(indices_output, {value_count_, batched + 2}).data();
    ForEachLoadedStep([&](int64_t row, int64_t step, const FeatureValues& values) {
      for (const int64_t i : Paced(values.size())) {
        if (batched) *next++ = row;
        *next++ = step;
        *next++ = i;
      }
    });
    Concatenate(column, values_output);
    const int64_t shape[] = {batch_.size(), longest_, widest_};
    c_.SetVectorOutput(shape_output, std::span(shape).subspan(batched ? 0 : 1));
  }

  void Ragged(const FeatureColumn& column, int values_output, int outer_output, int inner_output) {
    Measure(column);
    Concatenate(column, values_output);
    const std::span<int64_t> inner = c_.Scratch<int64_t>(std::ssize(steps_) + 1);
    inner[0] = 0;
    for (const size_t i : Paced(steps_.size())) inner[i + 1] = inner[i] + steps_[i].size();
    if (batch_.shape.rank() > 0) {
      c_.SetIndexOutput(outer_output, column.spec.split_type, {std::ssize(splits_)}, splits_);
    } else {
      c_.ZeroOutput(outer_output, column.spec.split_type, {});  // A single example has no outer splits.
    }
    c_.SetIndexOutput(inner_output, column.spec.split_type, {std::ssize(inner)}, inner);
  }

  // Shorter lists are padded with zeros.
  void Dense(const FeatureColumn& column, bool may_be_missing, int output) {
    for (int64_t row = 0; row < batch_.size() && !may_be_missing; ++row) {
      CountWork();
      if (!FeatureColumn::IsPresent(column.serialized[row]))
        throw column.Fail(row, "the list is required, but missing");
    }
    Measure(column);
    ForEachLoadedStep([&](int64_t row, int64_t, const FeatureValues& values) { column.CheckSize(values, row); });
    Shape shape = batch_.shape;
    shape.Append(longest_);
    shape.Extend(column.spec.shape);
    Tensor& out = c_.ZeroOutput(output, column.spec.dtype, shape);
    ForEachLoadedStep([&](int64_t row, int64_t step, const FeatureValues& values) {
      values.CopyTo(out, (row * longest_ + step) * values.size());
    });
  }

  // Of the list that was written last.
  void Lengths(int output) {
    const std::span<int64_t> lengths = c_.Output<int64_t>(output, batch_.shape);
    for (const int64_t row : Paced(batch_.size())) lengths[row] = splits_[row + 1] - splits_[row];
  }

 private:
  void Measure(const FeatureColumn& column) {
    CheckDeadline();
    int64_t count = splits_[0] = longest_ = 0;
    for (const int64_t row : Paced(batch_.size())) {
      ForEachStep(column.serialized[row], [&](std::string_view) { ++count; });
      splits_[row + 1] = count;
      longest_ = std::max(longest_, count - splits_[row]);
    }
    if (count > std::ssize(room_)) room_ = c_.Scratch<FeatureValues>(count + std::ssize(room_));
    steps_ = room_.first(count);
    value_count_ = widest_ = 0;
    auto next = steps_.begin();
    for (const int64_t row : Paced(batch_.size())) {
      ForEachStep(column.serialized[row], [&](std::string_view feature) {
        const FeatureValues& values = *next++ = column.Parse(feature, row);
        value_count_ += values.size();
        widest_ = std::max(widest_, values.size());
      });
    }
  }

  template <class Visit>
  void ForEachLoadedStep(const Visit& visit) const {
    for (const int64_t row : Paced(batch_.size())) {
      for (const int64_t i : Paced(splits_[row], splits_[row + 1])) visit(row, i - splits_[row], steps_[i]);
    }
  }

  void Concatenate(const FeatureColumn& column, int output) {
    Tensor& out = c_.Output(output, column.spec.dtype, {value_count_});
    int64_t next = 0;
    for (const FeatureValues& values : Paced(steps_)) values.CopyTo(out, std::exchange(next, next + values.size()));
  }

  KernelContext& c_;
  const ExampleBatch& batch_;
  std::span<FeatureValues> room_;
  // Of the list that was measured last.
  std::span<FeatureValues> steps_;  // Within `room_`.
  std::span<int64_t> splits_;       // Where each example's steps start.
  int64_t longest_ = 0;             // The most steps in an example.
  int64_t widest_ = 0;              // The most values in a step.
  int64_t value_count_ = 0;
};

// Sets the outputs from `output` on. `may_be_missing(i, key)` is asked about each dense list.
void OutputLists(KernelContext& c, const FeatureGroup& group, const ExampleBatch& batch, int output, bool with_lengths,
                 Callback<bool(int, std::string_view)> may_be_missing) {
  const FeatureColumn* column = group.Locate(c, batch, ExamplePart::kFeatureLists).data();
  const int sparse = group.sparse_count(), dense = group.dense_count(), ragged = group.ragged_count();
  ListWriter writer(c, batch);
  for (int i = output; i < output + sparse; ++i) writer.Sparse(*column++, i, sparse + i, 2 * sparse + i);
  output += 3 * sparse;
  for (int i = 0; i < dense; ++i, ++column) {
    writer.Dense(*column, may_be_missing(i, column->key), output + i);
    if (with_lengths) writer.Lengths(output + dense + i);
  }
  output += 2 * dense;
  for (int i = output; i < output + ragged; ++i) writer.Ragged(*column++, i, ragged + i, 2 * ragged + i);
}

Kernel PrepareV1(const Attrs& attrs) {
  return [context = FeatureGroup(attrs, "context_", {}), lists = FeatureGroup(attrs, "feature_list_", {}),
          optional = attrs.Texts("feature_list_dense_missing_assumed_empty")](KernelContext& c) {
    const ExampleBatch batch(c, 0, 1);
    CheckExampleNames(c.Input(1), batch);
    OutputLists(c, lists, batch, OutputFeatures(c, context, batch, 2), true,
                [&](int, std::string_view key) { return std::ranges::find(optional, key) != optional.end(); });
  };
}

Kernel PrepareV2(const Attrs& attrs) {
  return [context = FeatureGroup(attrs, "context_", {KeySource::kVectors, 2}),
          lists = FeatureGroup(attrs, "feature_list_", {KeySource::kVectors, 5})](KernelContext& c) {
    const ExampleBatch batch(c, 0, 1);
    CheckExampleNames(c.Input(1), batch);
    const std::span<const bool> optional = c.Input(8).Values<bool>();
    if (optional.size() != lists.dense_count()) {
      throw InvalidArgument("feature_list_dense_missing_assumed_empty: expected {} values, got {}", lists.dense_count(),
                            optional.size());
    }
    OutputLists(c, lists, batch, OutputFeatures(c, context, batch, 9), true,
                [&](int i, std::string_view) { return optional[i]; });
  };
}

Kernel PrepareSingle(const Attrs& attrs) {
  const FeatureGroup context(attrs, "context_", {KeySource::kScalars, 2});
  const FeatureGroup lists(attrs, "feature_list_", {KeySource::kScalars, 2 + context.size()});
  return [context, lists](KernelContext& c) {
    const ExampleBatch batch(c, 0, 0);
    const auto optional = c.Input(1, "feature_list_dense_missing_assumed_empty", 1).Values<String>();
    OutputLists(
        c, lists, batch, OutputFeatures(c, context, batch, 2 + context.size() + lists.size()), false,
        [&](int, std::string_view key) { return std::ranges::find(optional, key, &String::view) != optional.end(); });
  };
}

constexpr OpDef kOps[] = {
    {"ParseSequenceExample",
     "serialized: string, debug_name: string, context_dense_defaults: Tcontext_dense -> "
     "context_sparse_indices: Ncontext_sparse * int64, context_sparse_values: context_sparse_types, "
     "context_sparse_shapes: Ncontext_sparse * int64, context_dense_values: Tcontext_dense, "
     "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
     "feature_list_sparse_values: feature_list_sparse_types, "
     "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
     "feature_list_dense_values: feature_list_dense_types, feature_list_dense_lengths: Nfeature_list_dense * int64; "
     "feature_list_dense_missing_assumed_empty, context_sparse_keys, context_dense_keys, feature_list_sparse_keys, "
     "feature_list_dense_keys, Ncontext_sparse = 0, Ncontext_dense = 0, Nfeature_list_sparse = 0, "
     "Nfeature_list_dense = 0, context_sparse_types = [], Tcontext_dense = [], feature_list_dense_types = [], "
     "context_dense_shapes = [], feature_list_sparse_types = [], feature_list_dense_shapes = []",
     PrepareV1},
    {"ParseSequenceExampleV2",
     "serialized: string, debug_name: string, context_sparse_keys: string, context_dense_keys: string, "
     "context_ragged_keys: string, feature_list_sparse_keys: string, feature_list_dense_keys: string, "
     "feature_list_ragged_keys: string, feature_list_dense_missing_assumed_empty: bool, "
     "context_dense_defaults: Tcontext_dense -> context_sparse_indices: Ncontext_sparse * int64, "
     "context_sparse_values: context_sparse_types, context_sparse_shapes: Ncontext_sparse * int64, "
     "context_dense_values: Tcontext_dense, context_ragged_values: context_ragged_value_types, "
     "context_ragged_row_splits: context_ragged_split_types, "
     "feature_list_sparse_indices: Nfeature_list_sparse * int64, "
     "feature_list_sparse_values: feature_list_sparse_types, "
     "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
     "feature_list_dense_values: feature_list_dense_types, feature_list_dense_lengths: Nfeature_list_dense * int64, "
     "feature_list_ragged_values: feature_list_ragged_value_types, "
     "feature_list_ragged_outer_splits: feature_list_ragged_split_types, "
     "feature_list_ragged_inner_splits: feature_list_ragged_split_types; Ncontext_sparse = 0, Tcontext_dense = [], "
     "context_sparse_types = [], context_ragged_value_types = [], context_ragged_split_types = [], "
     "context_dense_shapes = [], Nfeature_list_sparse = 0, Nfeature_list_dense = 0, feature_list_dense_types = [], "
     "feature_list_sparse_types = [], feature_list_ragged_value_types = [], feature_list_ragged_split_types = [], "
     "feature_list_dense_shapes = []",
     PrepareV2},
    {"ParseSingleSequenceExample",
     "serialized: string, feature_list_dense_missing_assumed_empty: string, "
     "context_sparse_keys: Ncontext_sparse * string, context_dense_keys: Ncontext_dense * string, "
     "feature_list_sparse_keys: Nfeature_list_sparse * string, "
     "feature_list_dense_keys: Nfeature_list_dense * string, context_dense_defaults: Tcontext_dense, "
     "debug_name: string -> context_sparse_indices: Ncontext_sparse * int64, "
     "context_sparse_values: context_sparse_types, context_sparse_shapes: Ncontext_sparse * int64, "
     "context_dense_values: Tcontext_dense, feature_list_sparse_indices: Nfeature_list_sparse * int64, "
     "feature_list_sparse_values: feature_list_sparse_types, "
     "feature_list_sparse_shapes: Nfeature_list_sparse * int64, "
     "feature_list_dense_values: feature_list_dense_types; Ncontext_sparse = 0, Ncontext_dense = 0, "
     "Nfeature_list_sparse = 0, Nfeature_list_dense = 0, context_sparse_types = [], Tcontext_dense = [], "
     "feature_list_dense_types = [], context_dense_shapes = [], feature_list_sparse_types = [], "
     "feature_list_dense_shapes = []",
     PrepareSingle},
};
const OpFamily kFamily("Features", kOps);

}  // namespace
}  // namespace plateau::core
