#include "simd/scatter.h"

#include <algorithm>

// clang-format off
#include "simd/targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "simd/scatter.cc"
#include <hwy/foreach_target.h>
#include "simd/epilogue-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace plateau::core::simd::HWY_NAMESPACE {
namespace {

void AddStretches(std::span<const Scattered> stretches, const float* values, float* sums) {
  // Neighbours overlap, and a load of part of a recent store has to wait for it.
  for (size_t parity = 0; parity < 2; ++parity) {
    for (size_t index = parity; index < stretches.size(); index += 2) {
      const float* from = values + stretches[index].from;
      float* to = sums + stretches[index].to;
      const int64_t count = stretches[index].count;
      int64_t i = 0;
      for (; i + kLanes <= count; i += kLanes) Store(Load(to + i) + Load(from + i), to + i);
      for (; i < count; ++i) to[i] += from[i];
    }
  }
}

void FinishRows(const Epilogue epilogue, const float* sums, float* out, int64_t rows, int64_t columns) {
  constexpr int64_t kBand = 32;
  for (int64_t first = 0; first < rows; first += kBand) {
    for (int64_t column = 0; column < columns; column += kLanes) {
      const ColumnEpilogue finisher(epilogue, column, columns - column);
      for (int64_t row = first; row < std::min(rows, first + kBand); ++row)
        finisher.Finish(LoadFirst(sums + row * columns + column, columns - column), out, row * columns + column);
    }
  }
}

}  // namespace
}  // namespace plateau::core::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace plateau::core::simd {

HWY_EXPORT(AddStretches);
HWY_EXPORT(FinishRows);

void AddScattered(std::span<const Scattered> stretches, const float* values, float* sums) {
  HWY_DYNAMIC_DISPATCH(AddStretches)(stretches, values, sums);
}

void ApplyEpilogue(const Epilogue& epilogue, const float* sums, float* out, int64_t rows, int64_t columns) {
  HWY_DYNAMIC_DISPATCH(FinishRows)(epilogue, sums, out, rows, columns);
  if (epilogue.needs_second_pass()) Map(epilogue.activation, out, out, rows * columns, epilogue.alpha);
}

}  // namespace plateau::core::simd
#endif
