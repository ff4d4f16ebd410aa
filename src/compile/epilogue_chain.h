#pragma once

#include <string>
#include <vector>

#include "compile/rewriter.h"

namespace plateau::core {

// A product or a convolution, and the nodes after it that can become its epilogue: see "ops/nn/fused_terms.h".
class EpilogueChain {
 public:
  // `absorbed` is shared by the chains of one pass, since a sum of two products can join only one of them.
  EpilogueChain(Rewriter& rewriter, NodeTable<bool>& absorbed, IrNode& first, Value x, Value weights)
      : rewriter_(rewriter), absorbed_(absorbed), first_(first), last_(&first), inputs_{x, weights} {}

  // Replaces the longest chain with one node of `op`, which has these attributes besides those of its terms.
  // Its `last_input`, if it has one, follows their operands.
  void Fuse(std::string_view op, AttrMap attrs, std::optional<Value> last_input = std::nullopt);

  // Takes the Squeeze that ends a convolution in one dimension. Returns whether there is one.
  bool AbsorbSqueezeOfHeight();
  // Takes a Reshape that a sum follows, as in a dense layer on more than two axes. Returns its sizes.
  std::optional<Value> AbsorbReshape();

 private:
  IrNode* Next() const;
  void Absorb(IrNode& node);
  void AbsorbTerm(IrNode& node, std::string name);

  void AbsorbBias();
  void AbsorbBatchNorm(AttrMap& attrs);
  void AbsorbArithmetic();
  bool AbsorbSwish();
  void AbsorbActivation(AttrMap& attrs);

  Rewriter& rewriter_;
  NodeTable<bool>& absorbed_;
  IrNode& first_;
  IrNode* last_;
  std::vector<Value> inputs_;
  std::vector<std::string> terms_;
};

bool IsChannelsLast(const IrNode& node);

}  // namespace plateau::core
