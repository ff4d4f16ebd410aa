#include "compile/callees.h"

#include <algorithm>

#include "compile/build.h"
#include "graph/node_def.h"
#include "stablehlo/call_module.h"

namespace plateau::core {

std::shared_ptr<const FunctionDef> Callees::Get(const std::string& name) {
  const Callee& callee = Survey(name, 0);
  expansion_.RequireRoomFor(callee.inlined_nodes);
  return callee.function;
}

FunctionAttr Callees::Lower(const AttrMap& attrs) {
  const std::string name = stablehlo::NameOfCall(attrs);
  if (!expansion_.lowered.contains(name)) {
    const auto charge = [&](size_t bytes) { expansion_.AddBytes(bytes); };
    const stablehlo::Functions functions = stablehlo::LowerCall(attrs, name, {expansion_.account(), charge});
    for (const auto& function : functions) expansion_.lowered.emplace(function->name, function);
    expansion_.lowered.emplace(name, functions.back());
  }
  return {expansion_.lowered.at(name)->name};
}

// Calls that are malformed, recursive or too deep count for nothing here. They are refused if they are ever reached.
const Callees::Callee& Callees::Survey(const std::string& name, int depth) {
  if (const auto known = callees_.find(name); known != callees_.end()) return known->second;
  const auto lowered = expansion_.lowered.find(name);
  const auto function = lowered != expansion_.lowered.end()
                            ? lowered->second
                            : std::make_shared<const FunctionDef>(graph_.ParseFunction(name));
  Callee& callee = callees_[name] = {function};
  size_t nodes = function->nodes.size();
  for (const Node& node : function->nodes) {
    expansion_.AddBytes(HeapBytes(node));
    const auto* attr = node.op.ends_with("PartitionedCall") ? node.attrs.FindAs<FunctionAttr>("f") : nullptr;
    const std::string& called = attr != nullptr ? attr->name : node.op;
    if (depth == kMostNestedCalls || !graph_.HasFunction(called)) continue;
    try {
      nodes += Survey(called, depth + 1).inlined_nodes;
    } catch (const Error& error) {
      if (error.code() == Code::kResourceExhausted) throw;
    }
  }
  callee.inlined_nodes = std::min(nodes, Expansion::kMostNodes + 1);
  return callee;
}

}  // namespace plateau::core
