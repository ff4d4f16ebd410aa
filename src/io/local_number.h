// Numbers as spreadsheets write them: "1234,5", "1,234.5", "1 234,5".
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace plateau::core {

enum class DecimalMark : char { kUnknown = 0, kPoint = '.', kComma = ',' };

// The number with a decimal point and no grouping, if `text` is well formed under `mark`. Only the digits and marks
// before an exponent are looked at.
std::optional<std::string> PlainNumber(std::string_view text, DecimalMark mark);

// The mark that `text` proves its file to use. "1,5" and "1.234,5" prove a comma; "1,234" and "12" prove nothing.
DecimalMark ProvenMark(std::string_view text);

// Whether a cell holds a number, a boolean or a list, and so is no title or name.
bool IsValue(std::string_view cell);
// As pandas, R and databases write a value that is missing.
inline bool IsMissing(std::string_view cell) {
  return cell.empty() || cell == "NA" || cell == "null" || cell == "NULL" || cell == "\\N";
}

}  // namespace plateau::core
