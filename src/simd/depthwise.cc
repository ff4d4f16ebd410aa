#include "simd/depthwise.h"

#include <algorithm>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/depthwise.cc"
#include <hwy/foreach_target.h>
#include "simd/epilogue-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

// Their sums and a line of weights fit sixteen registers, and seven divides the sides of most networks' images.
constexpr int kPixels = 7;

// Which of a tile's loads and stores need a look at the bounds.
enum class Edge { kNone, kOuterPixels, kAnywhere };

// One vector of channels, or the `count` that are left, of up to kPixels pixels.
template <int kWidth, int kStride, Edge kEdge>
HWY_INLINE void ConvolveTile(const DepthwiseLine& line, const Epilogue& epilogue, int64_t pixel, int64_t channel,
                             int64_t count) {
  constexpr int kSpan = (kPixels - 1) * kStride + kWidth, kMargin = kWidth / 2;
  const int64_t step = line.channels, first = pixel * kStride - line.pad;
  Vec sums[kPixels];
  PLATEAU_UNROLL
  for (Vec& sum : sums) sum = Splat(0);
  const float* filter = line.filter + channel;
  for (const float* input : line.inputs) {
    Vec weights[kWidth];
    PLATEAU_UNROLL
    for (int k = 0; k < kWidth; ++k, filter += step) weights[k] = LoadFirst(filter, count);
    int64_t at = first * step + channel;
    _Pragma("GCC unroll 17") for (int i = 0; i < kSpan; ++i, at += step) {
      const bool is_outer = i < kMargin || i >= kSpan - kMargin;
      const bool checks = kEdge == Edge::kAnywhere || (kEdge == Edge::kOuterPixels && is_outer);
      if (checks && static_cast<uint64_t>(first + i) >= static_cast<uint64_t>(line.input_pixels)) continue;
      const Vec x = LoadFirst(input + at, count);
      PLATEAU_UNROLL
      for (int k = 0; k < kWidth; ++k) {
        const int out = (i - k) / kStride;
        if (i >= k && (i - k) % kStride == 0 && out < kPixels) sums[out] = hn::MulAdd(x, weights[k], sums[out]);
      }
    }
  }
  const ColumnEpilogue finisher(epilogue, channel, count);
  PLATEAU_UNROLL
  for (int i = 0; i < kPixels; ++i) {
    if (kEdge != Edge::kAnywhere || pixel + i < line.pixels)
      finisher.Finish(sums[i], line.out, (pixel + i) * step + channel);
  }
}

// The arguments are copies, which no store to the output can be suspected of changing.
template <int kWidth, int kStride, Edge kEdge>
HWY_NOINLINE void ConvolveChannels(const DepthwiseLine line, const Epilogue epilogue, int64_t pixel, int64_t begin,
                                   int64_t end) {
  for (int64_t channel = begin; channel < end; channel += kLanes) {
    ConvolveTile<kWidth, kStride, kEdge>(line, epilogue, pixel, channel,
                                         kEdge == Edge::kAnywhere ? end - channel : kLanes);
  }
}

template <int kWidth, int kStride>
void ConvolvePixels(const DepthwiseLine& line, const Epilogue& epilogue) {
  for (int64_t pixel = 0; pixel < line.pixels; pixel += kPixels) {
    const int64_t first = pixel * kStride - line.pad, end = first + (kPixels - 1) * kStride + kWidth;
    const int64_t overhang = std::max(-first, end - line.input_pixels);
    const bool is_whole = pixel + kPixels <= line.pixels && overhang <= kWidth / 2;
    const int64_t vectors_end = is_whole ? line.channels / kLanes * kLanes : 0;
    if (overhang <= 0) {
      ConvolveChannels<kWidth, kStride, Edge::kNone>(line, epilogue, pixel, 0, vectors_end);
    } else {
      ConvolveChannels<kWidth, kStride, Edge::kOuterPixels>(line, epilogue, pixel, 0, vectors_end);
    }
    if (vectors_end < line.channels)
      ConvolveChannels<kWidth, kStride, Edge::kAnywhere>(line, epilogue, pixel, vectors_end, line.channels);
  }
}

void ConvolveLine(const DepthwiseLine& line, const Epilogue& epilogue) {
  if (line.window_width == 3) return (line.stride == 1 ? ConvolvePixels<3, 1> : ConvolvePixels<3, 2>)(line, epilogue);
  if (line.window_width == 5) return (line.stride == 1 ? ConvolvePixels<5, 1> : ConvolvePixels<5, 2>)(line, epilogue);
  ConvolvePixels<7, 1>(line, epilogue);
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(ConvolveLine);

void ConvolveDepthwise(const DepthwiseLine& line, const Epilogue& epilogue) {
  HWY_DYNAMIC_DISPATCH(ConvolveLine)(line, epilogue);
  if (epilogue.needs_second_pass())
    Map(epilogue.activation, line.out, line.out, line.pixels * line.channels, epilogue.alpha);
}

}  // namespace plateau::core::simd
#endif
