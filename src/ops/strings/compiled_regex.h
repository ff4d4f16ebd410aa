// Compiling regular expressions. RE2 has locks of its own, so each call into it must hold off a fork.
#pragma once

#include <re2/re2.h>

#include <memory>
#include <string_view>

#include "memory/budget.h"

namespace plateau::core {

inline re2::StringPiece RegexText(std::string_view text) { return {text.data(), text.size()}; }

// A malformed pattern is INVALID_ARGUMENT.
std::shared_ptr<const RE2> CompileRegex(std::string_view pattern);
// The same for a pattern that a request may bring.
std::shared_ptr<const RE2> CompileCharged(const Account& account, std::string_view pattern);

}  // namespace plateau::core
