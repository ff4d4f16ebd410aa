#include "ops/nn/convolution_chain.h"

#include "ops/nn/depthwise.h"
#include "ops/nn/patch_convolution.h"
#include "resource/packed_matrix.h"

namespace plateau::core {
namespace {

// In floats. Smaller images stay in the second-level cache anyway, and more weights or lines would not.
constexpr int64_t kSmallestImages = 48 << 10;
constexpr int64_t kMostWeights = 128 << 10;
constexpr int64_t kLargestRings = 256 << 10;
// The pixels of the result that each turn makes: enough to pay for a pass over the weights.
constexpr int64_t kBandPixels = 48;

struct LineRange {
  int64_t begin;
  int64_t end;
};

// A stage with the shapes and operands of one call.
struct Layer {
  enum class Kind { kDepthwise, kPointwise, kPatches };

  const WindowAxis& height() const { return convolution.axes[1]; }
  int64_t pixels_per_line() const { return convolution.axes[2].output; }
  int64_t line_size() const { return pixels_per_line() * convolution.output_channels; }
  int64_t weight_count() const { return convolution.patch_size() * convolution.output_channels; }
  int64_t ScratchSize() const { return kind == Kind::kPatches ? PatchConvolution(convolution).ScratchSize() : 0; }

  int64_t Reach(int64_t lines) const {
    return (lines - 1) * height().stride + (height().size - 1) * height().dilation + 1;
  }
  LineRange InputsOf(LineRange lines) const {
    const int64_t first = lines.begin * height().stride - height().pad;
    return {std::max<int64_t>(first, 0), std::min(first + Reach(lines.end - lines.begin), height().input)};
  }

  // Only the first layer can be of kind kPatches, so its `in` is a whole image.
  void Compute(int64_t image, LineRange lines, const ImageLines<const float>& in, const ImageLines<float>& out,
               float* scratch) const {
    for (int64_t line = lines.begin, count = 1; line < lines.end; line += count) {
      const simd::Epilogue finish = epilogue.At((image * height().output + line) * line_size(), 0);
      if (kind == Kind::kDepthwise) {
        ConvolveDepthwiseLine(convolution, in, line, filter, out[line], finish);
      } else if (kind == Kind::kPointwise) {
        count = std::min({lines.end - line, in.ContiguousFrom(line), out.ContiguousFrom(line)});
        simd::Multiply(Matrix<float>::Dense(in[line], count * pixels_per_line(), convolution.channels), weights,
                       out[line], weights.width, finish);
      } else {
        const PatchConvolution parts(convolution);
        count = std::min({lines.end - line, parts.most_lines(), out.ContiguousFrom(line)});
        for (int64_t piece = 0; piece < parts.pieces(); ++piece)
          parts.Compute(in.data, line, count, piece, weights, out[line], finish, scratch);
      }
    }
  }

  Convolution convolution;
  Kind kind;
  const float* filter = nullptr;  // Of a depthwise layer.
  simd::Panels weights = {};      // Of the others.
  simd::Epilogue epilogue = {};
};

std::optional<Layer> DepthwiseLayer(const WindowOptions& window, const Shape& input, const Tensor& filter) {
  const Convolution convolution(window, input, Convolution::GroupedFilter(window, input, filter.shape()));
  if (convolution.group_outputs() != 1 || !SuitsDepthwiseLines(convolution)) return std::nullopt;
  return Layer{convolution, Layer::Kind::kDepthwise, filter.Values<float>().data()};
}

std::optional<Layer> DenseLayer(const WindowOptions& window, const Shape& input, const PackedMatrix& filter,
                                bool is_first) {
  const Convolution convolution(window, input, filter.source_shape());
  if (convolution.groups == 1 && convolution.IsPointwise())
    return Layer{convolution, Layer::Kind::kPointwise, nullptr, filter.panels()};
  if (!is_first || !PatchConvolution::Suits(convolution)) return std::nullopt;
  return Layer{convolution, Layer::Kind::kPatches, nullptr, filter.panels()};
}

// The layers of one call, and the rings between them.
class Pipeline {
 public:
  void Append(const Layer& layer) { layers_[count_++].emplace(layer); }

  // Lays out the rings. Returns whether they gain anything over whole images.
  bool Plan() {
    LayOutRings();
    int64_t weights = 0, largest = 0;
    for (int i = 0; i < count_; ++i) {
      weights += layer(i).weight_count();
      if (i + 1 < count_) largest = std::max(largest, layer(i).convolution.output_shape().size());
    }
    return largest >= kSmallestImages && weights <= kMostWeights && scratch_size_ <= kLargestRings;
  }

  void Compute(KernelContext& c, const float* images, float* out) const {
    const int64_t batch = last().convolution.batch, lines = last().height().output;
    // Each part of an image computes some of its neighbours' lines again, so there are no more than the threads need.
    const int64_t parts = std::min(DivideRoundingUp(c.run().threads, batch), DivideRoundingUp(lines, band_));
    for (int i = 0; i < count_; ++i) c.CountFlops(layer(i).convolution.flops());
    Run run = c.run();
    run.threads = static_cast<int>(std::min<int64_t>(run.threads, batch * parts));
    float* scratch = c.Scratch<float>(run.threads * scratch_size_).data();
    run.ParallelForWorkers(batch * parts, CostOfImage() / parts, [&](int worker, int64_t begin, int64_t end) {
      for (int64_t at = begin; at < end; ++at) {
        const int64_t part = at % parts;
        ComputePart(images, at / parts, {lines * part / parts, lines * (part + 1) / parts}, out,
                    scratch + worker * scratch_size_);
      }
    });
  }

 private:
  const Layer& layer(int i) const { return *layers_[i]; }
  const Layer& last() const { return layer(count_ - 1); }

  void LayOutRings() {
    band_ = DivideRoundingUp(kBandPixels, last().pixels_per_line());
    int64_t size = layer(0).ScratchSize(), lines = band_;
    for (int i = count_ - 2; i >= 0; --i) {
      lines = ring_lines_[i] = std::min(layer(i + 1).Reach(lines), layer(i).height().output);
      ring_offsets_[i] = WholeCacheLines(size);
      size = CheckedAdd(ring_offsets_[i], lines * layer(i).line_size());
    }
    scratch_size_ = WholeCacheLines(size);
  }
  static int64_t WholeCacheLines(int64_t floats) { return CheckedMultiply(DivideRoundingUp(floats, 16), 16); }

  int64_t CostOfImage() const {
    double products = 0;
    for (int i = 0; i < count_; ++i) {
      products += static_cast<double>(layer(i).height().output * layer(i).pixels_per_line()) *
                  static_cast<double>(layer(i).weight_count());
    }
    return static_cast<int64_t>(std::min(products / 8, 1e12));
  }

  void ComputePart(const float* images, int64_t image, LineRange lines, float* out, float* scratch) const {
    const Convolution& first = layer(0).convolution;
    const int64_t input_lines = first.axes[1].input, input_size = first.axes[2].input * first.channels;
    const int64_t output_lines = last().height().output;
    ImageLines<float> outputs[ConvolutionChain::kMostStages];
    for (int i = 0; i + 1 < count_; ++i)
      outputs[i] = {scratch + ring_offsets_[i], layer(i).line_size(), ring_lines_[i]};
    outputs[count_ - 1] = {out + image * output_lines * last().line_size(), last().line_size(), output_lines};

    int64_t done[ConvolutionChain::kMostStages] = {};
    for (int64_t line = lines.begin; line < lines.end; line += band_) {
      CheckDeadline();
      LineRange needed[ConvolutionChain::kMostStages];
      needed[count_ - 1] = {line, std::min(line + band_, lines.end)};
      for (int i = count_ - 1; i > 0; --i) needed[i - 1] = layer(i).InputsOf(needed[i]);
      ImageLines<const float> in{images + image * input_lines * input_size, input_size, input_lines};
      for (int i = 0; i < count_; ++i) {
        layer(i).Compute(image, {std::max(needed[i].begin, done[i]), needed[i].end}, in, outputs[i], scratch);
        done[i] = needed[i].end;
        in = {outputs[i].data, outputs[i].line_size, outputs[i].capacity};
      }
    }
  }

  std::optional<Layer> layers_[ConvolutionChain::kMostStages];
  int count_ = 0;
  int64_t band_ = 0;          // In lines of the result.
  int64_t scratch_size_ = 0;  // For each worker.
  int64_t ring_lines_[ConvolutionChain::kMostStages] = {};
  int64_t ring_offsets_[ConvolutionChain::kMostStages] = {};
};

Kernel PrepareChain(const Attrs&) { throw Internal("the kernel of a chain comes from the compiler"); }

constexpr OpDef kOps[] = {{"_Convolutions", "inputs: T -> output: float32", PrepareChain}};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace

void ConvolutionChain::Append(const Attrs& attrs, bool is_depthwise) {
  stages_.push_back({WindowOptions(attrs, ImageFormat()), FusedTerms(attrs), is_depthwise, input_count_});
  input_count_ += 1 + static_cast<int>(attrs.Int("N"));
}

bool ConvolutionChain::TryCompute(KernelContext& c) const {
  Pipeline pipeline;
  Shape shape = c.Input(0).shape();
  if (shape.size() == 0) return false;
  try {
    for (const Stage& stage : stages_) {
      const Tensor& filter = c.Input(stage.filter_input);
      std::optional<Layer> layer =
          stage.is_depthwise ? DepthwiseLayer(stage.window, shape, filter)
                             : DenseLayer(stage.window, shape, filter.As<PackedMatrix>(), &stage == &stages_[0]);
      if (!layer) return false;
      shape = layer->convolution.output_shape();
      if (shape.size() == 0 || !stage.terms.TryFold(c, stage.filter_input + 1, shape, layer->epilogue)) return false;
      pipeline.Append(*layer);
    }
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    return false;  // Run alone, the stage reports it under its own name.
  }
  if (!pipeline.Plan()) return false;
  pipeline.Compute(c, c.Input(0).Values<float>().data(), c.Output<float>(0, shape).data());
  return true;
}

}  // namespace plateau::core
