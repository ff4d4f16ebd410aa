#include "simd/reduce.h"

#include <algorithm>
#include <cmath>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/reduce.cc"
#include <hwy/foreach_target.h>
#include "simd/math-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

using enum Reduction;

// Longer runs are reduced in halves, so that the rounding error of a sum grows with the logarithm of its length.
constexpr int64_t kLongestRun = 512 * kLanes;

template <Reduction kKind>
HWY_INLINE Vec Neutral() {
  return Splat(kKind == kSum ? 0 : kKind == kMax ? -kInfinity : kInfinity);
}

template <Reduction kKind>
HWY_INLINE Vec Combine(Vec a, Vec b) {
  return kKind == kSum ? a + b : kKind == kMax ? Maximum(a, b) : Minimum(a, b);
}

template <Reduction kKind>
HWY_INLINE float CombineLanes(Vec lanes) {
  if (kKind == kSum) return SumLanes(lanes);
  if (!hn::AllFalse(kFloats, hn::IsNaN(lanes))) return std::numeric_limits<float>::quiet_NaN();
  return hn::GetLane(kKind == kMax ? hn::MaxOfLanes(kFloats, lanes) : hn::MinOfLanes(kFloats, lanes));
}

template <Reduction kKind>
HWY_INLINE Vec ReduceRun(const float* x, int64_t count) {
  Vec total = Neutral<kKind>();
  int64_t i = 0;
  for (; i + 4 * kLanes <= count; i += 4 * kLanes) {
    const Vec low = Combine<kKind>(Load(x + i), Load(x + i + kLanes));
    const Vec high = Combine<kKind>(Load(x + i + 2 * kLanes), Load(x + i + 3 * kLanes));
    total = Combine<kKind>(total, Combine<kKind>(low, high));
  }
  for (; i + kLanes <= count; i += kLanes) total = Combine<kKind>(total, Load(x + i));
  if (i == count) return total;
  const Vec rest = hn::IfThenElse(hn::FirstN(kFloats, count - i), LoadFirst(x + i, count - i), Neutral<kKind>());
  return Combine<kKind>(total, rest);
}

template <Reduction kKind>
float ReduceLong(const float* x, int64_t count) {
  if (count <= kLongestRun) return CombineLanes<kKind>(ReduceRun<kKind>(x, count));
  const int64_t half = count / (2 * kLanes) * kLanes;
  return hn::GetLane(
      Combine<kKind>(Splat(ReduceLong<kKind>(x, half)), Splat(ReduceLong<kKind>(x + half, count - half))));
}

template <Reduction kKind>
HWY_INLINE float ReduceRow(const float* x, int64_t count) {
  return count <= kLongestRun ? CombineLanes<kKind>(ReduceRun<kKind>(x, count)) : ReduceLong<kKind>(x, count);
}

template <Reduction kKind>
void EachRow(const float* x, float* out, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row) out[row] = ReduceRow<kKind>(x + row * columns, columns);
}

template <Reduction kKind>
void EachColumn(const float* x, int64_t row_step, float* out, int64_t rows, int64_t columns) {
  // A band of rows at a time: few enough to stay in cache while their columns are visited. It also shortens the sums.
  constexpr int64_t kBand = 64;
  for (int64_t first = 0; first < rows; first += kBand) {
    const int64_t end = std::min(rows, first + kBand);
    for (int64_t i = 0; i < columns; i += kLanes) {
      const int64_t rest = columns - i;
      Vec total = LoadFirst(x + first * row_step + i, rest);
      for (int64_t row = first + 1; row < end; ++row)
        total = Combine<kKind>(total, LoadFirst(x + row * row_step + i, rest));
      StoreFirst(first == 0 ? total : Combine<kKind>(LoadFirst(out + i, rest), total), out + i, rest);
    }
  }
}

void ReduceFloatRows(Reduction reduction, const float* x, float* out, int64_t rows, int64_t columns) {
  (reduction == kSum ? EachRow<kSum> : reduction == kMax ? EachRow<kMax> : EachRow<kMin>)(x, out, rows, columns);
}

void ReduceFloatColumns(Reduction reduction, const float* x, int64_t row_step, float* out, int64_t rows,
                        int64_t columns) {
  const auto loop = reduction == kSum ? EachColumn<kSum> : reduction == kMax ? EachColumn<kMax> : EachColumn<kMin>;
  loop(x, row_step, out, rows, columns);
}

template <class Function>
HWY_INLINE void MapRow(const float* x, float* y, int64_t count, const Function& function) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) Store(function(Load(x + i)), y + i);
  if (i < count) StoreFirst(function(LoadFirst(x + i, count - i)), y + i, count - i);
}

HWY_FLATTEN void SoftmaxFloats(const float* x, float* y, int64_t rows, int64_t columns) {
  // Each pass takes several rows, whose chains of dependent instructions then overlap.
  constexpr int64_t kBand = 8;
  for (int64_t first = 0; first < rows; first += kBand) {
    const int64_t band = std::min(kBand, rows - first);
    float totals[kBand];
    EachRow<kMax>(x, totals, band, columns);
    for (int64_t row = 0; row < band; ++row) {
      const Vec largest = Splat(totals[row]);
      MapRow(x + row * columns, y + row * columns, columns,
             [&](Vec logit) HWY_ATTR { return ExpWithoutOverflow(logit - largest); });
    }
    EachRow<kSum>(y, totals, band, columns);
    for (int64_t row = 0; row < band; ++row) {
      const Vec scale = Splat(1 / totals[row]);
      MapRow(y + row * columns, y + row * columns, columns, [&](Vec weight) HWY_ATTR { return weight * scale; });
    }
    x += band * columns;
    y += band * columns;
  }
}

void LogSoftmaxFloats(const float* x, float* y, int64_t rows, int64_t columns) {
  for (int64_t row = 0; row < rows; ++row, x += columns, y += columns) {
    const Vec largest = Splat(ReduceRow<kMax>(x, columns));
    double total = 0;
    for (int64_t first = 0; first < columns; first += kLongestRun) {
      Vec sum = Splat(0);
      for (int64_t i = first; i < std::min(columns, first + kLongestRun); i += kLanes) {
        const int64_t count = std::min(kLanes, columns - i);
        sum += hn::IfThenElseZero(hn::FirstN(kFloats, count), Exp(LoadFirst(x + i, count) - largest));
      }
      total += SumLanes(sum);
    }
    const Vec log_total = Splat(std::log(static_cast<float>(total)));
    for (int64_t i = 0; i < columns; i += kLanes) {
      StoreFirst(LoadFirst(x + i, columns - i) - largest - log_total, y + i, columns - i);
    }
  }
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(ReduceFloatRows);
HWY_EXPORT(ReduceFloatColumns);
HWY_EXPORT(SoftmaxFloats);
HWY_EXPORT(LogSoftmaxFloats);

void ReduceRows(Reduction reduction, const float* x, float* out, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(ReduceFloatRows)(reduction, x, out, rows, columns);
}

void ReduceColumns(Reduction reduction, const float* x, int64_t row_step, float* out, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(ReduceFloatColumns)(reduction, x, row_step, out, rows, columns);
}

void Softmax(const float* x, float* y, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(SoftmaxFloats)(x, y, rows, columns);
}

void LogSoftmax(const float* x, float* y, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(LogSoftmaxFloats)(x, y, rows, columns);
}

}  // namespace plateau::core::simd
#endif
