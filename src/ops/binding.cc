#include "ops/binding.h"

#include <algorithm>
#include <optional>

#include "ops/attr_types.h"
#include "ops/core/op_origins.h"
#include "ops/private_ops.h"

namespace plateau::core {
namespace {

using Argument = OpSignature::Argument;

std::optional<int64_t> StatedLength(const Op& op, const Argument& argument, const AttrMap& attrs) {
  if (!IsList(op, argument)) return 1;
  if (const auto* count = attrs.FindAs<int64_t>(argument.count_attr)) return *count;
  if (const auto* dtypes = attrs.FindAs<std::vector<DType>>(argument.type_attr)) return std::ssize(*dtypes);
  if (attrs.FindAs<EmptyListAttr>(argument.type_attr) != nullptr) return 0;
  return std::nullopt;
}

std::vector<int64_t> ArgumentLengths(const Op& op, int64_t total, std::span<const int> group_sizes,
                                     const AttrMap& attrs) {
  const std::vector<Argument>& arguments = op.parsed.inputs();
  if (group_sizes.size() == arguments.size()) return {group_sizes.begin(), group_sizes.end()};
  std::vector<int64_t> lengths;
  std::vector<size_t> open;
  for (const Argument& argument : arguments) {
    const std::optional<int64_t> stated = StatedLength(op, argument, attrs);
    if (!stated) open.push_back(lengths.size());
    total -= lengths.emplace_back(std::clamp<int64_t>(stated.value_or(0), 0, INT32_MAX));
  }
  for (const size_t i : open) lengths[i] = std::max<int64_t>(total, 0) / std::ssize(open);
  return lengths;
}

}  // namespace

const Op& FindPublicOp(std::string_view name) {
  if (const Op* op = FindOp(name); op != nullptr && !IsPrivateOp(name)) return *op;
  const std::string origin = ExplainOrigin(name);
  throw NotFound("'{}' is neither an op that Plateau has nor a function that was added{}{}", name,
                 origin.empty() ? "" : ": ", origin);
}

void InferAttrs(const Op& op, std::span<const PortType> inputs, std::span<const int> group_sizes, IfSet if_set,
                AttrMap& attrs) {
  const std::vector<int64_t> lengths = ArgumentLengths(op, std::ssize(inputs), group_sizes, attrs);
  std::vector<std::string_view> inferred;  // From the first input that implies each.
  const auto infer = [&](std::string_view name, AttrValue value) {
    if (name.empty() || std::ranges::count(inferred, name) > 0) return;
    inferred.push_back(name);
    if (if_set == IfSet::kReplace || attrs.Find(name) == nullptr) attrs.Set(name, std::move(value));
  };
  for (size_t i = 0; i < lengths.size(); ++i) {
    const Argument& argument = op.parsed.inputs()[i];
    if (lengths[i] > std::ssize(inputs)) throw InvalidArgument("the input '{}' is missing", argument.name);
    const std::span<const PortType> group = inputs.first(lengths[i]);
    inputs = inputs.subspan(group.size());
    infer(argument.count_attr, lengths[i]);
    if (argument.count_attr.empty() && IsList(op, argument)) {
      std::vector<DType> dtypes;
      for (const PortType& input : group) dtypes.push_back(input.dtype);
      infer(argument.type_attr, group.empty() ? AttrValue(EmptyListAttr()) : dtypes);
    } else if (!group.empty()) {
      infer(argument.type_attr, group[0].dtype);
    }
  }
}

void CheckAttrs(const Op& op, const AttrMap& attrs) {
  for (const auto& [name, value] : attrs.entries()) {
    if (name.starts_with('_') || std::holds_alternative<PlaceholderAttr>(value)) continue;
    if (!op.parsed.Declares(name)) throw InvalidArgument("the op has no attribute '{}'", name);
    const std::string_view type = AttrTypeOf(op, name);
    if (std::holds_alternative<EmptyListAttr>(value) ? !type.starts_with("list") : AttrTypeOf(value) != type)
      throw InvalidArgument("attribute '{}': expected a value of type {}, got {}", name, type, AttrToString(value));
  }
  for (const std::string_view name : op.parsed.attr_names()) {
    if (op.parsed.Find(name, attrs) == nullptr) throw InvalidArgument("the attribute '{}' is missing", name);
  }
}

void CheckInputs(std::span<const PortType> expected, std::span<const PortType> given) {
  if (expected.size() != given.size())
    throw InvalidArgument("expected {} inputs, got {}", expected.size(), given.size());
  for (size_t i = 0; i < given.size(); ++i) {
    if (given[i].dtype == DType::kInvalid) continue;  // It comes from an op that Plateau lacks.
    if (expected[i].dtype != given[i].dtype)
      throw InvalidArgument("input {}: expected {}, got {}", i, expected[i].dtype, given[i].dtype);
    if (expected[i].is_ref && !given[i].is_ref) throw InvalidArgument("input {}: expected a variable's reference", i);
  }
}

}  // namespace plateau::core
