#include "ops/array/combine.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/complex.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

// Variables are updated in place, so these loops cannot count on the kWidens traits.
using CombinableTypes =
    Join<RealTypes, Types<Float16, BFloat16, int8_t, uint8_t, int16_t, uint16_t, bool, Complex64, Complex128>>;

template <Combine kHow, class T>
T Apply(T a, T b) {
  if constexpr (IsHalf(kDTypeOf<T>)) {
    return T(Apply<kHow>(static_cast<float>(a), static_cast<float>(b)));
  } else if constexpr (kHow == Combine::kAdd) {
    return WrappingAdd(a, b);
  } else if constexpr (kHow == Combine::kSubtract) {
    return WrappingSubtract(a, b);
  } else if constexpr (kHow == Combine::kMultiply) {
    return WrappingMultiply(a, b);
  } else if constexpr (kHow == Combine::kDivide) {
    if constexpr (std::is_integral_v<T> && std::is_signed_v<T>) {
      if (b == -1) return WrappingSubtract(T(), a);  // The lowest value divided by -1 traps.
    }
    return static_cast<T>(a / b);
  } else if constexpr (kHow == Combine::kMin || kHow == Combine::kMax) {
    return kHow == Combine::kMin ? std::min(a, b) : std::max(a, b);
  } else if constexpr (kHow == Combine::kMinOrNew || kHow == Combine::kMaxOrNew) {
    return kHow == Combine::kMinOrNew ? std::min(b, a) : std::max(b, a);
  } else {
    return std::isnan(a) ? a : kHow == Combine::kMinOrNaN ? std::min(b, a) : std::max(b, a);
  }
}

template <Combine kHow, class T>
void CombineRow(const T* __restrict from, T* __restrict to, int64_t width) {
  int64_t i = 0;
  if constexpr (std::is_same_v<T, float>) {
    // Blocks of a fixed length are what the compiler vectorises at -O2.
    for (; i + 4 <= width; i += 4) {
      for (int k = 0; k < 4; ++k) to[i + k] = Apply<kHow>(to[i + k], from[i + k]);
    }
  }
  for (; i < width; ++i) to[i] = Apply<kHow>(to[i], from[i]);
}

template <Combine kHow, class T>
void CombineAll(const Tensor& from, std::span<const int64_t> from_rows, Tensor& to, std::span<const int64_t> to_rows,
                int64_t width) {
  const T* read = from.Values<T>().data();
  T* write = to.MutableValues<T>().data();
  const auto source = [&](size_t i) { return read + (from_rows.empty() ? i : from_rows[i]) * width; };
  if constexpr (kHow == Combine::kDivide && std::is_integral_v<T>) {
    for (const size_t i : Paced(to_rows.size())) {
      if (std::count(source(i), source(i) + width, T()) > 0) throw InvalidArgument("integer division by zero");
    }
  }
  constexpr size_t kLookAhead = 16;
  Pace pace;
  for (size_t i = 0; i < to_rows.size(); ++i) {
    if (i + kLookAhead < from_rows.size()) __builtin_prefetch(source(i + kLookAhead));
    if (to_rows[i] < 0) continue;
    T* row = write + to_rows[i] * width;
    if (width <= kWorkBetweenChecks) {
      CombineRow<kHow>(source(i), row, width);
      pace.Step(width);
    } else {
      InPieces(width, [&](int64_t at, int64_t end) { CombineRow<kHow>(source(i) + at, row + at, end - at); });
    }
  }
}

template <class T>
T Identity(Combine how) {
  const bool is_min = how == Combine::kMin || how == Combine::kMinOrNew;
  if (!is_min && how != Combine::kMax && how != Combine::kMaxOrNew) {
    return static_cast<T>(how == Combine::kMultiply || how == Combine::kDivide ? 1.0F : 0.0F);
  }
  if constexpr (IsHalf(kDTypeOf<T>)) {
    constexpr float kHighest = std::is_same_v<T, Float16> ? 0x1.ffcp15F : 0x1.fep127F;
    return T(is_min ? kHighest : -kHighest);
  } else {
    return is_min ? std::numeric_limits<T>::max() : std::numeric_limits<T>::lowest();
  }
}

using Loop = decltype(&CombineAll<Combine::kAdd, float>);

Loop FindLoop(Combine how, DType dtype) {
  return VisitType(CombinableTypes(), dtype, [=]<class T>() -> Loop {
    if (how == Combine::kAdd) return CombineAll<Combine::kAdd, T>;
    if (how == Combine::kSubtract) return CombineAll<Combine::kSubtract, T>;
    if constexpr (!std::is_same_v<T, bool>) {
      if (how == Combine::kMultiply) return CombineAll<Combine::kMultiply, T>;
      if (how == Combine::kDivide) return CombineAll<Combine::kDivide, T>;
    }
    if constexpr (!kIsComplex<T>) {
      if constexpr (!std::is_integral_v<T>) {
        if (how == Combine::kMinOrNew) return CombineAll<Combine::kMinOrNew, T>;
        if (how == Combine::kMaxOrNew) return CombineAll<Combine::kMaxOrNew, T>;
        if (how == Combine::kMinOrNaN) return CombineAll<Combine::kMinOrNaN, T>;
        if (how == Combine::kMaxOrNaN) return CombineAll<Combine::kMaxOrNaN, T>;
      }
      if (how == Combine::kMin || how == Combine::kMinOrNew || how == Combine::kMinOrNaN)
        return CombineAll<Combine::kMin, T>;
      if (how == Combine::kMax || how == Combine::kMaxOrNew || how == Combine::kMaxOrNaN)
        return CombineAll<Combine::kMax, T>;
    }
    ThrowUnsupportedDType(dtype);
  });
}

}  // namespace

void RequireCombinable(Combine how, DType dtype) {
  if (how != Combine::kAssign) FindLoop(how, dtype);
}

void FillIdentity(Combine how, Tensor& tensor) {
  if (how == Combine::kAdd) return FillZeros(tensor);
  VisitType(CombinableTypes(), tensor.dtype(), [&]<class T>() {
    const T identity = Identity<T>(how);
    FillElements(Tensor::Borrow(tensor.dtype(), {}, &identity), tensor, 0, tensor.size());
  });
}

void CombineRows(Combine how, const Tensor& from, std::span<const int64_t> from_rows, Tensor& to,
                 std::span<const int64_t> to_rows, int64_t width) {
  if (width == 0) return;
  if (how != Combine::kAssign) return FindLoop(how, to.dtype())(from, from_rows, to, to_rows, width);
  for (const size_t i : Paced(to_rows.size())) {
    const int64_t row = from_rows.empty() ? static_cast<int64_t>(i) : from_rows[i];
    if (width >= 16) CountWork(width);
    if (to_rows[i] >= 0) CopyElements(from, row * width, to, to_rows[i] * width, width);
  }
}

}  // namespace plateau::core
