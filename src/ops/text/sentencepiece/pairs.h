// Byte-pair encoding: from single characters, the two neighbours that spell the best piece are joined until none do.
#pragma once

#include <string_view>

#include "ops/random/philox.h"
#include "ops/text/sentencepiece/cuts.h"
#include "ops/text/sentencepiece/model.h"

namespace plateau::core {

// It keeps its memory from one text to the next.
class PairJoiner {
 public:
  PairJoiner(const SentencePieceModel& model, const Account& account)
      : model_(model), symbols_(account), agenda_(account), left_sizes_(account), pending_ends_(account) {}

  // Each join is left out with the chance `dropout`.
  void Split(std::string_view text, float dropout, PhiloxWords& random, Cuts& cuts);

 private:
  static constexpr PieceTrie::Node kNowhere = UINT32_MAX;

  // Numbered by the offset where it begins.
  struct Symbol {
    int32_t previous;
    int32_t end;           // 0 once it has been joined to the previous one.
    PieceTrie::Node node;  // Where its text leads.
    bool is_fixed;
  };
  struct Join {
    float score;
    int32_t begin;
    int32_t end;
    PieceTrie::Node node;

    bool operator<(const Join& other) const {
      return score < other.score || (score == other.score && begin > other.begin);
    }
  };

  void Consider(std::string_view text, int32_t begin);
  void AddCuts(std::string_view text, int32_t begin, Cuts& cuts);

  const SentencePieceModel& model_;
  ChargedVector<Symbol> symbols_;
  ChargedVector<Join> agenda_;         // A heap.
  ChargedVector<int32_t> left_sizes_;  // By id, where an unused piece was joined. It is taken apart there in the end.
  ChargedVector<int32_t> pending_ends_;
};

}  // namespace plateau::core
