// Ops that walk along one axis: running totals, and the places of extremes.
#include "ops/math/scalar.h"
#include "ops/math/work.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// A tensor as the lines of elements that run along one axis.
struct Lines {
  Lines(const Shape& shape, int axis)
      : length(shape[axis]), step(shape.Product(axis + 1, shape.rank())), count(shape.Product(0, axis) * step) {}

  int64_t First(int64_t line) const { return step == 1 ? line * length : line / step * length * step + line % step; }

  int64_t length;
  int64_t step;
  int64_t count;
};

constexpr auto kLogAddExp = []<class T>(T x, T y) {
  const T high = kMaximum(x, y), low = kMinimum(x, y);
  return std::isinf(high) ? high : high + std::log1p(std::exp(low - high));
};

template <class List, auto kCombine, auto kNeutral>
Kernel PrepareScan(const Attrs& attrs) {
  const bool exclusive = attrs.Bool("exclusive"), reverse = attrs.Bool("reverse");
  return ForTypes<List>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Lines lines(input.shape(), NormalizeAxis(c.Index(1, "axis"), input.rank()));
    const T* x = input.Values<T>().data();
    T* out = c.OutputOver(0, input.dtype(), input.shape(), 0).template MutableValues<T>().data();
    if (input.size() == 0) return;
    ShareIfLarge(c.run(), lines.count, 4 * lines.length, [&](int64_t begin, int64_t end) {
      const int64_t step = reverse ? -lines.step : lines.step;
      for (const int64_t line : Paced(begin, end)) {
        const int64_t start = lines.First(line) + (reverse ? (lines.length - 1) * lines.step : 0);
        T total = static_cast<T>(kNeutral());
        InPieces(lines.length, [&](int64_t first, int64_t last) {
          T running = total;
          for (int64_t i = first, at = start + first * step; i < last; ++i, at += step) {
            const T next = kCombine(running, x[at]);
            out[at] = exclusive ? running : next;
            running = next;
          }
          total = running;
        });
      }
    });
  });
}

// The first of equals wins. As in TensorFlow, NaN never does, nor an infinity on the losing side.
template <bool kLargest>
Kernel PrepareArgExtreme(const Attrs& attrs) {
  return ForTypes<Join<RealTypes, Types<bool>>>(
      attrs.Type("T"), [dtype = attrs.Type("output_type")]<class T>(KernelContext& c) {
        const Tensor& input = c.Input(0);

        const int axis = NormalizeAxis(c.Index(1, "dimension"), input.rank());
        const Lines lines(input.shape(), axis);
        if (lines.length == 0) throw InvalidArgument("input: axis {} of shape {} is empty", axis, input.shape());
        const T* x = input.Values<T>().data();
        const std::span<int64_t> places = c.Scratch<int64_t>(lines.count);
        ShareIfLarge(c.run(), lines.count, lines.length, [&](int64_t begin, int64_t end) {
          for (const int64_t line : Paced(begin, end)) {
            const T* values = x + lines.First(line);
            T best = kLargest ? std::numeric_limits<T>::lowest() : std::numeric_limits<T>::max();
            int64_t place = 0;
            for (const int64_t i : Paced(lines.length)) {
              if (const T value = values[i * lines.step]; kLargest ? value > best : value < best) {
                best = value;
                place = i;
              }
            }
            places[line] = place;
          }
        });
        c.SetIndexOutput(0, dtype, input.shape().WithAxisRemoved(axis), places);
      });
}

constexpr std::string_view kScanSignature =
    "x: T, axis: Tidx -> out: T; exclusive = false, reverse = false, Tidx = int32";
constexpr std::string_view kArgSignature =
    "input: T, dimension: Tidx -> output: output_type; Tidx = int32, output_type = int64";

constexpr OpDef kOps[] = {
    {"Cumsum", kScanSignature, PrepareScan<NumberTypes, kAdd, [] { return 0; }>, kWidens, shapes::Like<0>},
    {"Cumprod", kScanSignature, PrepareScan<NumberTypes, kMultiply, [] { return 1; }>, kWidens, shapes::Like<0>},
    {"CumulativeLogsumexp", kScanSignature, PrepareScan<FloatTypes, kLogAddExp, [] { return -HUGE_VAL; }>,
     kWidensHalves, shapes::Like<0>},
    {"ArgMax", kArgSignature, PrepareArgExtreme<true>, kWidens, shapes::Reduction},
    {"ArgMin", kArgSignature, PrepareArgExtreme<false>, kWidens, shapes::Reduction},
};
const OpFamily kFamily("Math", kOps);

}  // namespace
}  // namespace plateau::core
