// Examples to dense, sparse and ragged tensors.
#include <algorithm>

#include "base/pace.h"
#include "ops/features/feature_group.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Turns one feature after another into outputs.
class FeatureWriter {
 public:
  FeatureWriter(KernelContext& c, const ExampleBatch& batch)
      : c_(c),
        batch_(batch),
        rows_(c.Scratch<FeatureValues>(batch.size())),
        splits_(c.Scratch<int64_t>(batch.size() + 1)) {}

  void Sparse(const FeatureColumn& column, int indices_output, int values_output, int shape_output) {
    Measure(column);
    const bool batched = batch_.shape.rank() > 0;
    int64_t* next = c_.Output<int64_t>(indices_output, {splits_.back(), batched + 1}).data();
    for (const int64_t row : Paced(batch_.size())) {
      for (const int64_t i : Paced(rows_[row].size())) {
        if (batched) *next++ = row;
        *next++ = i;
      }
    }
    Concatenate(column, values_output);
    const int64_t shape[] = {batch_.size(), widest_};
    c_.SetVectorOutput(shape_output, std::span(shape).subspan(batched ? 0 : 1));
  }

  void Ragged(const FeatureColumn& column, int values_output, int splits_output, const Shape& unused_splits) {
    Measure(column);
    Concatenate(column, values_output);
    if (batch_.shape.rank() > 0) {
      c_.SetIndexOutput(splits_output, column.spec.split_type, {std::ssize(splits_)}, splits_);
    } else {
      c_.ZeroOutput(splits_output, column.spec.split_type, unused_splits);
    }
  }

  // A default without elements makes the feature required. Only in a context is a feature without a list not missing.
  void Dense(const FeatureColumn& column, const Tensor& fallback, bool in_context, int output) {
    const Shape& shape = column.spec.shape;
    if (fallback.size() > 0 && fallback.shape() != shape) {
      throw InvalidArgument("feature '{}': expected a default of the shape {}, got {}", column.key, shape,
                            fallback.shape());
    }
    Shape out_shape = batch_.shape;
    out_shape.Extend(shape);
    Tensor& out = c_.Output(output, column.spec.dtype, out_shape);
    for (const int64_t row : Paced(batch_.size())) {
      const FeatureValues values = column.Parse(column.serialized[row], row);
      if (in_context ? FeatureColumn::IsPresent(column.serialized[row]) : values.dtype() != DType::kInvalid) {
        column.CheckSize(values, row);
        values.CopyTo(out, row * shape.size());
      } else if (fallback.size() > 0) {
        CopyElements(fallback, 0, out, row * shape.size(), shape.size());
      } else {
        throw column.Fail(row, "it is required, but missing");
      }
    }
  }

  void Padded(const FeatureColumn& column, const Tensor& padding, int output) {
    if (padding.size() != 1) {
      throw InvalidArgument("feature '{}': expected one value to pad with, got {}", column.key, padding.shape());
    }
    Measure(column);
    const int64_t step = column.spec.shape.size();
    Shape shape = batch_.shape;
    for (const int64_t row : Paced(batch_.size())) {
      if (const int64_t size = rows_[row].size(); step == 0 ? size > 0 : size % step != 0) {
        throw column.Fail(row, fmt::format("expected a multiple of {} values, got {}", step, size));
      }
    }
    shape.Append(step == 0 ? 0 : widest_ / step);
    shape.Extend(column.spec.shape);
    Tensor& out = c_.Output(output, column.spec.dtype, shape);
    for (const int64_t row : Paced(batch_.size())) {
      rows_[row].CopyTo(out, row * widest_);
      FillElements(padding, out, row * widest_ + rows_[row].size(), widest_ - rows_[row].size());
    }
  }

 private:
  void Measure(const FeatureColumn& column) {
    widest_ = splits_[0] = 0;
    for (const int64_t row : Paced(batch_.size())) {
      rows_[row] = column.Parse(column.serialized[row], row);
      splits_[row + 1] = splits_[row] + rows_[row].size();
      widest_ = std::max(widest_, rows_[row].size());
    }
  }

  void Concatenate(const FeatureColumn& column, int output) {
    Tensor& out = c_.Output(output, column.spec.dtype, {splits_.back()});
    for (const int64_t row : Paced(batch_.size())) rows_[row].CopyTo(out, splits_[row]);
  }

  KernelContext& c_;
  const ExampleBatch& batch_;
  // Of the feature that was measured last.
  std::span<FeatureValues> rows_;
  std::span<int64_t> splits_;
  int64_t widest_ = 0;
};

template <KeySource::Form kKeys, int kMinRank>
Kernel PrepareParse(const Attrs& attrs) {
  return [group = FeatureGroup(attrs, "", {kKeys, 2})](KernelContext& c) {
    const ExampleBatch batch(c, kMinRank, 1);
    CheckExampleNames(c.Input(1), batch);
    OutputFeatures(c, group, batch, c.input_count() - group.dense_count());
  };
}

Kernel PrepareParseSingle(const Attrs& attrs) {
  return
      [group = FeatureGroup(attrs, "", {})](KernelContext& c) { OutputFeatures(c, group, ExampleBatch(c, 0, 0), 1); };
}

void ParsedShapes(ShapeContext& c) {
  const auto sparse = static_cast<int>(c.attrs().Types("sparse_types").size());
  const Dims batch = c.attrs().op_name() == "ParseExample" ? c.DimsOf(0, 1) : c.DimsOf(0);
  const int64_t rank = std::ssize(batch) + 1;
  int output = 0;
  for (const Dims& part : {Dims{kUnknown, rank}, Dims{kUnknown}, Dims{rank}}) {
    for (int i = 0; i < sparse; ++i) c.Set(output++, part);
  }
  for (const PartialShape& dense : c.attrs().DeclaredShapes("dense_shapes"))
    c.Set(output++, Joined(batch, {dense.dims().begin(), dense.dims().end()}));
}

constexpr OpDef kOps[] = {
    {"ParseExample",
     "serialized: string, names: string, sparse_keys: Nsparse * string, dense_keys: Ndense * string, "
     "dense_defaults: Tdense -> sparse_indices: Nsparse * int64, sparse_values: sparse_types, "
     "sparse_shapes: Nsparse * int64, dense_values: Tdense; dense_shapes",
     PrepareParse<KeySource::kScalars, 1>, kPure, ParsedShapes},
    {"ParseExampleV2",
     "serialized: string, names: string, sparse_keys: string, dense_keys: string, ragged_keys: string, "
     "dense_defaults: Tdense -> sparse_indices: num_sparse * int64, sparse_values: sparse_types, "
     "sparse_shapes: num_sparse * int64, dense_values: Tdense, ragged_values: ragged_value_types, "
     "ragged_row_splits: ragged_split_types; dense_shapes",
     PrepareParse<KeySource::kVectors, 0>, kPure, ParsedShapes},
    {"ParseSingleExample",
     "serialized: string, dense_defaults: Tdense -> sparse_indices: num_sparse * int64, "
     "sparse_values: sparse_types, sparse_shapes: num_sparse * int64, dense_values: Tdense; sparse_keys, "
     "dense_keys, dense_shapes",
     PrepareParseSingle},
};
const OpFamily kFamily("Features", kOps);

}  // namespace

int OutputFeatures(KernelContext& c, const FeatureGroup& group, const ExampleBatch& batch, int first_default) {
  const FeatureColumn* column = group.Locate(c, batch, ExamplePart::kFeatures).data();
  const int sparse = group.sparse_count(), dense = group.dense_count(), ragged = group.ragged_count();
  const int first_dense = 3 * sparse, first_ragged = first_dense + dense;
  FeatureWriter writer(c, batch);
  for (int i = 0; i < sparse; ++i) writer.Sparse(*column++, i, sparse + i, 2 * sparse + i);
  for (int i = 0; i < dense; ++i, ++column) {
    if (column->spec.padded) {
      writer.Padded(*column, c.Input(first_default + i), first_dense + i);
    } else {
      writer.Dense(*column, c.Input(first_default + i), group.is_context(), first_dense + i);
    }
  }
  // A single example has no row splits, and TensorFlow fills their place in two ways.
  const Shape unused_splits = group.is_context() ? Shape() : Shape{0};
  for (int i = 0; i < ragged; ++i) writer.Ragged(*column++, first_ragged + i, first_ragged + ragged + i, unused_splits);
  return first_ragged + 2 * ragged;
}

}  // namespace plateau::core
