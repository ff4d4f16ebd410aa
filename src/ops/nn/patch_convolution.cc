#include "ops/nn/patch_convolution.h"

#include <cstring>

#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

// A part has enough pixels to pay for a pass over the weights, and more while its input and output fit the cache.
constexpr int64_t kFewestPartPixels = 144;
constexpr int64_t kMostPartPixels = 384;
constexpr int64_t kPartFloats = 24 << 10;
constexpr int64_t kMostStretches = 128;
// Bounds the work between two looks at the deadline.
constexpr int64_t kMostPatchWeights = 4 << 20;

int64_t InputsFor(const WindowAxis& axis, int64_t outputs) {
  return (outputs - 1) * axis.stride + (axis.size - 1) * axis.dilation + 1;
}

bool IsPadded(const WindowAxis& axis) { return axis.pad > 0 || InputsFor(axis, axis.output) > axis.input; }

int64_t StretchesPerLine(const WindowAxis& width) { return width.dilation == 1 ? 1 : width.size; }

}  // namespace

bool PatchConvolution::Suits(const Convolution& convolution) {
  const WindowAxis &height = convolution.axes[1], &width = convolution.axes[2];
  if (convolution.format.spatial_rank > 2 || convolution.groups > 1 || convolution.IsPointwise() ||
      height.size * StretchesPerLine(width) > kMostStretches ||
      convolution.patch_size() * convolution.output_channels > kMostPatchWeights) {
    return false;
  }
  const PatchConvolution parts(convolution);
  const int64_t patches = parts.most_lines_ * parts.piece_length_ * convolution.patch_size();
  return parts.PaddedSize() <= static_cast<double>(std::clamp<int64_t>(patches, kPartFloats, 1 << 20));
}

PatchConvolution::PatchConvolution(const Convolution& convolution)
    : height_(convolution.axes[1]),
      width_(convolution.axes[2]),
      channels_(convolution.channels),
      output_channels_(convolution.output_channels),
      is_padded_(IsPadded(height_) || IsPadded(width_)) {
  const int64_t pixels = std::clamp(kPartFloats / (channels_ + output_channels_), kFewestPartPixels, kMostPartPixels);
  pieces_ = DivideRoundingUp(width_.output, pixels);
  piece_length_ = DivideRoundingUp(width_.output, pieces_);
  most_lines_ = std::clamp<int64_t>(pixels / width_.output, 1, convolution.batch * height_.output);
}

// In floating point, since strides and dilations can be anything.
double PatchConvolution::PaddedSize() const {
  if (!is_padded_) return 0;
  const int64_t images = std::min(most_lines_, DivideRoundingUp(most_lines_ - 1, height_.output) + 1);
  const double lines = static_cast<double>(images) * static_cast<double>(InputsFor(height_, 1)) +
                       static_cast<double>(most_lines_ - 1) * static_cast<double>(height_.stride);
  return lines * static_cast<double>(InputsFor(width_, piece_length_)) * static_cast<double>(channels_);
}

int64_t PatchConvolution::ScratchSize() const { return static_cast<int64_t>(PaddedSize()); }

void PatchConvolution::Compute(const float* images, int64_t first_line, int64_t lines, int64_t piece,
                               const simd::Panels& weights, float* out, const simd::Epilogue& epilogue,
                               float* scratch) const {
  const int64_t first = piece * piece_length_, pixels = std::min(piece_length_, width_.output - first);
  if (pixels <= 0) return;
  const int64_t x = first * width_.stride - width_.pad, span = is_padded_ ? InputsFor(width_, pixels) : width_.input;
  const int64_t line_step = span * channels_;

  int64_t rows[kMostPartPixels], row_count = 0;
  for (int64_t line = first_line, count = 0, copied = 0; line < first_line + lines; line += count) {
    const int64_t image = line / height_.output * height_.input * width_.input * channels_, at = line % height_.output;
    const int64_t y = at * height_.stride - height_.pad;
    count = std::min(height_.output - at, first_line + lines - line);
    const int64_t origin = is_padded_ ? copied : image + y * line_step + x * channels_;
    if (is_padded_) {
      CopyPadded(images + image, y, InputsFor(height_, count), x, span, scratch + copied);
      copied += InputsFor(height_, count) * line_step;
    }
    for (int64_t i = 0; i < count; ++i) {
      for (int64_t j = 0; j < pixels; ++j)
        rows[row_count++] = origin + i * height_.stride * line_step + j * width_.stride * channels_;
    }
  }

  int64_t stretches[kMostStretches], stretch_count = 0;
  for (int64_t i = 0; i < height_.size; ++i) {
    for (int64_t j = 0; j < StretchesPerLine(width_); ++j)
      stretches[stretch_count++] = i * height_.dilation * line_step + j * width_.dilation * channels_;
  }
  const simd::Patches patches{is_padded_ ? scratch : images, std::span(rows, rows + row_count),
                              std::span(stretches, stretches + stretch_count),
                              width_.size / StretchesPerLine(width_) * channels_};
  const int64_t offset = first * output_channels_;
  simd::Multiply(patches, weights, out + offset, output_channels_, epilogue.At(offset, 0));
}

void PatchConvolution::CopyPadded(const float* image, int64_t y, int64_t lines, int64_t x, int64_t span,
                                  float* to) const {
  const int64_t begin = std::clamp<int64_t>(-x, 0, span), end = std::clamp(width_.input - x, begin, span);
  for (int64_t line = y; line < y + lines; ++line, to += span * channels_) {
    const int64_t count = line >= 0 && line < height_.input ? end - begin : 0;
    std::fill_n(to, begin * channels_, 0.0f);
    if (count > 0) {
      const float* from = image + (line * width_.input + x + begin) * channels_;
      std::memcpy(to + begin * channels_, from, count * channels_ * sizeof(float));
    }
    std::fill(to + (begin + count) * channels_, to + span * channels_, 0.0f);
  }
}

bool TryConvolvePatches(KernelContext& c, const Convolution& convolution, const float* images,
                        const simd::Panels& weights, float* out, const simd::Epilogue& epilogue) {
  if (!PatchConvolution::Suits(convolution)) return false;
  const PatchConvolution parts(convolution);
  const int threads = c.run().threads;
  const int64_t lines = convolution.batch * convolution.axes[1].output;
  const int64_t line_size = convolution.axes[2].output * weights.width;
  // Threads share the channels of a small image, and the lines of others.
  constexpr int64_t kColumnUnit = 4 * simd::kPanelWidth;
  int64_t bands = DivideRoundingUp(lines, parts.most_lines());
  const int64_t strip =
      DivideRoundingUp(weights.width, bands < 2 * threads ? threads * kColumnUnit : kColumnUnit) * kColumnUnit;
  const int64_t strips = DivideRoundingUp(weights.width, strip);
  if (strips == 1) bands = std::min(lines, DivideRoundingUp(bands, threads) * threads);
  const int64_t band = DivideRoundingUp(lines, bands), parts_per_band = parts.pieces() * strips;

  const ScratchScope scope(c.run().workspace);
  const int64_t scratch_size = parts.ScratchSize();
  float* scratch = c.Scratch<float>(threads * scratch_size).data();
  const int64_t cost =
      band * parts.piece_length() * convolution.patch_size() * (std::min(strip, weights.width) / 8 + 1);
  c.run().ParallelForWorkers(
      DivideRoundingUp(lines, band) * parts_per_band, cost, [&](int worker, int64_t begin, int64_t end) {
        for (int64_t part = begin; part < end; ++part) {
          CheckDeadline();
          const int64_t line = part / parts_per_band * band, column = part % strips * strip;
          const int64_t offset = line * line_size + column;
          parts.Compute(images, line, std::min(band, lines - line), part % parts_per_band / strips,
                        weights.Columns(column, std::min(weights.width, column + strip)), out + offset,
                        epilogue.At(offset, column), scratch + worker * scratch_size);
        }
      });
  return true;
}

}  // namespace plateau::core
