// The private part of a Graph.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/name_index.h"
#include "graph/graph.h"
#include "graph/implementations.h"

namespace plateau::core {

enum GraphDefField : uint32_t { kGraphNode = 1, kGraphLibrary = 2, kGraphVersions = 4 };
enum FunctionDefLibraryField : uint32_t { kLibraryFunction = 1 };
enum VersionDefField : uint32_t { kVersionProducer = 1 };

// One thread at a time adds to it, and that one reads without the lock.
struct Graph::Store {
  // What one import or one new node brought.
  struct Source {
    std::shared_ptr<const Blob> blob;
    int producer = 0;
    Charge parsed;
  };
  struct Function {
    const Source* source = nullptr;
    std::string_view proto;
    bool is_built = false;
  };

  // Takes back what was added after `graph`, by an import that then failed.
  void RollBackTo(const Graph& graph);

  AppendOnly<std::unique_ptr<const Source>> sources;
  AppendOnly<std::unique_ptr<const Node>> nodes;
  AppendOnly<Function> functions;

  mutable Mutex mutex;  // Guards the rest.
  // The names lie in the nodes and in the sources.
  NameIndex node_names;
  NameIndex function_names;
  Implementations implementations;
  std::vector<size_t> evictable_sources;
};

}  // namespace plateau::core
