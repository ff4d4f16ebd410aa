#include "compile/outline.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "ops/nn/convolution_chain.h"

namespace plateau::core {
namespace {

// Whether the images of `second` come from `first`, and go nowhere else.
bool Feeds(Rewriter& rewriter, const IrNode& first, const IrNode& second) {
  return rewriter.SoleReader(first) == &second && second.inputs[0].node == &first;
}

void Fuse(Rewriter& rewriter, std::span<IrNode* const> stages) {
  ConvolutionChain chain;
  std::vector<Value> inputs = {stages[0]->inputs[0]};
  try {
    for (const IrNode* stage : stages) {
      if (stage->Attributes().Bool("drops_height")) return;
      chain.Append(stage->Attributes(), stage->Is("_DepthwiseConv2D"));
      inputs.insert(inputs.end(), stage->inputs.begin() + 1, stage->inputs.end());
    }
  } catch (const Error&) {
    return;  // The node with the bad attribute is reported when it is scheduled.
  }
  IrNode& last = *stages.back();
  FuseWithFallback(last, std::move(chain), Outline(stages, inputs));
  AttrMap attrs = TypesOf(inputs);
  rewriter.Replace(last, last.name, "_Convolutions", std::move(inputs), std::move(attrs));
}

}  // namespace

void ChainConvolutions(IrGraph& graph) {
  Rewriter rewriter(graph);
  for (IrNode* node : graph.nodes) {
    if (!node->Is("_DepthwiseConv2D")) continue;
    IrNode *before = node->inputs[0].node, *after = rewriter.SoleReader(*node);
    std::vector<IrNode*> stages;
    if (before->Is("_Conv2D") && Feeds(rewriter, *before, *node)) stages.push_back(before);
    stages.push_back(node);
    if (after != nullptr && after->Is("_Conv2D") && Feeds(rewriter, *node, *after)) stages.push_back(after);
    if (stages.size() > 1) Fuse(rewriter, stages);
  }
  rewriter.Finish();
}

}  // namespace plateau::core
