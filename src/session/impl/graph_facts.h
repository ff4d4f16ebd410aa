#pragma once

#include <vector>

#include "base/mutex.h"
#include "compile/shape_inference.h"

namespace plateau::core {

// What only a host that looks into a graph asks, worked out on demand and kept as the graph grows. Safe on any thread.
class GraphFacts {
 public:
  struct Reader {
    static constexpr int32_t kControl = -1;

    int32_t node;
    int32_t input;   // Or kControl.
    int32_t output;  // Of the node that is read, or kControl.
  };

  explicit GraphFacts(const Account& account) : shapes_(account), charge_(account, 0) {}

  KnownTensor KnownOf(const Graph& graph, Endpoint tensor);
  void RefineShape(const Graph& graph, Endpoint tensor, const PartialShape& shape);
  std::vector<Reader> ReadersOf(const Graph& graph, int32_t node);

 private:
  Mutex mutex_;
  ShapeInference shapes_;
  Charge charge_;
  std::vector<std::vector<Reader>> readers_;
  int32_t listed_readers_ = 0;
};

}  // namespace plateau::core
