// What XLA does with numbers and indices that are out of range.
#include <algorithm>
#include <cmath>
#include <limits>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core::jit {
namespace {

using CastTargets = Join<IntegerTypes, Types<int8_t, uint8_t, int16_t, uint16_t>>;

template <class To>
To Saturated(double value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(Limits::min())) return Limits::min();
  return value >= static_cast<double>(Limits::max()) ? Limits::max() : static_cast<To>(value);
}

Kernel PrepareSaturatingCast(const Attrs& attrs) {
  return ForTypes<CastTargets>(attrs.Type("DstT"), []<class To>(KernelContext& c) {
    To* out = c.Output<To>(0, c.Input(0).shape()).data();
    VisitType(Join<FloatTypes, Types<Float16, BFloat16>>(), c.Input(0).dtype(), [&]<class From>() {
      using Wide = std::conditional_t<sizeof(From) == 2, float, From>;
      for (const From value : Paced(c.Input(0).Values<From>())) *out++ = Saturated<To>(static_cast<Wide>(value));
    });
  });
}

// Clamps the indices, in turn, to `lengths`. Without any they stay, for the gather to say what is wrong.
void ClampTo(KernelContext& c, std::span<const int64_t> lengths) {
  if (lengths.empty()) {
    c.SetOutput(0, c.TakeInput(0));
    return;
  }
  VisitType(Types<int32_t, int64_t, int16_t>(), c.Input(0).dtype(), [&]<class T>() {
    T* out = c.Output<T>(0, c.Input(0).shape()).data();
    size_t axis = 0;
    for (const T index : Paced(c.Input(0).Values<T>())) {
      *out++ = static_cast<T>(std::max<int64_t>(0, std::min<int64_t>(index, lengths[axis] - 1)));
      if (++axis == lengths.size()) axis = 0;
    }
  });
}

void ClampAlongAxis(KernelContext& c, int64_t axis) {
  const std::span<const int64_t> dims = c.Input(1).Values<int64_t>();
  if (axis < 0) axis += std::ssize(dims);
  ClampTo(c, axis >= 0 && axis < std::ssize(dims) ? dims.subspan(axis, 1) : dims.first(0));
}

void ClampAlongGivenAxis(KernelContext& c) { ClampAlongAxis(c, c.Index(2, "axis")); }

Kernel PrepareClamp(const Attrs& attrs) {
  return [axis = attrs.Int("axis")](KernelContext& c) { ClampAlongAxis(c, axis); };
}

void ClampToLength(KernelContext& c) { ClampTo(c, c.Indices(1)); }

void ClampCoordinates(KernelContext& c) {
  const std::span<const int64_t> dims = c.Input(1).Values<int64_t>();
  const int rank = c.Input(0).rank();
  const int64_t depth = rank == 0 ? 0 : c.Input(0).shape()[rank - 1];
  ClampTo(c, dims.first(depth <= std::ssize(dims) ? depth : 0));
}

// The segment ops drop negative ids, so those past the end become negative.
void DropSegments(KernelContext& c) {
  const int64_t count = c.Index(1, "num_segments");
  VisitType(Types<int32_t, int64_t, int16_t>(), c.Input(0).dtype(), [&]<class T>() {
    T* out = c.Output<T>(0, c.Input(0).shape()).data();
    for (const T id : Paced(c.Input(0).Values<T>())) *out++ = id < count ? id : T{-1};
  });
}

constexpr OpDef kOps[] = {
    {"_SaturatingCast", "x: SrcT -> y: DstT; Truncate = false", PrepareSaturatingCast, kPure, shapes::Like<0>},
    {"_ClampIds", "ids: T, shape: int64 -> clamped: T; axis = 0", PrepareClamp, kPure, shapes::Like<0>},
    {"_ClampIdsAlong", "ids: T, shape: int64, axis: Taxis -> clamped: T", Plain<ClampAlongGivenAxis>, kPure,
     shapes::Like<0>},
    {"_ClampCoordinates", "ids: T, shape: int64 -> clamped: T", Plain<ClampCoordinates>, kPure, shapes::Like<0>},
    {"_ClampToLength", "ids: T, length: int32 -> clamped: T", Plain<ClampToLength>, kPure, shapes::Like<0>},
    {"_DropSegments", "ids: T, count: Tcount -> kept: T", Plain<DropSegments>, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core::jit
