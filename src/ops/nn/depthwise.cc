#include "ops/nn/depthwise.h"

#include "simd/depthwise.h"

namespace plateau::core {
namespace {

constexpr int64_t kTallestWindow = 7;
// Bounds the work between two looks at the deadline.
constexpr int64_t kLongestLine = 1 << 22;

void ConvolveLines(const Run& run, const Windows& windows, const float* images, const float* filter, float* out,
                   const simd::Epilogue& epilogue) {
  const WindowAxis &height = windows.axes[1], &width = windows.axes[2];
  const int64_t input_size = width.input * windows.channels, output_size = width.output * windows.channels;
  const int64_t cost = output_size * windows.window_size() / 4 + 1;
  run.ParallelFor(windows.batch * height.output, cost, [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const float* image = images + line / height.output * height.input * input_size;
      ConvolveDepthwiseLine(windows, {image, input_size, height.input}, line % height.output, filter,
                            out + line * output_size, epilogue.At(line * output_size, 0));
    }
  });
}

}  // namespace

bool SuitsDepthwiseLines(const Windows& windows) {
  const WindowAxis &height = windows.axes[1], &width = windows.axes[2];
  return windows.format.spatial_rank <= 2 && height.size <= kTallestWindow && width.dilation == 1 &&
         simd::DepthwiseLine::Supports(width.size, width.stride) && width.output <= kLongestLine / windows.channels;
}

void ConvolveDepthwiseLine(const Windows& windows, const ImageLines<const float>& image, int64_t line,
                           const float* filter, float* out, const simd::Epilogue& epilogue) {
  const WindowAxis &height = windows.axes[1], &width = windows.axes[2];
  const WindowAxis::Inside y = height.At(line);
  const float* inputs[kTallestWindow];
  size_t count = 0;
  for (int64_t i = y.begin; i < y.end; ++i) inputs[count++] = image[y.origin + i * height.dilation];
  simd::ConvolveDepthwise({.inputs = {inputs, count},
                           .filter = filter + y.begin * width.size * windows.channels,
                           .window_width = width.size,
                           .stride = width.stride,
                           .pad = width.pad,
                           .input_pixels = width.input,
                           .pixels = width.output,
                           .channels = windows.channels,
                           .out = out},
                          epilogue);
}

void ConvolveDepthwise(KernelContext& c, const Convolution& convolution, const float* images, const float* filter,
                       float* out, const simd::Epilogue& epilogue) {
  Windows windows = convolution;
  if (const int64_t multiplier = convolution.group_outputs(); multiplier > 1) {
    // With each channel repeated, every output has an input of its own.
    const int64_t size =
        Shape{windows.batch, windows.axes[0].input, windows.axes[1].input, windows.axes[2].input, windows.channels}
            .size();
    float* repeated = c.Scratch<float>(CheckedMultiply(size, multiplier)).data();
    for (const int64_t i : Paced(size)) PacedFillN(repeated + i * multiplier, multiplier, images[i]);
    images = repeated;
    windows.channels = convolution.output_channels;
  }
  if (SuitsDepthwiseLines(windows)) return ConvolveLines(c.run(), windows, images, filter, out, epilogue);
  windows.ForEachRun(c, [&](const PixelRun& run) {
    const int64_t offset = run.first_pixel * windows.channels;
    simd::ConvolveDepthwise({images, run.taps, run.input_step, run.pixels, windows.channels, out + offset}, filter,
                            epilogue.At(offset, 0));
  });
}

}  // namespace plateau::core
