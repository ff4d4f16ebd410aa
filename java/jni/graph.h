#pragma once

#include <memory>
#include <utility>

#include "java/jni/bridge.h"
#include "session/shared_graph.h"

namespace plateau::jni {

struct JavaGraph : Owned {
  explicit JavaGraph(std::shared_ptr<SharedGraph> graph) : shared(std::move(graph)) {}

  std::shared_ptr<SharedGraph> shared;
};

// From the node and the output of each.
std::vector<Endpoint> ReadEndpoints(JNIEnv* env, jintArray array);

// The rank, which is -1 if unknown, and the dimensions.
void Describe(const PartialShape& shape, Reply& reply);

}  // namespace plateau::jni
