// Where the tiles of Winograd's method lie in the images, and the direct sum for those that the method does not suit.
#pragma once

#include "ops/nn/convolution.h"
#include "simd/winograd.h"

namespace plateau::core {

// Tiles are numbered over the whole batch.
class WinogradTiles {
 public:
  WinogradTiles(const simd::WinogradForm& form, const Convolution& convolution);

  int64_t count() const { return count_; }

  // A pixel of the padding is null.
  simd::WinogradPixels InputPixels(const float* images, int64_t tile) const;
  simd::WinogradOffsets OutputOffsets(int64_t tile) const;

  // Whether a window may lie in a part of the image where all pixels are equal. Such windows give equal outputs in
  // TensorFlow, which an ArgMax or a search for peaks shows, but each place of a tile would round in its own way.
  bool HasFlatPart(const simd::WinogradPixels& pixels) const;

  // `out` and `epilogue` start at the first column of `filter`. `scratch` has room for the tile's inputs and outputs.
  // `flat_pixel` is null at first. It then says what the sums in `scratch` were made from, if their tile was all flat.
  void ComputeDirectly(const float* images, int64_t tile, const simd::Panels& filter, float* out,
                       const simd::Epilogue& epilogue, float* scratch, const float*& flat_pixel) const;

 private:
  // The first output pixel of a tile.
  struct Place {
    int64_t image;
    int64_t y;
    int64_t x;
  };

  Place PlaceOf(int64_t tile) const;
  void SumWindows(const simd::WinogradPixels& pixels, std::span<const int> outputs, const simd::Panels& filter,
                  float* copy, float* sums) const;
  bool AreEqual(const float* a, const float* b) const;

  const simd::WinogradForm form_;
  const WindowAxis& height_;
  const WindowAxis& width_;
  const int64_t channels_;
  const int64_t output_channels_;
  const int64_t rows_;
  const int64_t columns_;
  const int64_t count_;
};

}  // namespace plateau::core
