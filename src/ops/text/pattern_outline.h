// What the text of a regular expression tells of where its matches start, so that most need no search.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace plateau::core {

// Some of the alternatives of a pattern.
struct Alternatives {
  enum class Kind : uint8_t {
    kOneCharacter,  // `[.,]`
    kRun,           // `\s+`
    kOther,         // `\[unused\d+\]`
  };

  Kind kind;
  std::string first;  // A pattern for the one character that they start with.
};

struct PatternOutline {
  bool is_one_group = false;  // Whether the first capturing group is the whole pattern.
  // Those of that group, in order. Empty if any might start with nothing, or in a way that is not understood.
  std::vector<Alternatives> alternatives;
};

// `pattern` is valid in RE2's syntax.
PatternOutline OutlinePattern(std::string_view pattern);

}  // namespace plateau::core
