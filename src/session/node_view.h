#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "session/shared_graph.h"

namespace plateau::core {

// What can be said of one node without running it. Of an op that Plateau lacks, only as much is known as the file
// shows.
class NodeView {
 public:
  struct Port {
    DType dtype = DType::kInvalid;
    bool is_ref = false;
  };
  struct Input {
    int32_t node;
    int32_t index;
  };

  // A number that the graph lacks is OUT_OF_RANGE.
  NodeView(const SharedGraph& graph, int32_t id) : node_(graph.node(id)), graph_(graph.snapshot()), id_(id) {}

  const Node& node() const { return node_; }

  std::vector<Port> Outputs() const;
  Port InputAt(int index) const;
  // The shape that the file declares, which may be wrong. Nothing is inferred.
  PartialShape OutputShape(int index) const;
  // How many tensors the op's argument of this name stands for.
  int InputListLength(std::string_view name) const;
  int OutputListLength(std::string_view name) const;

  // A graph records an edge only at the end that reads, so these two scan it.
  std::vector<Input> Consumers(int output) const;
  std::vector<int32_t> ControlFollowers() const;

  // With the op's defaults filled in, as TensorFlow does on import. Names and values live as long as the graph, and a
  // missing attribute is INVALID_ARGUMENT.
  std::vector<std::string_view> AttrNames() const;
  const AttrValue& Attr(std::string_view name) const;
  std::string AttrProto(std::string_view name) const;

  std::string ToNodeDef() const;

 private:
  NodeView(std::shared_ptr<const Graph> graph, int32_t id);

  const Node& node_;
  std::shared_ptr<const Graph> graph_;
  int32_t id_;
};

}  // namespace plateau::core
