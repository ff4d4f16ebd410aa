#include "ops/nn/winograd.h"

#include <optional>

#include "ops/nn/winograd_tiles.h"
#include "ops/scratch_scope.h"

namespace plateau::core {
namespace {

// A band of tiles, its sums and a block of the filter should fit the second-level cache together.
constexpr int64_t kBlockDepth = 64;
constexpr int64_t kBandFloats = 96 << 10;
constexpr int64_t kFewestBandTiles = 24, kMostBandTiles = 66;
// A transformed filter that is no larger is made once for all bands.
constexpr int64_t kMostSharedFilter = 640 << 10;
// Bounds the scratch, and the work between two looks at the deadline.
constexpr int64_t kMostWinogradChannels = 2048;

// One cache line more, so that planes do not compete for the same sets of the cache.
int64_t PlaneStep(int64_t size) { return DivideRoundingUp(size, 32) * 32 + 16; }

// Each part of the work is a band of tiles and a range of output channels.
class Winograd {
 public:
  Winograd(int form, const Convolution& convolution, const float* images, const simd::Panels& filter, float* out,
           const simd::Epilogue& epilogue)
      : form_index_(form),
        form_(simd::kWinogradForms[form]),
        grid_(form_, convolution),
        channels_(convolution.channels),
        tiles_(grid_.count()),
        block_columns_(form_.height.points == 1 ? 256 : 64),
        blocks_(std::max<int64_t>(1, (filter.width + block_columns_ - simd::kPanelWidth) / block_columns_)),
        shares_filter_(tiles_ > kMostBandTiles && form_.planes() * channels_ * filter.width <= kMostSharedFilter),
        images_(images),
        filter_(filter),
        out_(out),
        epilogue_(epilogue) {
    const int64_t fitting = kBandFloats / (form_.planes() * (channels_ + widest_block())) / 6 * 6;
    const int64_t most = shares_filter_ ? std::clamp(fitting, kFewestBandTiles, kMostBandTiles) : kMostBandTiles;
    band_ = std::min(tiles_, DivideRoundingUp(DivideRoundingUp(tiles_, DivideRoundingUp(tiles_, most)), 6) * 6);
  }

  // In the time of one multiply-add of a large product.
  double Cost() const {
    const auto depth = static_cast<double>(channels_), width = static_cast<double>(simd::PackedWidth(filter_.width));
    const auto filters = static_cast<double>(shares_filter_ ? 1 : DivideRoundingUp(tiles_, band_));
    const double per_tile = depth * width + 8 * depth + 12 * width;
    return form_.planes() *
           (static_cast<double>(std::max<int64_t>(tiles_, 4)) * per_tile + 4 * filters * depth * width);
  }

  void Compute(KernelContext& c) {
    const int64_t bands = DivideRoundingUp(tiles_, band_);
    const int threads = c.run().threads;
    const int64_t range = DivideRoundingUp(blocks_, bands >= 2 * threads ? 1 : threads);
    const int64_t ranges = DivideRoundingUp(blocks_, range);

    const ScratchScope scope(c.run().workspace);
    const std::span<float> zeros = c.Scratch<float>(channels_);
    std::ranges::fill(zeros, 0);
    zeros_ = zeros.data();
    if (shares_filter_) {
      const int64_t step = PlaneStep(channels_ * simd::PackedWidth(filter_.width));
      shared_filter_ = {c.Scratch<float>(form_.planes() * step).data(), step};
      simd::TransformWinogradFilter(form_index_, filter_, channels_, 0, channels_, shared_filter_);
    }
    const int64_t scratch_size =
        form_.planes() * (input_step() + filter_step() + sum_step() + PlaneStep(channels_ + widest_block()));
    float* scratch = c.Scratch<float>(std::min<int64_t>(threads, bands * ranges) * scratch_size).data();
    const int64_t cost = form_.planes() * band_ * channels_ * range * widest_block() / 8;
    c.run().ParallelForWorkers(bands * ranges, cost, [&](int worker, int64_t begin, int64_t end) {
      for (int64_t part = begin; part < end; ++part) {
        const int64_t first_tile = part / ranges * band_, block = part % ranges * range;
        ComputePart(first_tile, std::min(band_, tiles_ - first_tile), block, std::min(blocks_, block + range),
                    scratch + worker * scratch_size);
      }
    });
  }

 private:
  // The last block takes a rest that is narrower than a panel too.
  int64_t widest_block() const {
    return std::min(block_columns_ + simd::kPanelWidth, simd::PackedWidth(filter_.width));
  }
  int64_t input_step() const { return PlaneStep(band_ * channels_); }
  int64_t filter_step() const { return shares_filter_ ? 0 : PlaneStep(kBlockDepth * widest_block()); }
  int64_t sum_step() const { return PlaneStep(band_ * widest_block()); }

  void ComputePart(int64_t first_tile, int64_t count, int64_t first_block, int64_t end_block, float* scratch) const {
    const simd::Planes inputs{scratch, input_step()}, filters{inputs[form_.planes()], filter_step()};
    const simd::Planes sums{filters[form_.planes()], sum_step()};
    simd::WinogradOffsets offsets[kMostBandTiles];
    int64_t numbers[kMostBandTiles], tiles = 0, flat_tiles = 0;  // Those with a flat part come last.
    for (int64_t tile = first_tile; tile < first_tile + count; ++tile) {
      simd::WinogradPixels pixels = grid_.InputPixels(images_, tile);
      if (grid_.HasFlatPart(pixels)) {
        numbers[count - ++flat_tiles] = tile;
        continue;
      }
      std::replace(pixels.begin(), pixels.begin() + form_.planes(), static_cast<const float*>(nullptr), zeros_);
      simd::TransformWinogradInput(form_index_, pixels, channels_, {inputs.data + tiles * channels_, inputs.step});
      offsets[tiles] = grid_.OutputOffsets(tile);
      numbers[tiles++] = tile;
    }
    for (int64_t index = first_block; index < end_block; ++index) {
      CheckDeadline();
      const int64_t column = index * block_columns_;
      const simd::Panels block = filter_.Columns(column, index + 1 < blocks_ ? column + block_columns_ : filter_.width);
      if (tiles > 0) SumBlock(inputs, tiles, column, block, filters, sums);
      const simd::Epilogue epilogue = epilogue_.At(column, column);
      const float* flat_pixel = nullptr;
      for (int64_t i = 0; i < count; ++i) {
        const simd::Planes row{sums.data + i * simd::PackedWidth(block.width), sums.step};
        if (i >= tiles ||
            !simd::TransformWinogradOutput(form_index_, row, block.width, out_ + column, offsets[i], epilogue)) {
          grid_.ComputeDirectly(images_, numbers[i], block, out_ + column, epilogue, sums[form_.planes()], flat_pixel);
        } else if (epilogue.needs_second_pass()) {
          Activate(offsets[i], column, block.width);
        }
      }
    }
  }

  void SumBlock(simd::Planes inputs, int64_t tiles, int64_t column, const simd::Panels& block, simd::Planes filters,
                simd::Planes sums) const {
    const int64_t most_depth = shares_filter_ ? channels_ : kBlockDepth, step = simd::PackedWidth(block.width);
    if (shares_filter_) filters = {shared_filter_.data + column * channels_, shared_filter_.step};
    for (int64_t first = 0; first < channels_; first += most_depth) {
      const int64_t depth = std::min(most_depth, channels_ - first);
      if (!shares_filter_) simd::TransformWinogradFilter(form_index_, block, channels_, first, depth, filters);
      for (int plane = 0; plane < form_.planes(); ++plane) {
        const Matrix<float> a{inputs[plane] + first, tiles, depth, channels_, 1};
        const simd::Panels b = simd::Panels::Packed(filters[plane], depth, block.width);
        first == 0 ? simd::Multiply(a, b, sums[plane], step) : simd::MultiplyAdd(a, b, sums[plane], step);
      }
    }
  }

  void Activate(const simd::WinogradOffsets& offsets, int64_t column, int64_t count) const {
    for (const int64_t offset : std::span(offsets).first(form_.outputs())) {
      if (offset >= 0)
        simd::Map(epilogue_.activation, out_ + offset + column, out_ + offset + column, count, epilogue_.alpha);
    }
  }

  const int form_index_;
  const simd::WinogradForm form_;
  const WinogradTiles grid_;
  const int64_t channels_;
  const int64_t tiles_;
  const int64_t block_columns_;
  const int64_t blocks_;
  const bool shares_filter_;
  const float* const images_;
  const simd::Panels& filter_;
  float* const out_;
  const simd::Epilogue& epilogue_;
  int64_t band_;
  const float* zeros_ = nullptr;
  simd::Planes shared_filter_ = {};
};

}  // namespace

bool TryWinograd(KernelContext& c, const Convolution& convolution, const float* images,
                 const simd::Panels& packed_filter, float* out, const simd::Epilogue& epilogue) {
  const auto [fewest, most] = std::minmax(convolution.channels, convolution.output_channels);
  if (convolution.format.spatial_rank != 2 || convolution.groups != 1 || fewest < simd::kPanelWidth ||
      most > kMostWinogradChannels) {
    return false;
  }
  const auto suits = [](const WindowAxis& axis, simd::WinogradAxis form) {
    return axis.size == form.taps && axis.stride == 1 && axis.dilation == 1;
  };
  // The direct sum rounds less, so a small gain is not taken.
  double least_cost = 0.85 * static_cast<double>(convolution.output_pixels()) *
                      static_cast<double>(convolution.patch_size() * simd::PackedWidth(packed_filter.width));
  std::optional<Winograd> best;
  for (int index = 0; index < std::ssize(simd::kWinogradForms); ++index) {
    const simd::WinogradForm& form = simd::kWinogradForms[index];
    if (!suits(convolution.axes[1], form.height) || !suits(convolution.axes[2], form.width)) continue;
    const Winograd winograd(index, convolution, images, packed_filter, out, epilogue);
    if (winograd.Cost() >= least_cost) continue;
    least_cost = winograd.Cost();
    best.emplace(winograd);
  }
  if (best) best->Compute(c);
  return best.has_value();
}

}  // namespace plateau::core
