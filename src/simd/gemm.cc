#include "simd/gemm.h"

#include <algorithm>
#include <array>
#include <utility>

#include "simd/gemm_sparse.h"

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/gemm.cc"
#include <hwy/foreach_target.h>
#include "simd/gemm_tile-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

constexpr int kMostPanels = std::max(4, 8 / kVectorsPerPanel);
constexpr int kHalfPanel = std::max(1, kVectorsPerPanel / 2);

// The fewer its rows, the more panels a tile takes, to keep enough independent sums in flight.
constexpr int PanelsPerTile(int64_t rows) {
  if (rows == 1 && kVectorsPerPanel == 1) return kMostPanels;
  return std::clamp<int>(kAccumulators / (kVectorsPerPanel * std::min<int64_t>(rows, kTileRows)), 1, 4);
}

// A band of the left operand stays in the second-level cache.
constexpr int64_t kBandFloats = 64 << 10;
constexpr int64_t kOneStretch[] = {0};

// Indexed by (rows - 1) * (kMostPanels + 1) + panels, where no panels stands for half of one. Shapes too large for the
// registers are never asked for.
template <int... kIndex>
constexpr auto TileKernels(std::integer_sequence<int, kIndex...>) {
  constexpr auto rows = [](int index) { return index / (kMostPanels + 1) + 1; };
  constexpr auto vectors = [=](int index) {
    return std::max(kHalfPanel, kVectorsPerPanel * std::min(index % (kMostPanels + 1), PanelsPerTile(rows(index))));
  };
  return std::array{&MultiplyTiles<rows(kIndex), vectors(kIndex)>...};
}

// `block` has all columns. Its rows and its panels are shared evenly, since a small tile has few sums in flight.
void MultiplyBlock(const Strip& block, int64_t rows) {
  static constexpr auto kKernels = TileKernels(std::make_integer_sequence<int, kTileRows*(kMostPanels + 1)>());
  const int64_t tiles = (rows + kTileRows - 1) / kTileRows, tile_rows = tiles == 1 ? rows : (rows + tiles - 1) / tiles;
  const int64_t tall_rows = (rows - tiles * (tile_rows - 1)) * tile_rows, tile_panels = PanelsPerTile(tile_rows);
  const Panels& b = block.b;
  const int64_t panels = (b.width + kPanelWidth - 1) / kPanelWidth;
  const int64_t share = b.row_step != kPanelWidth ? 0 : (tile_panels * kPanelWidth * 4 + tiles - 1) / tiles;
  Strip strip = block;
  for (int64_t panel = 0, count = 0; panel < panels; panel += count) {
    const int64_t left = panels - panel, column = panel * kPanelWidth;
    count = left <= tile_panels ? left : left < 2 * tile_panels ? (left + 1) / 2 : tile_panels;
    strip.b.data = b.data + panel * b.panel_step;
    strip.b.width = std::min(count * kPanelWidth, b.width - column);
    strip.out = block.out + column;
    strip.epilogue = block.epilogue.At(column, column);
    strip.prefetch = count < left ? reinterpret_cast<const char*>(strip.b.data + count * b.panel_step) : block.prefetch;
    strip.prefetch_step = strip.prefetch == nullptr ? 0 : std::min<int64_t>(share, 64);
    if (strip.prefetch == nullptr) strip.prefetch = reinterpret_cast<const char*>(b.data);
    const int64_t taken = strip.b.width <= kHalfPanel * kLanes ? 0 : count;
    const auto kernel = [&](int64_t height) { return kKernels[(height - 1) * (kMostPanels + 1) + taken]; };
    kernel(tile_rows)(strip, 0, tall_rows);
    if (tall_rows < rows) kernel(tile_rows - 1)(strip, tall_rows, rows);
  }
}

// Cuts a product into bands of rows, and into blocks of whole stretches or of a part of one.
HWY_NOINLINE void MultiplyBlocks(const Strip& whole, int64_t rows) {
  const int64_t stretches = std::ssize(whole.stretch_offsets), total_depth = stretches * whole.depth;
  if (total_depth <= kBlockDepth && rows * total_depth <= kBandFloats) return MultiplyBlock(whole, rows);
  const auto even_share = [](int64_t count, int64_t most) {
    const int64_t shares = (count + most - 1) / most;
    return (count + shares - 1) / shares;
  };
  const int64_t depth = std::min(whole.depth, kBlockDepth);
  const int64_t group = depth < whole.depth ? 1 : even_share(stretches, kBlockDepth / depth);
  const int64_t band = (even_share(rows, kBandFloats / (group * depth)) + kTileRows - 1) / kTileRows * kTileRows;
  Strip block = whole;
  for (int64_t row = 0; row < rows; row += band) {
    const float* a = whole.row_offsets != nullptr ? whole.a : whole.a + row * whole.a_row_step;
    if (whole.row_offsets != nullptr) block.row_offsets = whole.row_offsets + row;
    block.out = whole.out + row * whole.out_step;
    for (int64_t stretch = 0; stretch < stretches; stretch += group) {
      block.stretch_offsets = whole.stretch_offsets.subspan(stretch, std::min(group, stretches - stretch));
      for (int64_t k = 0; k < whole.depth; k += depth) {
        block.a = a + k * whole.a_column_step;
        block.depth = std::min(depth, whole.depth - k);
        const int64_t begin = stretch * whole.depth + k, end = begin + std::ssize(block.stretch_offsets) * block.depth;
        block.b.data = whole.b.data + begin * whole.b.row_step;
        block.accumulate = whole.accumulate || begin > 0;
        block.epilogue = end == total_depth ? whole.epilogue.At(row * whole.out_step, 0) : Epilogue();
        block.prefetch =
            end == total_depth ? nullptr : reinterpret_cast<const char*>(whole.b.data + end * whole.b.row_step);
        MultiplyBlock(block, std::min(band, rows - row));
      }
    }
  }
}

void MultiplyPanels(const Matrix<float>& a, const Panels& b, bool accumulate, float* out, int64_t out_step,
                    const Epilogue& epilogue) {
  MultiplyBlocks(
      {a.data, nullptr, a.row_step, a.column_step, kOneStretch, a.columns, b, accumulate, out, out_step, epilogue},
      a.rows);
}

// The products of `shared` with kCount other vectors, which come in stretches of `depth`.
template <int kCount, class Other>
HWY_INLINE void Dots(const float* shared, const Other& other, int64_t depth, float* out, int64_t out_step,
                     std::span<const int64_t> stretch_offsets = kOneStretch) {
  Vec sums[kCount];
  PLATEAU_UNROLL
  for (int i = 0; i < kCount; ++i) sums[i] = Splat(0);
  for (const int64_t offset : stretch_offsets) {
    const auto add = [&](int64_t k, int64_t count) HWY_ATTR {
      const Vec x = LoadFirst(shared + k, count);
      PLATEAU_UNROLL
      for (int i = 0; i < kCount; ++i) sums[i] = hn::MulAdd(x, LoadFirst(other(i) + offset + k, count), sums[i]);
    };
    int64_t k = 0;
    for (; k + kLanes <= depth; k += kLanes) add(k, kLanes);
    if (k < depth) add(k, depth - k);
    shared += depth;
  }
  PLATEAU_UNROLL
  for (int i = 0; i < kCount; ++i) out[i * out_step] = SumLanes(sums[i]);
}

// The products of each row of `few` with each row of `many`, which is read only once.
HWY_FLATTEN void DotRows(const Matrix<float>& few, const Matrix<float>& many, float* out, int64_t few_step,
                         int64_t many_step) {
  int64_t j = 0;
  for (; j + 4 <= many.rows; j += 4) {
    for (int64_t i = 0; i < few.rows; ++i) {
      Dots<4>(
          &few(i, 0), [&](int n) { return &many(j + n, 0); }, few.columns, out + i * few_step + j * many_step,
          many_step);
    }
  }
  for (; j < many.rows; ++j) {
    for (int64_t i = 0; i < few.rows; ++i) {
      Dots<1>(
          &few(i, 0), [&](int) { return &many(j, 0); }, few.columns, out + i * few_step + j * many_step, 0);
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

HWY_FLATTEN void MultiplyPatches(const Patches& a, const Panels& b, float* out, int64_t out_step,
                                 const Epilogue& epilogue) {
  const int64_t rows = std::ssize(a.row_offsets);
  if (!b.by_columns()) {
    return MultiplyBlocks(
        {a.data, a.row_offsets.data(), 0, 1, a.stretch_offsets, a.stretch, b, false, out, out_step, epilogue}, rows);
  }
  for (int64_t row = 0, count = 0; row < rows; row += count) {
    count = rows - row >= 6 ? 6 : 1;
    const auto patch = [&](int n) { return a.data + a.row_offsets[row + n]; };
    for (int64_t i = 0; i < b.width; ++i) {
      const float* column = b.data + i * b.panel_step;
      float* sums = out + row * out_step + i;
      count == 6 ? Dots<6>(column, patch, a.stretch, sums, out_step, a.stretch_offsets)
                 : Dots<1>(column, patch, a.stretch, sums, out_step, a.stretch_offsets);
    }
  }
  FinishDots(rows, b.width, out, out_step, epilogue);
}

void MultiplyFloats(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (b.by_columns() || a.columns == 0) return MultiplyColumns(a, b, out, out_step, epilogue);
  MultiplyPanels(a, b, false, out, out_step, epilogue);
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyPatches);
HWY_EXPORT(MultiplyPanels);

static void SecondPass(int64_t rows, int64_t width, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (!epilogue.needs_second_pass()) return;
  if (out_step == width) return Map(epilogue.activation, out, out, rows * width, epilogue.alpha);
  for (int64_t row = 0; row < rows; ++row) {
    Map(epilogue.activation, out + row * out_step, out + row * out_step, width, epilogue.alpha);
  }
}

void MultiplyAdd(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step) {
  if (a.rows > 0) HWY_DYNAMIC_DISPATCH(MultiplyPanels)(a, b, true, out, out_step, Epilogue());
}

void Multiply(const Matrix<float>& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (a.rows == 0 || b.width == 0) return;
  if (const int64_t done = MultiplySparseRows(a, b, out, out_step, epilogue); done < a.rows) {
    HWY_DYNAMIC_DISPATCH(MultiplyFloats)
    (a.Rows(done, a.rows), b, out + done * out_step, out_step, epilogue.At(done * out_step, 0));
  }
  SecondPass(a.rows, b.width, out, out_step, epilogue);
}

void Multiply(const Patches& a, const Panels& b, float* out, int64_t out_step, const Epilogue& epilogue) {
  if (a.row_offsets.empty() || b.width == 0) return;
  HWY_DYNAMIC_DISPATCH(MultiplyPatches)(a, b, out, out_step, epilogue);
  SecondPass(std::ssize(a.row_offsets), b.width, out, out_step, epilogue);
}

}  // namespace plateau::core::simd
#endif
