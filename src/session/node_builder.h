// Nodes that a host program adds to a graph.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "session/shared_graph.h"

namespace plateau::core {

// For SetAttr, here and in eager execution. Each copies what it is given.
AttrValue TensorAttribute(const Tensor& tensor);
AttrValue ParseAttribute(std::string_view attr_value_proto);

// One thread uses it at a time. Only Finish checks anything.
class NodeBuilder {
 public:
  // `op` may name a function that the graph has.
  NodeBuilder(std::shared_ptr<SharedGraph> graph, std::string op, std::string name);

  // One call for each argument of the op, in order.
  void AddInputList(std::span<const Endpoint> tensors);
  void AddControlInput(int32_t node) { node_.control_inputs.push_back(node); }
  void SetDevice(std::string device) { node_.device = std::move(device); }
  void ColocateWith(int32_t node) { colocated_.push_back(node); }
  // Those that give the dtypes and the number of the inputs need not be set.
  void SetAttr(std::string_view name, AttrValue value) { node_.attrs.Set(name, std::move(value)); }

  // Adds the node, in a time that does not grow with the graph, and returns its number. As in TensorFlow, an unknown op
  // is INVALID_ARGUMENT, as are inputs or attributes that do not fit it. Shapes are checked only by a run.
  int32_t Finish();

 private:
  void Complete(const Graph& graph);

  std::shared_ptr<SharedGraph> graph_;
  Node node_;
  std::vector<int> group_sizes_;
  std::vector<int32_t> colocated_;
};

}  // namespace plateau::core
