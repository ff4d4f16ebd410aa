// Small jobs on text that the readers and writers share.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "memory/charged_containers.h"

namespace plateau::core {

// Without spaces, tabs, line ends or no-break spaces at either end.
std::string_view TrimBlanks(std::string_view text);
std::string AsciiLower(std::string_view text);
// Whether two names differ at most in letter case, in blanks at their ends, or in spaces or dashes for underscores.
bool IsSameName(std::string_view a, std::string_view b);

// The bytes of the character that `text` starts with, or 0 if that is not UTF-8.
size_t Utf8CharacterSize(std::string_view text);
bool IsUtf8(std::string_view text);

// With control characters and stray bytes as \xNN, so that it is safe to show on a terminal.
std::string Visible(std::string_view text);
// For messages: visible, in single quotes, and cut short if it is long.
std::string Excerpt(std::string_view text);
// For messages: "a, b and c", or the first dozen and how many more there are.
std::string Summarise(std::span<const std::string> names);

std::string ToBase64(std::string_view bytes);
// Takes the standard and the web-safe alphabet, with or without padding. Anything else is INVALID_ARGUMENT.
ChargedString FromBase64(std::string_view text, const Account& account);

}  // namespace plateau::core
