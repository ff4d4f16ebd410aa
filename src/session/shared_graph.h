// A graph that only grows, shared by whoever imports into it and by the sessions that run it. Safe on any thread.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/callback.h"
#include "base/mutex.h"
#include "graph/import_options.h"
#include "graph/node.h"
#include "memory/budget.h"

namespace plateau::core {

class FunctionDefinition;
class Graph;
class GraphFacts;

// What to feed, fetch and run. Values and results are given in this order.
struct CallSpec {
  std::span<const Endpoint> feeds;
  std::span<const Endpoint> fetches;
  std::span<const int32_t> targets;
};

// The lists behind a CallSpec.
struct CallLists {
  CallSpec spec() const { return {feeds, fetches, targets}; }

  std::vector<Endpoint> feeds;
  std::vector<Endpoint> fetches;
  std::vector<int32_t> targets;
};

struct ImportRequest {
  ImportOptions options;
  // What the caller wants to find afterwards, by the names that the GraphDef has: "x:1" and "x".
  std::vector<std::string> tensors;
  std::vector<std::string> nodes;
};

struct Imported {
  std::vector<Endpoint> tensors;
  std::vector<int32_t> nodes;
  std::vector<size_t> unused_mappings;  // The entries of the input map that name no node of the GraphDef.
};

class SharedGraph {
 public:
  // Empty, with a budget of its own once one is needed.
  SharedGraph();
  SharedGraph(std::shared_ptr<const Graph> graph, std::shared_ptr<Budget> budget);
  ~SharedGraph();

  // The budget of the graph and of its sessions.
  std::shared_ptr<Budget> budget() const;

  // Adds the nodes and functions of a GraphDef of `size` bytes, which `read` supplies piece by piece. Nodes keep their
  // numbers, and new ones are numbered in the file's order. If this throws, the graph stays as it was.
  Imported Import(size_t size, Callback<void(char* piece, size_t piece_size)> read, const ImportRequest& request);
  Imported Import(std::string_view graph_def, const ImportRequest& request);

  // Does nothing if the graph has that very function. Another of its name is INVALID_ARGUMENT.
  void AddFunction(const FunctionDefinition& function);
  std::vector<FunctionDefinition> Functions() const;
  std::optional<FunctionDefinition> FindFunction(std::string_view name) const;

  int32_t size() const { return size_; }
  // False as long as the host has built all of it.
  bool has_imports() const { return has_imports_; }
  // Changes whenever something is added.
  uint64_t revision() const { return revision_; }
  // Valid as long as the graph. A number that the graph lacks is OUT_OF_RANGE.
  const Node& node(int32_t id) const;
  std::optional<int32_t> FindNode(std::string_view name) const;
  // Takes "name:1", or "name" for output 0. A missing node is NOT_FOUND.
  Endpoint FindTensor(std::string_view name) const;
  std::string TensorName(Endpoint tensor) const;
  CallLists FindCall(std::span<const std::string> feeds, std::span<const std::string> fetches,
                     std::span<const std::string> targets) const;

  // The nodes that compute something which no other node reads: where a frozen graph ends.
  std::vector<int32_t> FinalNodes() const;

  std::string ToGraphDef() const;
  std::string ToVersionDef() const;

  // The graph as it is now, which never changes. Front ends cannot look into it.
  std::shared_ptr<const Graph> snapshot() const;

 private:
  friend class NodeBuilder;
  friend class NodeView;
  friend class Session;

  // Takes the nodes and the budget of `loaded`. A graph that is not empty is INVALID_ARGUMENT.
  void Adopt(SharedGraph& loaded);
  void Publish(std::shared_ptr<const Graph> graph);
  // `grow` makes the next graph from the present one. Returns the number of nodes that the present one has.
  int32_t Grow(Callback<std::shared_ptr<const Graph>(const Graph&, const Account&)> grow);
  GraphFacts& facts() const;

  Mutex growing_;        // Held for a whole import, so that imports take turns.
  mutable Mutex mutex_;  // Guards the three pointers.
  mutable std::shared_ptr<Budget> budget_;
  std::shared_ptr<const Graph> graph_;
  mutable std::unique_ptr<GraphFacts> facts_;
  std::atomic<int32_t> size_{0};
  std::atomic<uint64_t> revision_{0};
  std::atomic<bool> has_imports_{false};
};

}  // namespace plateau::core
