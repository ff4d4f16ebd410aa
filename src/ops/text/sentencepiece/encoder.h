// From text to the tokens of a SentencePiece model.
#pragma once

#include <optional>
#include <string_view>

#include "ops/text/sentencepiece/pairs.h"
#include "ops/text/sentencepiece/unigram.h"
#include "ops/text/tokens.h"

namespace plateau::core {

// What is done to the pieces of a row, in this order.
struct Framing {
  std::optional<int32_t> begin_id;
  std::optional<int32_t> end_id;
  bool reverses = false;
};

// For one thread. It keeps its memory from one text to the next.
class SentencePieceEncoder {
 public:
  struct Options {
    Framing framing;
    bool gives_texts = false;
    bool gives_offsets = false;
  };

  // Borrows the account.
  SentencePieceEncoder(const SentencePieceModel& model, const Account& account, const Options& options);

  // None of these ends the last row that it adds.
  void AddBest(std::string_view text, TokenList& list);
  // A row for each of the `count` best ways.
  void AddSeveralBest(std::string_view text, int32_t count, TokenList& list);
  // One of the `count` best ways, or of all if that is negative. `alpha` sharpens a unigram model's choice, and is the
  // dropout of byte-pair encoding.
  void AddSample(std::string_view text, int32_t count, float alpha, TokenList& list);

 private:
  void Normalize(std::string_view text);
  void SplitWordsOrCharacters();
  void AddCuts(TokenList& list);

  const SentencePieceModel& model_;
  const Account& account_;
  const Options options_;
  ChargedString normalized_;
  ChargedVector<int32_t> sources_;
  Cuts cuts_;
  UnigramSplitter unigram_;
  PairJoiner pairs_;
  std::optional<PhiloxWords> random_;
};

}  // namespace plateau::core
