#include "graph/implementations.h"

#include "format/proto_reader.h"

namespace plateau::core {
namespace {

enum FunctionField : uint32_t { kSignature = 1, kAttr = 5 };
enum SignatureField : uint32_t { kInputArgument = 2, kOutputArgument = 3 };
enum ArgumentField : uint32_t { kType = 3 };
enum AttrValueField : uint32_t { kText = 2 };

std::string DTypesOf(std::string_view function_def, SignatureField side) {
  std::string dtypes;
  for (ProtoReader field(FindBytes(function_def, kSignature)); field.Next(side);) {
    dtypes += std::to_string(FindInt(field.Bytes(), kType)) + ',';
  }
  return dtypes + ';';
}

}  // namespace

size_t Implementations::Add(std::string_view name, std::string_view function_def) {
  Key key{"", Role::kPlain};
  bool prefers_cpu = false;
  for (ProtoReader field(function_def); field.Next(kAttr);) {
    const MapEntry attr(field.Bytes());
    if (attr.key == "api_implements") key.first = FindBytes(attr.value, kText);
    if (attr.key == "api_preferred_device") prefers_cpu = FindBytes(attr.value, kText) == "CPU";
    if (attr.key == "backward_function_name") key.second = Role::kForward;
    if (attr.key == "forward_function_name") key.second = Role::kBackward;
  }
  if (key.first.empty()) return 0;

  // Twins may differ in the intermediate values that the forward form hands to the backward one.
  std::string dtypes;
  if (key.second != Role::kBackward) dtypes += DTypesOf(function_def, kInputArgument);
  if (key.second != Role::kForward) dtypes += DTypesOf(function_def, kOutputArgument);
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
