#pragma once

#include <optional>
#include <string>
#include <vector>

#include "graph/node.h"

namespace plateau::core {

// The part of a graph that a host wants as a function.
struct FunctionRequest {
  std::string name;
  bool appends_hash = false;  // To the name, so that functions which differ have different names.
  std::string description;
  std::optional<std::vector<int32_t>> body;  // If not set, every node but those of the arguments.
  std::vector<Endpoint> arguments;
  std::vector<Endpoint> results;
  std::vector<int32_t> control_results;  // Nodes that run whether or not a result needs them.
  // Each is either empty, or has a name for every result of its kind.
  std::vector<std::string> result_names;
  std::vector<std::string> control_result_names;
};

}  // namespace plateau::core
