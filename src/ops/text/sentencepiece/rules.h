// How a SentencePiece model rewrites text before it is split, or after it is joined.
#pragma once

#include <string_view>

#include "memory/charged_containers.h"
#include "ops/text/darts_trie.h"
#include "ops/text/sentencepiece/piece_trie.h"

namespace plateau::core {

// What stands for a space in a piece.
inline constexpr std::string_view kSpaceMark = "▁";

class RewriteRules {
 public:
  // Borrows the account.
  explicit RewriteRules(const Account& account) : table_(account) {}
  RewriteRules(const RewriteRules&) = delete;
  RewriteRules& operator=(const RewriteRules&) = delete;

  // From a serialised NormalizerSpec. The pieces in `fixed`, which may be null, are never rewritten.
  void Read(std::string_view spec, bool marks_ends_of_words, const PieceTrie* fixed);

  bool has_table() const { return !table_.empty(); }
  // Whether a space that starts the text is not the user's.
  bool drops_first_space() const { return adds_space_ || trims_spaces_; }

  // Sets `out`. `sources` may be null; otherwise it gets the offset in `text` of each byte of `out`, and of its end.
  void Apply(std::string_view text, ChargedString& out, ChargedVector<int32_t>* sources) const;

 private:
  struct Replacement {
    std::string_view text;
    size_t source_size;
  };

  Replacement ReplaceStart(std::string_view text) const;

  ChargedString table_;  // The trie and the pool lie in it.
  DartsTrie trie_;
  std::string_view pool_;
  const PieceTrie* fixed_ = nullptr;
  bool adds_space_ = true;
  bool adds_it_at_end_ = false;
  bool trims_spaces_ = true;
  bool marks_spaces_ = true;
};

}  // namespace plateau::core
