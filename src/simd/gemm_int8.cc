// Both operands are widened, a block at a time, to pairs of int16 that are neighbours in depth. One instruction
// multiplies a vector of such pairs and adds up each.
#include "simd/gemm_int8.h"

#include <algorithm>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm_int8.cc"
#include <hwy/foreach_target.h>
#include "simd/vector-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

constexpr hn::Repartition<int16_t, decltype(kInts)> kShorts;
constexpr hn::Rebind<int8_t, decltype(kInts)> kBytes;
using Pairs = hn::Vec<decltype(kInts)>;

constexpr int kTileRows = 4, kTileVectors = HWY_TARGET == HWY_AVX3 ? 4 : 2;
constexpr int64_t kTileColumns = kTileVectors * kLanes;
// The blocks of both operands fit the first-level cache together.
constexpr int64_t kBlockPairs = 64, kBlockRows = 64;

HWY_INLINE Pairs MultiplyAddPairs(Pairs a, Pairs b, Pairs sums) {
#if HWY_TARGET == HWY_SCALAR
  const auto low = [](Pairs x) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(x)); };
  return sums + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#else
  Pairs other = hn::Zero(kInts);
  const Pairs some =
      hn::ReorderWidenMulAccumulate(kInts, hn::BitCast(kShorts, a), hn::BitCast(kShorts, b), hn::Zero(kInts), other);
  return sums + hn::RearrangeToOddPlusEven(some, other);
#endif
}

void WidenLeft(const Matrix<int8_t>& a, int16_t* to) {
  constexpr hn::Rebind<int8_t, hn::ScalableTag<int16_t>> kNarrow;
  constexpr int64_t kStep = hn::MaxLanes(kNarrow);
  for (int64_t row = 0; row < a.rows; ++row, to += 2 * kBlockPairs) {
    int64_t k = 0;
    for (; k + kStep <= a.columns; k += kStep) {
      const hn::ScalableTag<int16_t> wide;
      hn::StoreU(hn::PromoteTo(wide, hn::LoadU(kNarrow, &a(row, k))), wide, to + k);
    }
    std::copy(&a(row, k), &a(row, a.columns), to + k);
    if (a.columns % 2 != 0) to[a.columns] = 0;
  }
}

// The last row of an odd depth is paired with itself, and meets a zero on the left.
void WidenRight(const Matrix<int8_t> b, int32_t* to) {
  for (int64_t row = 0; row < b.rows; row += 2, to += kTileColumns) {
    const int8_t* rows[] = {&b(row, 0), &b(std::min(row + 1, b.rows - 1), 0)};
    int8_t padded[2][kTileColumns];
    for (int i = 0; b.columns < kTileColumns && i < 2; ++i) {
      std::fill_n(padded[i], kTileColumns, 0);
      std::copy_n(std::exchange(rows[i], padded[i]), b.columns, padded[i]);
    }
    PLATEAU_UNROLL
    for (int64_t i = 0; i < kTileColumns; i += kLanes) {
      const Pairs even = hn::PromoteTo(kInts, hn::LoadU(kBytes, rows[0] + i)),
                  odd = hn::PromoteTo(kInts, hn::LoadU(kBytes, rows[1] + i));
      hn::StoreU(hn::Or(hn::And(even, hn::Set(kInts, 0xffff)), hn::ShiftLeft<16>(odd)), kInts, to + i);
    }
  }
}

template <int kRows>
HWY_INLINE void AddTile(const int16_t* a, const int32_t* b, int64_t pairs, int32_t* out, int64_t out_step,
                        int64_t columns) {
  Pairs sums[kRows][kTileVectors];
  PLATEAU_UNROLL
  for (int i = 0; i < kRows * kTileVectors; ++i) sums[i / kTileVectors][i % kTileVectors] = hn::Zero(kInts);
  for (int64_t k = 0; k < pairs; ++k, a += 2, b += kTileColumns) {
    PLATEAU_UNROLL
    for (int row = 0; row < kRows; ++row) {
      int32_t pair = 0;
      std::memcpy(&pair, a + row * 2 * kBlockPairs, sizeof(pair));
      PLATEAU_UNROLL
      for (int v = 0; v < kTileVectors; ++v)
        sums[row][v] = MultiplyAddPairs(hn::Set(kInts, pair), hn::LoadU(kInts, b + v * kLanes), sums[row][v]);
    }
  }
  PLATEAU_UNROLL
  for (int row = 0; row < kRows; ++row, out += out_step) {
    int32_t rest[kTileColumns];
    int32_t* totals = columns == kTileColumns ? out : rest;
    if (totals == rest) std::fill(std::copy_n(out, columns, rest), std::end(rest), 0);
    PLATEAU_UNROLL
    for (int v = 0; v < kTileVectors; ++v)
      hn::StoreU(hn::LoadU(kInts, totals + v * kLanes) + sums[row][v], kInts, totals + v * kLanes);
    if (totals == rest) std::copy_n(rest, columns, out);
  }
}

void MultiplyBytes(const Matrix<int8_t>& a, const Matrix<int8_t>& b, int32_t* out, int64_t out_step) {
  alignas(64) int16_t left[kBlockRows * 2 * kBlockPairs];
  alignas(64) int32_t right[kBlockPairs * kTileColumns];
  for (int64_t first = 0; first < a.rows; first += kBlockRows) {
    const int64_t rows = std::min(kBlockRows, a.rows - first);
    for (int64_t row = first; row < first + rows; ++row) std::fill_n(out + row * out_step, b.columns, 0);
    for (int64_t k = 0; k < a.columns; k += 2 * kBlockPairs) {
      const int64_t depth = std::min(2 * kBlockPairs, a.columns - k), pairs = (depth + 1) / 2;
      WidenLeft({&a(first, k), rows, depth, a.row_step, 1}, left);
      for (int64_t column = 0; column < b.columns; column += kTileColumns) {
        const int64_t columns = std::min(kTileColumns, b.columns - column);
        WidenRight({&b(k, column), depth, columns, b.row_step, 1}, right);
        int32_t* sums = out + first * out_step + column;
        int64_t row = 0;
        for (; row + kTileRows <= rows; row += kTileRows)
          AddTile<kTileRows>(left + row * 2 * kBlockPairs, right, pairs, sums + row * out_step, out_step, columns);
        for (; row < rows; ++row)
          AddTile<1>(left + row * 2 * kBlockPairs, right, pairs, sums + row * out_step, out_step, columns);
      }
    }
  }
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MultiplyBytes);

void Multiply(const Matrix<int8_t>& a, const Matrix<int8_t>& b, int32_t* out, int64_t out_step) {
  HWY_DYNAMIC_DISPATCH(MultiplyBytes)(a, b, out, out_step);
}

}  // namespace plateau::core::simd
#endif
