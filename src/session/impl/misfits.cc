#include "session/impl/misfits.h"

#include <algorithm>
#include <set>

#include "ops/registry.h"
#include "resource/variable.h"

namespace plateau::core {
namespace {

// TensorFlow 1 lets an assignment change the shape of a variable, if it says so.
std::set<int32_t> ResizableVariables(const Graph& graph) {
  std::set<int32_t> resizable;
  for (int32_t id = 0; id < graph.size(); ++id) {
    const Node& node = graph.node(id);
    if (node.op != "Assign" || node.inputs.empty()) continue;
    const bool* validates = node.attrs.FindAs<bool>("validate_shape");
    if (validates != nullptr && !*validates) resizable.insert(node.inputs[0].node);
  }
  return resizable;
}

}  // namespace

std::map<std::string, PartialShape> FindMisfits(const Graph& graph, const ResourceContainer& resources) {
  const std::set<int32_t> resizable = ResizableVariables(graph);
  std::map<std::string, PartialShape> misfits;
  for (int32_t id = 0; id < graph.size(); ++id) {
    const Node& node = graph.node(id);
    if (node.op != "VarHandleOp" && node.op != "VariableV2" && node.op != "Variable") continue;
    const auto* declared = node.attrs.FindAs<PartialShape>("shape");
    if (declared == nullptr || resizable.contains(id)) continue;
    // The oldest op declares a scalar where it means any shape, and a variable that starts empty is meant to grow.
    if ((node.op == "Variable" && declared->rank() == 0) || std::ranges::count(declared->dims(), 0) > 0) continue;
    std::string name;
    try {
      name = Attrs(*FindOp(node.op), node.attrs, node.name).ResourceName();
    } catch (const Error&) {
      continue;  // Compiling reports a node that is not valid, if a signature reaches it.
    }
    const auto variable = std::dynamic_pointer_cast<Variable>(resources.Find(name));
    if (variable && variable->initialized() && !declared->Admits(variable->Read().shape()))
      misfits.emplace(std::move(name), *declared);
  }
  return misfits;
}

}  // namespace plateau::core
