// Choosing a random crop that covers enough of one of some boxes. The arithmetic is float32, and uses up random words
// as TensorFlow does, so that a seed gives its crop.
#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "ops/op.h"
#include "ops/random/draws.h"
#include "ops/random/source.h"
#include "ops/random/unbiased.h"

namespace plateau::core {
namespace {

// In pixels.
struct Box {
  int64_t height() const { return bottom - top; }
  int64_t width() const { return right - left; }
  float area() const { return static_cast<float>(height() * width()); }

  float Overlap(const Box& other) const {
    const Box shared{std::max(top, other.top), std::max(left, other.left), std::min(bottom, other.bottom),
                     std::min(right, other.right)};
    return shared.height() < 0 || shared.width() < 0 ? 0 : shared.area();
  }

  int64_t top;
  int64_t left;
  int64_t bottom;
  int64_t right;
};

using Range = std::array<float, 2>;

Range PositiveRange(const Attrs& attrs, std::string_view name, float most) {
  const std::vector<float> ends = attrs.Floats(name);
  if (ends.size() != 2 || !std::ranges::all_of(ends, [most](float end) { return end > 0 && end <= most; }))
    throw InvalidArgument("{}: expected two numbers in (0, {}]", name, most);
  return {ends[0], ends[1]};
}

// Saturates beyond the side of any image.
int64_t Nearest(float length) { return std::lrint(std::fmax(std::fmin(length, 0x1p31F), 0.0F)); }

// Nothing if no crop of this aspect ratio has an area in the range.
std::optional<Box> DrawCrop(const Box& image, const Range& area_range, float ratio, PhiloxWords& words) {
  if (image.area() == 0 || area_range[0] > area_range[1]) return std::nullopt;
  const auto share = [&](float part) {
    return part * static_cast<float>(image.width()) * static_cast<float>(image.height());
  };
  const auto of_height = [ratio](int64_t height) {
    return Box{0, 0, height, Nearest(static_cast<float>(height) * ratio)};
  };
  const auto draw_below = [&](int64_t end) { return end > 0 ? DrawBelow(words, static_cast<uint32_t>(end)) : 0; };
  const float least = share(area_range[0]), most = share(area_range[1]);

  int64_t tallest = Nearest(std::sqrt(most / ratio));
  if (of_height(tallest).width() > image.width()) {
    tallest = static_cast<int64_t>(std::fmin((static_cast<double>(image.width()) + 0.5 - 1e-7) / ratio, 0x1p31));
    if (of_height(tallest).width() > image.width()) --tallest;
  }
  tallest = std::min(tallest, image.height());
  const int64_t shortest = Nearest(std::sqrt(least / ratio));
  Box crop = of_height(shortest < tallest ? shortest + draw_below(tallest - shortest + 1) : tallest);
  // Rounding may have left the area just out of range.
  if (crop.area() < least) crop = of_height(crop.height() + 1);
  if (crop.area() > most) crop = of_height(crop.height() - 1);
  if (crop.area() < std::max(least, 1.0F) || crop.area() > most || crop.width() > image.width() ||
      crop.height() > image.height()) {
    return std::nullopt;
  }
  const int64_t top = draw_below(image.height() - crop.height()), left = draw_below(image.width() - crop.width());
  return Box{top, left, top + crop.height(), left + crop.width()};
}

Box WholeImage(KernelContext& c) {
  if (c.Input(0, "image_size", 1).size() != 3)
    throw InvalidArgument("image_size: expected 3 elements, got {}", c.Input(0).size());
  const std::span<const int64_t> size = c.Indices(0);
  if (std::min(size[0], size[1]) < 0 || std::max(size[0], size[1]) >= INT32_MAX)
    throw InvalidArgument("image_size: expected a height and a width in [0, 2^31), got {} and {}", size[0], size[1]);
  return {0, 0, size[0], size[1]};
}

std::span<const Box> BoxesToCover(KernelContext& c, const Box& image, bool may_be_none) {
  const Tensor& corners = c.Input(1, "bounding_boxes", 3);
  if (corners.dim(2) != 4) throw InvalidArgument("bounding_boxes: expected 4 columns, got shape {}", corners.shape());
  if (corners.size() == 0 && !may_be_none)
    throw InvalidArgument("bounding_boxes: expected some, since use_image_if_no_bounding_boxes is false");
  const std::span<Box> boxes = c.Scratch<Box>(std::max<int64_t>(corners.size() / 4, 1));
  boxes[0] = image;
  const auto pixel = [&](int64_t i) {
    const float corner = corners.Values<float>()[i];
    if (!(corner >= 0 && corner <= 1))
      throw InvalidArgument("bounding_boxes: expected values in [0, 1], got {}", corner);
    return static_cast<int64_t>(corner * static_cast<float>(i % 2 == 0 ? image.height() : image.width()));
  };
  for (int64_t i = 0; i < corners.size(); i += 4) {
    CountWork();
    boxes[i / 4] = {pixel(i), pixel(i + 1), pixel(i + 2), pixel(i + 3)};
  }
  return boxes;
}

void SetOutputs(KernelContext& c, const Box& image, const Box& crop) {
  c.SetIndexOutput(0, c.Input(0).dtype(), {3}, std::array<int64_t, 3>{crop.top, crop.left, 0});
  c.SetIndexOutput(1, c.Input(0).dtype(), {3}, std::array<int64_t, 3>{crop.height(), crop.width(), -1});
  const std::span<float> corners = c.Output<float>(2, {1, 1, 4});
  const int64_t pixels[] = {crop.top, crop.left, crop.bottom, crop.right};
  for (int i = 0; i < 4; ++i)
    corners[i] = static_cast<float>(pixels[i]) / static_cast<float>(i % 2 == 0 ? image.height() : image.width());
}

Kernel PrepareRandomCrop(const Attrs& attrs) {
  VisitType(IndexTypes(), attrs.Type("T"), []<class T>() {});
  const Range ratios = PositiveRange(attrs, "aspect_ratio_range", INFINITY);
  const Range areas = PositiveRange(attrs, "area_range", 1);
  const int64_t attempts = attrs.IntAtLeast("max_attempts", 1);
  const bool may_be_none = attrs.Bool("use_image_if_no_bounding_boxes");
  const float fixed_cover = attrs.Has("min_object_covered") ? attrs.Float("min_object_covered") : 0;
  return [=, source = RandomSource(attrs, Seeding::kAttributes)](KernelContext& c) {
    const Box image = WholeImage(c);
    const std::span<const Box> boxes = BoxesToCover(c, image, may_be_none);
    const float cover = c.input_count() > 2 ? c.Scalar<float>(2, "min_object_covered") : fixed_cover;
    if (!(cover >= 0)) throw InvalidArgument("min_object_covered: expected at least 0, got {}", cover);
    PhiloxWords words(c.input_count() > 3 ? PhiloxFromSeed(c.Input(3)) : source.Reserve(c, attempts));
    for (int64_t attempt = 0; attempt < attempts; ++attempt) {
      CheckDeadline();
      const float ratio = UnitFloat(words.Next()) * (ratios[1] - ratios[0]) + ratios[0];
      const std::optional<Box> crop = DrawCrop(image, areas, ratio, words);
      if (!crop) continue;
      const auto is_covered = [&](const Box& box) {
        return box.area() >= 1 && crop->Overlap(box) / box.area() >= cover;
      };
      if (std::ranges::any_of(boxes, is_covered)) return SetOutputs(c, image, *crop);
    }
    SetOutputs(c, image, image);
  };
}

constexpr OpDef kOps[] = {
    {"SampleDistortedBoundingBox",
     "image_size: T, bounding_boxes: float32 -> begin: T, size: T, bboxes: float32; seed = 0, seed2 = 0, "
     "min_object_covered = 0.1, aspect_ratio_range = [0.75, 1.33], area_range = [0.05, 1.0], max_attempts = 100, "
     "use_image_if_no_bounding_boxes = false",
     PrepareRandomCrop, kStateful | kWidensSmallIntegers},
    {"SampleDistortedBoundingBoxV2",
     "image_size: T, bounding_boxes: float32, min_object_covered: float32 -> begin: T, size: T, bboxes: float32; seed "
     "= 0, seed2 = 0, aspect_ratio_range = [0.75, 1.33], area_range = [0.05, 1.0], max_attempts = 100, "
     "use_image_if_no_bounding_boxes = false",
     PrepareRandomCrop, kStateful | kWidensSmallIntegers},
    {"StatelessSampleDistortedBoundingBox",
     "image_size: T, bounding_boxes: float32, min_object_covered: float32, seed: Tseed -> begin: T, size: T, bboxes: "
     "float32; aspect_ratio_range = [0.75, 1.33], area_range = [0.05, 1.0], max_attempts = 100, "
     "use_image_if_no_bounding_boxes = false",
     PrepareRandomCrop, kWidensSmallIntegers},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
