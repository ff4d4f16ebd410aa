// What the kernels of StableHLO's ops with bodies share.
#pragma once

#include "ops/array/move.h"
#include "ops/function.h"
#include "ops/op.h"

namespace plateau::core {

// A function of scalars, in the attribute `body`. What it captures are the node's last inputs.
class ScalarBody {
 public:
  explicit ScalarBody(const Attrs& attrs);

  // Calls it on each of the `count` places of some vectors, which it consumes: at once if the attribute `is_pointwise`
  // allows that. The results are vectors too.
  void Apply(KernelContext& c, std::span<Tensor> arguments, std::span<Tensor> results, int64_t count) const;

 private:
  void Call(KernelContext& c, std::span<Tensor> arguments, std::span<Tensor> results) const;

  std::shared_ptr<const Function> function_;
  int captures_;
  bool is_pointwise_;
};

// Where each element of a view lies, in row-major order and in scratch.
std::span<int64_t> PlacesOfView(KernelContext& c, const Layout& view);

// A vector of the elements of `from` at these places.
Tensor ElementsAt(KernelContext& c, const Tensor& from, std::span<const int64_t> places);

// An input that has an integer for each axis.
std::span<const int64_t> ForEachAxis(KernelContext& c, int input, int rank);

// The shape that `count` inputs must all have.
const Shape& CommonShape(KernelContext& c, int first, int count);

}  // namespace plateau::core
