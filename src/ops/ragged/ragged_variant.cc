// Ragged tensors as variants, which is how they pass through tensor lists and datasets.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/op.h"
#include "ops/ragged/ragged_value.h"
#include "ops/ragged/splits.h"

namespace plateau::core {
namespace {

using NestedSplits = std::span<const std::span<const int64_t>>;

// The rows [begin, end) of a ragged tensor. The result shares `values`.
Handle SliceRows(KernelContext& c, NestedSplits nested, Tensor values, int64_t begin, int64_t end) {
  std::vector<Tensor> sliced;
  for (const std::span<const int64_t> splits : nested) {
    Tensor& part = sliced.emplace_back(c.Temporary(DType::kInt64, {end - begin + 1}));
    for (int64_t i = begin; int64_t & split : Paced(part.MutableValues<int64_t>())) split = splits[i++] - splits[begin];
    begin = splits[begin];
    end = splits[end];
  }
  values.Narrow(begin * values.shape().Product(1, values.rank()), values.shape().WithDim(0, end - begin));
  return std::make_shared<RaggedValue>(c.account(), std::move(sliced), std::move(values));
}

Kernel PrepareToVariant(const Attrs& attrs) {
  return [batched = attrs.Bool("batched_input")](KernelContext& c) {
    const int levels = c.input_count() - 1;
    const Tensor values = Own(c.run().workspace, c.Input(levels));
    if (levels == 0 && !batched) {
      return c.SetHandleOutput(0, DType::kVariant,
                               std::make_shared<RaggedValue>(c.account(), std::vector<Tensor>(), values));
    }
    const NestedSplits nested = NestedSplitsInput(c, levels);
    const int64_t rows = levels > 0 ? std::ssize(nested[0]) - 1 : values.dim(0);
    if (!batched) return c.SetHandleOutput(0, DType::kVariant, SliceRows(c, nested, values, 0, rows));

    for (int64_t row = 0; Handle & element : c.Output<Handle>(0, {rows})) {
      CheckDeadline();
      if (levels > 0) {
        element = SliceRows(c, nested.subspan(1), values, nested[0][row], nested[0][row + 1]);
      } else {
        Tensor part = values;
        part.Narrow(row * (values.size() / rows), values.shape().WithAxisRemoved(0));
        element = std::make_shared<RaggedValue>(c.account(), std::vector<Tensor>(), std::move(part));
      }
      ++row;
    }
  };
}

using Parts = std::span<const RaggedValue* const>;

Parts ReadParts(KernelContext& c, int64_t levels, DType dtype) {
  const std::span<const RaggedValue*> parts = c.Scratch<const RaggedValue*>(c.Input(0).size());
  for (int64_t i = 0; const Handle& handle : Paced(c.Input(0).Values<Handle>())) {
    const auto* part = dynamic_cast<const RaggedValue*>(handle.get());
    if (part == nullptr || part->levels() != levels || part->values().dtype() != dtype) {
      throw InvalidArgument("encoded_ragged[{}]: expected a ragged tensor of {} with {} ragged axes", i, dtype, levels);
    }
    parts[i++] = part;
  }
  return parts;
}

void ConcatenateValues(KernelContext& c, Parts parts, DType dtype, const Shape& shape) {
  Tensor& output = c.Output(c.output_count() - 1, dtype, shape);
  int64_t at = 0;
  for (const RaggedValue* part : Paced(parts)) {
    CopyElements(part->values(), 0, output, at, part->values().size());
    at += part->values().size();
  }
}

void StackDense(KernelContext& c, Parts parts, DType dtype) {
  const Shape shape = parts.empty() ? Shape() : parts[0]->values().shape();
  for (const RaggedValue* part : Paced(parts)) RequireShape(part->values(), "encoded_ragged", shape);
  ConcatenateValues(c, parts, dtype, shape.WithAxisInserted(0, std::ssize(parts)));
}

// The shape of the values of all parts together. A part without rows need not know the shape of one.
Shape JoinedShape(Parts parts) {
  Shape row_shape;
  int64_t rows = 0;
  for (const RaggedValue* part : Paced(parts)) {
    const Tensor& values = part->values();
    RequireMinRank(values, "the values of encoded_ragged", 1);
    if (rows == 0 && (values.dim(0) > 0 || values.rank() > row_shape.rank()))
      row_shape = values.shape().WithAxisRemoved(0);
    if (values.dim(0) > 0)
      RequireShape(values, "the values of encoded_ragged", row_shape.WithAxisInserted(0, values.dim(0)));
    rows = CheckedAdd(rows, values.dim(0));
  }
  return row_shape.WithAxisInserted(0, rows);
}

// Each axis of the variant tensor becomes one more level of splits, before those of the parts.
void StackRagged(KernelContext& c, Parts parts, int levels, DType dtype, DType splits_type) {
  const Shape& outer = c.Input(0).shape();
  const Shape shape = JoinedShape(parts);
  ChargedVector<int64_t> splits(c.account());
  for (int output = 0; output < outer.rank() + levels; ++output) {
    splits.assign(1, 0);
    const auto add_row = [&](int64_t length) { splits.push_back(splits.back() + length); };
    if (output < outer.rank() - 1) {
      splits.reserve(outer.Product(0, output + 1));
      for (int64_t row = outer.Product(0, output + 1); row > 0; --row) {
        CountWork();
        add_row(outer[output + 1]);
      }
    } else if (output == outer.rank() - 1) {
      for (const RaggedValue* part : Paced(parts))
        add_row(levels > 0 ? std::ssize(part->splits(0)) - 1 : part->values().dim(0));
    } else {
      for (const RaggedValue* part : Paced(parts)) {
        const std::span<const int64_t> own = part->splits(output - outer.rank());
        for (const size_t i : Paced(1, own.size())) add_row(own[i] - own[i - 1]);
      }
    }
    SetSplitsOutput(c, output, splits_type, splits);
  }
  ConcatenateValues(c, parts, dtype, shape);
}

Kernel PrepareFromVariant(const Attrs& attrs) {
  const DType dtype = attrs.Type("Tvalues"), splits_type = attrs.Type("Tsplits");
  return [=, given_levels = attrs.IntAtLeast("input_ragged_rank", -1)](KernelContext& c) {
    const int rank = c.Input(0).rank(), output_levels = c.output_count() - 1;
    const int levels = std::max(output_levels - rank, 0);
    if ((given_levels != -1 && given_levels != levels) || (output_levels == 0 ? rank > 1 : output_levels < rank)) {
      throw InvalidArgument("variants of shape {} with {} ragged axes cannot make {}", c.Input(0).shape(), given_levels,
                            output_levels);
    }
    const Parts parts = ReadParts(c, levels, dtype);
    if (rank == 0) {
      for (int level = 0; level < levels; ++level) SetSplitsOutput(c, level, splits_type, parts[0]->splits(level));
      c.SetOutput(levels, parts[0]->values());
    } else if (output_levels == 0) {
      StackDense(c, parts, dtype);
    } else {
      StackRagged(c, parts, levels, dtype, splits_type);
    }
  };
}

constexpr OpDef kOps[] = {
    {"RaggedTensorToVariant",
     "rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: Tvalues -> encoded_ragged: variant; Tsplits = int64, "
     "batched_input",
     PrepareToVariant},
    {"RaggedTensorFromVariant",
     "encoded_ragged: variant -> output_nested_splits: output_ragged_rank * Tsplits, output_dense_values: Tvalues; "
     "input_ragged_rank, Tsplits = int64",
     PrepareFromVariant},
};
const OpFamily kFamily("Ragged tensors", kOps);

}  // namespace
}  // namespace plateau::core
