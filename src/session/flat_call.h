// A copy of what a call computes, with the functions that it calls written out, so that each op can be run and looked
// at alone. It is imported beside the original, whose variables, tables and feeds it shares.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "session/shared_graph.h"

namespace plateau::core {

struct FlatCall {
  // An output of an op, which something uses.
  struct Value {
    int op;
    int output;
    DType dtype;
    std::string name;  // Fetching this gives what the op computes.
    std::string tap;   // Its users read this, so feeding it replaces their input. Empty where it cannot be fed.
  };
  struct Op {
    std::string name;
    std::string op;
    std::vector<std::string> functions;  // Those that it lies in, from the outermost on.
    std::vector<int> inputs;             // These two are places in `values`.
    std::vector<int> outputs;
  };

  // The names of the new nodes start with `prefix`. Loops and branches stay single ops.
  static FlatCall Of(const SharedGraph& graph, const CallSpec& call, std::string_view prefix);

  std::string graph_def;
  std::vector<std::string> shared_tensors;  // Those of the original graph that `graph_def` reads, by their names there.
  std::vector<Op> ops;                      // Each comes after those that it reads.
  std::vector<Value> values;
  std::vector<int> results;  // The value of each fetch, or -1 if no op computes it.
};

}  // namespace plateau::core
