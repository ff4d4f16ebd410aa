// The functions of StableHLO that no op of TensorFlow computes in the same way. They are rare, so they take only the
// widest dtypes.
#include <bit>
#include <cmath>

#include "ops/math/broadcast.h"
#include "ops/op.h"
#include "ops/random/philox.h"

namespace plateau::core {
namespace {

// A negative exponent gives zero, but for a base of 1 or -1.
uint64_t WrappingPower(uint64_t base, uint64_t exponent, bool is_signed) {
  if (is_signed && static_cast<int64_t>(exponent) < 0 && base != 1 && base != UINT64_MAX) return 0;
  uint64_t power = 1;
  for (; exponent != 0; exponent >>= 1, base *= base) power *= (exponent & 1) != 0 ? base : 1;
  return power;
}

// Dividing by zero gives all ones, and leaves the dividend as the remainder.
uint64_t TotalQuotient(uint64_t x, uint64_t y, bool is_signed) {
  if (y == 0) return UINT64_MAX;
  if (!is_signed) return x / y;
  return y == UINT64_MAX ? -x : static_cast<int64_t>(x) / static_cast<int64_t>(y);
}

Kernel PrepareXlaIntegers(const Attrs& attrs) {
  using Function = uint64_t (*)(uint64_t, uint64_t, bool);
  constexpr Function kFunctions[] = {
      TotalQuotient,
      [](uint64_t x, uint64_t y, bool is_signed) { return x - y * TotalQuotient(x, y, is_signed); },
      WrappingPower,
      [](uint64_t x, uint64_t bits, bool) -> uint64_t { return bits - std::bit_width(x); },
  };
  const Function function = kFunctions[attrs.Choice("function", {"divide", "remainder", "power", "leading_zeros"})];
  return [function, is_signed = attrs.Bool("is_signed")](KernelContext& c) {
    const Shape shape = BroadcastShapes(c.Input(0).shape(), c.Input(1).shape());
    const std::span<const int64_t> x = c.Input(0).Values<int64_t>(), y = c.Input(1).Values<int64_t>();
    const std::span<int64_t> out = c.Output<int64_t>(0, shape);
    if (out.empty()) return;
    const BroadcastPlan plan(shape, {&c.Input(0).shape(), &c.Input(1).shape()});
    c.run().ParallelFor(shape.size(), 16, [&](int64_t begin, int64_t end) {
      plan.ForEachElement(begin, end, [&](int64_t i, const int64_t* at) {
        out[i] = static_cast<int64_t>(function(x[at[0]], y[at[1]], is_signed));
      });
    });
  };
}

Kernel PrepareXlaReals(const Attrs& attrs) {
  using Function = double (*)(double);
  constexpr Function kFunctions[] = {
      [](double x) { return std::cbrt(x); },
      [](double x) { return std::round(x); },
      [](double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); },
  };
  return [function = kFunctions[attrs.Choice("function", {"cbrt", "round_nearest_afz", "sign"})]](KernelContext& c) {
    PacedTransform(c.Input(0).Values<double>(), c.Output<double>(0, c.Input(0).shape()).begin(), function);
  };
}

// Rounds to the nearest float with fewer bits, which has no denormals. No exponent bits means as many as before.
Kernel PrepareXlaReducePrecision(const Attrs& attrs) {
  const int dropped = 52 - static_cast<int>(std::clamp<int64_t>(attrs.Int("mantissa_bits"), 0, 52));
  const int exponent_bits = static_cast<int>(std::clamp<int64_t>(attrs.Int("exponent_bits"), 0, 11));
  const int bias = exponent_bits == 0 ? 0 : (1 << (exponent_bits - 1)) - 1;
  const double too_large = exponent_bits == 0 ? INFINITY : std::ldexp(1, bias + 1);
  const double smallest = exponent_bits == 0 ? 0 : std::ldexp(1, 1 - bias);
  return [=](KernelContext& c) {
    PacedTransform(c.Input(0).Values<double>(), c.Output<double>(0, c.Input(0).shape()).begin(), [&](double x) {
      if (std::isnan(x)) return dropped < 52 ? x : INFINITY;  // Without a mantissa there is no NaN.
      auto bits = std::bit_cast<uint64_t>(x);
      if (dropped > 0) bits = (bits + (uint64_t{1} << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped << dropped;
      const double size = std::abs(std::bit_cast<double>(bits));
      return std::copysign(size >= too_large ? INFINITY : size < smallest ? 0 : size, x);
    });
  };
}

// Truncates to an integer of `bits` bits. What is out of range becomes the nearest, and NaN zero.
Kernel PrepareXlaSaturate(const Attrs& attrs) {
  const bool is_signed = attrs.Bool("is_signed");
  const int bits = static_cast<int>(std::clamp<int64_t>(attrs.Int("bits"), 8, 64)) - (is_signed ? 1 : 0);
  const uint64_t largest = UINT64_MAX >> (64 - bits);
  return [=, limit = std::ldexp(1, bits)](KernelContext& c) {
    PacedTransform(c.Input(0).Values<double>(), c.Output<int64_t>(0, c.Input(0).shape()).begin(), [&](double x) {
      if (x >= 0) return static_cast<int64_t>(x >= limit ? largest : static_cast<uint64_t>(x));
      return std::isnan(x) || !is_signed ? 0 : static_cast<int64_t>(std::max(x, -limit));
    });
  };
}

// The state is the key and the counter. If it has only two elements, the key is also the counter's high half.
Kernel PrepareXlaPhilox(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype")](KernelContext& c) {
    const std::span<const uint64_t> state = c.Input(0, "state", 1).Values<uint64_t>();
    if (state.size() != 2 && state.size() != 3)
      throw InvalidArgument("expected a state of 2 or 3, got {}", state.size());
    Philox blocks(state[0], state[1], state[state.size() == 3 ? 2 : 0]);
    Tensor& out = c.Output(1, dtype, c.ShapeInput(1, "shape"));
    constexpr int64_t kBytes = sizeof(Philox::Block);
    const auto size = static_cast<int64_t>(out.byte_size());
    for (const int64_t i : Paced(DivideRoundingUp(size, kBytes)))
      std::memcpy(out.mutable_bytes() + i * kBytes, blocks.Next().data(), std::min(kBytes, size - i * kBytes));
    const uint64_t next[] = {blocks.key(), blocks.counter_low(), blocks.counter_high()};
    std::copy_n(next, state.size(), c.Output<uint64_t>(0, c.Input(0).shape()).begin());
  };
}

constexpr OpDef kOps[] = {
    {"_XlaIntegers", "x: int64, y: int64 -> z: int64; function, is_signed", PrepareXlaIntegers},
    {"_XlaReals", "x: float64 -> y: float64; function", PrepareXlaReals},
    {"_XlaReducePrecision", "x: float64 -> y: float64; exponent_bits, mantissa_bits", PrepareXlaReducePrecision},
    {"_XlaSaturate", "x: float64 -> y: int64; bits, is_signed", PrepareXlaSaturate},
    {"_XlaPhilox", "state: uint64, shape: Tshape -> next: uint64, bits: dtype", PrepareXlaPhilox},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
