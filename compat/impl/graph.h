#pragma once

#include <deque>
#include <memory>

#include "base/mutex.h"
#include "compat/impl/entry_points.h"
#include "session/node_builder.h"
#include "session/node_view.h"

namespace plateau::compat {
class Operations;
}

struct TF_Operation {
  plateau::compat::Operations* owner;
  const plateau::core::Node* node;
  int32_t id;
};

namespace plateau::compat {

// A graph, and the TF_Operation that stands for each of its nodes. Sessions share it, since they may outlive their
// TF_Graph. Safe on any thread.
class Operations {
 public:
  const std::shared_ptr<SharedGraph>& graph() const { return graph_; }
  // Makes an operation for each node that the graph has gained.
  void CatchUp();
  // Null past the end.
  TF_Operation* at(size_t id);

  // These throw INVALID_ARGUMENT for an operation that is null or belongs to another graph.
  int32_t IdOf(const TF_Operation* operation) const {
    if (operation == nullptr)
      throw InvalidArgument("an operation is null; TF_GraphOperationByName gives that for a name that the graph lacks");
    if (operation->owner != this)
      throw InvalidArgument("the operation '{}' belongs to another graph", operation->node->name);
    return operation->id;
  }
  Endpoint EndpointOf(TF_Output output) const { return {IdOf(output.oper), output.index}; }
  std::vector<Endpoint> EndpointsOf(std::span<const TF_Output> outputs) const;
  // Adds the node, and returns its operation.
  TF_Operation* Add(NodeBuilder& builder);

 private:
  const std::shared_ptr<SharedGraph> graph_ = std::make_shared<SharedGraph>();
  core::Mutex mutex_;
  std::deque<TF_Operation> operations_;
};

inline NodeView ViewOf(const TF_Operation* operation) {
  return {*Required(operation, "the operation").owner->graph(), operation->id};
}

}  // namespace plateau::compat

struct TF_Graph {
  std::shared_ptr<plateau::compat::Operations> operations = std::make_shared<plateau::compat::Operations>();
};
