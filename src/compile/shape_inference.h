#pragma once

#include <vector>

#include "base/paged_table.h"
#include "graph/graph.h"
#include "ops/shape_context.h"

namespace plateau::core {

// Applies the ops' rules for shapes to the top level of a graph, and adds what the file declares. It looks only at what
// a question depends on, and at each node once, however the graph grows. One thread uses it at a time.
class ShapeInference {
 public:
  explicit ShapeInference(const Account& account) : charge_(account, 0) {}

  // For an output that exists.
  const KnownTensor& Of(const Graph& graph, Endpoint tensor) { return Find(graph, tensor); }
  // Adds what the host knows, for the nodes that are looked at later. A contradiction is INVALID_ARGUMENT.
  void Refine(const Graph& graph, Endpoint tensor, const PartialShape& shape);

 private:
  enum class State : uint8_t { kNew, kOpen, kDone };
  struct Entry {
    State state = State::kNew;
    std::vector<KnownTensor> outputs;
  };

  KnownTensor& Find(const Graph& graph, Endpoint tensor);
  void Visit(const Graph& graph, int32_t id);

  Charge charge_;
  PagedTable<Entry> entries_;
};

}  // namespace plateau::core
