#include "ops/quantized/level_range.h"

#include <algorithm>
#include <cmath>

namespace plateau::core {
namespace {

float ReadLimit(const KernelContext& c, int input) {
  if (c.Input(input).size() != 1)
    throw InvalidArgument("input {}: expected one limit of a range, got shape {}", input, c.Input(input).shape());
  return c.Input(input).Values<float>()[0];
}

// From the lowest level to one past the highest.
double Span(const LevelRange& range) {
  const auto steps = static_cast<double>(range.steps());
  return (range.max - range.min) * (steps / (steps - 1));
}

}  // namespace

LevelRange LevelRange::Read(const KernelContext& c, DType dtype, int min_input, int max_input) {
  return {dtype, ReadLimit(c, min_input), ReadLimit(c, max_input)};
}

LevelRange LevelRange::OfProducts(const LevelRange& a, const LevelRange& b) {
  const float step = (a.max - a.min) / 255 * ((b.max - b.min) / 255);
  return {DType::kQInt32, step * -0x1p31F, step * 0x1p31F};
}

void LevelRange::Write(KernelContext& c, int first) const {
  c.Output<float>(first, {})[0] = min;
  c.Output<float>(first + 1, {})[0] = max;
}

const LevelRange& LevelRange::RequireWidth() const {
  if (max > min) return *this;
  throw InvalidArgument("expected a range whose maximum is above its minimum, got {} to {}", min, max);
}

float LevelRange::Value(int32_t level) const {
  if (min == max) return min;
  const double step = Span(*this) / static_cast<double>(steps());
  const float base = std::round(min / static_cast<float>(step)) * static_cast<float>(step);
  return static_cast<float>(base + static_cast<double>(AsCast(level) - lowest()) * step);
}

int64_t LevelRange::UnclampedLevel(float value) const {
  if (min == max) return lowest();
  const double scale = static_cast<double>(steps()) / Span(*this);
  return WrappingAdd(Truncate<int64_t>(std::round(value * scale) - std::round(min * scale)), lowest());
}

int32_t LevelRange::Level(float value) const {
  return static_cast<int32_t>(std::clamp(UnclampedLevel(value), lowest(), highest()));
}

FloatLevels::FloatLevels(const LevelRange& range)
    : lowest_(static_cast<float>(range.lowest())),
      highest_(std::min(static_cast<float>(range.highest()), 0x1.fffffep30F)) {
  const auto gaps = static_cast<double>(range.steps() - 1);
  const bool is_point = range.min == range.max;
  step_ = static_cast<float>((range.max - range.min) / gaps);
  base_ = (is_point ? range.min : std::round(range.min / step_) * step_) - lowest_ * step_;
  scale_ = is_point ? 0 : static_cast<float>(gaps / (range.max - range.min));
  shift_ = std::round(range.min * scale_) - lowest_;
}

int32_t FloatLevels::Level(float value) const {
  const float level = std::round(value * scale_) - shift_;
  return static_cast<int32_t>(level > lowest_ ? std::min(level, highest_) : lowest_);
}

DType TypeAmong(const Attrs& attrs, std::string_view name, std::initializer_list<DType> dtypes) {
  const DType dtype = attrs.Type(name);
  if (std::ranges::count(dtypes, dtype) == 0) ThrowUnsupportedDType(dtype);
  return dtype;
}

}  // namespace plateau::core
