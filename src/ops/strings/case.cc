// Lower and upper case, of ASCII or of all Unicode.
#include <utf8proc.h>

#include <algorithm>

#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"
#include "ops/strings/unicode_tables.h"
#include "ops/strings/utf.h"

namespace plateau::core {
namespace {

enum class Case { kLower, kUpper };

template <Case kCase>
char ConvertAscii(char c) {
  constexpr char kFirst = kCase == Case::kLower ? 'A' : 'a';
  return c >= kFirst && c < kFirst + 26 ? static_cast<char>(c ^ ('a' - 'A')) : c;
}

bool IsCased(int32_t c) {
  if (c < 0x80) return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
  const utf8proc_category_t category = utf8proc_category(c);
  return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL || category == UTF8PROC_CATEGORY_LT ||
         utf8proc_tolower(c) != c || utf8proc_toupper(c) != c || c == U'ª' || c == U'º';
}

// Marks, modifiers, and punctuation that can stand inside a word.
bool IsCaseIgnorable(int32_t c) {
  constexpr std::u32string_view kPunctuation =
      U"'.:\u00b7\u0387\u055f\u05f4\u2018\u2019\u2024\u2027\ufe13\ufe52\ufe55\uff07\uff0e\uff1a";
  const utf8proc_category_t category = utf8proc_category(c);
  return category == UTF8PROC_CATEGORY_MN || category == UTF8PROC_CATEGORY_ME || category == UTF8PROC_CATEGORY_CF ||
         category == UTF8PROC_CATEGORY_LM || category == UTF8PROC_CATEGORY_SK ||
         kPunctuation.find(static_cast<char32_t>(c)) != std::u32string_view::npos;
}

int32_t TakeCharacter(std::string_view& text) {
  const Decoded next = DecodeUtf8(text);
  text.remove_prefix(next.size);
  return next.code_point;
}

bool StartsWithCased(std::string_view text) {
  while (!text.empty()) {
    const int32_t c = TakeCharacter(text);
    if (!IsCaseIgnorable(c)) return IsCased(c);
  }
  return false;
}

void AppendConverted(Case to, int32_t c, ChargedString& out) {
  if (const auto byte = static_cast<char>(c); c < 0x80) {
    return out.push_back(to == Case::kLower ? ConvertAscii<Case::kLower>(byte) : ConvertAscii<Case::kUpper>(byte));
  }
  const std::span<const CaseException> exceptions = to == Case::kLower ? LowerCaseExceptions() : UpperCaseExceptions();
  const auto found = std::ranges::lower_bound(exceptions, c, {}, &CaseException::code_point);
  if (found == exceptions.end() || found->code_point != c) {
    return AppendEncoded(Encoding::kUtf8, to == Case::kLower ? utf8proc_tolower(c) : utf8proc_toupper(c), out);
  }
  for (const int32_t converted : found->converted) {
    if (converted != 0) AppendEncoded(Encoding::kUtf8, converted, out);
  }
}

void AppendLower(std::string_view text, ChargedString& out) {
  const bool has_sigma = text.find("Σ") != std::string_view::npos;
  for (bool after_cased = false; !text.empty();) {
    const int32_t c = TakeCharacter(text);
    // Sigma has its own form at the end of a word.
    AppendConverted(Case::kLower, c == U'Σ' && after_cased && !StartsWithCased(text) ? U'ς' : c, out);
    if (has_sigma && !IsCaseIgnorable(c)) after_cased = IsCased(c);
  }
}

void AppendUpper(std::string_view text, ChargedString& out) {
  while (!text.empty()) AppendConverted(Case::kUpper, TakeCharacter(text), out);
}

template <Case kCase>
Kernel PrepareCase(const Attrs& attrs) {
  return [unicode = attrs.Choice("encoding", {"", "utf-8"}) == 1](KernelContext& c) {
    Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
    ChargedString converted(c.account());
    ForEachString(c.Input(0).Values<String>(), [&](int64_t i, std::string_view text) {
      if (unicode) text = text.substr(0, text.find('\0'));  // TensorFlow hands ICU a C string.
      if (!unicode || std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; })) {
        std::ranges::transform(text, out.ResizeString(i, text.size()),
                               [](char byte) { return ConvertAscii<kCase>(byte); });
        return;
      }
      converted.clear();
      (kCase == Case::kLower ? AppendLower : AppendUpper)(text, converted);
      out.SetString(i, converted);
    });
  };
}

constexpr OpDef kOps[] = {
    {"StringLower", "input: string -> output: string; encoding = ''", PrepareCase<Case::kLower>, kPure,
     shapes::Like<0>},
    {"StringUpper", "input: string -> output: string; encoding = ''", PrepareCase<Case::kUpper>, kPure,
     shapes::Like<0>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
