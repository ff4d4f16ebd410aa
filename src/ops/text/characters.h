// Characters as TensorFlow Text 2.19 knows them, which is by Unicode 12.1. A newer table would give other tokens.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ops/strings/utf.h"

namespace plateau::core {

// A set of these bits. tools/text_tables.py has them in the same order.
using CharacterTraits = uint16_t;
inline constexpr CharacterTraits kChangedByNfd = 1 << 0;
inline constexpr CharacterTraits kChangedByNfkd = 1 << 1;
inline constexpr CharacterTraits kChangedByNfc = 1 << 2;
inline constexpr CharacterTraits kChangedByNfkc = 1 << 3;
inline constexpr CharacterTraits kChangedByFolding = 1 << 4;
inline constexpr CharacterTraits kErasedByFolding = 1 << 5;
inline constexpr CharacterTraits kIsMark = 1 << 6;  // Has a combining class, and no decomposition.
inline constexpr CharacterTraits kComposesWithPrevious = 1 << 7;
inline constexpr CharacterTraits kJoinsNextInNfc = 1 << 8;  // What follows may change how it is normalised.
inline constexpr CharacterTraits kJoinsNextInNfkc = 1 << 9;
inline constexpr CharacterTraits kIsWhitespace = 1 << 10;
inline constexpr CharacterTraits kIsWordByItself = 1 << 11;  // For BERT: punctuation and Chinese characters.
inline constexpr CharacterTraits kEndsSentence = 1 << 12;
inline constexpr CharacterTraits kClosesSentence = 1 << 13;  // Stays with a sentence after ".)".
inline constexpr CharacterTraits kIsOpeningBracket = 1 << 14;

// Lasts until the next one starts.
struct CharacterRange {
  int32_t first;
  uint16_t value;
};

inline constexpr int32_t kBasicPlaneSize = 0x10000;
extern const std::array<CharacterTraits, kBasicPlaneSize> kBasicPlaneTraits;
CharacterTraits SearchTraits(int32_t code_point);

// A number that is no code point has no traits.
inline CharacterTraits TraitsOf(int32_t code_point) {
  return code_point >= 0 && code_point < kBasicPlaneSize ? kBasicPlaneTraits[code_point] : SearchTraits(code_point);
}

// Equal for two characters of one script, and -1 for a number that is no code point.
int ScriptOf(int32_t code_point);

// The character that starts at byte `at`. Malformed bytes are U+FFFD, and not `valid`.
inline Decoded CharacterAt(std::string_view text, size_t at) {
  const auto byte = static_cast<uint8_t>(text[at]);
  return byte < 0x80 ? Decoded{byte, 1, true} : DecodeUtf8({text.data() + at, text.size() - at});
}

// The size that the first byte of a character claims for it, within `text`. Nothing else is checked.
inline size_t ClaimedSizeAt(std::string_view text, size_t at) {
  const auto byte = static_cast<uint8_t>(text[at]);
  if (byte < 0xc0) return 1;
  const size_t claimed = byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
  return claimed < text.size() - at ? claimed : text.size() - at;
}

}  // namespace plateau::core
