#include "io/local_number.h"

#include <algorithm>
#include <array>

#include "io/text.h"

namespace plateau::core {
namespace {

bool Take(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  if (found) text.remove_prefix(prefix.size());
  return found;
}

std::string_view TakeDigits(std::string_view& text) {
  const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

bool TakeGroupMark(std::string_view& text, DecimalMark mark) {
  return Take(text, mark == DecimalMark::kComma ? "." : ",") || Take(text, " ") || Take(text, "'") ||
         Take(text, "\u00A0") || Take(text, "\u202F") || Take(text, "\u2019");
}

}  // namespace

std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark) {
  std::string plain;
  if (Take(text, "-") || Take(text, "\u2212")) {
    plain = "-";
  } else {
    Take(text, "+");
  }
  const std::string_view first_group = TakeDigits(text);
  plain += first_group;
  const bool may_group = !first_group.empty() && first_group.size() <= 3 && first_group[0] != '0';
  while (may_group && TakeGroupMark(text, mark)) {
    const std::string_view group = TakeDigits(text);
    if (group.size() != 3) return std::nullopt;
    plain += group;
  }
  std::string_view fraction;
  if (Take(text, mark == DecimalMark::kComma ? "," : ".")) {
    fraction = TakeDigits(text);
    plain.append(".").append(fraction);
  }
  if (first_group.empty() && fraction.empty()) return std::nullopt;
  if (!text.empty() && text[0] != 'e' && text[0] != 'E') return std::nullopt;
  return plain.append(text);
}

DecimalMark ProvenMark(std::string_view text) {
  const bool point = PlainNumber(text, DecimalMark::kPoint).has_value();
  const bool comma = PlainNumber(text, DecimalMark::kComma).has_value();
  return point == comma ? DecimalMark::kUnknown : point ? DecimalMark::kPoint : DecimalMark::kComma;
}

bool IsValue(std::string_view cell) {
  const auto is_word = [cell](std::string_view word) { return IsSameName(cell, word); };
  return PlainNumber(cell, DecimalMark::kPoint) || PlainNumber(cell, DecimalMark::kComma) ||
         (cell.starts_with('[') && cell.ends_with(']')) ||
         std::ranges::any_of(std::array{"nan", "inf", "-inf", "infinity", "-infinity", "true", "false"}, is_word);
}

}  // namespace plateau::core
