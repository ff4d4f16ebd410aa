#include "compile/xla_meaning.h"

#include <algorithm>

#include "graph/attr.h"
#include "ops/registry.h"

namespace plateau::core {
namespace {

// For these, XLA has no sampler, or one whose numbers Plateau does not reproduce.
constexpr std::string_view kOtherSamplers[] = {"RngSkip",
                                               "StatefulStandardNormalV2",
                                               "StatefulTruncatedNormal",
                                               "StatefulUniform",
                                               "StatefulUniformFullInt",
                                               "StatefulUniformInt",
                                               "StatelessParameterizedTruncatedNormal",
                                               "StatelessRandomBinomial",
                                               "StatelessRandomGammaV2",
                                               "StatelessRandomGammaV3",
                                               "StatelessRandomPoisson",
                                               "StatelessShuffle"};

bool IsXlaFloat(DType dtype) {
  using enum DType;
  return dtype == kFloat16 || dtype == kBFloat16 || dtype == kFloat32 || dtype == kFloat64;
}

bool IsXlaInteger(DType dtype) {
  using enum DType;
  constexpr DType kIntegers[] = {kInt8, kInt16, kInt32, kInt64, kUInt8, kUInt16, kUInt32, kUInt64};
  return std::ranges::count(kIntegers, dtype) > 0;
}

// The private op that has XLA's meaning and the node's signature, for all dtypes or for that of its first input.
const Op* FindJitTwin(const IrNode& node) {
  if (const Op* twin = FindOp(fmt::format("_Jit{}", node.op->name))) return twin;
  if (node.input_types.empty()) return nullptr;
  const DType dtype = node.input_types[0].dtype;
  if (!IsXlaFloat(dtype) && !IsXlaInteger(dtype)) return nullptr;
  return FindOp(fmt::format("_{}Jit{}", IsXlaFloat(dtype) ? "Float" : "Integer", node.op->name));
}

bool IsScalarLiteral(Value value) {
  const IrNode& node = *value.node;
  if (node.is_constant()) return node.constant.has_value() && node.constant.rank() == 0;
  return node.Is("Const") && node.Attributes().Constant("value").shape.rank() == 0;
}

// Puts private ops between a node and its inputs. Its indices, if it has any, are its input 1.
class InputGuard {
 public:
  InputGuard(IrGraph& ir, Expansion& expansion, IrNode& node) : ir_(ir), expansion_(expansion), node_(node) {}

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

  void ClampToList() {
    Insert("_ClampToLength", {node_.inputs[1], Add("TensorListLength", {node_.inputs[0]}, {})}, {});
  }

  void SkipNaN(bool is_maximum) { node_.inputs[0] = LosingNaN(node_.inputs[0], is_maximum); }

  void SkipNaNInReduction() {
    AttrMap attrs = OfSameType();
    attrs.Set("maximum", node_.Is("Max"));
    attrs.Set("Tidx", node_.input_types[1].dtype);
    node_.inputs[0] = Add("_LoseNaNAlong", node_.inputs, std::move(attrs));
  }

  // Where either operand is NaN, XLA gives the first. But it merges a minimum and a maximum with constant limits into
  // a clamp, which gives the lower limit.
  void PreferFirstOperand() {
    const bool is_maximum = node_.Is("Maximum");
    if (!IsScalarLiteral(node_.inputs[1])) {
      node_.inputs[1] = LosingNaN(node_.inputs[1], is_maximum);
      return;
    }
    const IrNode& inner = *node_.inputs[0].node;
    const bool has_limit = inner.Is(is_maximum ? "Minimum" : "Maximum") && IsScalarLiteral(inner.inputs[1]);
    if (is_maximum && has_limit) {
      SkipNaN(true);
    } else if (!is_maximum && (has_limit || inner.Is("Relu"))) {
      std::vector<Value> inputs = inner.inputs;
      inputs[0] = LosingNaN(node_.inputs[0], true);
      node_.inputs[0] = Add(inner.op->name, std::move(inputs), OfSameType());
    }
  }

  // XLA applies the upper limit last, which shows if the limits cross.
  void SplitClip() {
    const Value raised = Add("Maximum", {node_.inputs[1], LosingNaN(node_.inputs[0], true)}, OfSameType());
    node_.inputs = {node_.inputs[2], LosingNaN(raised, false)};
    node_.input_types.pop_back();
    node_.op = FindOp("Minimum");
  }

 private:
  AttrMap OfSameType() const {
    AttrMap attrs;
    attrs.Set("T", node_.input_types[0].dtype);
    return attrs;
  }

  Value LosingNaN(Value value, bool is_maximum) {
    if (!IsXlaFloat(node_.input_types[0].dtype)) return value;
    AttrMap attrs = OfSameType();
    attrs.Set("maximum", is_maximum);
    return Add("_LoseNaN", {value}, std::move(attrs));
  }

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
  const bool is_of_floats = !node.input_types.empty() && IsXlaFloat(node.input_types[0].dtype);
  InputGuard guard(ir, expansion, node);
  if (const Op* twin = FindJitTwin(node)) {
    node.op = twin;
  } else if (std::ranges::count(kOtherSamplers, op) > 0) {
    AttrMap attrs;
    attrs.Set("op", fmt::format("{} with jit_compile=True", op));
    become("_Missing", std::move(attrs));
  } else if (op == "Cast") {
    if (is_of_floats && IsXlaInteger(node.output_types[0].dtype)) node.op = FindOp("_SaturatingCast");
  } else if (op == "Assert") {
    become("NoOp", {});
    node.inputs.clear();
    node.input_types.clear();
  } else if (op == "CheckNumerics") {
    node.BecomeIdentity(node.inputs[0], node.output_types[0]);
  } else if (op == "Gather" || op == "GatherV2" || op == "GatherNd" || op.starts_with("ResourceGather")) {
    guard.Clamp();
  } else if (op == "TensorListGetItem" || op == "TensorListGather" ||
             (op == "TensorListSetItem" && !node.Attributes().Bool("resize_if_index_out_of_bounds"))) {
    guard.ClampToList();
  } else if (op == "TopKV2") {
    AttrMap attrs = *node.attrs;
    attrs.Set("sorted", true);
    become(op, std::move(attrs));
  } else if (is_of_floats && (op == "Max" || op == "Min")) {
    guard.SkipNaNInReduction();
  } else if (is_of_floats && (op == "Maximum" || op == "Minimum")) {
    guard.PreferFirstOperand();
  } else if (op == "Relu6") {
    guard.SkipNaN(true);
  } else if (op == "ClipByValue") {
    guard.SplitClip();
  } else if ((op.starts_with("UnsortedSegment") && op != "UnsortedSegmentJoin") ||
             (op.starts_with("Segment") && op.ends_with("V2"))) {
    guard.DropSegments();
    const bool is_maximum = op.find("Max") != std::string_view::npos;
    if (is_maximum || op.find("Min") != std::string_view::npos) guard.SkipNaN(is_maximum);
  } else if (op.starts_with("TensorScatter") || op.starts_with("ResourceScatterNd") || op == "ScatterNd") {
    AttrMap attrs = *node.attrs;
    attrs.Set("bad_indices_policy", std::string("IGNORE"));
    become(op, std::move(attrs));
  }
}

}  // namespace plateau::core
