// The private part of a Graph.
#pragma once

#include <map>
#include <memory>
#include <string_view>
#include <vector>

#include "base/name_index.h"
#include "graph/graph.h"
#include "graph/implementations.h"

namespace plateau::core {

enum GraphDefField : uint32_t { kGraphNode = 1, kGraphLibrary = 2, kGraphVersions = 4 };
enum FunctionDefLibraryField : uint32_t { kLibraryFunction = 1 };
enum VersionDefField : uint32_t { kVersionProducer = 1 };

struct Graph::Index {
  // One imported GraphDef, shared by every graph that has its nodes.
  struct Source {
    std::shared_ptr<const Blob> blob;
    int producer = 0;
    Charge parsed;
  };
  struct Function {
    const Source* source = nullptr;
    std::string_view proto;
  };

  std::vector<std::shared_ptr<const Source>> sources;
  NameIndex nodes;  // The names lie in the nodes.
  std::map<std::string, Function, std::less<>> functions;
  Implementations implementations;
};

}  // namespace plateau::core
