// What a graph tells of its tensors before it runs, as an op's rule for shapes sees it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "ops/attrs.h"
#include "tensor/tensor.h"

namespace plateau::core {

// The lengths of axes, each of which may be kUnknown.
using Dims = std::vector<int64_t>;
inline constexpr int64_t kUnknown = PartialShape::kUnknownDim;

struct KnownTensor {
  PartialShape shape;
  Tensor value;                 // If it is small, and the same in every run.
  std::optional<Dims> lengths;  // The elements of a scalar or a vector of integers, as far as they could be lengths.
  PartialShape held;            // For the handle of a variable or a table, the shape of a value in it.
};

// A rule says only what holds in every run that succeeds. It need not check its inputs: where it lacks what it needs,
// or meets nonsense, it throws, and the outputs that it has not set stay unknown. Indexing goes through `at` or At.
class ShapeContext {
 public:
  ShapeContext(Attrs attrs, std::span<const KnownTensor* const> inputs, std::span<KnownTensor> outputs)
      : attrs_(attrs), inputs_(inputs), outputs_(outputs) {}

  const Attrs& attrs() const { return attrs_; }
  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const { return static_cast<int>(outputs_.size()); }

  const KnownTensor& Input(int i) const;
  bool HasRank(int i) const { return Input(i).shape.has_rank(); }
  Dims DimsOf(int i) const;
  // For an input that must have this rank, so that it need not be known.
  Dims DimsOf(int i, int rank) const;

  // The elements of a constant input of integers.
  bool IsConstant(int i) const { return Input(i).value.has_value(); }
  std::vector<int64_t> Integers(int i) const;
  int64_t Integer(int i) const { return Integers(i).at(0); }
  // For an input that is the length of an axis, or a whole shape.
  int64_t Length(int i) const;
  Dims Lengths(int i) const;

  KnownTensor& Output(int i = 0);
  void Set(const Dims& dims) { Set(0, dims); }
  void Set(int output, const Dims& dims);
  void SetAll(const Dims& dims);

 private:
  Attrs attrs_;
  std::span<const KnownTensor* const> inputs_;
  std::span<KnownTensor> outputs_;
};

[[noreturn]] void GiveUp();

// Axes may count from the end.
int64_t& At(Dims& dims, int64_t axis);
int64_t At(const Dims& dims, int64_t axis);
Dims With(Dims dims, int64_t axis, int64_t length);
Dims Without(Dims dims, int64_t axis);
Dims Inserting(Dims dims, int64_t axis, int64_t length);  // `axis` is the place in the result.
Dims Before(const Dims& dims, int64_t axis);
Dims From(const Dims& dims, int64_t axis);
Dims Joined(Dims first, const Dims& second);

// Arithmetic on lengths, which is unknown if an operand is.
int64_t Plus(int64_t length, int64_t more);
int64_t Minus(int64_t length, int64_t less);
int64_t Times(int64_t length, int64_t factor);
int64_t Over(int64_t length, int64_t divisor);
int64_t ProductOf(const Dims& dims);
// For lengths or shapes that must be equal.
int64_t Merged(int64_t a, int64_t b);
Dims Merged(Dims a, const Dims& b);
Dims Broadcasted(Dims a, Dims b);

}  // namespace plateau::core
