// Finds out why two runtimes answer a call differently, by giving both each of its ops with the same inputs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/runtime/runtime.h"
#include "session/flat_call.h"

namespace plateau::core {

struct DivergentNode {
  FlatCall::Op op;
  std::string mismatch;
};

// At most one of these is set.
struct Diagnosis {
  std::optional<DType> rounding;      // The half-precision dtype whose rounding explains the whole difference.
  std::optional<DivergentNode> node;  // The first op that gives other results for the same inputs.
  std::string remark;                 // Why neither of those was found.
};

class Examiner {
 public:
  // It adds nodes to the graphs of both runtimes, and runs them the same number of times.
  Examiner(const SharedGraph& graph, Runtime& ours, Runtime& reference, std::optional<double> tolerance)
      : graph_(graph), ours_(ours), reference_(reference), tolerance_(tolerance) {}

  // Explains why the answers to a call differ. The cause is rounding only if every op agrees on identical inputs, each
  // differing output depends on a half-precision tensor that the runtimes round differently, and the outputs are within
  // that dtype's precision.
  Diagnosis Examine(const Call& call, const Answer& ours, const Answer& reference);

 private:
  struct Search;
  struct Flattened {
    std::vector<std::string> feeds;
    FlatCall flat;
  };

  const FlatCall& FlatFormOf(const Call& call);

  const SharedGraph& graph_;
  Runtime& ours_;
  Runtime& reference_;
  std::optional<double> tolerance_;
  std::vector<Flattened> flattened_;  // One for each set of feeds, since requests may leave out inputs with defaults.
};

}  // namespace plateau::core
