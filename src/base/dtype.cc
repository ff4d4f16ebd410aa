#include "base/dtype.h"

#include <iterator>

namespace plateau {
namespace {

constexpr std::string_view kNames[] = {
    "invalid",    "float32", "float64",  "int32",   "uint8",  "int16",    "int8",        "string",       "complex64",
    "int64",      "bool",    "qint8",    "quint8",  "qint32", "bfloat16", "qint16",      "quint16",      "uint16",
    "complex128", "float16", "resource", "variant", "uint32", "uint64",   "float8_e5m2", "float8_e4m3fn"};
// TensorFlow's next dtypes, which Plateau lacks and names only in errors.
constexpr std::string_view kLackedNames[] = {
    "float8_e4m3fnuz", "float8_e4m3b11fnuz", "float8_e5m2fnuz", "int4", "uint4", "int2", "uint2"};

}  // namespace

std::string_view DTypeName(DType dtype) {
  const auto index = static_cast<size_t>(dtype);
  if (index < std::size(kNames)) return kNames[index];
  return index - std::size(kNames) < std::size(kLackedNames) ? kLackedNames[index - std::size(kNames)] : "unknown";
}

std::optional<DType> core::DTypeFromName(std::string_view name) {
  for (size_t index = 0; index < std::size(kNames); ++index) {
    if (kNames[index] == name) return static_cast<DType>(index);
  }
  return std::nullopt;
}

}  // namespace plateau
