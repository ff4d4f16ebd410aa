#pragma once

#include <string_view>

#include "base/pace.h"
#include "ops/text/characters.h"

namespace plateau::core {

// Calls `visit(begin, end)` for each word of `text`. `spaces` has a bit for each code point that separates words.
template <class Visit>
void ForEachWord(std::string_view text, std::string_view spaces, const Visit& visit) {
  size_t begin = 0;
  bool is_in_word = false;
  Pace pace;
  for (size_t at = 0; at < text.size(); pace.Step()) {
    const Decoded next = CharacterAt(text, at);
    const size_t byte = next.code_point / 8;
    const bool is_space = next.valid && byte < spaces.size() && (spaces[byte] >> next.code_point % 8 & 1) != 0;
    // TensorFlow Text leaves all but the last byte of a space in the word before it.
    if (is_space && is_in_word) visit(begin, at + next.size - 1);
    if (!is_space && !is_in_word) begin = at;
    is_in_word = !is_space;
    at += next.size;
  }
  if (is_in_word) visit(begin, text.size());
}

}  // namespace plateau::core
