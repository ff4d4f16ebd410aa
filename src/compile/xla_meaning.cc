#include "compile/xla_meaning.h"

#include <algorithm>

#include "ops/registry.h"

namespace plateau::core {
namespace {

// XLA has samplers of its own for these, whose numbers Plateau does not reproduce.
constexpr std::string_view kOtherSamplers[] = {"RngSkip",
                                               "StatefulStandardNormalV2",
                                               "StatefulTruncatedNormal",
                                               "StatefulUniform",
                                               "StatefulUniformFullInt",
                                               "StatefulUniformInt",
                                               "StatelessParameterizedTruncatedNormal",
                                               "StatelessRandomGammaV2",
                                               "StatelessRandomGammaV3",
                                               "StatelessShuffle"};

bool IsSaturatingCast(DType from, DType to) {
  using enum DType;
  constexpr DType kFrom[] = {kFloat16, kBFloat16, kFloat32, kFloat64};
  constexpr DType kTo[] = {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64};
  return std::ranges::count(kFrom, from) > 0 && std::ranges::count(kTo, to) > 0;
}

// Puts a private op between a node and its indices, which are its input 1.
class IndexGuard {
 public:
  IndexGuard(IrGraph& ir, Expansion& expansion, IrNode& node) : ir_(ir), expansion_(expansion), node_(node) {}

  void Clamp() {
    AttrMap attrs;
    if (node_.Is("GatherV2")) {
      attrs.Set("Taxis", node_.input_types[2].dtype);
      Insert("_ClampIdsAlong", {node_.inputs[1], TableShape(), node_.inputs[2]}, std::move(attrs));
    } else if (node_.op->name.ends_with("Nd")) {
      Insert("_ClampCoordinates", {node_.inputs[1], TableShape()}, std::move(attrs));
    } else {
      attrs.Set("axis", node_.Is("Gather") ? int64_t{0} : node_.Attributes().Int("batch_dims"));
      Insert("_ClampIds", {node_.inputs[1], TableShape()}, std::move(attrs));
    }
  }

  void DropSegments() {
    AttrMap attrs;
    attrs.Set("Tcount", node_.input_types[2].dtype);
    Insert("_DropSegments", {node_.inputs[1], node_.inputs[2]}, std::move(attrs));
  }

 private:
  Value TableShape() {
    const bool is_variable = node_.op->name.starts_with("Resource");
    AttrMap attrs;
    attrs.Set("out_type", DType::kInt64);
    if (!is_variable) attrs.Set("T", node_.input_types[0].dtype);
    return Add(is_variable ? "VariableShape" : "Shape", {node_.inputs[0]}, std::move(attrs));
  }

  void Insert(std::string_view op, std::vector<Value> inputs, AttrMap attrs) {
    attrs.Set("T", node_.input_types[1].dtype);
    node_.inputs[1] = Add(op, std::move(inputs), std::move(attrs));
  }

  Value Add(std::string_view op, std::vector<Value> inputs, AttrMap attrs) {
    expansion_.AddNode(node_.name.size());
    expansion_.AddEdges(inputs.size() + node_.controls.size() + 1);
    IrNode* added = ir_.nodes.emplace_back(ir_.arena.NewOp(node_.name, op, std::move(inputs), std::move(attrs)));
    added->controls = node_.controls;
    return added->output();
  }

  IrGraph& ir_;
  Expansion& expansion_;
  IrNode& node_;
};

}  // namespace

void GiveXlaMeaning(IrGraph& ir, Expansion& expansion, IrNode& node) {
  const std::string_view op = node.op->name;
  const auto become = [&](std::string_view other, AttrMap attrs) {
    node.op = FindOp(other);
    node.attrs = ir.arena.Hold(std::move(attrs));
  };
  if (const Op* twin = FindOp(fmt::format("_Jit{}", op))) {
    node.op = twin;
  } else if (std::ranges::count(kOtherSamplers, op) > 0) {
    AttrMap attrs;
    attrs.Set("op", fmt::format("{} with jit_compile=True", op));
    become("_Missing", std::move(attrs));
  } else if (op == "Cast") {
    if (IsSaturatingCast(node.input_types[0].dtype, node.output_types[0].dtype)) node.op = FindOp("_SaturatingCast");
  } else if (op == "Assert") {
    become("NoOp", {});
    node.inputs.clear();
    node.input_types.clear();
  } else if (op == "CheckNumerics") {
    node.BecomeIdentity(node.inputs[0], node.output_types[0]);
  } else if (op == "Gather" || op == "GatherV2" || op == "GatherNd" || op.starts_with("ResourceGather")) {
    IndexGuard(ir, expansion, node).Clamp();
  } else if (op.starts_with("UnsortedSegment") && op != "UnsortedSegmentJoin") {
    IndexGuard(ir, expansion, node).DropSegments();
  } else if (op.starts_with("TensorScatter") || op.starts_with("ResourceScatterNd") || op == "ScatterNd") {
    AttrMap attrs = *node.attrs;
    attrs.Set("bad_indices_policy", std::string("IGNORE"));
    become(op, std::move(attrs));
  }
}

}  // namespace plateau::core
