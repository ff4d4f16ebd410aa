// A TensorFlow graph as its file gives it, with names resolved. It knows nothing of what ops do.
//
// Everything here is immutable once imported, and safe to read on any thread.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "graph/node.h"

namespace plateau::core {

struct FunctionDef {
  struct Argument {
    std::string name;
    DType dtype = DType::kInvalid;
    std::string type_attr;  // The attribute that gives the dtype, when `dtype` is invalid.
  };

  std::string name;
  std::vector<Argument> arguments;
  std::vector<Argument> results;
  std::vector<Node> nodes;
  std::vector<Edge> returns;             // One for each result.
  std::vector<int32_t> control_returns;  // Nodes that run whether or not a result needs them.
};

class Graph {
 public:
  Graph();
  Graph(const Graph&);  // Shares the nodes and functions.
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  int32_t size() const { return static_cast<int32_t>(nodes_.size()); }
  const Node& node(int32_t id) const { return *nodes_[id]; }
  int producer_version() const { return producer_version_; }

  std::optional<int32_t> FindNode(std::string_view name) const;
  // Takes "name:1", or "name" for output 0. A missing node is NOT_FOUND; the output's number is not checked.
  Endpoint FindTensor(std::string_view name) const;
  std::string TensorName(Endpoint endpoint) const;

  // Functions are parsed on each call and not kept: most of a Keras model's are never reached.
  bool HasFunction(std::string_view name) const;
  // A missing function is NOT_FOUND.
  FunctionDef ParseFunction(std::string_view name) const;
  // What TensorFlow calls on a CPU in place of a function: its twin by `api_implements`, or else the function itself.
  std::string_view FunctionForCpu(std::string_view name) const;

  // Takes the serialised bytes out of the resident set, after a burst of reading them.
  void EvictBytes() const;

 private:
  friend class GraphImporter;
  friend std::string SerializeGraphDef(const Graph& graph);
  struct Index;

  std::vector<std::shared_ptr<const Node>> nodes_;
  std::unique_ptr<Index> index_;
  int producer_version_ = 0;
};

}  // namespace plateau::core
