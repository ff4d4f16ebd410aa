// A depthwise convolution together with the convolutions before and after it, as in MobileNet's blocks.
//
// The images between them are the largest of such a network, and take longer to write and read than to compute. Here
// the stages take turns on a few lines, so those images exist only as rings of lines in the second-level cache.
#pragma once

#include <vector>

#include "ops/nn/fused_terms.h"
#include "ops/nn/window.h"

namespace plateau::core {

class ConvolutionChain {
 public:
  static constexpr int kMostStages = 3;

  // Adds a `_Conv2D` or a `_DepthwiseConv2D`. Input 0 has the images; the inputs after it are the filter and the
  // operands of each stage in turn.
  void Append(const Attrs& attrs, bool is_depthwise);

  // Sets output 0. Returns false, having done nothing, unless every stage suits its shapes and the images are large
  // enough to gain.
  bool TryCompute(KernelContext& c) const;

  size_t Footprint() const { return sizeof(ConvolutionChain) + stages_.size() * sizeof(Stage); }

 private:
  struct Stage {
    WindowOptions window;
    FusedTerms terms;
    bool is_depthwise;
    int filter_input;
  };

  std::vector<Stage> stages_;
  int input_count_ = 1;
};

}  // namespace plateau::core
