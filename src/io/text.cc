#include "io/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdint>

#include "base/error.h"
#include "base/text.h"
#include "format/base64.h"

namespace plateau::core {

std::string_view TrimBlanks(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\u00A0";
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; };
  while (!text.empty() && (is_blank(text.front()) || text.starts_with(kNoBreakSpace)))
    text.remove_prefix(is_blank(text.front()) ? 1 : kNoBreakSpace.size());
  while (!text.empty() && (is_blank(text.back()) || text.ends_with(kNoBreakSpace)))
    text.remove_suffix(is_blank(text.back()) ? 1 : kNoBreakSpace.size());
  return text;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

bool IsSameName(std::string_view a, std::string_view b) {
  const auto loose = [](char c) { return c == ' ' || c == '-' ? '_' : c >= 'A' && c <= 'Z' ? c + 'a' - 'A' : c; };
  return std::ranges::equal(TrimBlanks(a), TrimBlanks(b), {}, loose, loose);
}

size_t Utf8CharacterSize(std::string_view text) {
  if (text.empty()) return 0;
  if (static_cast<uint8_t>(text[0]) < 0x80) return 1;
  utf8proc_int32_t code_point = 0;
  const auto* bytes = reinterpret_cast<const utf8proc_uint8_t*>(text.data());
  return std::max<utf8proc_ssize_t>(0, utf8proc_iterate(bytes, std::ssize(text), &code_point));
}

bool IsUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; })) return true;
  while (const size_t size = Utf8CharacterSize(text)) text.remove_prefix(size);
  return text.empty();
}

std::string Visible(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const auto first = static_cast<uint8_t>(text[0]);
    const size_t size = Utf8CharacterSize(text);
    const bool is_c1_control = size == 2 && first == 0xC2 && static_cast<uint8_t>(text[1]) < 0xA0;
    const bool escape = size == 0 || first < 0x20 || first == 0x7F || is_c1_control;
    shown += escape ? fmt::format("\\x{:02X}", first) : text.substr(0, size);
    text.remove_prefix(escape ? 1 : size);
  }
  return shown;
}

std::string Excerpt(std::string_view text) {
  constexpr size_t kLongest = 60;
  size_t size = 0;
  while (size < std::min(text.size(), kLongest)) size += std::max<size_t>(1, Utf8CharacterSize(text.substr(size)));
  return fmt::format("'{}{}'", Visible(text.substr(0, size)), size < text.size() ? "..." : "");
}

std::string Summarise(std::span<const std::string> names) {
  constexpr size_t kMostListed = 12;
  if (names.size() <= 1) return JoinTexts(names, "");
  const size_t first = std::min(names.size() - 1, kMostListed);
  return fmt::format("{} and {}", JoinTexts(names.first(first), ", "),
                     first + 1 == names.size() ? names.back() : fmt::format("{} more", names.size() - first));
}

std::string ToBase64(std::string_view bytes) {
  std::string text;
  EncodeBase64(bytes, /*pad=*/true, [&](size_t size) { return text.assign(size, '\0').data(); });
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return text;
}

ChargedString FromBase64(std::string_view text, const Account& account) {
  ChargedString digits(account), bytes(account);
  for (const char c : text) {
    if (c != '\n' && c != '\r') digits += c == '+' ? '-' : c == '/' ? '_' : c;
  }
  while (digits.ends_with('=')) digits.pop_back();
  try {
    DecodeBase64(digits, [&](size_t size) { return bytes.assign(size, '\0').data(); });
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw InvalidArgument("expected base64, got {}", Excerpt(text));
  }
  return bytes;
}

}  // namespace plateau::core
