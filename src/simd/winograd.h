// The three transforms of Winograd's method, which gets a tile of a convolution's outputs from fewer products than the
// direct sum needs.
#pragma once

#include <array>
#include <cstdint>

#include "simd/epilogue.h"
#include "simd/gemm.h"

namespace plateau::core::simd {

// Along one axis, a tile reads `points` pixels with a filter of `taps`.
struct WinogradAxis {
  constexpr int outputs() const { return points - taps + 1; }

  int points;
  int taps;
};

struct WinogradForm {
  constexpr int planes() const { return height.points * width.points; }
  constexpr int outputs() const { return height.outputs() * width.outputs(); }

  WinogradAxis height;
  WinogradAxis width;
};

// No axis has more than six points, since more would lose digits. The functions below take an index into this.
inline constexpr WinogradForm kWinogradForms[] = {
    {{1, 1}, {6, 3}}, {{1, 1}, {6, 4}}, {{1, 1}, {6, 5}}, {{4, 3}, {6, 3}}, {{6, 3}, {6, 3}}, {{6, 5}, {6, 5}},
};
using WinogradPixels = std::array<const float*, 36>;
using WinogradOffsets = std::array<int64_t, 16>;

// Where the first plane is, and how far apart they are.
struct Planes {
  float* data;
  int64_t step;

  float* operator[](int plane) const { return data + plane * step; }
};

// From the pixels of a tile to one row of `channels` in each plane. There are at least kPanelWidth.
void TransformWinogradInput(int form, const WinogradPixels& pixels, int64_t channels, Planes row);

// From some channels of a packed filter to a packed matrix of `count` rows in each plane.
void TransformWinogradFilter(int form, const Panels& filter, int64_t channels, int64_t first, int64_t count,
                             Planes packed);

// From one row of at least kPanelWidth sums in each plane to the tile's pixels at these offsets in
// `out`. A negative offset is skipped, and so is the epilogue's second pass.
//
// An outlier in the input adds its rounding errors even to outputs that it cancels out of. So this returns false if
// outputs are far smaller than the sums or those are not finite, and the tile must then be computed directly.
bool TransformWinogradOutput(int form, Planes row, int64_t columns, float* out, const WinogradOffsets& offsets,
                             const Epilogue& epilogue);

}  // namespace plateau::core::simd
