// The ops that write image files.
#include "ops/image/codec.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

int CheckedQuality(int64_t quality) {
  if (quality < 0 || quality > 100) throw InvalidArgument("quality: expected a value in [0, 100], got {}", quality);
  return static_cast<int>(quality);
}

// The size of the images in the last three axes.
ImageSize SizeOf(const Tensor& images) {
  const int rank = images.rank();
  if (rank < 3) throw InvalidArgument("image: expected rank 3 or more, got {}", images.shape());
  if (images.size() == 0) throw Internal("image: expected some pixels, got {}", images.shape());  // TensorFlow's code.
  return {images.dim(rank - 3), images.dim(rank - 2), images.dim(rank - 1)};
}

// `channels` is what the image must have, or 0 for either kind.
void WriteJpeg(KernelContext& c, int channels, const JpegEncoding& options) {
  const Tensor& image = c.Input(0, "image", 3);
  const ImageSize size = SizeOf(image);
  if (channels != 0 ? size.channels != channels : size.channels != 1 && size.channels != 3) {
    throw InvalidArgument("image: expected 1 channel for grayscale or 3 for rgb, got {}", size.channels);
  }
  c.Output(0, DType::kString, {}).SetString(0, EncodeJpeg(c.run(), image.Values<uint8_t>().data(), size, options));
}

Kernel PrepareEncodeJpeg(const Attrs& attrs) {
  constexpr int kChannelsOfFormat[] = {0, 1, 3};
  const int channels = kChannelsOfFormat[attrs.Choice("format", {"", "grayscale", "rgb"})];
  JpegEncoding options{.quality = CheckedQuality(attrs.Int("quality")),
                       .progressive = attrs.Bool("progressive"),
                       .optimize_size = attrs.Bool("optimize_size"),
                       .chroma_downsampling = attrs.Bool("chroma_downsampling"),
                       .density_per_centimetre = attrs.Choice("density_unit", {"in", "cm"}) == 1,
                       .x_density = static_cast<uint16_t>(attrs.Int("x_density")),
                       .y_density = static_cast<uint16_t>(attrs.Int("y_density")),
                       .xmp_metadata = attrs.Text("xmp_metadata")};
  return [channels, options = std::move(options)](KernelContext& c) { WriteJpeg(c, channels, options); };
}

void ComputeEncodeJpegVariableQuality(KernelContext& c) {
  WriteJpeg(c, 0, {.quality = CheckedQuality(c.Index(1, "quality"))});
}

Kernel PrepareEncodePng(const Attrs& attrs) {
  const int64_t level = attrs.Int("compression");
  if (level < -1 || level > 9) throw InvalidArgument("compression: expected a value in [-1, 9], got {}", level);
  const int bits =
      VisitType(Types<uint8_t, uint16_t>(), attrs.Type("T"), []<class T>() -> int { return 8 * sizeof(T); });
  return [level, bits](KernelContext& c) {
    const Tensor& images = c.Input(0);
    const ImageSize size = SizeOf(images);
    if (size.channels > 4) throw InvalidArgument("image: expected 1 to 4 channels, got {}", size.channels);
    Tensor& files = c.Output(0, DType::kString, images.shape().Slice(0, images.rank() - 3));
    const auto* pixels = reinterpret_cast<const uint8_t*>(images.bytes());
    for (int64_t i = 0; i < files.size(); ++i, pixels += images.byte_size() / files.size()) {
      files.SetString(i, EncodePng(c.run(), pixels, size, bits, static_cast<int>(level)));
    }
  };
}

constexpr OpDef kOps[] = {
    {"EncodeJpeg",
     "image: uint8 -> contents: string; format = '', quality = 95, progressive = false, optimize_size = false, "
     "chroma_downsampling = true, density_unit = 'in', x_density = 300, y_density = 300, xmp_metadata = ''",
     PrepareEncodeJpeg, kPure, shapes::Scalars},
    {"EncodeJpegVariableQuality", "images: uint8, quality: int32 -> contents: string",
     Plain<ComputeEncodeJpegVariableQuality>, kPure, shapes::Scalars},
    {"EncodePng", "image: T -> contents: string; compression = -1, T = uint8", PrepareEncodePng},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
