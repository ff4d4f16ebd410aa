#include "graph/implementations.h"

#include "graph/attr_proto.h"
#include "graph/node_def.h"

namespace plateau::core {
namespace {

std::string DTypesOf(std::string_view function_def, OpDefField side) {
  std::string dtypes;
  for (ProtoReader field(FindBytes(function_def, kFunctionSignature)); field.Next(side);) {
    dtypes += std::to_string(FindInt(field.Bytes(), kArgType)) + ',';
  }
  return dtypes + ';';
}

}  // namespace

size_t Implementations::Add(std::string_view name, std::string_view function_def) {
  Key key{"", Role::kPlain};
  bool prefers_cpu = false;
  for (ProtoReader field(function_def); field.Next(kFunctionDefAttr);) {
    const MapEntry attr(field.Bytes());
    if (attr.key == "api_implements") key.first = FindBytes(attr.value, kAttrText);
    if (attr.key == "api_preferred_device") prefers_cpu = FindBytes(attr.value, kAttrText) == "CPU";
    if (attr.key == "backward_function_name") key.second = Role::kForward;
    if (attr.key == "forward_function_name") key.second = Role::kBackward;
  }
  if (key.first.empty()) return 0;

  // Twins may differ in the intermediate values that the forward form hands to the backward one.
  std::string dtypes;
  if (key.second != Role::kBackward) dtypes += DTypesOf(function_def, kOpInput);
  if (key.second != Role::kForward) dtypes += DTypesOf(function_def, kOpOutput);
  Interface& interface = interfaces_.try_emplace(key, Interface{dtypes}).first->second;
  interface.is_consistent &= interface.dtypes == dtypes;
  if (!prefers_cpu) {
    replaceable_.emplace(name, key);
  } else if (interface.for_cpu.empty()) {
    interface.for_cpu = name;
  }
  constexpr size_t kEntriesBytes = 208;
  return kEntriesBytes + dtypes.size();
}

std::string_view Implementations::ForCpu(std::string_view name) const {
  const auto found = replaceable_.find(name);
  if (found == replaceable_.end()) return name;
  const Interface& interface = interfaces_.at(found->second);
  return interface.is_consistent && !interface.for_cpu.empty() ? interface.for_cpu : name;
}

}  // namespace plateau::core
