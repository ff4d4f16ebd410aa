#include "compile/bind_attrs.h"

#include <algorithm>

namespace plateau::core {
namespace {

bool HoldsFunctions(const AttrMap::Entry& entry) {
  return std::holds_alternative<FunctionAttr>(entry.second) ||
         std::holds_alternative<std::vector<FunctionAttr>>(entry.second);
}

std::optional<AttrValue> Bind(const AttrValue& value, const AttrMap* bindings, Expansion& expansion) {
  if (const auto* placeholder = std::get_if<PlaceholderAttr>(&value)) {
    const AttrValue* bound = bindings == nullptr ? nullptr : bindings->Find(placeholder->name);
    if (bound == nullptr) throw InvalidArgument("the caller gives no value for the attribute '{}'", placeholder->name);
    // Each call could wrap such a value again, and double it.
    if (const auto* function = std::get_if<FunctionAttr>(bound);
        function != nullptr && function->attrs && std::ranges::any_of(function->attrs->entries(), HoldsFunctions)) {
      throw Unimplemented("the attribute '{}' passes on a function that is itself given functions", placeholder->name);
    }
    std::string key;
    AppendKey(*bound, key);
    expansion.AddBytes(key.size());
    return *bound;
  }
  if (const auto* function = std::get_if<FunctionAttr>(&value); function != nullptr && function->attrs) {
    if (std::optional<AttrMap> bound = BindPlaceholders(*function->attrs, bindings, expansion)) {
      return FunctionAttr{function->name, std::make_shared<AttrMap>(std::move(*bound))};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<AttrMap> BindPlaceholders(const AttrMap& attrs, const AttrMap* bindings, Expansion& expansion) {
  std::optional<AttrMap> result;
  for (const auto& [name, value] : attrs.entries()) {
    if (std::optional<AttrValue> bound = Bind(value, bindings, expansion)) {
      if (!result) result = attrs;
      result->Set(name, std::move(*bound));
    }
  }
  return result;
}

}  // namespace plateau::core
