#include "ops/text/characters.h"

#include <algorithm>
#include <span>

#include "ops/text/character_tables.h"

namespace plateau::core {
namespace {

constexpr std::array<CharacterTraits, kBasicPlaneSize> ExpandBasicPlane() {
  std::array<CharacterTraits, kBasicPlaneSize> traits = {};
  const CharacterRange* range = kTraitRanges;
  for (int32_t code_point = 0; code_point < kBasicPlaneSize; ++code_point) {
    if (range[1].first == code_point) ++range;
    traits[code_point] = range->value;
  }
  return traits;
}

int Search(std::span<const CharacterRange> ranges, int32_t code_point, int otherwise) {
  if (code_point < 0 || code_point > kMaxCodePoint) return otherwise;
  return (std::ranges::upper_bound(ranges, code_point, {}, &CharacterRange::first) - 1)->value;
}

}  // namespace

constinit const std::array<CharacterTraits, kBasicPlaneSize> kBasicPlaneTraits = ExpandBasicPlane();

CharacterTraits SearchTraits(int32_t code_point) { return Search(kTraitRanges, code_point, 0); }

int ScriptOf(int32_t code_point) { return Search(kScriptRanges, code_point, -1); }

}  // namespace plateau::core
