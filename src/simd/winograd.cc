#include "simd/winograd.h"

#include <algorithm>
#include <cmath>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/winograd.cc"
#include <hwy/foreach_target.h>
#include "simd/epilogue-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

// The six points are 0, kNear, -kNear, kFar, -kFar and infinity. These round less than the usual 1 and 2.
constexpr double kNear = 0.625, kFar = 1.5;
// Rounding errors are in proportion to the sums in the planes, which are usually one or two times as large as the
// outputs. A pixel may be this many times smaller than they are, and a few of the tile's elements smaller still.
constexpr float kMostPixelRatio = 20, kMostElementRatio = 64, kMostTinyElements = 0.125f;

constexpr double Power(double x, int n) { return n == 0 ? 1 : x * Power(x, n - 1); }
HWY_INLINE Vec Factor(double value) { return Splat(static_cast<float>(value)); }

// Each transform is one of these along the columns, and then along the rows. Four points are 0, 1, -1 and infinity.
template <int kPoints>
HWY_INLINE void InputLine(const Vec (&x)[kPoints], Vec (&out)[kPoints]) {
  if constexpr (kPoints == 1) {
    out[0] = x[0];
  } else if constexpr (kPoints == 4) {
    out[0] = x[0] - x[2];
    out[1] = x[1] + x[2];
    out[2] = x[2] - x[1];
    out[3] = x[3] - x[1];
  } else {
    const auto end = [&](int i) HWY_ATTR {
      return hn::MulAdd(x[i], Factor(Power(kNear * kFar, 2)),
                        hn::NegMulAdd(x[i + 2], Factor(kNear * kNear + kFar * kFar), x[i + 4]));
    };
    const auto pair = [&](int i, double point, double other) HWY_ATTR {
      const Vec even = hn::NegMulAdd(x[2], Factor(other * other), x[4]),
                odd = hn::NegMulAdd(x[1], Factor(other * other), x[3]);
      out[i] = hn::MulAdd(odd, Factor(point), even);
      out[i + 1] = hn::NegMulAdd(odd, Factor(point), even);
    };
    out[0] = end(0);
    pair(1, kNear, kFar);
    pair(3, kFar, kNear);
    out[5] = end(1);
  }
}

template <int kTaps, int kPoints>
HWY_INLINE void FilterLine(const Vec (&taps)[kTaps], Vec (&out)[kPoints]) {
  const auto pair = [&](int i, double point, double divisor) HWY_ATTR {
    Vec halves[2];
    PLATEAU_UNROLL
    for (int k = 0; k < kTaps; ++k, divisor /= point)
      halves[k % 2] = k < 2 ? taps[k] * Factor(1 / divisor) : hn::MulAdd(taps[k], Factor(1 / divisor), halves[k % 2]);
    out[i] = halves[0] + halves[1];
    out[i + 1] = halves[0] - halves[1];
  };
  out[0] = taps[0];
  out[kPoints - 1] = taps[kTaps - 1];
  if constexpr (kPoints == 4) {
    pair(1, 1, 2);
  } else if constexpr (kPoints == 6) {
    out[0] *= Factor(1 / Power(kNear * kFar, 2));
    pair(1, kNear, 2 * kNear * kNear * (kNear * kNear - kFar * kFar));
    pair(3, kFar, 2 * kFar * kFar * (kFar * kFar - kNear * kNear));
  }
}

template <int kPoints, int kOutputs>
HWY_INLINE void OutputLine(const Vec (&sums)[kPoints], Vec (&out)[kOutputs]) {
  if constexpr (kPoints == 1) {
    out[0] = sums[0];
  } else if constexpr (kPoints == 4) {
    out[0] = sums[0] + (sums[1] + sums[2]);
    out[1] = (sums[1] - sums[2]) + sums[3];
  } else {
    const Vec near[] = {sums[1] + sums[2], sums[1] - sums[2]}, far[] = {sums[3] + sums[4], sums[3] - sums[4]};
    out[0] = sums[0] + (near[0] + far[0]);
    double near_power = kNear, far_power = kFar;
    PLATEAU_UNROLL
    for (int i = 1; i < kOutputs; ++i, near_power *= kNear, far_power *= kFar) {
      const Vec rest =
          i + 1 < kOutputs ? far[i % 2] * Factor(far_power) : hn::MulAdd(far[i % 2], Factor(far_power), sums[5]);
      out[i] = hn::MulAdd(near[i % 2], Factor(near_power), rest);
    }
  }
}

// Applies `line` along both axes of the [kHeight, kWidth] vectors that `load` gives.
template <int kHeight, int kWidth, int kOutHeight, int kOutWidth, class Line, class Loader, class Storer>
HWY_INLINE void Transform(const Line& line, const Loader& load, const Storer& store) {
  Vec columns[kWidth][kOutHeight];
  PLATEAU_UNROLL
  for (int x = 0; x < kWidth; ++x) {
    Vec column[kHeight];
    PLATEAU_UNROLL
    for (int y = 0; y < kHeight; ++y) column[y] = load(y * kWidth + x);
    line(column, columns[x]);
  }
  PLATEAU_UNROLL
  for (int y = 0; y < kOutHeight; ++y) {
    Vec row[kWidth], out[kOutWidth];
    PLATEAU_UNROLL
    for (int x = 0; x < kWidth; ++x) row[x] = columns[x][y];
    line(row, out);
    PLATEAU_UNROLL
    for (int x = 0; x < kOutWidth; ++x) store(y * kOutWidth + x, out[x]);
  }
}

// There is at least a vector of channels or columns, so the last vector can overlap the one before it.
template <int kHeight, int kWidth>
HWY_FLATTEN void TransformInputs(const WinogradPixels& pixels, int64_t channels, const Planes row) {
  for (int64_t next = 0; next < channels; next += kLanes) {
    const int64_t i = std::min(next, channels - kLanes);
    float* to = row.data + i;
    Transform<kHeight, kWidth, kHeight, kWidth>([](const auto& in, auto& out) HWY_ATTR { InputLine(in, out); },
                                                [&](int pixel) HWY_ATTR { return Load(pixels[pixel] + i); },
                                                [&](int, Vec value)
                                                    HWY_ATTR { Store(value, std::exchange(to, to + row.step)); });
  }
}

template <WinogradForm kForm>
HWY_FLATTEN void TransformFilters(const Panels filter, int64_t channels, int64_t first, int64_t count,
                                  const Planes packed) {
  const int64_t size = count * kPanelWidth, tap_step = channels * kPanelWidth;
  for (int64_t panel = 0; panel * kPanelWidth < filter.width; ++panel) {
    const float* taps = filter.data + panel * filter.panel_step + first * kPanelWidth;
    for (int64_t i = 0; i < size; i += kLanes) {
      float* to = packed.data + panel * size + i;
      Transform<kForm.height.taps, kForm.width.taps, kForm.height.points, kForm.width.points>(
          [](const auto& in, auto& out) HWY_ATTR { FilterLine(in, out); },
          [&](int tap) HWY_ATTR { return Load(taps + tap * tap_step + i); },
          [&](int, Vec value) HWY_ATTR { Store(value, std::exchange(to, to + packed.step)); });
    }
  }
}

template <WinogradForm kForm>
HWY_FLATTEN bool TransformOutputs(const Planes row, int64_t width, float* out, const WinogradOffsets& offsets,
                                  const Epilogue epilogue) {
  // All sizes are sums of squares.
  Vec pixel_sizes[kForm.outputs()], plane_size = Splat(0);
  for (Vec& size : pixel_sizes) size = Splat(0);
  auto tiny_elements = hn::Zero(kInts), most_in_a_channel = hn::Zero(kInts);
  for (int64_t next = 0; next < width; next += kLanes) {
    const int64_t i = std::min(next, width - kLanes);
    const ColumnEpilogue finisher(epilogue, i, kLanes);
    auto tiny_in_channel = hn::Zero(kInts);
    Vec sizes[] = {Splat(0), Splat(0), Splat(0)};
    Transform<kForm.height.points, kForm.width.points, kForm.height.outputs(), kForm.width.outputs()>(
        [](const auto& in, auto& result) HWY_ATTR { OutputLine(in, result); },
        [&](int plane) HWY_ATTR {
          const Vec sum = Load(row[plane] + i);
          Vec& size = sizes[(plane + plane / kForm.width.points) % 3];
          size = hn::MulAdd(sum, sum, size);
          return sum;
        },
        [&](int pixel, Vec sum) HWY_ATTR {
          const Vec least =
              (sizes[0] + sizes[1] + sizes[2]) * Splat(1 / (kMostElementRatio * kMostElementRatio * kForm.planes()));
          const Vec square = sum * sum;
          const auto is_tiny = hn::BitCast(kInts, hn::VecFromMask(kFloats, square < least));
          if (offsets[pixel] < 0) return;
          pixel_sizes[pixel] += square;
          tiny_in_channel -= is_tiny;
          finisher.Finish(sum, out, offsets[pixel] + i);
        });
    tiny_elements += tiny_in_channel;
    most_in_a_channel = hn::Max(most_in_a_channel, tiny_in_channel);
    plane_size += sizes[0] + sizes[1] + sizes[2];
  }
  float least = HUGE_VALF, elements = 0;
  for (int pixel = 0; pixel < kForm.outputs(); ++pixel) {
    if (offsets[pixel] < 0) continue;
    least = std::min(least, SumLanes(pixel_sizes[pixel]));
    elements += static_cast<float>(width);
  }
  // Counting finds an outlier that a louder channel hides from the sizes of the pixels.
  const float size = SumLanes(plane_size) / kForm.planes();
  return std::isfinite(size) && size <= least * kMostPixelRatio * kMostPixelRatio &&
         SumLanes(hn::ConvertTo(kFloats, tiny_elements)) <= kMostTinyElements * elements &&
         hn::AllTrue(kInts, most_in_a_channel < hn::Set(kInts, kForm.outputs() / 4 + 2));
}

// Calls `visit` with the form at this index as a template argument.
template <class Visit, size_t... kIndex>
HWY_INLINE void WithForm(int form, const Visit& visit, std::index_sequence<kIndex...> /*all*/) {
  ((form == kIndex ? visit.template operator()<kWinogradForms[kIndex]>() : void()), ...);
}
constexpr auto kAllForms = std::make_index_sequence<std::size(kWinogradForms)>();

void TransformInput(int form, const WinogradPixels& pixels, int64_t channels, Planes row) {
  WithForm(
      form,
      [&]<WinogradForm kForm>() { TransformInputs<kForm.height.points, kForm.width.points>(pixels, channels, row); },
      kAllForms);
}

void TransformFilter(int form, const Panels& filter, int64_t channels, int64_t first, int64_t count, Planes packed) {
  WithForm(
      form, [&]<WinogradForm kForm>() { TransformFilters<kForm>(filter, channels, first, count, packed); }, kAllForms);
}

bool TransformOutput(int form, Planes row, int64_t width, float* out, const WinogradOffsets& offsets,
                     const Epilogue& epilogue) {
  bool is_accurate = false;
  WithForm(
      form, [&]<WinogradForm kForm>() { is_accurate = TransformOutputs<kForm>(row, width, out, offsets, epilogue); },
      kAllForms);
  return is_accurate;
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(TransformInput);
HWY_EXPORT(TransformFilter);
HWY_EXPORT(TransformOutput);

void TransformWinogradInput(int form, const WinogradPixels& pixels, int64_t channels, Planes row) {
  HWY_DYNAMIC_DISPATCH(TransformInput)(form, pixels, channels, row);
}

void TransformWinogradFilter(int form, const Panels& filter, int64_t channels, int64_t first, int64_t count,
                             Planes packed) {
  HWY_DYNAMIC_DISPATCH(TransformFilter)(form, filter, channels, first, count, packed);
}

bool TransformWinogradOutput(int form, Planes row, int64_t columns, float* out, const WinogradOffsets& offsets,
                             const Epilogue& epilogue) {
  return HWY_DYNAMIC_DISPATCH(TransformOutput)(form, row, columns, out, offsets, epilogue);
}

}  // namespace plateau::core::simd
#endif
