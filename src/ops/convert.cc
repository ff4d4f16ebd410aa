#include "ops/convert.h"

#include <cstring>
#include <type_traits>

#include "base/arithmetic.h"
#include "base/complex.h"
#include "base/float8.h"
#include "base/pace.h"
#include "base/quantized.h"
#include "ops/dispatch.h"
#include "simd/batches.h"
#include "simd/convert.h"

namespace plateau::core {
namespace {

using CastTypes =
    Join<RealTypes, Types<bool, int8_t, uint8_t, int16_t, uint16_t, Float16, BFloat16, Complex64, Complex128>>;
using Float8Types = Types<Float8E5M2, Float8E4M3FN>;
using AnyFloatTypes = Join<Types<float, double, Float16, BFloat16>, Float8Types>;

// Values out of range give what TensorFlow's casts compile to on x86, on every CPU.
template <class To>
To FloatToInteger(double value) {
  if constexpr (std::is_same_v<To, uint64_t>) {
    constexpr double kHalfRange = 0x1p63;
    if (value >= kHalfRange) return static_cast<uint64_t>(Truncate<int64_t>(value - kHalfRange)) ^ (uint64_t{1} << 63);
  }
  if constexpr (sizeof(To) == 8 || std::is_same_v<To, uint32_t>) {
    return static_cast<To>(Truncate<int64_t>(value));
  } else {
    return static_cast<To>(Truncate<int32_t>(value));
  }
}

template <class To, class From>
To Convert(From value) {
  if constexpr (IsHalf(kDTypeOf<From>) || IsFloat8(kDTypeOf<From>)) {
    return Convert<To>(static_cast<float>(value));
  } else if constexpr (kIsComplex<From> && kIsComplex<To>) {
    return static_cast<To>(value);
  } else if constexpr (kIsComplex<From>) {
    return Convert<To>(value.real());
  } else if constexpr (kIsComplex<To>) {
    return To(static_cast<typename To::value_type>(value), 0);
  } else if constexpr (IsHalf(kDTypeOf<To>)) {
    return To(static_cast<float>(value));
  } else if constexpr (std::is_same_v<To, bool>) {
    return value != 0;
  } else if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    return FloatToInteger<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void ConvertLoop(const std::byte* from, std::byte* to, int64_t count) {
  // A feed may hold any byte for a bool.
  using Stored = std::conditional_t<std::is_same_v<From, bool>, uint8_t, From>;
  const auto* values = reinterpret_cast<const Stored*>(from);
  const auto element = [values](int64_t i) {
    if constexpr (std::is_same_v<From, bool>) {
      return Convert<To>(values[i] > 1 ? uint8_t{1} : values[i]);
    } else {
      return Convert<To>(values[i]);
    }
  };
  To* out = reinterpret_cast<To*>(to);
  // Masks, counts, pixels and features, which models convert on every call.
  constexpr bool kFromInteger = std::is_integral_v<From> && (std::is_same_v<To, float> || std::is_same_v<To, int32_t>);
  if constexpr (requires { simd::Convert(values, out, count); }) {
    simd::Convert(values, out, count);
  } else if constexpr (kFromInteger || (std::is_floating_point_v<From> && std::is_floating_point_v<To>)) {
    simd::FillInBatches(out, count, element);
  } else {
    for (int64_t i = 0; i < count; ++i) out[i] = element(i);
  }
}

template <class Sources, class Targets>
auto LoopAmong(DType source, DType target) {
  return VisitType(Sources(), source, [target]<class From>() {
    return VisitType(Targets(), target, []<class To>() { return &ConvertLoop<To, From>; });
  });
}

}  // namespace

void RequireCast(DType from, DType to) {
  // In TensorFlow only a float can become a float8.
  const bool exists = IsPlain(from) && IsPlain(to) && (!IsFloat8(to) || IsAnyFloat(from));
  if (!exists) throw Unimplemented("there is no cast from {} to {}", from, to);
}

void ConvertElements(const Tensor& from, Tensor& to) {
  RequireCast(from.dtype(), to.dtype());
  const DType source = StorageOf(from.dtype()), target = StorageOf(to.dtype());
  if (source == target) {
    if (from.size() > 0) std::memmove(to.mutable_bytes(), from.bytes(), from.byte_size());
    return;
  }
  const auto loop = IsFloat8(target)   ? LoopAmong<AnyFloatTypes, Float8Types>(source, target)
                    : IsFloat8(source) ? LoopAmong<Float8Types, CastTypes>(source, target)
                                       : LoopAmong<CastTypes, CastTypes>(source, target);
  InPieces(from.size(), [&](int64_t begin, int64_t end) {
    loop(from.bytes() + begin * ElementSize(source), to.mutable_bytes() + begin * ElementSize(target), end - begin);
  });
}

}  // namespace plateau::core
