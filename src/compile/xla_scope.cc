#include "compile/xla_scope.h"

namespace plateau::core {
namespace {

// Without a leading underscore it is part of a compiled function's key. TensorFlow allows no such name.
constexpr std::string_view kMark = "within XLA";

FunctionAttr Marked(const FunctionAttr& function) {
  AttrMap bindings = function.attrs ? *function.attrs : AttrMap();
  bindings.Set(kMark, true);
  return {function.name, std::make_shared<AttrMap>(std::move(bindings))};
}

std::optional<AttrValue> ValueWithinXla(const Node& node, const AttrValue& value) {
  if (const auto* function = std::get_if<FunctionAttr>(&value)) return Marked(*function);
  if (const auto* functions = std::get_if<std::vector<FunctionAttr>>(&value)) {
    std::vector<FunctionAttr> marked;
    for (const FunctionAttr& function : *functions) marked.push_back(Marked(function));
    return marked;
  }
  const auto* devices = node.op == "DeviceIndex" ? std::get_if<std::vector<std::string>>(&value) : nullptr;
  if (devices != nullptr) return std::vector<std::string>(devices->size());
  return std::nullopt;
}

}  // namespace

bool AsksForXla(const AttrMap& attrs) {
  const bool* must_compile = attrs.FindAs<bool>("_XlaMustCompile");
  return must_compile != nullptr && *must_compile;
}

bool IsBoundWithinXla(const AttrMap* bindings) { return bindings != nullptr && bindings->Find(kMark) != nullptr; }

std::optional<AttrMap> AttrsWithinXla(const Node& node, const AttrMap& attrs) {
  std::optional<AttrMap> result;
  for (const auto& [name, value] : attrs.entries()) {
    if (std::optional<AttrValue> changed = ValueWithinXla(node, value)) {
      if (!result) result = attrs;
      result->Set(name, std::move(*changed));
    }
  }
  return result;
}

}  // namespace plateau::core
