#include "compile/constant_folder.h"

#include <algorithm>

#include "compile/node_facts.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

constexpr size_t kFoldingBudget = size_t{128} << 10;
// A small input can still ask for endless work.
constexpr int64_t kFoldingTimeoutMs = 200;

bool FitsInAPlan(const Tensor& tensor) {
  if (!tensor.has_value() || IsHandle(tensor.dtype())) return false;
  size_t bytes = tensor.byte_size();
  if (tensor.dtype() == DType::kString) {
    for (const String& text : tensor.Values<String>()) bytes += text.view().size();
  }
  return bytes <= kLargestPlanConstant;
}

}  // namespace

ConstantFolder::ConstantFolder(Account constants)
    : constants_(std::move(constants)), workspace_(std::make_shared<Budget>(nullptr, "folding", kFoldingBudget)) {}

std::vector<Tensor> ConstantFolder::Fold(const IrNode& node) {
  if (const auto* value = node.attrs->FindAs<TensorAttr>("value"); value != nullptr && !IsSmall(*value)) return {};
  std::vector<Tensor> inputs, outputs(node.output_types.size());
  inputs.reserve(node.inputs.size());
  for (const Value input : node.inputs) inputs.push_back(input.node->constant);
  try {
    const Deadline deadline(kFoldingTimeoutMs, nullptr);
    const DeadlineScope scope(deadline);
    Run run{workspace_, no_resources_, no_files_};
    MakeKernel(*node.op, *node.attrs, node.name).Call(run, inputs, outputs);
  } catch (const Error&) {
    return {};
  }
  if (!std::ranges::all_of(outputs, FitsInAPlan)) return {};
  for (Tensor& output : outputs) output = Copy(constants_, output);
  return outputs;
}

}  // namespace plateau::core
