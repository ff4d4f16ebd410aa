// Finds the leaves of a small decision tree for many rows at once, by trying each of its tests on all of them.
#pragma once

#include <cstdint>
#include <span>

namespace plateau::core::simd {

inline constexpr int kSweepRows = 64;    // The length of a column.
inline constexpr int kSweepLeaves = 32;  // The most that a tree may have.

// A row passes if `(x & mask) > threshold`, where x is its element of the column.
struct SweepTest {
  uint32_t column_start;
  int32_t mask;
  int32_t threshold;
  uint32_t ruled_out;  // A bit for each leaf that a row which passes cannot reach.
};

// Writes `first_leaf` plus the lowest leaf that no test rules out. Some leaf must be beyond the reach of all tests.
// It may work on up to kSweepRows rows, whatever `rows` is.
void SweepTree(std::span<const SweepTest> tests, const int32_t* columns, int rows, int32_t first_leaf, int32_t* leaves);

}  // namespace plateau::core::simd
