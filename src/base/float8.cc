#include "base/float8.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace plateau::core {
namespace {

template <int kFractionBits, int kBias>
uint8_t Narrow(double value, uint64_t overflow, uint64_t nan) {
  constexpr uint64_t kImplicitOne = uint64_t{1} << 52;
  const auto word = std::bit_cast<uint64_t>(value);
  const uint64_t sign = word >> 56 & 0x80;
  if (std::isnan(value)) return static_cast<uint8_t>(sign | nan);
  const int exponent = static_cast<int>(word >> 52 & 0x7ff) - 1023 + kBias;
  const int shift = std::min(52 - kFractionBits + std::max(1 - exponent, 0), 63);
  const uint64_t significand = (word & (kImplicitOne - 1)) | kImplicitOne;
  const uint64_t rounded = (significand + (uint64_t{1} << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift;
  // The implicit one of a normal number adds one to the exponent, and so does a carry.
  const uint64_t magnitude = (static_cast<uint64_t>(std::max(exponent - 1, 0)) << kFractionBits) + rounded;
  return static_cast<uint8_t>(sign | std::min(magnitude, overflow));
}

float HalfWithBits(int bits) { return static_cast<float>(std::bit_cast<Float16>(static_cast<uint16_t>(bits))); }

}  // namespace

Float8E5M2::Float8E5M2(double value) : bits(Narrow<2, 15>(value, 0x7c, 0x7e)) {}

Float8E5M2::operator float() const { return HalfWithBits(bits << 8); }

Float8E4M3FN::Float8E4M3FN(double value) : bits(Narrow<3, 7>(value, 0x7f, 0x7f)) {}

Float8E4M3FN::operator float() const {
  const int sign = (bits & 0x80) << 8, magnitude = bits & 0x7f;
  // The bias of a float16 is 8 more.
  return HalfWithBits(sign | (magnitude == 0x7f ? 0x7e00 : magnitude << 7)) * 256;
}

}  // namespace plateau::core
