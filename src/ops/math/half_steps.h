// TensorFlow computes some activations of float16 and bfloat16 in several steps, and rounds after each. That changes
// the last bit of up to half of the results, which shows once a model casts them to float32.
#pragma once

#include <atomic>

#include "ops/math/elementwise.h"

namespace plateau::core {

// A float32 that is rounded to the type H whenever it is made.
template <class H>
struct Rounded {
  Rounded(float exact) : value(static_cast<float>(H(exact))) {}  // NOLINT(google-explicit-constructor)

  friend Rounded operator+(Rounded a, Rounded b) { return a.value + b.value; }
  friend Rounded operator-(Rounded a, Rounded b) { return a.value - b.value; }
  friend Rounded operator*(Rounded a, Rounded b) { return a.value * b.value; }
  friend Rounded operator/(Rounded a, Rounded b) { return a.value / b.value; }

  float value;
};

// A half has only 65,536 values, so each result is computed once for the process, in at most 128 KiB for each function.
template <auto kSteps, class H>
H Remembered(H x) {
  static constinit std::atomic<uint16_t> inverted_results[1 << 16] = {};
  std::atomic<uint16_t>& known = inverted_results[x.bits];
  H y;
  y.bits = static_cast<uint16_t>(~known.load(std::memory_order_relaxed));
  if (y.bits != UINT16_MAX) return y;
  y = H(kSteps(Rounded<H>(static_cast<float>(x))).value);
  known.store(static_cast<uint16_t>(~y.bits), std::memory_order_relaxed);
  return y;
}

// The `prepare` of an op that applies kSteps, a function of a Rounded and perhaps `alpha`, to halves, and leaves the
// other dtypes to kPrepare.
template <auto kSteps, auto kPrepare>
Kernel WithHalfSteps(const Attrs& attrs) {
  if (!IsHalf(attrs.Type("T"))) return kPrepare(attrs);
  constexpr auto kApply = []<class H>(H x, [[maybe_unused]] float alpha) {
    if constexpr (std::is_invocable_v<decltype(kSteps), Rounded<H>>) {
      return Remembered<kSteps>(x);
    } else {
      return H(kSteps(Rounded<H>(static_cast<float>(x)), alpha).value);
    }
  };
  return Unary<Types<Float16, BFloat16>, kApply, kLibraryMath>(attrs);
}

}  // namespace plateau::core
