// Outlines of boxes, drawn over images.
#include <algorithm>

#include "ops/image/image_batch.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

// Boxes take these colours in turn.
struct Palette {
  const float* colors;
  int64_t count;
  int64_t channels;
};

Palette PaletteInput(const KernelContext& c, int64_t channels) {
  // RGBA: yellow, blue, red, lime, purple, olive, maroon, navy, aqua and fuchsia.
  static constexpr float kDefault[] = {1,   1,   0, 1, 0,   0, 1, 1, 1, 0, 0,   1, 0, 1, 0, 1, 0.5, 0, 0.5, 1,
                                       0.5, 0.5, 0, 1, 0.5, 0, 0, 1, 0, 0, 0.5, 1, 0, 1, 1, 1, 1,   0, 1,   1};
  if (c.input_count() > 2) {
    const Tensor& colors = c.Input(2, "colors", 2);
    if (colors.dim(1) < channels)
      throw InvalidArgument("colors: expected {} channels, got {}", channels, colors.dim(1));
    if (colors.size() > 0) return {colors.Values<float>().data(), colors.dim(0), colors.dim(1)};
  }
  static constexpr float kWhite = 1;
  if (channels == 1) return {&kWhite, 1, 1};
  return {kDefault, std::ssize(kDefault) / 4, 4};
}

// `box` is top, left, bottom and right, as fractions of the image. Sides that fall outside it are left out.
void DrawBox(const ImageBatch& batch, const float* box, const float* color, float* image) {
  const auto pixel = [](float edge, int64_t size) { return Truncate<int64_t>(edge * static_cast<float>(size - 1)); };
  const int64_t top = pixel(box[0], batch.height), left = pixel(box[1], batch.width);
  const int64_t bottom = pixel(box[2], batch.height), right = pixel(box[3], batch.width);
  if (top > bottom || left > right) return;
  const auto fill = [&](int64_t y0, int64_t y1, int64_t x0, int64_t x1) {
    for (int64_t y = std::max<int64_t>(y0, 0); y <= std::min(y1, batch.height - 1); ++y) {
      for (int64_t x = std::max<int64_t>(x0, 0); x <= std::min(x1, batch.width - 1); ++x) {
        std::copy_n(color, batch.channels, image + batch.Offset(0, y, x));
      }
    }
  };
  for (const int64_t y : {top, bottom}) fill(y, y, left, right);
  for (const int64_t x : {left, right}) fill(top, bottom, x, x);
}

void ComputeDrawBoundingBoxes(KernelContext& c) {
  const ImageBatch batch = ImagesInput(c);
  if (batch.channels != 1 && batch.channels != 3 && batch.channels != 4) {
    throw InvalidArgument("images: expected 1, 3 or 4 channels, got {}", batch.channels);
  }
  const Tensor& boxes = c.Input(1, "boxes", 3);
  if (boxes.dim(0) != batch.count || boxes.dim(2) != 4) {
    throw InvalidArgument("boxes: expected shape [{}, n, 4], got {}", batch.count, boxes.shape());
  }
  const Palette palette = PaletteInput(c, batch.channels);
  const std::span<float> images = c.OutputCopyOf(0, 0).MutableValues<float>();
  if (images.empty()) return;
  for (int64_t i = 0; i < boxes.size() / 4; ++i) {
    CheckDeadline();
    const float* color = palette.colors + i % boxes.dim(1) % palette.count * palette.channels;
    DrawBox(batch, &boxes.Values<float>()[4 * i], color, &images[batch.Offset(i / boxes.dim(1), 0)]);
  }
}

constexpr OpDef kOps[] = {
    {"DrawBoundingBoxes", "images: T, boxes: float32 -> output: T; T = float32", Plain<ComputeDrawBoundingBoxes>,
     kWidensHalves, shapes::Like<0>},
    {"DrawBoundingBoxesV2", "images: T, boxes: float32, colors: float32 -> output: T; T = float32",
     Plain<ComputeDrawBoundingBoxes>, kWidensHalves, shapes::Like<0>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
