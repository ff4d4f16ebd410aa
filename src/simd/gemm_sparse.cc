#include "simd/gemm_sparse.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm_sparse.cc"
#include <hwy/foreach_target.h>
#include "simd/gemm_tile-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

// A tile is one row, so each weight is loaded for a single use, and has to come from the first-level cache. That holds
// the kWord rows of a strip's weights that one word of bits stands for.
constexpr int64_t kWord = 64;
constexpr int kStripPanels = std::clamp(kAccumulators / kVectorsPerPanel, 1, 6);
constexpr int64_t kMostWords = 2048, kMostRows = 64, kFewestSharingRows = 6;

// A bit for each of up to 64 floats, set unless it is zero.
HWY_INLINE uint64_t NonzeroBits(const float* x, int64_t count) {
  uint64_t zeros = 0;
  PLATEAU_UNROLL
  for (int64_t i = 0; i < 64; i += kLanes) {
    uint64_t bits = 0;
    hn::StoreMaskBits(kFloats, (i < count ? LoadFirst(x + i, count - i) : Splat(0)) == Splat(0),
                      reinterpret_cast<uint8_t*>(&bits));
    zeros |= bits << i;
  }
  return ~zeros;
}

// Some rows of the left operand, with a bit for each element that is not zero.
struct Band {
  Matrix<float> a;
  const uint64_t* bits;
  int64_t words;  // Of a row.
};

// Adds the words [first, last) of each row to a strip, `step` of them at a time. The weights at `next` come afterwards.
template <int kVectors>
HWY_FLATTEN void MultiplyStrip(const Strip& strip, const Band& band, int64_t first, int64_t last, int64_t step,
                               const float* next) {
  alignas(64) float sums[kMostRows][kVectors * kLanes];
  const int64_t panel_step = strip.b.panel_step, rows = band.a.rows;
  const int64_t share = step == 1 ? (kWord + rows - 1) / rows * kPanelWidth : 0;
  for (int64_t begin = first, end = first + step; begin < last; begin = end, end += step) {
    const float* prefetch = end < last ? strip.b.data + end * kWord * kPanelWidth : next;
    for (int64_t row = 0; row < rows; ++row) {
      for (const float* stop = prefetch + share; prefetch < stop; prefetch += kPanelWidth) {
        PLATEAU_UNROLL
        for (int panel = 0; panel * kVectorsPerPanel < kVectors; ++panel)
          __builtin_prefetch(prefetch + panel * panel_step, 0, 2);
      }
      Tile<1, kVectors> tile;
      if (begin > first) tile.LoadFrom(sums[row], 0);
      for (int64_t word = begin; word < end; ++word) {
        const float* a = &band.a(row, word * kWord);
        const float* b = strip.b.data + word * kWord * kPanelWidth;
        for (uint64_t bits = band.bits[row * band.words + word]; bits != 0; bits &= bits - 1) {
          const int64_t at = std::countr_zero(bits);
          tile.AddScaled(a[at], b + at * kPanelWidth, panel_step);
        }
      }
      end < last ? tile.StoreTo(sums[row], 0) : tile.Finish(strip, row);
    }
  }
}

template <int... kIndex>
constexpr auto StripKernels(std::integer_sequence<int, kIndex...> /*panels*/) {
  return std::array{&MultiplyStrip<(kIndex + 1) * kVectorsPerPanel>...};
}

void MultiplyBand(const Band& band, bool shares_weights, const Panels& b, float* out, int64_t out_step,
                  const Epilogue& epilogue) {
  static constexpr auto kKernels = StripKernels(std::make_integer_sequence<int, kStripPanels>());
  const int64_t panels = (b.width + kPanelWidth - 1) / kPanelWidth;
  Strip strip{.out_step = out_step};
  for (int64_t panel = 0, strips = (panels + kStripPanels - 1) / kStripPanels; strips > 0; --strips) {
    const int64_t count = (panels - panel + strips - 1) / strips, column = panel * kPanelWidth;
    panel += count;
    strip.b = b.Columns(column, std::min(b.width, panel * kPanelWidth));
    strip.out = out + column;
    for (int64_t first = 0, last = 0; first < band.words; first = last) {
      last = std::min(band.words, first + kBlockDepth / kWord);
      strip.accumulate = first > 0;
      strip.epilogue = last == band.words ? epilogue.At(column, column) : Epilogue();
      const float* next =
          last < band.words ? strip.b.data + last * kWord * kPanelWidth : b.data + panel % panels * b.panel_step;
      kKernels[count - 1](strip, band, first, last, shares_weights ? 1 : last - first, next);
    }
  }
}

// The share of nonzeros below which this beats the dense loops. Costs are in halves of a cycle, for one word of a row.
double MostDensity(int64_t rows, int64_t width) {
  const int64_t panels = (width + kPanelWidth - 1) / kPanelWidth, strips = (panels + kStripPanels - 1) / kStripPanels;
  const int64_t vectors = panels * kVectorsPerPanel, per_nonzero = std::max(vectors + 3 * strips, 9 * strips);
  const int64_t fill = rows < kFewestSharingRows ? 0 : 2 * kWord * vectors / rows;
  const int64_t overhead = 2 * vectors + 40 * strips + 30 + fill;
  const int64_t dense_cost = kWord * width / kLanes;
  const double density = static_cast<double>(dense_cost - overhead) / static_cast<double>(kWord * per_nonzero);
  // A few rows wait for the second-level cache, and the dense loops share each read between them.
  return rows > 1 && rows < kFewestSharingRows ? density * 0.4 : density;
}

HWY_FLATTEN int64_t FindNonzeros(const float* x, int64_t depth, uint64_t* bits) {
  int64_t count = 0;
  for (int64_t i = 0; i < depth; i += kWord, ++bits) {
    *bits = i + kWord <= depth ? NonzeroBits(x + i, kWord) : NonzeroBits(x + i, depth - i);
    count += std::popcount(*bits);
  }
  return count;
}

int64_t MultiplyNonzeros(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step,
                         const Epilogue& epilogue) {
  const int64_t words = (a.columns + kWord - 1) / kWord, sample = std::min(a.columns, 2 * kWord);
  uint64_t bits[kMostWords];
  if (words > kMostWords || FindNonzeros(a.data, sample, bits) == sample) return 0;
  const int64_t most_rows = std::min(kMostRows, kMostWords / words), bands = (a.rows + most_rows - 1) / most_rows;
  const double most_density = MostDensity(a.rows / bands, b.width);
  if (most_density <= 0) return 0;
  for (int64_t index = 0; index < bands; ++index) {
    const int64_t first = a.rows * index / bands;
    const Band band{a.Rows(first, a.rows * (index + 1) / bands), bits, words};
    int64_t count = 0;
    for (int64_t row = 0; row < band.a.rows; ++row) {
      count += FindNonzeros(&band.a(row, 0), a.columns, bits + row * words);
      const bool has_seen_enough = row >= 3 || row + 1 == band.a.rows;
      if (has_seen_enough && static_cast<double>(count) > most_density * static_cast<double>((row + 1) * a.columns))
        return first;
    }
    const bool shares_weights = count > 2 * a.columns && count > 8 * band.a.rows * words;
    MultiplyBand(band, shares_weights, b, out + first * out_step, out_step, epilogue.At(first * out_step, 0));
  }
  return a.rows;
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MultiplyNonzeros);

int64_t MultiplySparseRows(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step,
                           const Epilogue& epilogue) {
  constexpr int64_t kFewestWeights = 4 << 10;
  if (!b.is_finite || b.row_step != kPanelWidth || a.column_step != 1 || a.columns * b.width < kFewestWeights) return 0;
  return HWY_DYNAMIC_DISPATCH(MultiplyNonzeros)(a, b, out, out_step, epilogue);
}

}  // namespace plateau::core::simd
#endif
