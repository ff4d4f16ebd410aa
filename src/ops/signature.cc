#include "ops/signature.h"

#include <algorithm>
#include <charconv>

#include "base/text.h"

namespace plateau::core {
namespace {

// Above any real model's widest node, and low enough that a hostile count cannot exhaust memory.
constexpr int64_t kMostPorts = 1 << 20;

// Splits at the commas that are outside quotes and brackets.
std::vector<std::string_view> SplitItems(std::string_view text) {
  std::vector<std::string_view> items;
  items.reserve(8);  // Every op's signature is split when a process loads its first model.
  bool quoted = false, bracketed = false;
  size_t start = 0;
  for (size_t i = 0; i <= text.size(); ++i) {
    if (i == text.size() || (text[i] == ',' && !quoted && !bracketed)) {
      if (const std::string_view item = TrimSpaces(text.substr(start, i - start)); !item.empty()) items.push_back(item);
      start = i + 1;
    } else if (text[i] == '\'') {
      quoted = !quoted;
    } else if (!quoted && (text[i] == '[' || text[i] == ']')) {
      bracketed = text[i] == '[';
    }
  }
  return items;
}

// The parts before and after the first `separator`.
std::pair<std::string_view, std::string_view> Cut(std::string_view text, std::string_view separator) {
  const size_t at = text.find(separator);
  if (at == std::string_view::npos) return {TrimSpaces(text), ""};
  return {TrimSpaces(text.substr(0, at)), TrimSpaces(text.substr(at + separator.size()))};
}

template <class T>
bool ParseNumber(std::string_view text, T& number) {
  const auto result = std::from_chars(text.data(), text.data() + text.size(), number);
  return result.ec == std::errc() && result.ptr == text.data() + text.size();
}

PartialShape ParseShape(std::string_view text) {
  if (text == "?") return {};
  std::vector<int64_t> dims;
  for (const std::string_view word : SplitText(text, ' ')) {
    if (int64_t dim = 0; ParseNumber(word, dim)) dims.push_back(dim);
  }
  return PartialShape(dims);
}

AttrValue ParseValue(std::string_view text);

// Parses the items into `list` if they are of type T.
template <class T>
bool ParseListOf(const std::vector<std::string_view>& items, AttrValue& list) {
  std::vector<T> values;
  for (const std::string_view item : items) {
    const AttrValue value = ParseValue(item);
    if (!std::holds_alternative<T>(value)) return false;
    values.push_back(std::get<T>(value));
  }
  list = std::move(values);
  return true;
}

AttrValue ParseValue(std::string_view text) {
  if (text == "none") return {};
  if (text == "true" || text == "false") return text == "true";
  if (text.starts_with('\'')) return std::string(text.substr(1, text.size() - 2));
  if (text.starts_with("shape(")) return ParseShape(text.substr(6, text.size() - 7));
  if (const std::optional<DType> dtype = DTypeFromName(text)) return *dtype;
  if (int64_t integer = 0; ParseNumber(text, integer)) return integer;
  if (double real = 0; ParseNumber(text, real)) return static_cast<float>(real);
  if (text.starts_with('[')) {
    const std::vector<std::string_view> items = SplitItems(text.substr(1, text.size() - 2));
    AttrValue list = EmptyListAttr();
    if (items.empty() || ParseListOf<int64_t>(items, list) || ParseListOf<float>(items, list) ||
        ParseListOf<bool>(items, list) || ParseListOf<std::string>(items, list) || ParseListOf<DType>(items, list) ||
        ParseListOf<PartialShape>(items, list)) {
      return list;
    }
  }
  throw Internal("cannot read the default value {} in an op's signature", text);
}

}  // namespace

OpSignature::OpSignature(std::string_view text) {
  const auto [arguments, attrs] = Cut(text, ";");
  const auto [inputs, outputs] = Cut(arguments, "->");
  inputs_ = ParseArguments(inputs);
  outputs_ = ParseArguments(outputs);
  for (const std::string_view item : SplitItems(attrs)) {
    const auto [name, value] = Cut(item, "=");
    Declare(name);
    if (!value.empty()) defaults_.Set(name, ParseValue(value));
  }
}

std::vector<OpSignature::Argument> OpSignature::ParseArguments(std::string_view text) {
  const std::vector<std::string_view> items = SplitItems(text);
  std::vector<Argument> arguments;
  arguments.reserve(items.size());
  for (const std::string_view item : items) {
    auto [name, type] = Cut(item, ":");
    Argument& argument = arguments.emplace_back(Argument{.name = name, .is_ref = type.starts_with("Ref(")});
    if (argument.is_ref) type = type.substr(4, type.size() - 5);
    if (type.find('*') != std::string_view::npos) {
      std::tie(argument.count_attr, type) = Cut(type, "*");
      Declare(argument.count_attr);
    }
    if (const std::optional<DType> dtype = DTypeFromName(type)) {
      argument.dtype = *dtype;
    } else {
      Declare(argument.type_attr = type);
    }
  }
  return arguments;
}

void OpSignature::Declare(std::string_view attr) {
  if (!Declares(attr)) attr_names_.push_back(attr);
}

bool OpSignature::Declares(std::string_view attr) const {
  return std::ranges::find(attr_names_, attr) != attr_names_.end();
}

const AttrValue* OpSignature::Find(std::string_view attr, const AttrMap& attrs) const {
  const AttrValue* value = attrs.Find(attr);
  return value != nullptr ? value : defaults_.Find(attr);
}

void OpSignature::Append(const Argument& argument, const AttrMap& attrs, std::vector<PortType>& types) const {
  int64_t count = 1;
  if (!argument.count_attr.empty()) {
    const auto* given = std::get_if<int64_t>(Find(argument.count_attr, attrs));
    if (given == nullptr || *given < 0 || *given > kMostPorts) {
      throw InvalidArgument("attribute '{}': expected a count in [0, {}]", argument.count_attr, kMostPorts);
    }
    count = *given;
  }
  const AttrValue* value = argument.type_attr.empty() ? nullptr : Find(argument.type_attr, attrs);
  if (const DType* dtype = argument.type_attr.empty() ? &argument.dtype : std::get_if<DType>(value)) {
    types.insert(types.end(), count, {*dtype, argument.is_ref});
  } else if (const auto* list = std::get_if<std::vector<DType>>(value)) {
    for (const DType each : *list) types.push_back({each, argument.is_ref});
  } else if (std::get_if<EmptyListAttr>(value) == nullptr) {
    throw InvalidArgument("attribute '{}': expected the dtype of '{}'", argument.type_attr, argument.name);
  }
}

std::vector<PortType> OpSignature::Expand(const std::vector<Argument>& arguments, const AttrMap& attrs) const {
  std::vector<PortType> types;
  types.reserve(arguments.size());
  for (const Argument& argument : arguments) Append(argument, attrs, types);
  return types;
}

OpSignature::Range OpSignature::Locate(const std::vector<Argument>& arguments, std::string_view name,
                                       const AttrMap& attrs) const {
  std::vector<PortType> types;
  for (const Argument& argument : arguments) {
    const auto first = static_cast<int>(types.size());
    Append(argument, attrs, types);
    if (argument.name == name) return {first, static_cast<int>(types.size()) - first};
  }
  throw InvalidArgument("the op has no argument named '{}'", name);
}

}  // namespace plateau::core
