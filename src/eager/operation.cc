#include "eager/operation.h"

#include <algorithm>

#include "base/text.h"
#include "eager/operation_cache.h"
#include "ops/binding.h"
#include "ops/host_files.h"

namespace plateau::core::eager {
namespace {

// About what the attributes, the kernel and the cache's entry take.
constexpr size_t kOperationBytes = 1024;

std::string_view Before(std::string_view text, std::string_view separator) {
  return TrimSpaces(text.substr(0, text.find(separator)));
}

std::string_view After(std::string_view text, std::string_view separator) {
  const size_t at = text.find(separator);
  return at == std::string_view::npos ? "" : TrimSpaces(text.substr(at + separator.size()));
}

const Op& FindPureOp(std::string_view name) {
  const Op* op = name.starts_with('_') ? nullptr : FindOp(name);
  if (op == nullptr) throw Unimplemented("there is no op named '{}'", name);
  if (op->Has(kStateful)) throw Unimplemented("{} runs only in a graph", name);
  return *op;
}

}  // namespace

std::shared_ptr<const Operation> Operation::For(std::string_view text, std::span<const Value> inputs) {
  static OperationCache& cache = *new OperationCache(OperationCache::kUsualSize);
  std::string key(text.size() + 1 + inputs.size(), '\0');
  std::ranges::transform(inputs, std::ranges::copy(text, key.begin()).out + 1,
                         [](const Value& input) { return static_cast<char>(input.dtype()); });
  if (std::shared_ptr<const Operation> found = cache.Find(key)) return found;
  return cache.Insert(std::move(key), std::make_shared<const Operation>(text, inputs));
}

Operation::Operation(std::string_view text, std::span<const Value> inputs)
    : op_(FindPureOp(Before(text, ";"))),
      attr_text_(After(text, ";")),
      charge_({Budget::Process(), Use::kPlans}, kOperationBytes + text.size() + inputs.size()) {
  attrs_ = OpSignature("->;" + attr_text_).defaults();
  Bind(inputs, {}, op_.name, nullptr);
}

Operation::Operation(const Op& op, AttrMap attrs, std::span<const Value> inputs, std::span<const int> group_sizes,
                     std::string_view node_name, FunctionSource* functions, ResourceContainer& resources)
    : op_(op), charge_({Budget::Process(), Use::kPlans}, kOperationBytes + inputs.size()), attrs_(std::move(attrs)) {
  if (op.Has(kStateful)) scope_ = std::make_unique<ResourceContainer>(&resources);
  Bind(inputs, group_sizes, node_name, functions);
}

void Operation::Bind(std::span<const Value> inputs, std::span<const int> group_sizes, std::string_view node_name,
                     FunctionSource* functions) {
  const auto has_refs = [](const auto& arguments) {
    return std::ranges::any_of(arguments, &OpSignature::Argument::is_ref);
  };
  if (op_.Has(kMakesDead) || op_.Has(kAcceptsDead) || has_refs(op_.parsed.inputs()) || has_refs(op_.parsed.outputs()))
    throw Unimplemented("{} runs only in a graph", op_.name);
  try {
    const std::vector<PortType> types = TypesOf(inputs);
    InferAttrs(op_, types, group_sizes, IfSet::kReplace, attrs_);
    CheckInputs(op_.parsed.InputTypes(attrs_), types);
    output_count_ = op_.parsed.OutputTypes(attrs_).size();
    uses_only_given_paths_ = UsesOnlyGivenPaths(op_, attrs_);
    kernel_ = MakeKernel(op_, attrs_, node_name, functions);
  } catch (Error& error) {
    error.Prepend(op_.name);
    throw;
  }
}

std::vector<PortType> TypesOf(std::span<const Value> values) {
  std::vector<PortType> types;
  types.reserve(values.size());
  for (const Value& value : values) types.push_back({value.dtype()});
  return types;
}

}  // namespace plateau::core::eager
