// All that Plateau asks of RE2. It is kept this narrow so that libplateau.so can leave it to a module of its own:
// see api/regex_module.cc.
#pragma once

#include <span>
#include <string_view>

namespace plateau::core {

// Any number of threads may use one at once.
class Regex {
 public:
  static constexpr size_t kMaxGroups = 10;

  virtual ~Regex() = default;

  virtual std::string_view pattern() const = 0;
  virtual std::string_view error() const = 0;  // Empty if the pattern is valid.
  virtual int capture_count() const = 0;

  virtual bool FullMatch(std::string_view text) const = 0;
  // Finds the first match from `start` on. `groups` gets all of it, then its captures.
  virtual bool Find(std::string_view text, size_t start, std::span<std::string_view> groups) const = 0;
};

// The caller owns the result.
extern "C" const Regex* plateau_private_new_regex(std::string_view pattern);

}  // namespace plateau::core
