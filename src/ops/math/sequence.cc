// Evenly spaced numbers, and the interval that a number falls in.
#include <algorithm>
#include <cmath>

#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Range takes a vector of one element for a scalar.
template <class T>
T RangeArgument(const KernelContext& c, int i, std::string_view name) {
  const Tensor& input = c.Input(i);
  return input.rank() == 1 && input.size() == 1 ? input.Values<T>()[0] : c.Scalar<T>(i, name);
}

template <class T>
int64_t RangeSize(T start, T limit, T delta) {
  if (delta == 0 || !(delta > 0 ? start <= limit : start >= limit)) {
    throw InvalidArgument("delta: expected a step from {} towards {}, got {}", start, limit, delta);
  }
  int64_t size = 0;
  if constexpr (std::is_integral_v<T>) {
    const auto distance = [](T a, T b) {
      return static_cast<uint64_t>(std::max(a, b)) - static_cast<uint64_t>(std::min(a, b));
    };
    const uint64_t span = distance(start, limit), step = distance(delta, 0);
    size = static_cast<int64_t>(span / step + (span % step != 0));
  } else {
    size = Truncate<int64_t>(std::ceil(std::abs((limit - start) / delta)));
  }
  if (size < 0) throw InvalidArgument("there are too many steps of {} from {} to {}", delta, start, limit);
  return size;
}

Kernel PrepareRange(const Attrs& attrs) {
  return ForTypes<SignedTypes>(attrs.Type("Tidx"), []<class T>(KernelContext& c) {
    const T start = RangeArgument<T>(c, 0, "start"), delta = RangeArgument<T>(c, 2, "delta");
    const std::span<T> out = c.Output<T>(0, {RangeSize(start, RangeArgument<T>(c, 1, "limit"), delta)});
    ShareIfLarge(c.run(), out.size(), 1, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = WrappingAdd(start, WrappingMultiply(static_cast<T>(i), delta));
    });
  });
}

Kernel PrepareLinSpace(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), []<class T>(KernelContext& c) {
    const T start = c.Scalar<T>(0, "start"), stop = c.Scalar<T>(1, "stop");
    const int64_t count = c.Index(2, "num");
    if (count <= 0) throw InvalidArgument("num: expected a positive value, got {}", count);
    const std::span<T> out = c.Output<T>(0, {count});
    for (const int64_t i : Paced(1, count - 1))
      out[i] = start + (stop - start) / static_cast<T>(count - 1) * static_cast<T>(i);
    out.back() = stop;
    out.front() = start;
  });
}

// The number of boundaries that `value` is not below, which for NaN is all of them. It has no branch to mispredict.
template <class T>
int32_t CountNotAbove(std::span<const float> boundaries, T value) {
  using Common = std::common_type_t<T, float>;
  size_t first = 0, count = boundaries.size();
  if (count == 0) return 0;
  for (; count > 1; count -= count / 2)
    first += static_cast<Common>(value) < boundaries[first + count / 2] ? 0 : count / 2;
  return static_cast<int32_t>(first + !(static_cast<Common>(value) < boundaries[first]));
}

Kernel PrepareBucketize(const Attrs& attrs) {
  std::vector<float> boundaries = attrs.Floats("boundaries");
  if (!std::is_sorted(boundaries.begin(), boundaries.end()))
    throw InvalidArgument("boundaries: expected sorted values");
  return ForTypes<SignedTypes>(attrs.Type("T"), [boundaries = std::move(boundaries)]<class T>(KernelContext& c) {
    const std::span<const T> x = c.Input(0).Values<T>();
    const std::span<int32_t> out = c.Output<int32_t>(0, c.Input(0).shape());
    ShareIfLarge(c.run(), x.size(), 16, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) out[i] = CountNotAbove(boundaries, x[i]);
    });
  });
}

void RangeShape(ShapeContext& c) {
  c.Set({kUnknown});
  if (c.Integer(2) == 1) c.Set({Minus(c.Length(1), c.Length(0))});
}

void LinSpaceShape(ShapeContext& c) { c.Set({c.Length(2)}); }

constexpr OpDef kOps[] = {
    {"Range", "start: Tidx, limit: Tidx, delta: Tidx -> output: Tidx; Tidx = int32", PrepareRange, kWidens, RangeShape},
    {"LinSpace", "start: T, stop: T, num: Tidx -> output: T; Tidx = int32", PrepareLinSpace, kWidensHalves,
     LinSpaceShape},
    {"Bucketize", "input: T -> output: int32; boundaries", PrepareBucketize, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
