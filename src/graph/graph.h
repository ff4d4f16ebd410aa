// A TensorFlow graph as its file gives it, with names resolved. It knows nothing of what ops do.
//
// A Graph never changes, and is safe to read on any thread. It is a view of a store that only grows, so making a larger
// one from it costs only what is added.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/append_only.h"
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

  int32_t size() const { return size_; }
  const Node& node(int32_t id) const { return *(*nodes_)[id]; }
  int producer_version() const { return producer_version_; }

  std::optional<int32_t> FindNode(std::string_view name) const;
  // Takes "name:1", or "name" for output 0. A missing node is NOT_FOUND; the output's number is not checked.
  Endpoint FindTensor(std::string_view name) const;
  std::string TensorName(Endpoint endpoint) const;

  // Functions are parsed on each call and not kept: most of a Keras model's are never reached.
  bool HasFunction(std::string_view name) const;
  // For these two a missing function is NOT_FOUND.
  FunctionDef ParseFunction(std::string_view name) const;
  StoredFunction FindFunction(std::string_view name) const;
  // In the order in which they were added.
  size_t function_count() const { return function_count_; }
  StoredFunction function(size_t number) const;
  // What TensorFlow calls on a CPU in place of a function: its twin by `api_implements`, or else the function itself.
  std::string_view FunctionForCpu(std::string_view name) const;

  // Takes the serialised bytes out of the resident set, after a burst of reading them.
  void EvictBytes() const;

 private:
  friend class GraphGrower;
  struct Store;

  std::optional<int32_t> FunctionNumber(std::string_view name) const;
  int32_t RequireFunction(std::string_view name) const;

  std::shared_ptr<Store> store_;
  const AppendOnly<std::unique_ptr<const Node>>* nodes_;  // Those of the store, for speed.
  int32_t size_ = 0;
  size_t function_count_ = 0;
  size_t source_count_ = 0;
  int producer_version_ = 0;
};

}  // namespace plateau::core
