// A FunctionDef, with the names in its body resolved.
#include <unordered_map>

#include "base/name_index.h"
#include "format/proto_reader.h"
#include "graph/node_def.h"

namespace plateau::core {
namespace {

FunctionDef::Argument ParseArgument(std::string_view proto) {
  FunctionDef::Argument argument{std::string(FindBytes(proto, kArgName)), DTypeFromProto(FindInt(proto, kArgType)),
                                 std::string(FindBytes(proto, kArgTypeAttr))};
  if (!FindBytes(proto, kArgNumberAttr).empty() || !FindBytes(proto, kArgTypeListAttr).empty()) {
    throw Unimplemented("argument '{}' is a list of tensors", argument.name);
  }
  return argument;
}

// The names that a function's body may use.
class BodyNames {
 public:
  explicit BodyNames(const FunctionDef& function) {
    for (const auto& argument : function.arguments) Add(arguments_, argument.name, "arguments");
    for (const Node& node : function.nodes) Add(nodes_, node.name, "nodes");
  }

  // Takes "argument" and "node:output:1", either with or without the number. Old files also have "node" and "node:1".
  Edge FindValue(std::string_view name) const {
    const TensorId id(name);
    if (const auto argument = arguments_.Find(id.node); argument && id.output == 0) {
      return {Edge::kArgument, *argument};
    }
    const size_t colon = id.node.find(':');
    const auto node = nodes_.Find(id.node.substr(0, colon));
    if (!node) throw InvalidArgument("'{}' names no argument and no node", name);
    return {*node, id.output, colon == std::string_view::npos ? "" : std::string(id.node.substr(colon + 1))};
  }

  void AddControl(std::string_view name, std::vector<int32_t>& controls) const {
    if (const auto node = nodes_.Find(name)) return controls.push_back(*node);
    const auto argument = arguments_.Find(name);
    if (!argument) throw InvalidArgument("'^{}' names no argument and no node", name);
    controls.push_back(~*argument);
  }

 private:
  static void Add(NameIndex& numbers, std::string_view name, std::string_view kind) {
    if (!numbers.Add(name)) throw InvalidArgument("two {} are named '{}'", kind, name);
  }

  NameIndex arguments_;
  NameIndex nodes_;
};

void ConnectInputs(const BodyNames& scope, Node& node) {
  try {
    for (ProtoReader field(node.proto); field.Next(kNodeInput);) {
      if (field.Bytes().starts_with('^')) {
        scope.AddControl(field.Bytes().substr(1), node.control_inputs);
      } else {
        node.inputs.push_back(scope.FindValue(field.Bytes()));
      }
    }
  } catch (Error& error) {
    error.Prepend(fmt::format("node '{}'", node.name));
    throw;
  }
}

void ConnectResults(const BodyNames& scope, std::string_view proto, FunctionDef& function) {
  std::unordered_map<std::string_view, std::string_view> returns;
  for (ProtoReader field(proto); field.Next();) {
    if (field.number() == kFunctionControlReturn)
      scope.AddControl(MapEntry(field.Bytes()).value, function.control_returns);
    if (field.number() != kFunctionReturn) continue;
    const MapEntry entry(field.Bytes());
    returns[entry.key] = entry.value;
  }
  std::erase_if(function.control_returns, [](int32_t id) { return id < 0; });  // An argument has no effect.
  for (const FunctionDef::Argument& result : function.results) {
    const auto value = returns.find(result.name);
    if (value == returns.end()) throw InvalidArgument("nothing gives the result '{}'", result.name);
    function.returns.push_back(scope.FindValue(value->second));
  }
}

}  // namespace

std::string_view FunctionDefName(std::string_view proto) {
  return FindBytes(FindBytes(proto, kFunctionSignature), kOpName);
}

FunctionDef ParseFunctionDef(const std::shared_ptr<const Blob>& blob, std::string_view proto, int producer) {
  FunctionDef function{std::string(FunctionDefName(proto))};
  try {
    for (ProtoReader field(FindBytes(proto, kFunctionSignature)); field.Next();) {
      if (field.number() == kOpInput) function.arguments.push_back(ParseArgument(field.Bytes()));
      if (field.number() == kOpOutput) function.results.push_back(ParseArgument(field.Bytes()));
    }
    for (ProtoReader field(proto); field.Next(kFunctionNode);) {
      function.nodes.push_back(ParseNodeDef(blob, field.Bytes(), producer));
    }
    const BodyNames scope(function);
    for (Node& node : function.nodes) ConnectInputs(scope, node);
    ConnectResults(scope, proto, function);
  } catch (Error& error) {
    error.Prepend(fmt::format("function '{}'", function.name));
    throw;
  }
  return function;
}

}  // namespace plateau::core
