#include "ops/retrieval/points.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "simd/distances.h"
#include "tensor/copy.h"

namespace plateau::core::scann {
namespace {

constexpr int64_t kPiece = 64;  // The points that are measured in one go.

// Ties go away from zero, and no finite number becomes infinite.
float RoundToBFloat16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const auto rounded = std::bit_cast<float>((bits + 0x8000) & 0xFFFF0000);
  return std::isnan(value) ? value : std::isinf(rounded) ? std::bit_cast<float>(bits & 0xFFFF0000) : rounded;
}

void RequireMatrix(const Tensor& points) {
  if (points.rank() != 2 || points.dim(0) > INT32_MAX || points.dim(1) == 0)
    throw InvalidArgument("expected a matrix of points, got {}", points);
}

}  // namespace

float SquaredNorm(std::span<const float> values) {
  CountShortLoop(std::ssize(values));
  return static_cast<float>(
      std::accumulate(values.begin(), values.end(), 0.0, [](double sum, double x) { return sum + x * x; }));
}

Points::Points(Tensor floats, Precision precision, Distance distance, const Account& account)
    : values_(std::move(floats)), distance_(distance) {
  RequireMatrix(values_);
  if (precision == Precision::kInt8) RoundToBytes(account);
  if (precision != Precision::kBFloat16) return;
  values_ = Copy(account, values_);
  for (float& value : Paced(values_.MutableValues<float>())) value = RoundToBFloat16(value);
}

Points::Points(Tensor bytes, Tensor multipliers, Tensor squared_norms, Distance distance)
    : values_(std::move(bytes)),
      multipliers_(std::move(multipliers)),
      squared_norms_(std::move(squared_norms)),
      distance_(distance) {
  RequireMatrix(values_);
  if (multipliers_.size() != width() || (distance == Distance::kSquaredL2 && squared_norms_.size() != count()))
    throw InvalidArgument("the points {} have the multipliers {} and the norms {}", values_, multipliers_,
                          squared_norms_);
}

void Points::RoundToBytes(const Account& account) {
  const Tensor source = std::exchange(values_, Tensor::Allocate(account, DType::kInt8, values_.shape()));
  const std::span<const float> floats = source.Values<float>();
  multipliers_ = Tensor::Allocate(account, DType::kFloat32, {width()});
  squared_norms_ = Tensor::Allocate(account, DType::kFloat32, {count()});
  const std::span<float> multipliers = multipliers_.MutableValues<float>();
  PacedFill(multipliers, 0.F);
  for (const int64_t i : Paced(source.size()))
    multipliers[i % width()] = std::max(multipliers[i % width()], std::abs(floats[i]));
  for (float& multiplier : Paced(multipliers)) multiplier = multiplier == 0 ? 1 : INT8_MAX / multiplier;
  const std::span<int8_t> bytes = values_.MutableValues<int8_t>();
  for (const int64_t i : Paced(source.size())) {
    const float rounded = std::round(floats[i] * multipliers[i % width()]);
    bytes[i] = static_cast<int8_t>(std::abs(rounded) <= INT8_MAX ? rounded : 0);
  }
  for (const int64_t row : Paced(count()))
    squared_norms_.MutableValues<float>()[row] = SquaredNorm(floats.subspan(row * width(), width()));
}

Points::Query Points::Prepare(std::span<const float> query, ChargedVector<float>& buffer) const {
  if (values_.dtype() == DType::kFloat32) return {query};
  buffer.resize(query.size());
  const std::span<const float> multipliers = multipliers_.Values<float>();
  for (const int64_t i : Paced(width())) buffer[i] = query[i] * (1 / multipliers[i]);
  return {buffer, SquaredNorm(query)};
}

void Points::Measure(const Query& query, std::span<const int32_t> rows, float* distances) const {
  CountWork(std::ssize(rows) * (width() / 8 + 1));
  if (values_.dtype() == DType::kInt8) {
    simd::DotProducts(query.values, values_.Values<int8_t>().data(), rows, distances);
  } else if (distance_ == Distance::kDotProduct) {
    simd::DotProducts(query.values, values_.Values<float>().data(), rows, distances);
  } else {
    return simd::SquaredDistances(query.values, values_.Values<float>().data(), rows, distances);
  }
  if (distance_ == Distance::kDotProduct) {
    std::transform(distances, distances + rows.size(), distances, std::negate<>());
    return;
  }
  const std::span<const float> norms = squared_norms_.Values<float>();
  for (size_t i = 0; i < rows.size(); ++i) distances[i] = query.squared_norm + norms[rows[i]] - 2 * distances[i];
}

void Points::Offer(const Query& query, std::span<const int32_t> rows, Nearest& nearest) const {
  float distances[kPiece];
  for (int64_t first = 0; first < std::ssize(rows); first += kPiece) {
    const std::span<const int32_t> piece = rows.subspan(first, std::min(kPiece, std::ssize(rows) - first));
    Measure(query, piece, distances);
    for (size_t i = 0; i < piece.size(); ++i) nearest.Offer(distances[i], piece[i]);
  }
}

void Points::OfferAll(const Query& query, Nearest& nearest, std::span<const int32_t> ids) const {
  float distances[kPiece];
  int32_t rows[kPiece];
  for (int64_t first = 0; first < count(); first += kPiece) {
    const int64_t size = std::min(kPiece, count() - first);
    for (int64_t i = 0; i < size; ++i) rows[i] = static_cast<int32_t>(first + i);
    Measure(query, {rows, static_cast<size_t>(size)}, distances);
    for (int64_t i = 0; i < size; ++i) nearest.Offer(distances[i], ids.empty() ? rows[i] : ids[rows[i]]);
  }
}

}  // namespace plateau::core::scann
