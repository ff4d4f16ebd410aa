#include "ops/nn/winograd_tiles.h"

#include <cstring>

#include "simd/scatter.h"

namespace plateau::core {

WinogradTiles::WinogradTiles(const simd::WinogradForm& form, const Convolution& convolution)
    : form_(form),
      height_(convolution.axes[1]),
      width_(convolution.axes[2]),
      channels_(convolution.channels),
      output_channels_(convolution.output_channels),
      rows_(DivideRoundingUp(height_.output, form.height.outputs())),
      columns_(DivideRoundingUp(width_.output, form.width.outputs())),
      count_(convolution.batch * rows_ * columns_) {}

WinogradTiles::Place WinogradTiles::PlaceOf(int64_t tile) const {
  const int64_t row = tile / columns_;
  return {row / rows_, row % rows_ * form_.height.outputs(), tile % columns_ * form_.width.outputs()};
}

simd::WinogradPixels WinogradTiles::InputPixels(const float* images, int64_t tile) const {
  const Place place = PlaceOf(tile);
  simd::WinogradPixels pixels;
  const float** pixel = pixels.data();
  const int64_t top = place.y - height_.pad, left = place.x - width_.pad;
  for (int64_t y = top; y < top + form_.height.points; ++y) {
    const int64_t line = (place.image * height_.input + y) * width_.input;
    const int64_t end = y >= 0 && y < height_.input ? width_.input : 0;
    for (int64_t x = left; x < left + form_.width.points; ++x)
      *pixel++ = x >= 0 && x < end ? images + (line + x) * channels_ : nullptr;
  }
  return pixels;
}

simd::WinogradOffsets WinogradTiles::OutputOffsets(int64_t tile) const {
  const Place place = PlaceOf(tile);
  simd::WinogradOffsets offsets;
  int64_t* offset = offsets.data();
  for (int64_t y = place.y; y < place.y + form_.height.outputs(); ++y) {
    const int64_t line = (place.image * height_.output + y) * width_.output;
    const int64_t end = y < height_.output ? width_.output : 0;
    for (int64_t x = place.x; x < place.x + form_.width.outputs(); ++x)
      *offset++ = x < end ? (line + x) * output_channels_ : -1;
  }
  return offsets;
}

bool WinogradTiles::AreEqual(const float* a, const float* b) const {
  return a != nullptr && b != nullptr && std::memcmp(a, b, channels_ * sizeof(float)) == 0;
}

// Each window has one of the lines 1 and 3, and in it three equal pixels, or two beside the padding.
bool WinogradTiles::HasFlatPart(const simd::WinogradPixels& pixels) const {
  const int width = form_.width.points, height = form_.height.points;
  for (int y = std::min(1, height - 1); y < std::min(4, height); y += 2) {
    const std::span<const float* const> line = std::span(pixels).subspan(static_cast<size_t>(y) * width, width);
    for (int x = 0; x + 1 < width; ++x) {
      if (!AreEqual(line[x], line[x + 1])) continue;
      if (x > 0 && line[x - 1] == nullptr) return true;
      if (x + 2 < width && (line[x + 2] == nullptr || AreEqual(line[x], line[x + 2]))) return true;
    }
  }
  return false;
}

void WinogradTiles::SumWindows(const simd::WinogradPixels& pixels, std::span<const int> outputs,
                               const simd::Panels& filter, float* copy, float* sums) const {
  for (int i = 0; i < form_.planes(); ++i) {
    float* to = copy + i * channels_;
    pixels[i] == nullptr ? std::fill_n(to, channels_, 0.0f) : std::copy_n(pixels[i], channels_, to);
  }
  const int64_t line_step = form_.width.points * channels_, per_line = form_.width.outputs();
  simd::WinogradOffsets rows, stretches;
  for (size_t i = 0; i < outputs.size(); ++i)
    rows[i] = outputs[i] / per_line * line_step + outputs[i] % per_line * channels_;
  for (int i = 0; i < height_.size; ++i) stretches[i] = i * line_step;
  const simd::Patches patches{copy, std::span(rows).first(outputs.size()), std::span(stretches).first(height_.size),
                              width_.size * channels_};
  simd::Multiply(patches, filter, sums, filter.width, {});
}

void WinogradTiles::ComputeDirectly(const float* images, int64_t tile, const simd::Panels& filter, float* out,
                                    const simd::Epilogue& epilogue, float* scratch, const float*& flat_pixel) const {
  const simd::WinogradPixels pixels = InputPixels(images, tile);
  const simd::WinogradOffsets offsets = OutputOffsets(tile);
  int outputs[std::tuple_size_v<simd::WinogradOffsets>];
  size_t count = 0;
  for (int i = 0; i < form_.outputs(); ++i) {
    if (offsets[i] >= 0) outputs[count++] = i;
  }
  // A blank background, or the padding of a text, has many tiles whose outputs are all the same.
  const bool is_flat = std::all_of(pixels.begin() + 1, pixels.begin() + form_.planes(),
                                   [&](const float* pixel) { return AreEqual(pixels[0], pixel); });
  float* sums = scratch + form_.planes() * channels_;
  if (!is_flat || !AreEqual(flat_pixel, pixels[0]))
    SumWindows(pixels, {outputs, is_flat ? 1 : count}, filter, scratch, sums);
  flat_pixel = is_flat ? pixels[0] : nullptr;
  for (size_t i = 0; i < count; ++i, sums += is_flat ? 0 : filter.width) {
    const int64_t offset = offsets[outputs[i]];
    simd::ApplyEpilogue(epilogue.At(offset, 0), sums, out + offset, 1, filter.width);
  }
}

}  // namespace plateau::core
