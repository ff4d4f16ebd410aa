#pragma once

#include <memory>
#include <span>
#include <vector>

#include "compile/compiler.h"
#include "session/impl/endpoint_index.h"
#include "session/impl/feed_descriptions.h"
#include "session/impl/keyed_graph.h"

namespace plateau::core {

// A program, and how a caller's tensors map onto it. It serves every call with the same PlanKey. Immutable.
class Plan {
 public:
  Plan(CompilerState& compiler, std::shared_ptr<const KeyedGraph> graph, const CallSpec& spec, bool runs_once = false);

  size_t bytes() const { return bytes_; }

  // Invalid where the plan takes any dtype.
  DType FeedType(Endpoint feed) const;
  DType FetchType(Endpoint fetch) const { return program_.result_types[PlaceOfFetch(fetch)]; }

  // Computes what depends only on weights, so that the first run is no slower than the next.
  void Warm(Run& run) const;

  void Execute(Run& run, const CallSpec& spec, std::span<const Tensor* const> feeds, std::span<Tensor> results,
               const FeedDescriptions& descriptions) const;

 private:
  const Graph& graph() const { return *graph_->graph(); }
  size_t PlaceOfFetch(Endpoint fetch) const;
  void SetArguments(class Frame& frame, std::span<const Endpoint> endpoints, std::span<const Tensor* const> feeds,
                    const FeedDescriptions& descriptions) const;

  std::shared_ptr<const KeyedGraph> graph_;
  Program program_;
  EndpointIndex arguments_;
  EndpointIndex fetches_;
  size_t required_count_ = 0;
  std::vector<Tensor> defaults_;  // For the arguments after the required ones.
  size_t bytes_ = 0;
  Charge charge_;
};

}  // namespace plateau::core
