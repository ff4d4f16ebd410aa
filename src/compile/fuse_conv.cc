#include <algorithm>

#include "compile/epilogue_chain.h"
#include "compile/passes.h"

namespace plateau::core {
namespace {

// The amounts of a Pad that a convolution can take as its explicit padding.
std::optional<std::vector<int64_t>> SpatialPadding(const IrNode& pad) {
  if (!pad.Is("Pad") || !pad.inputs[1].node->is_constant()) return std::nullopt;
  const Tensor& table = pad.inputs[1].node->constant;
  if (table.dtype() != DType::kInt32 || table.shape() != Shape{4, 2}) return std::nullopt;
  const std::span<const int32_t> amounts = table.Values<int32_t>();
  if (std::ranges::min(amounts) < 0 || (amounts[0] | amounts[1] | amounts[6] | amounts[7]) != 0) return std::nullopt;
  return std::vector<int64_t>(amounts.begin(), amounts.end());
}

AttrMap WindowOf(const IrNode& convolution) {
  const Attrs attrs = convolution.Attributes();
  AttrMap window;
  for (const std::string_view name : {"strides", "dilations", "explicit_paddings"}) window.Set(name, attrs.Ints(name));
  window.Set("padding", attrs.Text("padding"));
  return window;
}

// The images of a convolution: from before a Pad, if the window `fused` can absorb that.
Value AbsorbPadding(Rewriter& rewriter, const IrNode& convolution, AttrMap& fused) {
  const Attrs attrs = convolution.Attributes();
  const IrNode& pad = *convolution.inputs[0].node;
  std::optional<std::vector<int64_t>> amounts = SpatialPadding(pad);
  if (!amounts || attrs.Text("padding") != "VALID" || !attrs.Ints("explicit_paddings").empty() ||
      rewriter.SoleReader(pad) != &convolution) {
    return convolution.inputs[0];
  }
  fused.Set("padding", std::string("EXPLICIT"));
  fused.Set("explicit_paddings", std::move(*amounts));
  return pad.inputs[0];
}

void FuseForward(Rewriter& rewriter, NodeTable<bool>& absorbed, IrNode& node) {
  const bool depthwise = node.Is("DepthwiseConv2dNative");
  const std::optional<Value> filter = depthwise ? node.inputs[1] : rewriter.Packed(node.inputs[1], Packing::kLastAxis);
  if (!filter) return;
  AttrMap attrs = WindowOf(node);
  EpilogueChain chain(rewriter, absorbed, node, AbsorbPadding(rewriter, node, attrs), *filter);
  attrs.Set("drops_height", chain.AbsorbSqueezeOfHeight());
  chain.Fuse(depthwise ? "_DepthwiseConv2D" : "_Conv2D", std::move(attrs));
}

void FuseTransposed(Rewriter& rewriter, NodeTable<bool>& absorbed, IrNode& node) {
  if (const std::optional<Value> filter = rewriter.Packed(node.inputs[1], Packing::kTransposed))
    EpilogueChain(rewriter, absorbed, node, node.inputs[2], *filter)
        .Fuse("_Conv2DTranspose", WindowOf(node), node.inputs[0]);
}

}  // namespace

void FuseConvolutions(IrGraph& graph) {
  Rewriter rewriter(graph);
  NodeTable<bool> absorbed;
  for (IrNode* node : graph.nodes) {
    const bool transposed = node->Is("Conv2DBackpropInput");
    if (!transposed && !node->Is("DepthwiseConv2dNative") && !node->Is("Conv2D")) continue;
    if (node->invariant || node->Attributes().Type("T") != DType::kFloat32 || !IsChannelsLast(*node)) continue;
    (transposed ? FuseTransposed : FuseForward)(rewriter, absorbed, *node);
  }
  rewriter.Finish();
}

}  // namespace plateau::core
