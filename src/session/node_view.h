#pragma once

#include <memory>
#include <optional>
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
  NodeView(const SharedGraph& graph, int32_t id)
      : shared_(graph), node_(graph.node(id)), graph_(graph.snapshot()), id_(id) {}

  const Node& node() const { return node_; }

  std::vector<Port> Outputs() const;
  Port InputAt(int index) const;
  // What the file declares, which may be wrong, with what follows from the ops and from RefineOutputShape. For these
  // three an output that the node lacks is OUT_OF_RANGE.
  PartialShape OutputShape(int index) const;
  // A shape that contradicts what is known is INVALID_ARGUMENT.
  void RefineOutputShape(int index, const PartialShape& shape) const;
  // The value, if it depends on no feed and no state.
  std::optional<Tensor> ConstantOutput(int index) const;
  // How many tensors the op's argument of this name stands for.
  int InputListLength(std::string_view name) const;
  int OutputListLength(std::string_view name) const;

  std::vector<Input> Consumers(int output) const;
  std::vector<int32_t> ControlFollowers() const;

  // With the op's defaults filled in, as TensorFlow does on import. Names and values live as long as the graph, and a
  // missing attribute is INVALID_ARGUMENT.
  std::vector<std::string_view> AttrNames() const;
  const AttrValue& Attr(std::string_view name) const;
  std::string AttrProto(std::string_view name) const;

  std::string ToNodeDef() const;

 private:
  Endpoint ExistingOutput(int index) const;

  const SharedGraph& shared_;
  const Node& node_;
  std::shared_ptr<const Graph> graph_;
  int32_t id_;
};

}  // namespace plateau::core
