// A node of a graph or of a function, as plain data.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "graph/attr.h"

namespace plateau::core {

// An output of a node. Nodes are numbered by their place in the graph or the function.
struct Endpoint {
  int32_t node = 0;
  int32_t output = 0;

  auto operator<=>(const Endpoint&) const = default;
};

// Where a node or a function's result takes a value from.
struct Edge {
  static constexpr int32_t kArgument = -1;

  int32_t node = 0;         // Or kArgument, in a function.
  int32_t output = 0;       // The number of the output, or of the argument.
  std::string output_name;  // Functions address outputs by name; `output` then counts within the list of that name.
};

struct Node {
  std::string name;
  std::string op;
  std::string device;
  std::vector<Edge> inputs;
  std::vector<int32_t> control_inputs;  // In a function, the argument of number n appears as ~n.
  AttrMap attrs;
  std::string_view proto;  // The NodeDef as it was imported, valid as long as the graph.
  bool is_built = false;   // By the host program. Otherwise it was imported, or lies in a function.
};

// A serialised FunctionDef. Its bytes live as long as `blob`.
struct StoredFunction {
  std::shared_ptr<const Blob> blob;
  std::string_view proto;
  bool is_built = false;  // Of nodes that the host built, and no others.
};

}  // namespace plateau::core
