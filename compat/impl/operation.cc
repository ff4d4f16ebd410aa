// An operation's ports and edges.
#include <algorithm>

#include "compat/impl/graph.h"

namespace plateau::compat {
namespace {

TF_DataType TypeOf(NodeView::Port port) {
  constexpr int kRefOffset = 100;
  return static_cast<TF_DataType>(static_cast<int>(port.dtype) + (port.is_ref ? kRefOffset : 0));
}

// Returns how many there are, which may be more than fit.
int CopyOperations(Operations& operations, std::span<const int32_t> ids, TF_Operation** out, int capacity) {
  const auto count = static_cast<int>(ids.size());
  for (int i = 0; i < std::min(count, capacity); ++i) out[i] = operations.at(ids[i]);
  return count;
}

}  // namespace

const char* TF_OperationName(TF_Operation* operation) noexcept { return operation->node->name.c_str(); }

const char* TF_OperationOpType(TF_Operation* operation) noexcept { return operation->node->op.c_str(); }

const char* TF_OperationDevice(TF_Operation* operation) noexcept { return operation->node->device.c_str(); }

int TF_OperationNumOutputs(TF_Operation* operation) noexcept {
  return Guard<int>(nullptr, 0, [&] { return static_cast<int>(ViewOf(operation).Outputs().size()); });
}

TF_DataType TF_OperationOutputType(TF_Output output) noexcept {
  return Guard<TF_DataType>(nullptr, {}, [&] { return TypeOf(ViewOf(output.oper).Outputs().at(output.index)); });
}

int TF_OperationOutputListLength(TF_Operation* operation, const char* name, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] { return ViewOf(operation).OutputListLength(name); });
}

int TF_OperationNumInputs(TF_Operation* operation) noexcept { return static_cast<int>(operation->node->inputs.size()); }

TF_DataType TF_OperationInputType(TF_Input input) noexcept {
  return Guard<TF_DataType>(nullptr, {}, [&] { return TypeOf(ViewOf(input.oper).InputAt(input.index)); });
}

int TF_OperationInputListLength(TF_Operation* operation, const char* name, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] { return ViewOf(operation).InputListLength(name); });
}

TF_Output TF_OperationInput(TF_Input input) noexcept {
  if (input.index < 0 || input.index >= TF_OperationNumInputs(input.oper)) return {nullptr, -1};
  const Edge& edge = input.oper->node->inputs[input.index];
  return {input.oper->owner->at(edge.node), edge.output};
}

void TF_OperationAllInputs(TF_Operation* operation, TF_Output* inputs, int capacity) noexcept {
  for (int i = 0; i < std::min(capacity, TF_OperationNumInputs(operation)); ++i)
    inputs[i] = TF_OperationInput({operation, i});
}

int TF_OperationOutputNumConsumers(TF_Output output) noexcept {
  return TF_OperationOutputConsumers(output, nullptr, 0);
}

int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity) noexcept {
  return Guard<int>(nullptr, 0, [&] {
    const std::vector<NodeView::Input> found = ViewOf(output.oper).Consumers(output.index);
    const auto count = static_cast<int>(found.size());
    for (int i = 0; i < std::min(count, capacity); ++i)
      consumers[i] = {output.oper->owner->at(found[i].node), found[i].index};
    return count;
  });
}

int TF_OperationNumControlInputs(TF_Operation* operation) noexcept {
  return static_cast<int>(operation->node->control_inputs.size());
}

int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** controls, int capacity) noexcept {
  return CopyOperations(*operation->owner, operation->node->control_inputs, controls, capacity);
}

int TF_OperationNumControlOutputs(TF_Operation* operation) noexcept {
  return TF_OperationGetControlOutputs(operation, nullptr, 0);
}

int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** followers, int capacity) noexcept {
  return Guard<int>(nullptr, 0, [&] {
    return CopyOperations(*operation->owner, ViewOf(operation).ControlFollowers(), followers, capacity);
  });
}

void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(node_def, ViewOf(operation).ToNodeDef()); });
}

}  // namespace plateau::compat
