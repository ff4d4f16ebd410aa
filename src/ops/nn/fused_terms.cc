#include "ops/nn/fused_terms.h"

#include <cmath>

#include "ops/math/elementwise.h"
#include "ops/math/same_dims.h"
#include "ops/nn/normalization.h"

namespace plateau::core {
namespace {

constexpr int kFirstOperand = 2;

simd::Unary ActivationOf(const Attrs& attrs) {
  using enum simd::Unary;
  constexpr simd::Unary kFunctions[] = {kIdentity, kRelu, kRelu6,    kLeakyRelu, kElu, kSelu,
                                        kSigmoid,  kTanh, kSoftplus, kSwish,     kGelu};
  return kFunctions[attrs.Choice("activation", {"", "Relu", "Relu6", "LeakyRelu", "Elu", "Selu", "Sigmoid", "Tanh",
                                                "Softplus", "Swish", "_Gelu"})];
}

void CheckBias(const Shape& sums, const Tensor& bias) {
  if (sums.rank() < 2 || bias.rank() != 1 || bias.size() != sums.last())
    throw InvalidArgument("bias: expected one element for each column of {}, got shape {}", sums, bias.shape());
}

Tensor Broadcast(KernelContext& c, const ElementLoop& loop, const Tensor& x, const Tensor& operand) {
  Tensor result = c.Temporary(DType::kFloat32, BroadcastShapes(x.shape(), operand.shape()));
  RunBroadcast(c.run(), loop, {{x.bytes(), operand.bytes()}, result.mutable_bytes()}, result.shape(),
               {&x.shape(), &operand.shape()});
  return result;
}

}  // namespace

// Gathers the leading terms of one call into an epilogue.
class FusedTerms::Folding {
 public:
  Folding(KernelContext& c, int first_operand, const Shape& shape, int column_axes)
      : c_(c),
        shape_(shape),
        column_axes_(column_axes),
        columns_(shape.Product(shape.rank() - column_axes, shape.rank())),
        next_input_(first_operand) {}

  simd::Epilogue& epilogue() { return epilogue_; }
  const Tensor& PeekOperand() const { return c_.Input(next_input_); }
  const Tensor& TakeOperand() { return c_.Input(next_input_++); }

  // Returns false, having done nothing, for a sum or a product that does not fit.
  bool Fold(Term term, float epsilon) {
    if (term == Term::kBatchNorm) {
      const ChannelScales norm = FoldBatchNorm(c_, std::exchange(next_input_, next_input_ + 4), columns_, epsilon);
      Multiply(norm.scale, 1);
      Add(norm.offset, 1);
      return true;
    }
    const Tensor& operand = c_.Input(next_input_);
    if (term == Term::kBiasAdd) CheckBias(shape_, operand);
    if ((epilogue_.residual != nullptr && term != Term::kBiasAdd) || operand.rank() > shape_.rank()) return false;
    const float* values = operand.Values<float>().data();
    if (term == Term::kBiasAdd && epilogue_.bias != nullptr && epilogue_.residual == nullptr &&
        shape_.size() == operand.size()) {
      epilogue_.residual = values;  // The residual of a single row was taken for a bias, and no term follows this one.
    } else if (const bool is_row = IsRow(operand.shape()); is_row || operand.size() == 1) {
      // Distributed over a sum and its bias, an infinite factor would make NaN.
      const auto is_finite = [](float value) { return std::isfinite(value); };
      if (term == Term::kMul && epilogue_.bias != nullptr && !std::ranges::all_of(operand.Values<float>(), is_finite))
        return false;
      term == Term::kMul ? Multiply(values, is_row) : Add(values, is_row);
    } else if (term == Term::kAdd && operand.shape() == shape_) {
      epilogue_.residual = values;
    } else {
      return false;
    }
    ++next_input_;
    return true;
  }

 private:
  bool IsRow(const Shape& operand) const {
    return operand.size() == columns_ && columns_ > 0 && operand.rank() >= column_axes_ &&
           SameDims(operand.dims().last(column_axes_), shape_.dims().last(column_axes_));
  }

  // A scale and then a bias are read where they lie. Anything more is combined in scratch.
  void Multiply(const float* values, int64_t step) {
    if (step == 1 && epilogue_.scale == nullptr && epilogue_.bias == nullptr) {
      epilogue_.scale = values;
    } else {
      float* both = ScalesAndBiases();
      simd::Zip(simd::Binary::kMultiply, {both, columns_, 1}, {values, 0, step}, both, 2, columns_);
    }
  }

  void Add(const float* values, int64_t step) {
    if (step == 1 && epilogue_.bias == nullptr) {
      epilogue_.bias = values;
    } else {
      float* biases = ScalesAndBiases() + columns_;
      simd::Zip(simd::Binary::kAdd, {biases, 0, 1}, {values, 0, step}, biases, 1, columns_);
    }
  }

  float* ScalesAndBiases() {
    if (scratch_ != nullptr) return scratch_;
    scratch_ = c_.Scratch<float>(2 * columns_).data();
    const auto move = [&](const float*& values, float* to, float absent) {
      values == nullptr ? std::fill_n(to, columns_, absent) : std::copy_n(values, columns_, to);
      values = to;
    };
    move(epilogue_.scale, scratch_, 1);
    move(epilogue_.bias, scratch_ + columns_, 0);
    return scratch_;
  }

  KernelContext& c_;
  const Shape& shape_;
  const int column_axes_;
  const int64_t columns_;
  simd::Epilogue epilogue_;
  float* scratch_ = nullptr;
  int next_input_;
};

FusedTerms::FusedTerms(const Attrs& attrs)
    : epsilon_(attrs.Float("epsilon")), activation_(ActivationOf(attrs)), alpha_(attrs.Float("alpha")) {
  for (const std::string& name : attrs.Texts("terms")) {
    terms_.push_back(name == "BiasAdd"     ? Term::kBiasAdd
                     : name == "BatchNorm" ? Term::kBatchNorm
                     : name == "Add"       ? Term::kAdd
                                           : Term::kMul);
  }
}

std::span<const FusedTerms::Term> FusedTerms::Fold(Folding& folding) const {
  auto term = terms_.begin();
  while (term != terms_.end() && folding.Fold(*term, epsilon_)) ++term;
  if (term == terms_.end()) {
    folding.epilogue().activation = activation_;
    folding.epilogue().alpha = alpha_;
  }
  return {term, terms_.end()};
}

bool FusedTerms::TryFold(KernelContext& c, int first_operand, const Shape& shape, simd::Epilogue& epilogue) const {
  Folding folding(c, first_operand, shape, 1);
  const bool all_folded = Fold(folding).empty();
  epilogue = folding.epilogue();
  return all_folded;
}

void FusedTerms::Apply(KernelContext& c, const Shape& shape, int column_axes,
                       Callback<void(float*, const simd::Epilogue&)> compute) const {
  Folding folding(c, kFirstOperand, shape, column_axes);
  const std::span<const Term> rest = Fold(folding);
  Tensor& result = c.Output(0, DType::kFloat32, shape);
  if (result.size() > 0) compute(result.MutableValues<float>().data(), folding.epilogue());
  if (rest.empty()) return;

  c.NoteSlowPath("an operand does not fit the epilogue, and takes a pass of its own");
  for (const Term term : rest) {
    if (term == Term::kBiasAdd) CheckBias(result.shape(), folding.PeekOperand());
    const ElementLoop loop =
        term == Term::kMul ? VectorLoop<simd::Binary::kMultiply>() : VectorLoop<simd::Binary::kAdd>();
    std::exchange(result, Broadcast(c, loop, result, folding.TakeOperand())).Recycle(c.run().workspace);
  }
  float* out = result.MutableValues<float>().data();
  simd::Map(activation_, out, out, result.size(), alpha_);
}

}  // namespace plateau::core
