#include "ops/strings/compiled_regex.h"

#include "base/error.h"
#include "base/fork.h"

namespace plateau::core {

std::shared_ptr<const RE2> CompileRegex(std::string_view pattern) {
  const ForkHold hold;
  auto regex = std::make_shared<const RE2>(RegexText(pattern), RE2::Quiet);
  if (!regex->ok()) throw InvalidArgument("pattern '{}': {}", pattern, regex->error());
  return regex;
}

// RE2 bounds a compiled expression, but not what it takes to parse one, and a request may bring the pattern.
std::shared_ptr<const RE2> CompileCharged(const Account& account, std::string_view pattern) {
  constexpr size_t kBytesForACharacter = 128, kBytesForAUnicodeClass = 64 << 10;
  size_t bytes = kBytesForACharacter * pattern.size();
  for (size_t i = 1; i < pattern.size(); ++i)
    bytes += pattern[i - 1] == '\\' && (pattern[i] == 'p' || pattern[i] == 'P') ? kBytesForAUnicodeClass : 0;
  Charge charge(account, bytes);
  const auto both =
      std::make_shared<std::pair<Charge, std::shared_ptr<const RE2>>>(std::move(charge), CompileRegex(pattern));
  return {both, both->second.get()};
}

}  // namespace plateau::core
