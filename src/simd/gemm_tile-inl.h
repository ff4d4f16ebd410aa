// The innermost loops of a product: tiles of the output that are small enough to be summed in registers.
#if defined(PLATEAU_SIMD_GEMM_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef PLATEAU_SIMD_GEMM_TILE_INL_H
#undef PLATEAU_SIMD_GEMM_TILE_INL_H
#else
#define PLATEAU_SIMD_GEMM_TILE_INL_H
#endif

#include <algorithm>

#include "simd/epilogue-inl.h"
#include "simd/gemm.h"

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {

inline constexpr int kVectorsPerPanel = kPanelWidth / kLanes;
// The registers that can hold sums, leaving room for the operands.
inline constexpr int kAccumulators = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 24 : 12;
inline constexpr int kTileRows = std::clamp(kAccumulators / kVectorsPerPanel, 1, 6);

// Each sum is made of blocks this deep, whose strip of weights stays in the cache. They are the same for every kernel
// and any number of rows, so that equal rows get equal results.
inline constexpr int64_t kBlockDepth = 512;

// A column of tiles, one below the other.
struct Strip {
  const float* a;
  const int64_t* row_offsets;  // If null, the rows are `a_row_step` apart.
  int64_t a_row_step;
  int64_t a_column_step;
  std::span<const int64_t> stretch_offsets;
  int64_t depth;  // Of one stretch.
  Panels b;
  bool accumulate;  // Whether `out` holds the sums of earlier blocks.
  float* out;
  int64_t out_step;
  Epilogue epilogue;

  // The weights of the next strip, which each tile fetches a share of: `prefetch_step` bytes for each step in depth.
  const char* prefetch;
  int64_t prefetch_step;
};

// Finishes sums that end in the middle of a vector. Their rows are `step` apart.
HWY_NOINLINE inline void FinishRagged(const Strip& strip, const float* sums, int64_t step, int64_t first_row,
                                      int rows) {
  for (int64_t column = 0; column < strip.b.width; column += kLanes) {
    const int64_t count = strip.b.width - column;
    const ColumnEpilogue epilogue(strip.epilogue, column, count);
    for (int row = 0; row < rows; ++row) {
      const int64_t offset = (first_row + row) * strip.out_step + column;
      const Vec sum = Load(sums + row * step + column);
      epilogue.Finish(strip.accumulate ? sum + LoadFirst(strip.out + offset, count) : sum, strip.out, offset);
    }
  }
}

template <int kRows, int kVectors>
class Tile {
 public:
  HWY_INLINE Tile() {
    ForEach([](Vec& sum, int, int) HWY_ATTR { sum = Splat(0); });
  }

  // One step in depth. Whichever operand has fewer values waits in registers.
  HWY_INLINE void Add(const float* const (&a)[kRows], int64_t at, const float* b, int64_t panel_step) {
    const auto load = [&](int v) HWY_ATTR {
      return Load(b + v / kVectorsPerPanel * panel_step + v % kVectorsPerPanel * kLanes);
    };
    if constexpr (kRows < kVectors) {
      Vec x[kRows];
      PLATEAU_UNROLL
      for (int row = 0; row < kRows; ++row) x[row] = Splat(a[row][at]);
      PLATEAU_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        const Vec weights = load(v);
        PLATEAU_UNROLL
        for (int row = 0; row < kRows; ++row) sums_[row][v] = hn::MulAdd(x[row], weights, sums_[row][v]);
      }
    } else {
      Vec weights[kVectors];
      PLATEAU_UNROLL
      for (int v = 0; v < kVectors; ++v) weights[v] = load(v);
      PLATEAU_UNROLL
      for (int row = 0; row < kRows; ++row) {
        const Vec x = Splat(a[row][at]);
        PLATEAU_UNROLL
        for (int v = 0; v < kVectors; ++v) sums_[row][v] = hn::MulAdd(x, weights[v], sums_[row][v]);
      }
    }
  }

  // The same for one row, at any place in depth.
  HWY_INLINE void AddScaled(float x, const float* b, int64_t panel_step) {
    PLATEAU_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      if (v > 0 && v % kVectorsPerPanel == 0) b += panel_step;
      asm("" : "+r"(b));  // Keeps the address in one register: with two, Intel's cores split the instruction.
      sums_[0][v] = hn::MulAdd(Splat(x), Load(b + v % kVectorsPerPanel * kLanes), sums_[0][v]);
    }
  }

  HWY_INLINE void Finish(const Strip& strip, int64_t first_row) {
    if (strip.b.width < kVectors * kLanes) {
      float sums[kRows * kVectors * kLanes];
      StoreTo(sums, kVectors * kLanes);
      return FinishRagged(strip, sums, kVectors * kLanes, first_row, kRows);
    }
    // A shallow product would spend much of its time on parts of the epilogue that do nothing.
    const Epilogue& epilogue = strip.epilogue;
    const int64_t step = strip.out_step, offset = first_row * step;
    if (strip.accumulate) AddFrom(strip.out + offset, step);
    if (const float *scale = epilogue.scale, *bias = epilogue.bias; scale != nullptr) {
      ForEach([=](Vec& sum, int, int v) HWY_ATTR {
        sum = hn::MulAdd(sum, Load(scale + v * kLanes), bias == nullptr ? Splat(0) : Load(bias + v * kLanes));
      });
    } else if (bias != nullptr) {
      AddFrom(bias, 0);
    }
    if (epilogue.residual != nullptr) AddFrom(epilogue.residual + offset, step);
    if (epilogue.clamps()) ForEach([](Vec& sum, int, int) HWY_ATTR { sum = AtLeast(sum, Splat(0)); });
    if (epilogue.activation == Unary::kRelu6) ForEach([](Vec& sum, int, int) HWY_ATTR { sum = AtMost(sum, Splat(6)); });
    StoreTo(strip.out + offset, step);
  }

  HWY_INLINE void LoadFrom(const float* from, int64_t step) {
    ForEach([=](Vec& sum, int row, int v) HWY_ATTR { sum = Load(from + row * step + v * kLanes); });
  }
  HWY_INLINE void StoreTo(float* to, int64_t step) {
    ForEach([=](Vec& sum, int row, int v) HWY_ATTR { Store(sum, to + row * step + v * kLanes); });
  }

 private:
  template <class Visit>
  HWY_INLINE void ForEach(const Visit& visit) {
    PLATEAU_UNROLL
    for (int row = 0; row < kRows; ++row) {
      PLATEAU_UNROLL
      for (int v = 0; v < kVectors; ++v) visit(sums_[row][v], row, v);
    }
  }
  HWY_INLINE void AddFrom(const float* from, int64_t step) {
    ForEach([=](Vec& sum, int row, int v) HWY_ATTR { sum += Load(from + row * step + v * kLanes); });
  }

  Vec sums_[kRows][kVectors];
};

template <int kRows, int kVectors>
HWY_INLINE void PrefetchTile(const float* first, int64_t step) {
  PLATEAU_UNROLL
  for (int row = 0; row < kRows; ++row, first += step) {
    PLATEAU_UNROLL
    for (int column = 0; column < kVectors * kLanes; column += kPanelWidth) __builtin_prefetch(first + column);
  }
}

// Computes the rows [begin, end) of a strip, which make whole tiles.
template <int kRows, int kVectors>
HWY_FLATTEN void MultiplyTiles(Strip& strip, int64_t begin, int64_t end) {
  constexpr bool kIsTall = kRows + 2 >= kTileRows;
  for (int64_t first = begin; first < end; first += kRows) {
    const float* a[kRows];
    if (const int64_t* offsets = strip.row_offsets; offsets != nullptr) {
      PLATEAU_UNROLL
      for (int row = 0; row < kRows; ++row) a[row] = strip.a + offsets[first + row];
    } else {
      a[0] = strip.a + first * strip.a_row_step;
      PLATEAU_UNROLL
      for (int row = 1; row < kRows; ++row) a[row] = a[row - 1] + strip.a_row_step;
    }
    if (kIsTall) {
      PrefetchTile<kRows, kVectors>(strip.out + first * strip.out_step, strip.out_step);
      if (const float* residual = strip.epilogue.residual; residual != nullptr)
        PrefetchTile<kRows, kVectors>(residual + first * strip.out_step, strip.out_step);
    }
    Tile<kRows, kVectors> tile;
    const float* b = strip.b.data;
    const char* prefetch = strip.prefetch;
    const int64_t a_step = strip.a_column_step, b_step = strip.b.row_step, panel_step = strip.b.panel_step;
    const int64_t prefetch_step = strip.prefetch_step;
    for (int64_t at : strip.stretch_offsets) {
      const float* const b_end = b + strip.depth * b_step;
      do {
        if (kIsTall) __builtin_prefetch(prefetch, 0, 2);
        tile.Add(a, at, b, panel_step);
        at += a_step, b += b_step, prefetch += prefetch_step;
      } while (b != b_end);
    }
    if (kIsTall) strip.prefetch = prefetch;
    tile.Finish(strip, first);
  }
}

}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
