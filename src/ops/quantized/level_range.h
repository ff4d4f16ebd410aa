// For the `Quantized*` ops, whose tensors each come with the floats that their lowest and highest levels stand for.
//
// Every formula has TensorFlow's order and its mix of float and double, since a last bit decides between two levels.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <string_view>

#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {

struct LevelRange {
  // From inputs that each hold one float. `dtype` is qint8, quint8 or qint32.
  static LevelRange Read(const KernelContext& c, DType dtype, int min_input, int max_input);
  static LevelRange Read(const KernelContext& c, DType dtype, int first) { return Read(c, dtype, first, first + 1); }
  // That of the sums of products of two tensors' levels.
  static LevelRange OfProducts(const LevelRange& a, const LevelRange& b);

  // Sets this output and the next.
  void Write(KernelContext& c, int first = 1) const;
  const LevelRange& RequireWidth() const;

  int64_t lowest() const { return dtype == DType::kQUInt8 ? 0 : -steps() / 2; }
  int64_t highest() const { return lowest() + steps() - 1; }
  int64_t steps() const { return dtype == DType::kQInt32 ? int64_t{1} << 32 : 256; }

  // These compute in double.
  float Value(int32_t level) const;
  int64_t UnclampedLevel(float value) const;
  int32_t Level(float value) const;
  int32_t ZeroPoint() const { return static_cast<int32_t>(UnclampedLevel(0)); }

  DType dtype;
  float min;
  float max;
};

// TensorFlow's other pair of conversions, which compute in float32.
class FloatLevels {
 public:
  explicit FloatLevels(const LevelRange& range);

  float Value(int32_t level) const { return base_ + static_cast<float>(level) * step_; }
  int32_t Level(float value) const;

 private:
  float step_, base_, scale_, shift_, lowest_, highest_;
};

// TensorFlow's casts of a qint32 pass through float32, so a level above 2^24 loses its last bits.
inline int64_t AsCast(int32_t level) { return static_cast<int64_t>(static_cast<float>(level)); }

// The dtype of this attribute. One that is not listed is UNIMPLEMENTED.
DType TypeAmong(const Attrs& attrs, std::string_view name, std::initializer_list<DType> dtypes);

// The elements of a quantised tensor, as the integers that store them.
template <class T>
std::span<const T> LevelsOf(const Tensor& tensor) {
  return {reinterpret_cast<const T*>(tensor.bytes()), static_cast<size_t>(tensor.size())};
}
template <class T>
std::span<T> MutableLevelsOf(Tensor& tensor) {
  return {reinterpret_cast<T*>(tensor.mutable_bytes()), static_cast<size_t>(tensor.size())};
}

// The rule for shapes of an op that gives a tensor and its range.
template <void (*kRule)(ShapeContext&)>
void WithRange(ShapeContext& c) {
  for (const int output : {1, 2}) c.Set(output, Dims());
  kRule(c);
}

}  // namespace plateau::core
