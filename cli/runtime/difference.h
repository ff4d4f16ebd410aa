#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "tensor/tensor.h"

namespace plateau::core {

// How Plateau's tensors differ from a reference's.
struct Difference {
  void Merge(const Difference& other);

  double largest = 0;  // The largest difference between two numbers. It is infinite if only one is finite.
  int64_t elements = 0;
  int64_t mismatches = 0;
  std::string first_mismatch;  // Empty when there is none: "element [3] is 0.5, against 0.25".
};

// Floats match within `tolerance`, relative to the element and to the tensor's typical magnitude; all else must be
// equal. The default is 1e-4 for float32, 1e-9 for float64 and 1e-2 for the halves and float8.
Difference Compare(const Tensor& ours, const Tensor& reference, std::optional<double> tolerance);

}  // namespace plateau::core
