#pragma once

#include <map>
#include <span>
#include <string>

#include "base/mutex.h"
#include "graph/graph.h"

namespace plateau::core {

// Puts errors in the caller's terms: the key of an input, and what the model declares for it. Safe on any thread.
class FeedDescriptions {
 public:
  void Add(Endpoint feed, std::string key, PartialShape shape);

  Error WrongDType(const Graph& graph, Endpoint feed, DType expected, const Tensor& given) const;

  // A run checks no shapes up front, as TensorFlow's C API does not. Once it has failed, a feed that differs from its
  // declaration is the likely cause, so this puts the first such in front of the message.
  void Blame(const Graph& graph, std::span<const Endpoint> feeds, std::span<const Tensor* const> values,
             Error& error) const;

 private:
  struct Description {
    std::string name;
    PartialShape shape;
  };

  Description Describe(const Graph& graph, Endpoint feed) const;

  mutable Mutex mutex_;
  std::map<Endpoint, Description> descriptions_;
};

}  // namespace plateau::core
