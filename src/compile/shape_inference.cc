#include "compile/shape_inference.h"

#include <algorithm>

#include "base/float_mode.h"
#include "compile/constant_folder.h"
#include "compile/node_facts.h"

namespace plateau::core {
namespace {

// Shapes, axes and paddings are no longer.
constexpr int64_t kMostElementsKept = 32;

bool IsIndex(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }

// Runs a node whose inputs are all known, so that a shape which the graph computes from constants is known too.
void Fold(const Op& op, const Node& node, std::span<const KnownTensor* const> inputs, std::span<KnownTensor> outputs,
          const Account& account) {
  const auto is_large = [](const KnownTensor& output) {
    return ProductOf({output.shape.dims().begin(), output.shape.dims().end()}) > kMostElementsKept;
  };
  if ((op.traits & (kStateful | kAcceptsDead | kMakesDead)) != 0 || std::ranges::any_of(outputs, is_large) ||
      !std::ranges::all_of(inputs, [](const KnownTensor* input) { return input->value.has_value(); })) {
    return;
  }
  const std::vector<PortType> types = op.parsed.InputTypes(node.attrs);
  if (types.size() != inputs.size()) return;
  IrArena arena;
  IrNode& folded = *arena.NewNode(node.name);
  folded.op = &op;
  folded.attrs = &node.attrs;
  folded.output_types.resize(outputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i]->value.dtype() != types[i].dtype) return;
    folded.inputs.push_back(arena.NewConstant("", types[i].dtype, inputs[i]->value)->output());
  }
  const ScopedFloatMode float_mode;
  std::vector<Tensor> values = ConstantFolder(account).Fold(folded);
  for (size_t i = 0; i < values.size(); ++i) {
    outputs[i].shape = PartialShape(values[i].shape());
    if (values[i].size() <= kMostElementsKept) outputs[i].value = std::move(values[i]);
  }
}

// Makes `value` and `lengths` tell the same.
void Reconcile(DType dtype, KnownTensor& known, const Account& account) {
  if (!IsIndex(dtype) || known.shape.rank() < 0 || known.shape.rank() > 1 ||
      (known.lengths && std::ssize(*known.lengths) > kMostElementsKept)) {
    known.lengths.reset();
  } else if (known.value.has_value()) {
    known.lengths.emplace();
    for (int64_t i = 0; i < known.value.size(); ++i) {
      const int64_t element =
          dtype == DType::kInt32 ? known.value.Values<int32_t>()[i] : known.value.Values<int64_t>()[i];
      known.lengths->push_back(std::max(element, kUnknown));
    }
  } else if (known.lengths) {
    for (int64_t& length : *known.lengths) length = dtype == DType::kInt32 && length > INT32_MAX ? kUnknown : length;
    const std::optional<Shape> shape = known.shape.ToShape();
    if (std::ranges::count(*known.lengths, kUnknown) > 0 || !shape || shape->size() != std::ssize(*known.lengths))
      return;
    known.value = Tensor::Allocate(account, dtype, *shape);
    for (int64_t i = 0; i < shape->size(); ++i) {
      if (dtype == DType::kInt64) known.value.MutableValues<int64_t>()[i] = (*known.lengths)[i];
      if (dtype == DType::kInt32) known.value.MutableValues<int32_t>()[i] = static_cast<int32_t>((*known.lengths)[i]);
    }
  }
}

void Infer(const Op& op, const Node& node, std::span<const KnownTensor* const> inputs, std::span<KnownTensor> outputs,
           const Account& account) {
  try {
    if (op.parsed.InputTypes(node.attrs).size() != inputs.size()) return;
    ShapeContext context({op, node.attrs, node.name}, inputs, outputs);
    if (op.shapes != nullptr) {
      op.shapes(context);
    } else if (op.Has(kForwardsInputs)) {
      for (int i = 0; i < context.output_count(); ++i) context.Output(i) = context.Input(i);
    }
  } catch (const std::logic_error&) {
    // From `at`: the rule has met inputs that a run will refuse.
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
  }
  if (op.Has(kForwardsInputs)) return;  // Its rule has said whether the value goes on.
  try {
    Fold(op, node, inputs, outputs, account);
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
  }
}

}  // namespace

KnownTensor& ShapeInference::Find(const Graph& graph, Endpoint tensor) {
  // Without recursion, since a graph may be as deep as it is large.
  std::vector<int32_t> pending = {tensor.node};
  while (!pending.empty()) {
    const int32_t id = pending.back();
    Entry& entry = entries_[id];
    if (entry.state == State::kNew) {
      entry.state = State::kOpen;
      for (const Edge& input : graph.node(id).inputs) {
        if (entries_[input.node].state == State::kNew) pending.push_back(input.node);
      }
      continue;
    }
    if (entry.state == State::kOpen) Visit(graph, id);
    pending.pop_back();
  }
  std::vector<KnownTensor>& outputs = entries_[tensor.node].outputs;
  if (tensor.output >= std::ssize(outputs)) {  // Of an op that Plateau lacks.
    charge_.Resize(charge_.bytes() + (tensor.output + size_t{1} - outputs.size()) * sizeof(KnownTensor));
    for (auto i = static_cast<int32_t>(outputs.size()); i <= tensor.output; ++i)
      outputs.push_back({DeclaredShape(graph, {tensor.node, i})});
  }
  return outputs[tensor.output];
}

void ShapeInference::Visit(const Graph& graph, int32_t id) {
  constexpr size_t kBytesOfDims = 96;
  const Node& node = graph.node(id);
  const KnownTensor nothing;  // Also for the back edge of a loop.
  std::vector<const KnownTensor*> inputs;
  for (const Edge& edge : node.inputs) {
    const std::vector<KnownTensor>& known = entries_[edge.node].outputs;
    inputs.push_back(edge.output < std::ssize(known) ? &known[edge.output] : &nothing);
  }
  const std::optional<std::vector<PortType>> types = OutputTypes(graph, node);
  const auto* declared = node.attrs.FindAs<std::vector<PartialShape>>("_output_shapes");
  const size_t count = types ? types->size() : declared != nullptr ? declared->size() : 0;
  charge_.Resize(charge_.bytes() + sizeof(Entry) + count * (sizeof(KnownTensor) + kBytesOfDims));

  std::vector<KnownTensor> outputs(count);
  if (const Op* op = FindOp(node.op); op != nullptr && types) Infer(*op, node, inputs, outputs, charge_.account());
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    const PartialShape stated = DeclaredShape(graph, {id, i});
    outputs[i].shape = outputs[i].shape.MergedWith(stated).value_or(stated);
    if (types) Reconcile((*types)[i].dtype, outputs[i], charge_.account());
  }
  entries_[id] = {State::kDone, std::move(outputs)};
}

void ShapeInference::Refine(const Graph& graph, Endpoint tensor, const PartialShape& shape) {
  PartialShape& known = Find(graph, tensor).shape;
  const std::optional<PartialShape> merged = known.MergedWith(shape);
  if (!merged)
    throw InvalidArgument("'{}' has the shape {}, so it cannot have {}", graph.TensorName(tensor), known, shape);
  known = *merged;
}

}  // namespace plateau::core
