// A float32 holds every integer up to 2^24, so the float GEMM is exact over a few hundred products of bytes. Longer
// sums are made of such stretches.
#include "ops/quantized/integer_product.h"

#include <algorithm>
#include <cstdlib>

#include "ops/array/move.h"
#include "simd/batches.h"
#include "simd/gemm.h"

namespace plateau::core {
namespace {

using simd::kPanelWidth;

// A signed level with its top bit flipped is an unsigned one that is 128 higher.
int Flip(const ByteLevels& levels) { return levels.is_signed ? 0x80 : 0; }

int32_t ZeroOf(const ByteLevels& levels, int64_t index) {
  return WrappingAdd(levels.zero_points[levels.zero_points.size() == 1 ? 0 : index], Flip(levels));
}

double LargestDistance(const ByteLevels& levels) {
  double largest = 1;
  for (const double zero : Paced(levels.zero_points))
    largest = std::max({largest, std::abs(zero + Flip(levels)), std::abs(255 - zero - Flip(levels))});
  return largest;
}

template <class T>
T Distance(std::byte level, int flip, int32_t zero) {
  return static_cast<T>(static_cast<int32_t>(static_cast<uint32_t>(static_cast<int>(level) ^ flip) - zero));
}

// Output channels that read the same images and the same channels of them.
template <class T>
struct Group {
  int64_t first;
  int64_t width;
  int64_t first_image;
  int64_t first_channel;
  T* panels;
};

// T is float, or int32_t where a zero point lies so far out that not even one product is exact in a float.
template <class T>
class Multiplier {
 public:
  Multiplier(KernelContext& c, const IntegerProduct& product, int64_t stretch)
      : c_(c), product_(product), channels_(product.channels / product.feature_groups), stretch_(stretch) {
    for (const ProductAxis& axis : product.axes) {
      image_pixels_ *= axis.input;
      taps_ *= axis.window;
    }
    depth_ = taps_ * channels_;
  }

  void Compute(const ByteLevels& images, const ByteLevels& filter, std::span<int32_t> sums) {
    PacedFill(sums, 0);
    if (depth_ == 0) return;
    Centre(images);
    Pack(filter);
    const int64_t outputs = product_.outputs, pixels = std::ssize(sums) / outputs;
    const int64_t block = std::min(std::clamp<int64_t>((1 << 16) / std::max(depth_, outputs), 6, 96), pixels);
    const int64_t room = CheckedMultiply(block, depth_ + outputs);
    const std::span<T> scratch = c_.Scratch<T>(CheckedMultiply(room, c_.run().threads));
    const auto work = [&](int worker, int64_t begin, int64_t end) {
      T* patches = scratch.data() + worker * room;
      for (int64_t first = begin * block; first < std::min(end * block, pixels); first += block) {
        const int64_t rows = std::min(block, pixels - first);
        for (const Group<T>& group : Paced(groups_)) {
          for (int64_t row = 0; row < rows; ++row) Gather(group, first + row, patches + row * depth_);
          Accumulate(group, patches, rows, patches + block * depth_, sums.data() + first * outputs + group.first);
        }
      }
    };
    c_.run().ParallelForWorkers(DivideRoundingUp(pixels, block), block * depth_ * (outputs / 8 + 1), work);
  }

 private:
  void Centre(const ByteLevels& images) {
    const int64_t size = image_pixels_ * product_.channels;
    images_ = c_.Scratch<T>(product_.batch * size).data();
    for (const int64_t image : Paced(product_.batch)) {
      InPieces(size, [&](int64_t begin, int64_t end) {
        simd::FillInBatches(images_ + image * size + begin, end - begin,
                            [from = images.data + image * size + begin, flip = Flip(images),
                             zero = ZeroOf(images, image)](int64_t i) { return Distance<T>(from[i], flip, zero); });
      });
    }
  }

  void Pack(const ByteLevels& filter) {
    const int64_t by_feature = product_.outputs / product_.feature_groups;
    const int64_t by_batch = product_.outputs / product_.batch_groups;
    groups_ = c_.Scratch<Group<T>>(product_.feature_groups + product_.batch_groups);
    int64_t count = 0, panels = 0;
    for (int64_t first = 0; first < product_.outputs; first += groups_[count++].width) {
      groups_[count] = {first, std::min(by_feature - first % by_feature, by_batch - first % by_batch),
                        first / by_batch * (product_.batch / product_.batch_groups), first / by_feature * channels_,
                        nullptr};
      panels += DivideRoundingUp(groups_[count].width, kPanelWidth);
    }
    groups_ = groups_.first(count);
    T* to = c_.Scratch<T>(CheckedMultiply(panels * kPanelWidth, depth_)).data();
    for (Group<T>& group : groups_) {
      group.panels = to;
      for (int64_t column = 0; column < group.width; column += kPanelWidth, to += depth_ * kPanelWidth)
        PackPanel(filter, group.first + column, std::min(kPanelWidth, group.width - column), to);
    }
  }

  void PackPanel(const ByteLevels& filter, int64_t first, int64_t width, T* to) const {
    int32_t zeros[kPanelWidth] = {};
    for (int64_t i = 0; i < width; ++i) zeros[i] = ZeroOf(filter, first + i);
    const int flip = Flip(filter);
    std::byte levels[kPanelWidth] = {};
    for (const int64_t row : Paced(depth_)) {
      const std::byte* from = filter.data + row * product_.outputs + first;
      width == kPanelWidth ? std::copy_n(from, kPanelWidth, levels) : std::copy_n(from, width, levels);
      simd::FillInBatches(to + row * kPanelWidth, kPanelWidth,
                          [&](int64_t i) { return Distance<T>(levels[i], flip, zeros[i]); });
    }
  }

  // Lays out the window of one output pixel as a row.
  void Gather(const Group<T>& group, int64_t pixel, T* patch) const {
    int64_t origins[kMaxRank];
    for (int64_t i = std::ssize(product_.axes) - 1; i >= 0; --i) {
      const ProductAxis& axis = product_.axes[i];
      origins[i] = pixel % axis.output * axis.stride - axis.pad;
      pixel /= axis.output;
    }
    GatherAlong(0, origins, group.first_image + pixel, images_ + group.first_channel, patch, depth_);
  }

  // `place` counts the input along the axes before this one, and `size` is that of the rest of the window.
  void GatherAlong(size_t index, const int64_t* origins, int64_t place, const T* images, T* to, int64_t size) const {
    if (index == product_.axes.size()) {
      std::copy_n(images + place * product_.channels, size, to);
      return;
    }
    const ProductAxis& axis = product_.axes[index];
    const int64_t origin = origins[index];
    const bool is_one_piece = index + 1 == product_.axes.size() && channels_ == product_.channels &&
                              axis.input_dilation == 1 && axis.window_dilation == 1 && origin >= 0 &&
                              origin + axis.window <= axis.input;
    if (is_one_piece) return GatherAlong(index + 1, origins, place * axis.input + origin, images, to, size);
    size /= axis.window;
    for (int64_t tap = 0; tap < axis.window; ++tap, to += size) {
      int64_t at = origin + tap * axis.window_dilation;
      if (axis.input_dilation > 1) at = at % axis.input_dilation == 0 ? at / axis.input_dilation : -1;
      if (at >= 0 && at < axis.input) {
        GatherAlong(index + 1, origins, place * axis.input + at, images, to, size);
      } else {
        std::fill_n(to, size, static_cast<T>(product_.padding));
      }
    }
  }

  void Accumulate(const Group<T>& group, const T* patches, int64_t rows, T* part, int32_t* sums) const {
    for (int64_t begin = 0; begin < depth_; begin += stretch_) {
      const simd::Matrix<T> left{patches + begin, rows, std::min(stretch_, depth_ - begin), depth_, 1};
      const T* right = group.panels + begin * kPanelWidth;
      CountWork(rows * left.columns * group.width / 16);
      if constexpr (std::is_same_v<T, float>) {
        simd::Multiply(left, {right, group.width, kPanelWidth, depth_ * kPanelWidth}, part, group.width);
      } else {
        for (int64_t i = 0; i < rows * group.width; ++i) {
          const T* column =
              right + i % group.width / kPanelWidth * depth_ * kPanelWidth + i % group.width % kPanelWidth;
          T sum = 0;
          for (int64_t k = 0; k < left.columns; ++k)
            sum = WrappingAdd(sum, WrappingMultiply(left(i / group.width, k), column[k * kPanelWidth]));
          part[i] = sum;
        }
      }
      for (int64_t row = 0; row < rows; ++row) {
        int32_t* total = sums + row * product_.outputs;
        simd::FillInBatches(total, group.width, [total, more = part + row * group.width](int64_t i) {
          return WrappingAdd(total[i], static_cast<int32_t>(more[i]));
        });
      }
    }
  }

  KernelContext& c_;
  const IntegerProduct& product_;
  const int64_t channels_;  // Of one group.
  const int64_t stretch_;
  int64_t image_pixels_ = 1;
  int64_t taps_ = 1;
  int64_t depth_ = 0;
  T* images_ = nullptr;
  std::span<Group<T>> groups_;
};

}  // namespace

void IntegerProduct::Compute(KernelContext& c, const ByteLevels& images, const ByteLevels& filter,
                             std::span<int32_t> sums) const {
  if (sums.empty()) return;
  const double largest = std::max(LargestDistance(images), std::abs(static_cast<double>(padding)));
  const auto stretch = static_cast<int64_t>(0x1p24 / (largest * LargestDistance(filter)));
  if (stretch > 0) return Multiplier<float>(c, *this, stretch).Compute(images, filter, sums);
  Multiplier<int32_t>(c, *this, 256).Compute(images, filter, sums);
}

Tensor Permuted(KernelContext& c, const Tensor& tensor, std::span<const int64_t> order) {
  if (std::ranges::is_sorted(order)) return tensor;
  const Layout whole(tensor.shape());
  Layout view;
  Shape shape;
  for (const int64_t axis : order) {
    view.Append(whole[static_cast<int>(axis)]);
    shape.Append(tensor.dim(static_cast<int>(axis)));
  }
  Tensor permuted = c.Temporary(tensor.dtype(), shape);
  if (shape.size() > 0) CopyView(c.run(), tensor, view, permuted, Layout(shape));
  return permuted;
}

}  // namespace plateau::core
