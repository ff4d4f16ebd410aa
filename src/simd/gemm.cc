#include "simd/gemm.h"

#include <algorithm>
#include <array>
#include <utility>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm.cc"
#include <hwy/foreach_target.h>
#include "simd/epilogue-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

constexpr int kVectorsPerPanel = kPanelWidth / kLanes;
// The registers that can hold sums, leaving room for the operands.
constexpr int kAccumulators = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 24 : 12;
constexpr int kTileRows = std::clamp(kAccumulators / kVectorsPerPanel, 1, 6);
constexpr int kMostPanels = std::max(4, 8 / kVectorsPerPanel);

// The fewer its rows, the more panels a tile takes, to keep enough independent sums in flight.
constexpr int PanelsPerTile(int64_t rows) {
  if (rows == 1 && kVectorsPerPanel == 1) return kMostPanels;
  return std::clamp<int>(kAccumulators / (kVectorsPerPanel * std::min<int64_t>(rows, kTileRows)), 1, 4);
}

// A block of the left operand stays in the second-level cache while the right one streams past it.
constexpr int64_t kBlockDepth = 512;
constexpr int64_t kBlockFloats = 64 * 1024;

// A part of the output small enough to be summed in registers.
struct Tile {
  const float* a;
  int64_t a_row_step;
  int64_t a_column_step;
  Panels b;
  int64_t depth;  // Of one stretch.
  Stretches stretches;
  const float* prefetch;  // A panel to fetch meanwhile, for a later tile.
  bool accumulate;        // Whether `out` holds the sums of earlier blocks.
  float* out;
  int64_t out_step;
  Epilogue epilogue;
};

template <int kRows>
HWY_INLINE void FinishColumns(const Tile& tile, const Vec (&sums)[kRows], int64_t column, int64_t count) {
  const ColumnEpilogue epilogue(tile.epilogue, column, count);
  float* const out = tile.out;
  const int64_t step = tile.out_step;
  const bool accumulate = tile.accumulate;
  PLATEAU_UNROLL
  for (int row = 0; row < kRows; ++row) {
    const int64_t offset = row * step + column;
    epilogue.Finish(accumulate ? sums[row] + LoadFirst(out + offset, count) : sums[row], out, offset);
  }
}

// Out of line, and with its own copy of the sums, so that the common case keeps them in registers.
template <int kRows>
HWY_NOINLINE void FinishLastColumns(const Tile& tile, const Vec (&sums)[kRows], int64_t column) {
  FinishColumns(tile, sums, column, tile.b.width - column);
}

// A shallow product is over too soon for its stores to wait for memory.
template <int kRows, int kPanels>
HWY_INLINE void PrefetchNextTile(const Tile& tile) {
  const auto prefetch = [&](const float* first) {
    for (int row = kRows; row < 2 * kRows; ++row) {
      PLATEAU_UNROLL
      for (int panel = 0; panel < kPanels; ++panel)
        __builtin_prefetch(first + row * tile.out_step + panel * kPanelWidth);
    }
  };
  prefetch(tile.out);
  if (tile.epilogue.residual != nullptr) prefetch(tile.epilogue.residual);
}

template <int kRows, int kPanels>
void MultiplyTile(const Tile& tile) {
  constexpr int kVectors = kPanels * kVectorsPerPanel;
  Vec sums[kVectors][kRows];
  PLATEAU_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    PLATEAU_UNROLL
    for (int row = 0; row < kRows; ++row) sums[v][row] = Splat(0);
  }

  if (kRows == kTileRows) PrefetchNextTile<kRows, kPanels>(tile);
  const int64_t a_row_step = tile.a_row_step, panel_step = tile.b.panel_step;
  for (int64_t stretch = 0; stretch < tile.stretches.count; ++stretch) {
    const float* first_a = tile.a + stretch * tile.stretches.step;
    const float* first_b = tile.b.data + stretch * tile.depth * tile.b.row_step;
    for (int64_t k = 0; k < tile.depth; ++k) {
      const float* a = first_a + k * tile.a_column_step;
      const float* b = first_b + k * tile.b.row_step;
      if (kRows == kTileRows) __builtin_prefetch(tile.prefetch + k * tile.b.row_step, 0, 2);
      Vec weights[kVectors];
      PLATEAU_UNROLL
      for (int v = 0; v < kVectors; ++v)
        weights[v] = Load(b + v / kVectorsPerPanel * panel_step + v % kVectorsPerPanel * kLanes);
      PLATEAU_UNROLL
      for (int row = 0; row < kRows; ++row) {
        const Vec x = Splat(a[row * a_row_step]);
        PLATEAU_UNROLL
        for (int v = 0; v < kVectors; ++v) sums[v][row] = hn::MulAdd(x, weights[v], sums[v][row]);
      }
    }
  }

  PLATEAU_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const int64_t column = v * kLanes;
    if (v < kVectors - kVectorsPerPanel || column + kLanes <= tile.b.width) {
      FinishColumns(tile, sums[v], column, kLanes);
    } else if (column < tile.b.width) {
      Vec copy[kRows];
      PLATEAU_UNROLL
      for (int row = 0; row < kRows; ++row) copy[row] = sums[v][row];
      FinishLastColumns(tile, copy, column);
    }
  }
}

// Indexed by (rows - 1) * kMostPanels + panels - 1. Shapes too large for the registers are never asked for.
template <int... kIndex>
constexpr auto TileKernels(std::integer_sequence<int, kIndex...>) {
  return std::array{&MultiplyTile<kIndex / kMostPanels + 1,
                                  std::min(kIndex % kMostPanels + 1, PanelsPerTile(kIndex / kMostPanels + 1))>...};
}

void MultiplyBlock(const Matrix<float>& a, Stretches stretches, const Panels& b, bool accumulate, float* out,
                   int64_t out_step, const Epilogue& epilogue) {
  static constexpr auto kKernels = TileKernels(std::make_integer_sequence<int, kTileRows * kMostPanels>());
  const int64_t tile_panels = PanelsPerTile(a.rows);
  const int64_t panels = (b.width + kPanelWidth - 1) / kPanelWidth;
  Tile tile{.a_row_step = a.row_step,
            .a_column_step = a.column_step,
            .b = b,
            .depth = a.columns,
            .stretches = stretches,
            .accumulate = accumulate,
            .out_step = out_step};
  for (int64_t panel = 0, count = 0; panel < panels; panel += count) {
    // The last two tiles share their panels, since a narrow one has few sums in flight.
    const int64_t left = panels - panel, column = panel * kPanelWidth;
    count = left <= tile_panels ? left : left < 2 * tile_panels ? (left + 1) / 2 : tile_panels;
    tile.b.data = b.data + panel * b.panel_step;
    tile.b.width = std::min(count * kPanelWidth, b.width - column);
    int64_t ahead = panel + count;
    for (int64_t row = 0, rows = 0; row < a.rows; row += rows, ++ahead) {
      // The last two tiles share their rows, since one of a row or two would wait for its loads.
      const int64_t rest = a.rows - row, offset = row * out_step + column;
      rows = rest <= kTileRows ? rest : rest < kTileRows + kTileRows / 2 ? rest / 2 : kTileRows;
      tile.a = a.data + row * a.row_step;
      tile.prefetch = ahead < std::min(panels, panel + 2 * count) ? b.data + ahead * b.panel_step : tile.b.data;
      tile.out = out + offset;
      tile.epilogue = epilogue.At(offset, column);
      kKernels[(rows - 1) * kMostPanels + count - 1](tile);
    }
  }
}

void MultiplyPanels(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (a.columns <= kBlockDepth && a.rows * a.columns <= kBlockFloats) {
    return MultiplyBlock(a, {}, b, false, out, out_step, epilogue);
  }
  const int64_t blocks = (a.columns + kBlockDepth - 1) / kBlockDepth, depth = (a.columns + blocks - 1) / blocks;
  const int64_t bands = (a.rows * depth + kBlockFloats - 1) / kBlockFloats;
  const int64_t band = ((a.rows + bands - 1) / bands + kTileRows - 1) / kTileRows * kTileRows;
  for (int64_t row = 0; row < a.rows; row += band) {
    for (int64_t k = 0; k < a.columns; k += depth) {
      const int64_t end = std::min(a.columns, k + depth);
      MultiplyBlock({&a(row, k), std::min(band, a.rows - row), end - k, a.row_step, a.column_step}, {},
                    {b.data + k * b.row_step, b.width, b.row_step, b.panel_step}, k > 0, out + row * out_step, out_step,
                    end == a.columns ? epilogue.At(row * out_step, 0) : Epilogue());
    }
  }
}

// The products of `shared` with kCount vectors that are `step` apart, and that come in stretches of `depth`.
template <int kCount>
HWY_INLINE void Dots(const float* shared, const float* others, int64_t step, int64_t depth, float* out,
                     int64_t out_step, Stretches stretches = {}) {
  Vec sums[kCount];
  PLATEAU_UNROLL
  for (int i = 0; i < kCount; ++i) sums[i] = Splat(0);
  for (int64_t stretch = 0; stretch < stretches.count; ++stretch, shared += depth) {
    const float* first = others + stretch * stretches.step;
    for (int64_t k = 0; k < depth; k += kLanes) {
      const Vec x = LoadFirst(shared + k, depth - k);
      PLATEAU_UNROLL
      for (int i = 0; i < kCount; ++i) sums[i] = hn::MulAdd(x, LoadFirst(first + i * step + k, depth - k), sums[i]);
    }
  }
  PLATEAU_UNROLL
  for (int i = 0; i < kCount; ++i) out[i * out_step] = SumLanes(sums[i]);
}

// The products of each row of `few` with each row of `many`, which is read only once.
void DotRows(const Matrix<float>& few, const Matrix<float>& many, float* out, int64_t few_step, int64_t many_step) {
  int64_t j = 0;
  for (; j + 4 <= many.rows; j += 4) {
    for (int64_t i = 0; i < few.rows; ++i) {
      Dots<4>(&few(i, 0), &many(j, 0), many.row_step, few.columns, out + i * few_step + j * many_step, many_step);
    }
  }
  for (; j < many.rows; ++j) {
    for (int64_t i = 0; i < few.rows; ++i) {
      Dots<1>(&few(i, 0), &many(j, 0), 0, few.columns, out + i * few_step + j * many_step, 0);
    }
  }
}

void FinishDots(int64_t rows, int64_t width, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (epilogue.scale == nullptr && epilogue.bias == nullptr && epilogue.residual == nullptr && !epilogue.clamps())
    return;
  for (int64_t row = 0; row < rows; ++row) {
    for (int64_t i = 0; i < width; ++i) {
      const int64_t offset = row * out_step + i;
      float value = out[offset];
      if (epilogue.scale != nullptr) value *= epilogue.scale[i];
      if (epilogue.bias != nullptr) value += epilogue.bias[i];
      if (epilogue.residual != nullptr) value += epilogue.residual[offset];
      if (epilogue.clamps()) value = std::max(value, 0.0f);
      out[offset] = epilogue.activation == Unary::kRelu6 ? std::min(value, 6.0f) : value;
    }
  }
}

void MultiplyColumns(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  const Matrix<float> columns{b.data, b.width, a.columns, b.panel_step, 1};
  if (a.column_step != 1 || a.columns == 0) {
    for (int64_t row = 0; row < a.rows; ++row) std::fill_n(out + row * out_step, b.width, 0.0f);
    for (int64_t k = 0; k < a.columns; ++k) {
      for (int64_t row = 0; row < a.rows; ++row) {
        for (int64_t i = 0; i < b.width; ++i) out[row * out_step + i] += a(row, k) * columns(i, k);
      }
    }
  } else if (a.rows < b.width) {
    DotRows(a, columns, out, out_step, 1);
  } else {
    DotRows(columns, a, out, 1, out_step);
  }
  FinishDots(a.rows, b.width, out, out_step, epilogue);
}

void MultiplyStretches(const Matrix<float>& a, Stretches stretches, const Panels& b, float* out, int64_t out_step,
                       const Epilogue& epilogue) {
  if (!b.by_columns()) return MultiplyBlock(a, stretches, b, false, out, out_step, epilogue);
  for (int64_t i = 0; i < b.width; ++i) {
    const float* column = b.data + i * b.panel_step;
    int64_t row = 0;
    for (; row + 6 <= a.rows; row += 6)
      Dots<6>(column, &a(row, 0), a.row_step, a.columns, out + row * out_step + i, out_step, stretches);
    for (; row < a.rows; ++row)
      Dots<1>(column, &a(row, 0), a.row_step, a.columns, out + row * out_step + i, out_step, stretches);
  }
  FinishDots(a.rows, b.width, out, out_step, epilogue);
}

void MultiplyFloats(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  (b.by_columns() || a.columns == 0 ? MultiplyColumns : MultiplyPanels)(a, b, out, out_step, epilogue);
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyStretches);
HWY_EXPORT(MultiplyBlock);

static void SecondPass(int64_t rows, int64_t width, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (!epilogue.needs_second_pass()) return;
  if (out_step == width) return Map(epilogue.activation, out, out, rows * width, epilogue.alpha);
  for (int64_t row = 0; row < rows; ++row) {
    Map(epilogue.activation, out + row * out_step, out + row * out_step, width, epilogue.alpha);
  }
}

void MultiplyAdd(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step) {
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH(MultiplyBlock)(a, {}, b, true, out, out_step, Epilogue());
}

void Multiply(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (a.rows == 0 || b.width == 0) return;
  HWY_DYNAMIC_DISPATCH(MultiplyFloats)(a, b, out, out_step, epilogue);
  SecondPass(a.rows, b.width, out, out_step, epilogue);
}

void Multiply(const Matrix<float>& first, Stretches stretches, const Panels& b, float* out, int64_t out_step,
              const Epilogue& epilogue) {
  if (first.rows <= 0 || b.width == 0) return;
  HWY_DYNAMIC_DISPATCH(MultiplyStretches)(first, stretches, b, out, out_step, epilogue);
  SecondPass(first.rows, b.width, out, out_step, epilogue);
}

}  // namespace plateau::core::simd
#endif
