// What a call will need and give, as far as its graph tells before it runs. Branches that constants rule out do not
// count.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "compile/first_axis.h"
#include "graph/graph.h"

namespace plateau::core {

// Something outside the call that it uses.
struct StateUse {
  enum class Kind {
    kVariable,
    kTable,
    kMutableTable,
    kAnonymousTable,  // Each run makes its own, so only the call itself can fill it.
    kIterator,
    kForest,  // Or the quantiles that go with one.
    kFile,
  };
  // What the call does with it first.
  enum class First {
    kReads,
    kMayFill,  // It tests whether there is a value, or gives one on some branch.
    kFills,
  };

  Kind kind;
  std::string name;  // The name that its node gives it, or the path of a file.
  First first;
};

// A table that the call looks keys up in.
struct TableLookup {
  std::string resource;     // The name that its node gives it.
  std::string table_node;   // The node that opens it.
  std::string lookup_node;  // The first that looks in it.
};

struct SurveyRequest {
  std::span<const Endpoint> feeds;
  std::span<const Endpoint> fetches;
  std::span<const int32_t> targets;
  std::vector<DeclaredInput> declared;  // For each feed, or for none.
  std::vector<Tensor> values;           // Likewise. A feed that has one here is taken for that constant.
};

struct Survey {
  std::vector<StateUse> state;
  std::vector<TableLookup> lookups;
  std::vector<std::string> unfed_placeholders;
  // For each fetch, whether its first axis is known to count something other than the rows of the feeds.
  std::vector<bool> lacks_rows;
  // Whether it may change what a later call sees, as a write to a variable or a seeded draw does.
  bool leaves_traces = false;
};

// Ops that Plateau lacks are passed over. A graph that is not valid throws what compiling it would.
Survey SurveyCall(const std::shared_ptr<Budget>& budget, const Graph& graph, const SurveyRequest& request);

}  // namespace plateau::core
