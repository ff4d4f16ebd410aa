// The exact sums of products behind every quantised matrix product and convolution.
#pragma once

#include <cstdint>
#include <span>

#include "ops/kernel_context.h"

namespace plateau::core {

// Levels of one byte. Each counts as its distance from its zero point.
struct ByteLevels {
  const std::byte* data;
  bool is_signed;
  std::span<const int32_t> zero_points;  // One for all, or one for each image, or for each output channel.
};

struct ProductAxis {
  int64_t input = 1;
  int64_t window = 1;
  int64_t output = 1;
  int64_t stride = 1;
  int64_t pad = 0;  // Before the input. If it is negative, the first window starts inside.
  int64_t input_dilation = 1;
  int64_t window_dilation = 1;
};

// Images are [batch, axes..., channels], the filter is [axes..., channels / feature_groups, outputs], and the sums are
// [batch / batch_groups, axes..., outputs]. Without axes it is a product of matrices.
struct IntegerProduct {
  // The sums wrap around at 32 bits. The caller has checked that the groups divide what they should.
  void Compute(KernelContext& c, const ByteLevels& images, const ByteLevels& filter, std::span<int32_t> sums) const;

  int64_t batch = 0;
  int64_t channels = 0;
  int64_t outputs = 0;
  std::span<const ProductAxis> axes = {};
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
  int32_t padding = 0;  // As a distance from the zero point.
};

// The tensor with axis `order[i]` as its axis i. It is the same memory if the order is that already.
Tensor Permuted(KernelContext& c, const Tensor& tensor, std::span<const int64_t> order);

}  // namespace plateau::core
