// Element types: their sizes, their kinds and the C++ types that hold them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/error.h"
#include "base/half.h"
#include "plateau/dtype.h"

namespace plateau::core {

// Bytes of one element in a tensor, or 0 for a number that names no dtype.
constexpr size_t ElementSize(DType dtype) {
  constexpr uint8_t kSizes[] = {0, 4, 8, 4, 1, 2, 1, 24, 8, 8, 1, 1, 1, 4, 2, 2, 2, 2, 16, 2, 16, 16, 4, 8, 1, 1};
  const auto index = static_cast<size_t>(dtype);
  return index < sizeof(kSizes) ? kSizes[index] : 0;
}

constexpr bool IsHandle(DType dtype) { return dtype == DType::kResource || dtype == DType::kVariant; }
// Whether elements can be copied as bytes.
constexpr bool IsPlain(DType dtype) { return dtype != DType::kString && !IsHandle(dtype); }
constexpr bool IsHalf(DType dtype) { return dtype == DType::kFloat16 || dtype == DType::kBFloat16; }
constexpr bool IsFloat8(DType dtype) { return dtype == DType::kFloat8E5M2 || dtype == DType::kFloat8E4M3FN; }
constexpr bool IsFloat(DType dtype) { return dtype == DType::kFloat32 || dtype == DType::kFloat64 || IsHalf(dtype); }
constexpr bool IsComplex(DType dtype) { return dtype == DType::kComplex64 || dtype == DType::kComplex128; }
constexpr bool IsSmallInteger(DType dtype) {
  return dtype == DType::kInt8 || dtype == DType::kUInt8 || dtype == DType::kInt16 || dtype == DType::kUInt16;
}
constexpr bool IsInteger(DType dtype) {
  return IsSmallInteger(dtype) || dtype == DType::kInt32 || dtype == DType::kInt64 || dtype == DType::kUInt32 ||
         dtype == DType::kUInt64;
}

// The dtype that a file's number stands for. The `_ref` forms, 100 higher, give the dtype that they refer to.
constexpr DType DTypeFromProto(int64_t number) { return static_cast<DType>(number > 100 ? number - 100 : number); }

// The inverse of DTypeName.
std::optional<DType> DTypeFromName(std::string_view name);

// The dtype whose elements are T. "base/complex.h" and "tensor/tensor.h" add theirs.
template <class T>
struct DTypeOf;
template <DType kValue>
struct DTypeIs {
  static constexpr DType value = kValue;
};
template <class T>
inline constexpr DType kDTypeOf = DTypeOf<T>::value;

// clang-format off
template <> struct DTypeOf<float> : DTypeIs<DType::kFloat32> {};
template <> struct DTypeOf<double> : DTypeIs<DType::kFloat64> {};
template <> struct DTypeOf<Float16> : DTypeIs<DType::kFloat16> {};
template <> struct DTypeOf<BFloat16> : DTypeIs<DType::kBFloat16> {};
template <> struct DTypeOf<int8_t> : DTypeIs<DType::kInt8> {};
template <> struct DTypeOf<int16_t> : DTypeIs<DType::kInt16> {};
template <> struct DTypeOf<int32_t> : DTypeIs<DType::kInt32> {};
template <> struct DTypeOf<int64_t> : DTypeIs<DType::kInt64> {};
template <> struct DTypeOf<uint8_t> : DTypeIs<DType::kUInt8> {};
template <> struct DTypeOf<uint16_t> : DTypeIs<DType::kUInt16> {};
template <> struct DTypeOf<uint32_t> : DTypeIs<DType::kUInt32> {};
template <> struct DTypeOf<uint64_t> : DTypeIs<DType::kUInt64> {};
template <> struct DTypeOf<bool> : DTypeIs<DType::kBool> {};
// clang-format on

}  // namespace plateau::core

template <>
struct fmt::formatter<plateau::DType> : plateau::core::PlainFormatter {
  auto format(plateau::DType dtype, format_context& context) const {
    return fmt::format_to(context.out(), "{}", plateau::DTypeName(dtype));
  }
};
