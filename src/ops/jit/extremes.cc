// What XLA makes of ties and NaN when it looks for the largest and the smallest.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core::jit {
namespace {

// Orders floats as -NaN, -inf, ..., -0, 0, ..., inf, NaN.
template <class T>
auto TotalOrderKey(T value) {
  using Key = std::conditional_t<sizeof(T) == 4, int32_t, int64_t>;
  const auto bits = std::bit_cast<Key>(value);
  return bits < 0 ? bits ^ std::numeric_limits<Key>::max() : bits;
}

// Always sorted, and equals by position.
Kernel PrepareTotalTopK(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [dtype = attrs.Type("index_type")]<class T>(KernelContext& c) {
    const Tensor& input = c.Input(0);
    if (input.rank() == 0) throw InvalidArgument("input: expected rank 1 or more, got a scalar");
    const int64_t width = input.shape().last(), k = c.Index(1, "k");
    if (k < 0 || k > width) throw InvalidArgument("k: expected a value in [0, {}], got {}", width, k);
    const Shape shape = input.shape().WithLastDim(k);
    const std::span<T> values = c.Output<T>(0, shape);
    const std::span<int64_t> indices = c.Scratch<int64_t>(shape.size());
    const std::span<int64_t> order = c.Scratch<int64_t>(values.empty() ? 0 : width);
    for (const int64_t row : Paced(values.empty() ? 0 : shape.size() / k)) {
      const T* x = input.Values<T>().data() + row * width;
      const auto before = [x](int64_t a, int64_t b) {
        return std::pair(TotalOrderKey(x[a]), b) > std::pair(TotalOrderKey(x[b]), a);
      };
      PacedIota(order.begin(), order.end(), 0);
      std::partial_sort(order.begin(), order.begin() + k, order.end(), Counting(before).callback());
      for (const int64_t i : Paced(k)) {
        values[row * k + i] = x[order[i]];
        indices[row * k + i] = order[i];
      }
    }
    c.SetIndexOutput(1, dtype, shape, indices);
  });
}

// The first of equals wins. A NaN beats all that came before it, and loses to whatever follows.
template <bool kLargest>
Kernel PreparePlaceOfExtreme(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [dtype = attrs.Type("output_type")]<class T>(KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const int axis = NormalizeAxis(c.Index(1, "dimension"), shape.rank());
    const int64_t length = shape[axis], step = shape.Product(axis + 1, shape.rank());
    if (length == 0) throw InvalidArgument("input: axis {} of shape {} is empty", axis, shape);
    const std::span<int64_t> places = c.Scratch<int64_t>(shape.size() / length);
    const T* x = c.Input(0).Values<T>().data();
    ShareIfLarge(c.run(), std::ssize(places), length, [&](int64_t begin, int64_t end) {
      for (const int64_t line : Paced(begin, end)) {
        const T* values = x + line / step * length * step + line % step;
        T best = values[0];
        int64_t place = 0;
        for (const int64_t i : Paced(length)) {
          const T value = values[i * step];
          const bool stays = kLargest ? best >= value : best <= value;
          if (!stays) best = value, place = i;
        }
        places[line] = place;
      }
    });
    c.SetIndexOutput(0, dtype, shape.WithAxisRemoved(axis), places);
  });
}

// XLA turns a reduction of single elements into a reshape, which keeps NaN.
bool ReducesSingleElements(KernelContext& c) {
  const Shape& shape = c.Input(0).shape();
  return std::ranges::all_of(c.Indices(1), [&](int64_t axis) { return shape[NormalizeAxis(axis, shape.rank())] == 1; });
}

// Puts in the place of each NaN the infinity that loses a maximum, or a minimum.
Kernel PrepareLosingNaN(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [is_for_maximum = attrs.Bool("maximum")]<class T>(KernelContext& c) {
    const std::span<const T> values = c.Input(0).Values<T>();
    bool has_nan = false;
    InPieces(std::ssize(values), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) has_nan |= std::isnan(values[i]);
    });
    if (!has_nan || (c.input_count() > 1 && ReducesSingleElements(c))) {
      c.SetOutput(0, c.TakeInput(0));
      return;
    }
    const T loser = (is_for_maximum ? -1 : 1) * std::numeric_limits<T>::infinity();
    T* out = c.Output<T>(0, c.Input(0).shape()).data();
    for (const T value : Paced(values)) *out++ = std::isnan(value) ? loser : value;
  });
}

void TotalTopKShape(ShapeContext& c) { c.SetAll(With(c.DimsOf(0), -1, c.Length(1))); }

constexpr std::string_view kPlaceSignature =
    "input: T, dimension: Tidx -> output: output_type; Tidx = int32, output_type = int64";

constexpr OpDef kOps[] = {
    {"_FloatJitTopKV2",
     "input: T, k: Tk -> values: T, indices: index_type; sorted = true, Tk = int32, index_type = int32",
     PrepareTotalTopK, kWidensHalves, TotalTopKShape},
    {"_FloatJitArgMax", kPlaceSignature, PreparePlaceOfExtreme<true>, kWidensHalves, shapes::Reduction},
    {"_FloatJitArgMin", kPlaceSignature, PreparePlaceOfExtreme<false>, kWidensHalves, shapes::Reduction},
    {"_LoseNaN", "x: T -> y: T; maximum = true", PrepareLosingNaN, kWidensHalves, shapes::Like<0>},
    {"_LoseNaNAlong", "x: T, axes: Tidx -> y: T; maximum = true", PrepareLosingNaN, kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core::jit
