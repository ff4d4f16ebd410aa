// The random bits that XLA draws on a CPU.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "ops/kernel_context.h"
#include "ops/random/philox.h"

namespace plateau::core::jit {

struct BitSource {
  Philox state;  // ThreeFry uses its key and the low half of its counter.
  bool is_three_fry = false;
};

// XLA makes numbers in pairs, which are neighbours along the first even axis, or else along the longest.
struct Pairing {
  explicit Pairing(std::span<const int64_t> dims);  // None may be zero.

  int64_t pairs() const { return outer * half * inner; }
  // Puts a pair in its places among `values`. The last along an odd axis loses its second number.
  template <class T>
  void Store(std::span<T> values, int64_t pair, T first, T second) const {
    const int64_t along = pair / inner % half * 2;
    const int64_t place = (pair / inner / half * length + along) * inner + pair % inner;
    values[place] = first;
    if (along + 1 < length) values[place + inner] = second;
  }

  int64_t outer = 1, length = 1, half = 1, inner = 1;
  std::vector<int64_t> paired_dims;  // With `half` and 2 in place of that axis.
};

// A word of 32 or 64 bits for each element of a tensor that is not empty, in scratch memory.
std::span<uint64_t> DrawWords(KernelContext& c, const BitSource& source, std::span<const int64_t> dims, bool is_wide);

}  // namespace plateau::core::jit
