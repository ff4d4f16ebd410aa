#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cli/runtime/runtime.h"

namespace plateau::core {

// How Plateau's tensors differ from a reference's.
struct Difference {
  void Merge(const Difference& other);

  double largest = 0;  // Between numbers. Infinite where only one of two is finite.
  int64_t elements = 0;
  int64_t mismatches = 0;
  std::string first_mismatch;  // Empty when there is none: "element [3] is 0.5, against 0.25".
};

// Floats match within `tolerance`, relative to the element and to the tensor's typical magnitude; all else must be
// equal. The default is 1e-4 for float32, 1e-9 for float64 and 1e-2 for the halves.
Difference Compare(const Tensor& ours, const Tensor& reference, std::optional<double> tolerance);

struct DivergentNode {
  std::string name;
  std::string op;
  std::string mismatch;
};

// The first node, in the order of computing, with an output that the two runtimes disagree on. Nothing if they now
// agree on all, as can happen in a model with state or random numbers.
std::optional<DivergentNode> FindDivergentNode(const SharedGraph& graph, Runtime& ours, Runtime& reference,
                                               const Call& call, std::optional<double> tolerance);

}  // namespace plateau::core
