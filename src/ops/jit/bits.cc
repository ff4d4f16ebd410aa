#include "ops/jit/bits.h"

#include <algorithm>
#include <array>
#include <bit>

#include "ops/op.h"

namespace plateau::core::jit {
namespace {

constexpr int64_t kBlockCost = 60;

// ThreeFry 2x32 with 20 rounds (Salmon and others, 2011).
std::array<uint32_t, 2> ThreeFry(uint64_t key, uint64_t counter) {
  constexpr int kRotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  const auto low = static_cast<uint32_t>(key), high = static_cast<uint32_t>(key >> 32);
  const uint32_t keys[] = {low, high, low ^ high ^ 0x1BD11BDA};
  uint32_t x = static_cast<uint32_t>(counter) + low, y = static_cast<uint32_t>(counter >> 32) + high;
  for (uint32_t group = 0; group < 5; ++group) {
    for (const int rotation : kRotations[group % 2]) {
      x += y;
      y = std::rotl(y, rotation) ^ x;
    }
    x += keys[(group + 1) % 3];
    y += keys[(group + 2) % 3] + group + 1;
  }
  return {x, y};
}

}  // namespace

Pairing::Pairing(std::span<const int64_t> dims) : paired_dims(dims.begin(), dims.end()) {
  if (paired_dims.empty()) paired_dims.push_back(1);
  auto axis = std::ranges::find_if(paired_dims, [](int64_t dim) { return dim % 2 == 0; });
  if (axis == paired_dims.end()) axis = std::ranges::max_element(paired_dims);
  for (auto dim = paired_dims.begin(); dim != axis; ++dim) outer *= *dim;
  for (auto dim = axis + 1; dim != paired_dims.end(); ++dim) inner *= *dim;
  length = *axis;
  half = *axis = (length + 1) / 2;
  paired_dims.insert(axis + 1, 2);
}

std::span<uint64_t> DrawWords(KernelContext& c, const BitSource& source, std::span<const int64_t> dims, bool is_wide) {
  const Pairing pairing(dims);
  const int64_t count = pairing.outer * pairing.length * pairing.inner;
  const std::span<uint64_t> words = c.Scratch<uint64_t>(count);
  if (source.is_three_fry) {
    c.run().ParallelFor(is_wide ? count : pairing.pairs(), kBlockCost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const auto [x, y] = ThreeFry(source.state.key(), source.state.counter_low() + i);
        if (is_wide) {
          words[i] = uint64_t{y} << 32 | x;
        } else {
          pairing.Store<uint64_t>(words, i, x, y);
        }
      }
    });
    return words;
  }
  const int64_t width = is_wide ? 2 : 4;
  c.run().ParallelFor(DivideRoundingUp(count, width), kBlockCost, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      const Philox::Block block = source.state.After(group).Next();
      for (int64_t i = 0; i < std::min(width, count - group * width); ++i)
        words[group * width + i] = is_wide ? uint64_t{block[2 * i + 1]} << 32 | block[2 * i] : block[i];
    }
  });
  return words;
}

}  // namespace plateau::core::jit
