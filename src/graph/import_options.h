#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "graph/node.h"

namespace plateau::core {

// How the nodes of a GraphDef join a graph.
struct ImportOptions {
  // Put before each new node's name, with a slash.
  std::string prefix;
  // Whether a name or a prefix that is taken gets a suffix. Otherwise it is INVALID_ARGUMENT.
  bool uniquify_names = false;
  bool uniquify_prefix = false;
  // Tensors of the imported graph ("x:0") that tensors of the existing one replace.
  std::vector<std::pair<std::string, Endpoint>> input_map;
  // The same for control inputs, by node name.
  std::vector<std::pair<std::string, int32_t>> control_map;
  // Existing nodes that all new ones wait for.
  std::vector<int32_t> control_dependencies;
};

}  // namespace plateau::core
