#pragma once

#include <map>
#include <memory>
#include <string>

#include "compile/expansion.h"
#include "graph/graph.h"

namespace plateau::core {

// The functions that are inlined into one IR graph. Each is parsed once, however often it is called.
class Callees {
 public:
  Callees(const Graph& graph, Expansion& expansion) : graph_(graph), expansion_(expansion) {}

  // Refuses a function that would be too large with its own calls inlined, before any of that work is done.
  std::shared_ptr<const FunctionDef> Get(const std::string& name);
  // The function that does the work of an XlaCallModule node, which Get then knows too.
  FunctionAttr Lower(const AttrMap& attrs);

 private:
  struct Callee {
    std::shared_ptr<const FunctionDef> function;
    size_t inlined_nodes = 0;
  };

  const Callee& Survey(const std::string& name, int depth);

  const Graph& graph_;
  Expansion& expansion_;
  std::map<std::string, Callee> callees_;
};

}  // namespace plateau::core
