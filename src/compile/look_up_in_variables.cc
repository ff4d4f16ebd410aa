// A value that has been read lives as long as its run or its plan's prelude, and a write to one row must then copy it
// all. A lookup that is given the variable holds it only while it picks its rows.
#include <algorithm>

#include "compile/deadness.h"
#include "compile/outline.h"
#include "compile/passes.h"
#include "compile/rewriter.h"
#include "ops/array/index_list.h"
#include "ops/array/variable_input.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

bool PicksRows(const IrNode& node) {
  if (node.op == nullptr || node.invariant) return false;
  const std::string_view op = node.op->name;
  return op.starts_with("Gather") || (op.starts_with("SparseSegment") && op.find("Grad") == std::string_view::npos);
}

// Copying a small variable costs a write little, and reading it from the prelude costs a run nothing.
bool MayBeLarge(const IrNode& handle) {
  constexpr int64_t kLargeSize = 1 << 16;
  const auto* declared = handle.attrs->FindAs<PartialShape>("shape");
  if (!handle.Has(kOpensResource) || declared == nullptr || declared->rank() < 1) return true;
  double size = 1;
  for (const int64_t dim : declared->dims()) size *= static_cast<double>(dim < 0 ? kLargeSize : dim);
  return size >= kLargeSize;
}

bool GathersFirstAxis(const IrNode& node) {
  if (!node.Is("GatherV2")) return node.Is("Gather");
  const Tensor& axis = node.inputs[2].node->constant;
  const bool is_index = (axis.dtype() == DType::kInt32 || axis.dtype() == DType::kInt64) && axis.rank() == 0;
  return is_index && IndexList(axis)[0] == 0 && node.Attributes().Int("batch_dims") == 0;
}

Kernel OnLoan(Kernel lookup, DType dtype, bool indexes_first_axis) {
  return [lookup = std::move(lookup), dtype, indexes_first_axis](KernelContext& c) {
    const Variable::Loan loan(VariableInput(c, dtype), indexes_first_axis ? c.Input(1).size() : INT64_MAX);
    const std::span<Tensor> inputs = c.ScratchTensors(c.input_count()), output = c.ScratchTensors(1);
    inputs[0] = Tensor::Borrow(dtype, loan.value().shape(), loan.value().bytes());
    for (int i = 1; i < c.input_count(); ++i) inputs[i] = c.TakeInput(i);
    lookup.Call(c.run(), inputs, output);
    c.SetOutput(0, Own(c.run().workspace, std::move(output[0])));
  };
}

void GiveVariable(Rewriter& rewriter, IrNode& node, const IrNode& read) {
  const DType dtype = read.output_types[0].dtype;
  std::vector<Value> inputs = node.inputs;
  inputs[0] = read.inputs[0];
  const bool is_plain = GathersFirstAxis(node);
  AttrMap attrs;
  if (is_plain) {
    inputs.resize(2);
    attrs.Set("Tindices", inputs[1].type().dtype);
  } else {
    try {
      node.kernel = OnLoan(MakeKernel(*node.op, *node.attrs, node.name), dtype, !node.Is("GatherV2"));
    } catch (const Error&) {
      return;  // Left as it is, the node is reported like any other.
    }
    attrs = TypesOf(inputs);
  }
  attrs.Set("dtype", dtype);
  rewriter.Replace(node, node.name, is_plain ? "ResourceGather" : "_OnLoan", std::move(inputs), std::move(attrs));
  node.guards.insert(node.guards.end(), read.guards.begin(), read.guards.end());
  UpdateDeadness(node);
}

}  // namespace

void LookUpInVariables(IrGraph& graph) {
  Rewriter rewriter(graph);
  NodeTable<int> effects_before;
  int effects = 0;
  for (IrNode* node : graph.nodes) {
    effects_before[node] = effects;
    if (node->required && node->Has(kStateful)) ++effects;
    if (!PicksRows(*node)) continue;
    const IrNode& read = *node->inputs[0].node;
    if (!read.Is("ReadVariableOp") || !MayBeLarge(*read.inputs[0].node)) continue;
    // The readers of one read must all see the same value, and the read must not move past a write.
    const bool can_move = read.invariant || effects_before[&read] == effects_before[node];
    if (can_move && rewriter.Readers(read).size() == 1) GiveVariable(rewriter, *node, read);
  }
  rewriter.Finish();
}

}  // namespace plateau::core
