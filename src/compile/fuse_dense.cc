#include <algorithm>
#include <set>

#include "compile/epilogue_chain.h"
#include "compile/passes.h"

namespace plateau::core {
namespace {

// A product of the last axes of input 0 with the first axes of input 1.
struct DenseForm {
  Packing packing = Packing::kLastAxis;
  int64_t depth_axes = 1;
  int64_t rank = 2;  // Of input 0.
  bool or_higher_rank = false;
};

// Such as "abc,cde->abde", "abcd,cde->abe" or "...c,cd->...d".
std::optional<DenseForm> EinsumForm(std::string_view equation) {
  const size_t comma = equation.find(','), arrow = equation.find("->");
  if (arrow == std::string_view::npos || comma > arrow) return std::nullopt;
  std::string_view x = equation.substr(0, comma), y = equation.substr(arrow + 2);
  const std::string_view weights = equation.substr(comma + 1, arrow - comma - 1);
  const bool has_ellipsis = x.starts_with("...") && y.starts_with("...");
  for (std::string_view* term : {&x, &y}) term->remove_prefix(has_ellipsis ? 3 : 0);

  const size_t kept = std::ranges::mismatch(x, y).in1 - x.begin();
  const std::string_view depth = x.substr(kept), columns = y.substr(kept);
  const std::string labels = std::string(x).append(columns);
  const std::set<char> distinct(labels.begin(), labels.end());
  if (depth.empty() || columns.empty() || columns.size() > 2 || weights != std::string(depth).append(columns) ||
      distinct.size() != labels.size() || !std::ranges::all_of(labels, [](char c) { return c >= 'a' && c <= 'z'; })) {
    return std::nullopt;
  }
  return DenseForm{columns.size() == 1 ? Packing::kLastAxis : Packing::kLastTwoAxes, std::ssize(depth), std::ssize(x),
                   has_ellipsis};
}

bool IsByteProduct(const IrNode& node) {
  if (!node.Is("BatchMatMulV3")) return false;
  const Attrs attrs = node.Attributes();
  return attrs.Type("Ta") == DType::kInt8 && attrs.Type("Tb") == DType::kInt8 && attrs.Type("Tout") == DType::kInt32 &&
         !attrs.Bool("adj_x") && !attrs.Bool("adj_y");
}

std::optional<DenseForm> FormOf(const IrNode& node) {
  if (node.inputs.size() != 2 || node.invariant || node.output_types.size() != 1 ||
      node.output_types[0].dtype != DType::kFloat32) {
    return std::nullopt;
  }
  const Attrs attrs = node.Attributes();
  const auto packing = [&](std::string_view name) {
    return attrs.Bool(name) ? Packing::kTransposed : Packing::kLastAxis;
  };
  if (node.Is("MatMul") && !attrs.Bool("transpose_a")) return DenseForm{packing("transpose_b")};
  if (node.Is("BatchMatMulV2") && !attrs.Bool("adj_x") && DeclaredRank(*node.inputs[1].node) == 2)
    return DenseForm{.packing = packing("adj_y"), .or_higher_rank = true};
  return node.Is("Einsum") ? EinsumForm(attrs.Text("equation")) : std::nullopt;
}

}  // namespace

void FuseDense(IrGraph& graph) {
  Rewriter rewriter(graph);
  NodeTable<bool> absorbed;
  for (IrNode* node : graph.nodes) {
    if (IsByteProduct(*node)) rewriter.Replace(*node, node->name, "_ByteMatMul", node->inputs, {});
    const std::optional<DenseForm> form = FormOf(*node);
    const std::optional<Value> weights = form ? rewriter.Packed(node->inputs[1], form->packing) : std::nullopt;
    if (!weights) continue;
    AttrMap attrs;
    attrs.Set("depth_axes", form->depth_axes);
    attrs.Set("rank", form->rank);
    attrs.Set("or_higher_rank", form->or_higher_rank);
    EpilogueChain chain(rewriter, absorbed, *node, node->inputs[0], *weights);
    const std::optional<Value> sizes = chain.AbsorbReshape();
    attrs.Set("reshapes", int64_t{sizes ? 1 : 0});
    chain.Fuse("_Dense", std::move(attrs), sizes);
  }
  rewriter.Finish();
}

}  // namespace plateau::core
