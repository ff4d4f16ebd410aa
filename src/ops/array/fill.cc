// Ops that make a tensor of one or two values, or hand on their input.
#include <cmath>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/array/variant_arithmetic.h"
#include "ops/control/variant_math.h"
#include "ops/convert.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void ComputeFill(KernelContext& c) {
  // Old graphs give a scalar for a vector of one, and the other way round.
  const Tensor &dims = c.Input(0), &value = c.Input(1);
  if (dims.rank() > 1) throw InvalidArgument("dims: expected a vector, got shape {}", dims.shape());
  if (value.rank() > 1 || value.size() != 1)
    throw InvalidArgument("value: expected a scalar, got shape {}", value.shape());
  const IndexList sizes(dims);
  Shape shape;
  for (int64_t axis = 0; axis < sizes.size(); ++axis) shape.Append(sizes[axis]);
  FillElements(value, c.Output(0, value.dtype(), shape), 0, shape.size());
}

Kernel PrepareZerosLike(const Attrs& attrs) {
  if (attrs.Type("T") == DType::kVariant)
    return [](KernelContext& c) { c.SetOutput(0, ZerosLikeValue(c.run().workspace, c.Input(0))); };
  if (IsHandle(attrs.Type("T"))) return [](KernelContext& c) { c.SetOutput(0, ZerosLikeVariant(c, c.Input(0))); };
  return [](KernelContext& c) { c.ZeroOutput(0, c.Input(0).dtype(), c.Input(0).shape()); };
}

Kernel PrepareOnesLike(const Attrs& attrs) {
  struct alignas(16) Element {
    std::byte bytes[16];
  };
  const DType dtype = attrs.Type("T");
  if (!IsPlain(dtype)) ThrowUnsupportedDType(dtype);
  const float one = 1;
  Element element{};
  Tensor converted = Tensor::Borrow(dtype, {}, &element);
  ConvertElements(Tensor::Borrow(DType::kFloat32, {}, &one), converted);
  return [dtype, element](KernelContext& c) {
    Tensor& output = c.Output(0, dtype, c.Input(0).shape());
    FillElements(Tensor::Borrow(dtype, {}, &element), output, 0, output.size());
  };
}

// Zeros even without `init`, so that a model never sees what an earlier request left in memory.
Kernel PrepareEmpty(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype")](KernelContext& c) { c.ZeroOutput(0, dtype, c.ShapeInput(0, "shape")); };
}

Kernel PrepareOneHot(const Attrs& attrs) {
  return [given_axis = attrs.IntAtLeast("axis", -1)](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const int axis = NormalizeAxis(given_axis, shape.rank() + 1);
    const int64_t depth = c.Index(1, "depth");
    const Tensor &on = c.Input(2, "on_value", 0), &off = c.Input(3, "off_value", 0);
    if (depth < 0) throw InvalidArgument("depth: expected 0 or more, got {}", depth);
    Tensor& output = c.Output(0, on.dtype(), shape.WithAxisInserted(axis, depth));
    if (output.size() == 0) return;

    const std::span<const int64_t> indices = c.Indices(0);
    const int64_t inner = shape.Product(axis, shape.rank()), plane = depth * inner;
    ParallelWrite(c.run(), output, shape.Product(0, axis), plane, [&](int64_t begin, int64_t end) {
      FillElements(off, output, begin * plane, (end - begin) * plane);
      for (int64_t outer = begin; outer < end; ++outer) {
        for (int64_t i = 0; i < inner; ++i) {
          const int64_t index = indices[outer * inner + i];
          if (InRange(index, depth)) CopyElements(on, 0, output, outer * plane + index * inner + i, 1);
        }
      }
    });
  };
}

void Forward(KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); }

// This and Empty make what the Inplace ops write over, so they are stateful: no two runs or nodes share a result.
void DeepCopy(KernelContext& c) { c.OutputCopyOf(0, 0); }

Kernel PrepareCheckNumerics(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [message = attrs.Text("message")]<class T>(KernelContext& c) {
    bool has_nan = false, has_infinity = false;
    for (const T value : Paced(c.Input(0).Values<T>())) {
      has_nan |= std::isnan(value);
      has_infinity |= std::isinf(value);
    }
    if (has_nan || has_infinity) {
      throw InvalidArgument("{} : Tensor had {} values", message,
                            !has_nan       ? "Inf"
                            : has_infinity ? "Inf and NaN"
                                           : "NaN");
    }
    Forward(c);
  });
}

void OneHotShape(ShapeContext& c) { c.Set(Inserting(c.DimsOf(0), c.attrs().Int("axis"), c.Length(1))); }

constexpr OpDef kOps[] = {
    {"Fill", "dims: index_type, value: T -> output: T; index_type = int32", Plain<ComputeFill>, kPure,
     shapes::ListedBy<0>},
    {"ZerosLike", "x: T -> y: T", PrepareZerosLike, kPure, shapes::Like<0>},
    {"OnesLike", "x: T -> y: T", PrepareOnesLike, kPure, shapes::Like<0>},
    {"Empty", "shape: int32 -> output: dtype; init = false", PrepareEmpty, kStateful, shapes::ListedBy<0>},
    {"OneHot", "indices: TI, depth: int32, on_value: T, off_value: T -> output: T; axis = -1, TI = int64",
     PrepareOneHot, kPure, OneHotShape},
    {"DeepCopy", "x: T -> y: T", Plain<DeepCopy>, kStateful, shapes::Like<0>},
    {"Snapshot", "input: T -> output: T", Plain<Forward>, kPure, shapes::Like<0>},
    {"CheckNumerics", "tensor: T -> output: T; message", PrepareCheckNumerics, kStateful | kWidensHalves,
     shapes::Like<0>},
    {"CheckNumericsV2", "tensor: T -> output: T; message", PrepareCheckNumerics, kStateful | kWidensHalves,
     shapes::Like<0>},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
