// The ops that read image files. The format is taken from the file, since most of them accept each other's.
#include <algorithm>
#include <limits>

#include "ops/image/codec.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

enum Format { kJpeg = 1, kPng = 2, kGif = 4, kBmp = 8 };

Format IdentifyFormat(std::string_view file) {
  if (file.starts_with("\xff\xd8\xff")) return kJpeg;
  if (file.starts_with("\x89PNG\r\n\x1a\n")) return kPng;
  if (file.starts_with("GIF8")) return kGif;
  if (file.starts_with("BM")) return kBmp;
  throw InvalidArgument("contents: expected a JPEG, PNG, GIF or BMP file, got {} bytes of something else", file.size());
}

std::string_view FormatName(Format format) {
  return format == kJpeg ? "JPEG" : format == kPng ? "PNG" : format == kGif ? "GIF" : "BMP";
}

// When the result has a leading axis of frames.
enum class FrameAxis { kNever, kForGif, kAlways };

struct Decoding {
  int formats = 0;
  int channels = 0;
  DType dtype = DType::kUInt8;
  FrameAxis frame_axis = FrameAxis::kNever;
  bool all_frames = true;
  JpegDecoding jpeg;
};

CropWindow CropInput(KernelContext& c) {
  const std::span<const int32_t> window = c.Input(1, "crop_window", 1).Values<int32_t>();
  if (window.size() != 4) throw InvalidArgument("crop_window: expected 4 elements, got {}", window.size());
  return {window[0], window[1], window[2], window[3]};
}

template <class From, class To>
void ScaleSamples(const uint8_t* samples, To factor, std::span<To> out) {
  const auto* from = reinterpret_cast<const From*>(samples);
  std::transform(from, from + out.size(), out.begin(), [factor](From sample) { return sample * factor; });
}

// Widening by 256 leaves white short of 65535, as it does in TensorFlow.
void ConvertSamples(const uint8_t* samples, DType from, Tensor& image) {
  if (image.dtype() == DType::kUInt16)
    return ScaleSamples<uint8_t, uint16_t>(samples, 256, image.MutableValues<uint16_t>());
  if (from == DType::kUInt8) return ScaleSamples<uint8_t>(samples, 1.0f / 255, image.MutableValues<float>());
  ScaleSamples<uint16_t>(samples, 1.0f / 65535, image.MutableValues<float>());
}

void Decode(KernelContext& c, const Decoding& decoding) {
  const std::string_view file = c.Scalar<String>(0, "contents");
  const Format format = IdentifyFormat(file);
  if ((decoding.formats & format) == 0) {
    throw InvalidArgument("contents: this op does not read {} files, which DecodeImage does", FormatName(format));
  }

  const DType sample_type = format == kPng && decoding.dtype != DType::kUInt8 ? DType::kUInt16 : DType::kUInt8;
  Tensor* image = nullptr;
  uint8_t* samples = nullptr;
  const auto allocate = [&](const ImageSize& size) {
    Shape shape{size.height, size.width, size.channels};
    if (decoding.frame_axis == FrameAxis::kAlways || (decoding.frame_axis == FrameAxis::kForGif && format == kGif)) {
      shape = shape.WithAxisInserted(0, size.frames);
    } else if (size.frames != 1) {
      throw InvalidArgument("contents: expected one frame, got {}, which DecodeGif reads", size.frames);
    }
    image = &c.Output(0, decoding.dtype, shape);
    samples = sample_type == decoding.dtype ? reinterpret_cast<uint8_t*>(image->mutable_bytes())
                                            : c.Scratch<uint8_t>(shape.size() * ElementSize(sample_type)).data();
    return samples;
  };

  if (format == kJpeg) {
    JpegDecoding options = decoding.jpeg;
    if (c.input_count() > 1) options.crop = CropInput(c);
    DecodeJpeg(c.run(), file, options, allocate);
  } else if (format == kPng) {
    DecodePng(c.run(), file, decoding.channels, sample_type == DType::kUInt8 ? 8 : 16, allocate);
  } else if (format == kGif) {
    if (decoding.channels % 3 != 0)
      throw InvalidArgument("channels: expected 0 or 3 for GIF, got {}", decoding.channels);
    DecodeGif(c.run(), file, decoding.all_frames, allocate);
  } else {
    DecodeBmp(c.run(), file, decoding.channels, allocate);
  }
  if (sample_type != decoding.dtype) ConvertSamples(samples, sample_type, *image);
}

JpegDecoding JpegAttrs(const Attrs& attrs) {
  const int64_t ratio = attrs.Int("ratio");
  if (ratio != 1 && ratio != 2 && ratio != 4 && ratio != 8) {
    throw InvalidArgument("ratio: expected 1, 2, 4 or 8, got {}", ratio);
  }
  return {.shrink_ratio = static_cast<int>(ratio),
          .fancy_upscaling = attrs.Bool("fancy_upscaling"),
          .accurate_dct = attrs.Choice("dct_method", {"", "INTEGER_FAST", "INTEGER_ACCURATE"}) == 2,
          .recover_truncated = attrs.Bool("try_recover_truncated"),
          .acceptable_fraction = attrs.Float("acceptable_fraction")};
}

Kernel PrepareDecoding(const Attrs& attrs, Decoding decoding) {
  const int64_t channels = attrs.Has("channels") ? attrs.Int("channels") : 3;
  if (channels < 0 || channels == 2 || channels > 4) {
    throw InvalidArgument("channels: expected 0, 1, 3 or 4, got {}", channels);
  }
  if (attrs.Has("ratio")) decoding.jpeg = JpegAttrs(attrs);
  decoding.channels = decoding.jpeg.channels = static_cast<int>(channels);
  if (attrs.Has("dtype")) decoding.dtype = attrs.Type("dtype");
  if (decoding.dtype != DType::kUInt8 && decoding.dtype != DType::kUInt16 && decoding.dtype != DType::kFloat32) {
    ThrowUnsupportedDType(decoding.dtype);
  }
  return [decoding](KernelContext& c) { Decode(c, decoding); };
}

template <int kFormats, FrameAxis kFrameAxis = FrameAxis::kNever>
Kernel PrepareDecode(const Attrs& attrs) {
  return PrepareDecoding(attrs, {.formats = kFormats, .frame_axis = kFrameAxis});
}

Kernel PrepareDecodeImage(const Attrs& attrs) {
  const bool animated = attrs.Bool("expand_animations");
  return PrepareDecoding(attrs, {.formats = kJpeg | kPng | kGif | kBmp,
                                 .frame_axis = animated ? FrameAxis::kForGif : FrameAxis::kNever,
                                 .all_frames = animated});
}

Kernel PrepareExtractJpegShape(const Attrs& attrs) {
  return [dtype = attrs.Type("output_type")](KernelContext& c) {
    const ImageSize size = MeasureJpeg(c.run(), c.Scalar<String>(0, "contents"));
    const int64_t dims[] = {size.height, size.width, size.channels};
    c.SetIndexOutput(0, dtype, {3}, dims);
  };
}

void ImageShape(ShapeContext& c) {
  const int64_t channels = c.attrs().Int("channels");
  c.Set({kUnknown, kUnknown, channels == 0 ? kUnknown : channels});
}

constexpr OpDef kOps[] = {
    {"DecodeJpeg",
     "contents: string -> image: uint8; channels = 0, ratio = 1, fancy_upscaling = true, try_recover_truncated = "
     "false, acceptable_fraction = 1.0, dct_method = ''",
     PrepareDecode<kJpeg | kPng | kGif>, kPure, ImageShape},
    {"DecodeAndCropJpeg",
     "contents: string, crop_window: int32 -> image: uint8; channels = 0, ratio = 1, fancy_upscaling = true, "
     "try_recover_truncated = false, acceptable_fraction = 1.0, dct_method = ''",
     PrepareDecode<kJpeg>, kPure, ImageShape},
    {"DecodePng", "contents: string -> image: dtype; channels = 0, dtype = uint8", PrepareDecode<kJpeg | kPng | kGif>,
     kPure, ImageShape},
    {"DecodeGif", "contents: string -> image: uint8", PrepareDecode<kJpeg | kPng | kGif, FrameAxis::kAlways>, kPure,
     shapes::OfRanks<4>},
    {"DecodeBmp", "contents: string -> image: uint8; channels = 0", PrepareDecode<kBmp>, kPure, ImageShape},
    {"DecodeImage", "contents: string -> image: dtype; channels = 0, dtype = uint8, expand_animations = true",
     PrepareDecodeImage},
    {"ExtractJpegShape", "contents: string -> image_shape: output_type; output_type = int32", PrepareExtractJpegShape,
     kPure, shapes::OfRanks<1>},
};
const OpFamily kFamily("Images", kOps);

}  // namespace
}  // namespace plateau::core
