#include <algorithm>

#include "compile/outline.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "ops/array/index_list.h"
#include "ops/array/joined_lookups.h"

namespace plateau::core {
namespace {

bool IsIndexType(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }

// The elements of an integer constant of this shape.
std::optional<IndexList> ConstantIndices(Value value, const Shape& shape) {
  const Tensor& constant = value.node->constant;
  if (!value.node->is_constant() || !IsIndexType(constant.dtype()) || constant.shape() != shape) return std::nullopt;
  return IndexList(constant);
}

// The width of a Reshape to [-1, width], which is how Keras 2 flattens. Otherwise 0.
int64_t FlattenedWidth(const IrNode& node) {
  const std::optional<IndexList> sizes = node.Is("Reshape") ? ConstantIndices(node.inputs[1], {2}) : std::nullopt;
  return sizes && (*sizes)[0] == -1 ? std::max<int64_t>((*sizes)[1], 0) : 0;
}

bool CastsToIndices(const IrNode& node) {
  if (!node.Is("Cast") || !IsIndexType(node.output_types[0].dtype)) return false;
  const DType source = node.inputs[0].type().dtype;
  return source == DType::kFloat32 || IsIndexType(source);
}

class JoinBuilder {
 public:
  JoinBuilder(Rewriter& rewriter, NodeTable<int>& effects_before, IrNode& join)
      : rewriter_(rewriter), effects_before_(effects_before), join_(join) {}

  void Fuse(std::span<const Value> parts, int64_t axis) {
    for (const Value part : parts) {
      if (TryAddLookup(*part.node)) continue;
      parts_.emplace_back();
      inputs_.push_back(part);
    }
    if (nodes_.empty()) return;
    nodes_.push_back(&join_);
    FuseWithFallback(join_, JoinedLookups(std::move(parts_), axis, join_.Is("Pack")), Outline(nodes_, inputs_));
    AttrMap attrs = TypesOf(inputs_);
    rewriter_.Replace(join_, join_.name, "_Lookups", std::move(inputs_), std::move(attrs));
  }

 private:
  // It will run later than it did, and a bad index must still stop the effects that came after it.
  bool CanAbsorb(const IrNode& node) {
    return !node.invariant && effects_before_[&node] == effects_before_[&join_] &&
           rewriter_.SoleReader(node) != nullptr;
  }

  static bool IsLookup(const IrNode& node) {
    if (node.Is("GatherV2")) {
      const std::optional<IndexList> axis = ConstantIndices(node.inputs[2], {});
      if (!axis || (*axis)[0] != 0) return false;
    } else if (!node.Is("ResourceGather")) {
      return false;
    }
    return node.Attributes().Int("batch_dims") == 0 && IsIndexType(node.inputs[1].type().dtype);
  }

  bool TryAddLookup(IrNode& last) {
    const int64_t flattened_width = FlattenedWidth(last);
    IrNode& gather = flattened_width > 0 ? *last.inputs[0].node : last;
    if (!IsLookup(gather) || !CanAbsorb(last) || !CanAbsorb(gather)) return false;
    Value indices = gather.inputs[1];
    if (CastsToIndices(*indices.node) && CanAbsorb(*indices.node)) {
      nodes_.push_back(indices.node);
      indices = indices.node->inputs[0];
    }
    nodes_.push_back(&gather);
    if (&last != &gather) nodes_.push_back(&last);
    parts_.push_back({gather.Is("GatherV2") ? JoinedPart::Kind::kTable : JoinedPart::Kind::kVariable, flattened_width});
    inputs_.insert(inputs_.end(), {gather.inputs[0], indices});
    return true;
  }

  Rewriter& rewriter_;
  NodeTable<int>& effects_before_;
  IrNode& join_;
  std::vector<JoinedPart> parts_;
  std::vector<Value> inputs_;
  std::vector<IrNode*> nodes_;
};

}  // namespace

void FuseLookups(IrGraph& graph) {
  Rewriter rewriter(graph);
  NodeTable<int> effects_before;
  int effects = 0;
  for (IrNode* node : graph.nodes) {
    effects_before[node] = effects;
    if (node->required && node->Has(kStateful)) ++effects;
    const bool stacks = node->Is("Pack");
    if ((!stacks && !node->Is("ConcatV2")) || node->invariant || node->output_types[0].dtype != DType::kFloat32)
      continue;
    const std::span<const Value> inputs = node->inputs;
    if (stacks) {
      JoinBuilder(rewriter, effects_before, *node).Fuse(inputs, node->Attributes().Int("axis"));
    } else if (const std::optional<IndexList> axis = ConstantIndices(inputs.back(), {})) {
      JoinBuilder(rewriter, effects_before, *node).Fuse(inputs.first(inputs.size() - 1), (*axis)[0]);
    }
  }
  rewriter.Finish();
}

}  // namespace plateau::core
