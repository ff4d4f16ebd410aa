// A value of the StableHLO program, and the tensor that stands for it.
//
// StableHLO spells out each broadcast and transposition, and computes the shape for each. Here they only change how an
// array's axes map to those of its tensor. Elements move, and shapes are computed, only for an op that needs it.
#pragma once

#include "stablehlo/emitter.h"

namespace plateau::core::stablehlo {

// An integer that is either known, or a scalar of the run. Equal ports mean equal values.
struct Dim {
  bool is_known() const { return port == nullptr; }
  bool Is(int64_t wanted) const { return is_known() && value == wanted; }
  bool operator==(const Dim&) const = default;

  int64_t value = 0;
  Port port = nullptr;
};
using Dims = std::vector<Dim>;

inline constexpr int64_t kNoAxis = -1;

struct Array {
  DType dtype() const;
  int64_t rank() const { return std::ssize(dims); }

  Port port = nullptr;  // Null for a tuple.
  Dims dims;
  // For each axis of the tensor, the array's axis that it is, or kNoAxis for an extra one of size 1. The array repeats
  // along the axes that are not named.
  Integers axes;
  Dims elements;                                    // Of a few integers such as a shape, if they are known one by one.
  std::shared_ptr<const std::vector<Array>> parts;  // Of a tuple.
  bool is_relabelled = false;  // The op that made it only transposed, broadcast or reshaped another.
  int nesting = 0;             // Of tuples in it.
};
using Arrays = std::vector<Array>;

Integers Iota(int64_t count);
// The place of `value` in `list`, or -1.
int64_t PlaceOf(const Integers& list, int64_t value);
// The axes below `rank` that are not among `axes`.
Integers OtherAxes(int64_t rank, const Integers& axes);
Integers Joined(Integers first, const Integers& second);
Dims Known(const Integers& values);
std::optional<Integers> ValuesOf(const Dims& dims);
// The dimension of each of `axes`, and 1 for kNoAxis.
Dims DimsAt(const Dims& dims, const Integers& axes);

// Refuses axes that are out of range or repeated.
Array MakeArray(Port port, Dims dims, Integers axes);
Array MakeArray(Port port, Dims dims);
// Dimensions that the type leaves open are measured on the tensor.
Array Measured(Emitter& e, Port port, const Integers& declared, const Integers& axes);

// A tensor with exactly these axes, in which kNoAxis adds one of size 1.
Port Arranged(Emitter& e, const Array& x, const Integers& axes);
// The tensor as StableHLO has it.
Port Whole(Emitter& e, const Array& x);
// The same array with a tensor that holds every element, in whatever order.
Array Filled(Emitter& e, const Array& x);

// Axis i of `x` becomes axis `places[i]` of the result.
Array Broadcast(const Array& x, Dims dims, const Integers& places);
Array Transposed(const Array& x, const Integers& permutation);
Array Reshaped(Emitter& e, const Array& x, Dims dims);

// Applies ops that work element by element and broadcast. Each operand has the shape of the result, or is a scalar.
Array Pointwise(Emitter& e, const Arrays& operands, Callback<Port(const Ports&)> apply);

Dims ElementsOf(Emitter& e, const Array& x);
Port ScalarOf(Emitter& e, const Dim& dim, DType dtype);
Port VectorOf(Emitter& e, const Dims& dims);

}  // namespace plateau::core::stablehlo
