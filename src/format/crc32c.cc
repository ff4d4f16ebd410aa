#include "format/crc32c.h"

#include <array>
#include <cstring>

#include "format/proto_reader.h"

#if defined(__x86_64__)
#include <nmmintrin.h>
#endif

namespace plateau::core {
namespace {

constexpr uint32_t TimesX(uint32_t state) {
  constexpr uint32_t kPolynomial = 0x82f63b78;
  return (state >> 1) ^ (state & 1 ? kPolynomial : 0);
}

// kTables[n][b] is the effect of the byte b when n more bytes follow it.
constexpr auto kTables = [] {
  std::array<std::array<uint32_t, 256>, 8> tables = {};
  for (uint32_t byte = 0; byte < 256; ++byte) {
    uint32_t state = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) state = TimesX(state);
      table[byte] = state;
    }
  }
  return tables;
}();

#if defined(__x86_64__)
// The product of two polynomials, modulo that of the CRC. The highest bit is the constant term.
constexpr uint32_t MultiplyPolynomials(uint32_t a, uint32_t b) {
  uint32_t product = 0;
  for (; a != 0; a <<= 1, b = TimesX(b)) product ^= a >> 31 ? b : 0;
  return product;
}

constexpr size_t kCrcLane = 8192;

// Multiplying a state by this has the effect of a lane of zeros.
constexpr uint32_t kSkipCrcLane = [] {
  uint32_t power = 1U << 30;
  for (size_t bits = 1; bits < 8 * kCrcLane; bits *= 2) power = MultiplyPolynomials(power, power);
  return power;
}();

[[gnu::target("sse4.2")]] uint32_t HardwareCrc32c(std::string_view bytes, uint32_t crc) {
  uint64_t state = ~crc;
  // An instruction takes three cycles, and one can start in each.
  for (; bytes.size() >= 3 * kCrcLane; bytes.remove_prefix(3 * kCrcLane)) {
    const auto word = [&](size_t at) {
      uint64_t value = 0;
      std::memcpy(&value, bytes.data() + at, sizeof(value));
      return value;
    };
    uint64_t second = 0, third = 0;
    for (size_t at = 0; at < kCrcLane; at += 8) {
      state = _mm_crc32_u64(state, word(at));
      second = _mm_crc32_u64(second, word(kCrcLane + at));
      third = _mm_crc32_u64(third, word(2 * kCrcLane + at));
    }
    state = MultiplyPolynomials(kSkipCrcLane, MultiplyPolynomials(kSkipCrcLane, state) ^ second) ^ third;
  }
  while (bytes.size() >= 8) state = _mm_crc32_u64(state, TakeFixed<uint64_t>(bytes));
  for (const char byte : bytes) state = _mm_crc32_u8(state, byte);
  return ~static_cast<uint32_t>(state);
}
#endif

}  // namespace

uint32_t PortableCrc32c(std::string_view bytes, uint32_t crc) {
  uint32_t state = ~crc;
  while (bytes.size() >= 8) {
    const uint64_t word = TakeFixed<uint64_t>(bytes) ^ state;
    state = 0;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i) state ^= kTables[7 - i][(word >> 8 * i) & 0xff];
  }
  for (const char byte : bytes) state = (state >> 8) ^ kTables[0][(state ^ byte) & 0xff];
  return ~state;
}

uint32_t Crc32c(std::string_view bytes, uint32_t crc) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("sse4.2")) return HardwareCrc32c(bytes, crc);
#endif
  return PortableCrc32c(bytes, crc);
}

}  // namespace plateau::core
