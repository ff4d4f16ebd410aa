#include "ops/math/broadcast.h"

#include <algorithm>

#include "base/pace.h"

namespace plateau::core {
namespace {

// The dimension that is `back` axes before the last.
int64_t DimFromEnd(const Shape& shape, int back) {
  return back < shape.rank() ? shape.dims()[shape.rank() - 1 - back] : 1;
}

}  // namespace

std::optional<Shape> TryBroadcastShapes(const Shape& a, const Shape& b) {
  std::optional<Shape> result(std::in_place);
  for (int back = std::max(a.rank(), b.rank()) - 1; back >= 0; --back) {
    const int64_t x = DimFromEnd(a, back), y = DimFromEnd(b, back);
    if (x != y && x != 1 && y != 1) return std::nullopt;
    result->Append(x == 1 ? y : x);
  }
  return result;
}

Shape BroadcastShapes(const Shape& a, const Shape& b) {
  const std::optional<Shape> result = TryBroadcastShapes(a, b);
  if (!result) throw InvalidArgument("expected shapes that broadcast, got {} and {}", a, b);
  return *result;
}

BroadcastPlan::BroadcastPlan(const Shape& result, std::initializer_list<const Shape*> operands) {
  int64_t dense_steps[kMaxBroadcastOperands] = {1, 1, 1};
  for (int back = 0; back < result.rank(); ++back) {
    Axis axis{DimFromEnd(result, back), {}};
    if (axis.size == 1) continue;
    bool merges = rank_ > 0;
    for (int i = 0; const Shape* operand : operands) {
      if (DimFromEnd(*operand, back) != 1) {
        axis.steps[i] = dense_steps[i];
        dense_steps[i] *= axis.size;
      }
      merges = merges && (axis.steps[i] == 0) == (axes_[rank_ - 1].steps[i] == 0);
      ++i;
    }
    if (merges) {
      axes_[rank_ - 1].size *= axis.size;
    } else {
      axes_[rank_++] = axis;
    }
  }
  while (rank_ < 2) axes_[rank_++] = {1, {}};
}

void BroadcastPlan::ForEachBlock(int64_t begin, int64_t end, Callback<void(const BroadcastBlock&)> visit) const {
  const int64_t width = axes_[0].size, height = axes_[1].size;
  BroadcastBlock block;
  for (block.first = begin; block.first < end; block.first += block.rows * block.columns) {
    for (int i = 0; i < kMaxBroadcastOperands; ++i) block.sources[i] = {0, axes_[1].steps[i], axes_[0].steps[i]};
    int64_t position[kMaxRank] = {};
    int axis = 0;
    for (int64_t rest = block.first; rest > 0; rest /= axes_[axis++].size) {
      position[axis] = rest % axes_[axis].size;
      for (int i = 0; i < kMaxBroadcastOperands; ++i) block.sources[i].first += position[axis] * axes_[axis].steps[i];
    }
    const int64_t left = end - block.first;
    block.columns = std::min(width - position[0], left);
    block.rows = block.columns < width ? 1 : height - position[1];
    if (block.rows * block.columns > left) block.rows = left / width;
    visit(block);
  }
}

void BroadcastPlan::ForEachElement(int64_t begin, int64_t end, Callback<void(int64_t, const int64_t*)> visit) const {
  ForEachBlock(begin, end, [&](const BroadcastBlock& block) {
    for (const int64_t row : Paced(block.rows)) {
      for (const int64_t column : Paced(block.columns)) {
        int64_t indices[kMaxBroadcastOperands];
        for (int i = 0; i < kMaxBroadcastOperands; ++i) indices[i] = block.sources[i].At(row, column);
        visit(block.first + row * block.columns + column, indices);
      }
    }
  });
}

}  // namespace plateau::core
