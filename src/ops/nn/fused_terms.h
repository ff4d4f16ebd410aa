// The element-wise ops that the compiler fuses into a product or a convolution.
//
// The attribute `terms` names them in order, and their other inputs follow the weights: "BiasAdd", "Add" and "Mul" have
// one, and "BatchNorm" has four. Then comes `activation`, the name of an op, "Swish" or empty. Shapes are not known
// when compiling, so each call folds into its epilogue the terms that turn out to fit one, and applies any others
// afterwards.
#pragma once

#include <vector>

#include "ops/op.h"
#include "simd/epilogue.h"

namespace plateau::core {

class FusedTerms {
 public:
  explicit FusedTerms(const Attrs& attrs);

  // Sets output 0. `compute` writes the sums, which have `shape`, unless there are none. The last `column_axes` of that
  // shape are the columns of the epilogue.
  void Apply(KernelContext& c, const Shape& shape, int column_axes,
             Callback<void(float* out, const simd::Epilogue&)> compute) const;

  // For a caller that makes the output itself, whose operands start at this input. Returns whether all terms fit.
  bool TryFold(KernelContext& c, int first_operand, const Shape& shape, simd::Epilogue& epilogue) const;

 private:
  enum class Term : uint8_t { kBiasAdd, kBatchNorm, kAdd, kMul };
  class Folding;

  // Returns the terms that do not fit. If there are none, the activation is in the epilogue too.
  std::span<const Term> Fold(Folding& folding) const;

  std::vector<Term> terms_;
  float epsilon_;
  simd::Unary activation_;
  float alpha_;
};

}  // namespace plateau::core
