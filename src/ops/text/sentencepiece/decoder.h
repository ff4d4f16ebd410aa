// From the pieces of a SentencePiece model back to text.
#pragma once

#include <string_view>

#include "ops/text/sentencepiece/model.h"

namespace plateau::core {

class SentencePieceDecoder {
 public:
  // Borrows the account.
  SentencePieceDecoder(const SentencePieceModel& model, const Account& account)
      : model_(model), joined_(account), bytes_(account) {}

  // `text` is the piece's own, unless the piece is the unknown one.
  void Add(int32_t id, std::string_view text);
  // Sets `out` to the text of the pieces so far, and starts afresh.
  void Finish(ChargedString& out);

 private:
  void FlushBytes();

  const SentencePieceModel& model_;
  ChargedString joined_;
  ChargedString bytes_;  // Of the byte pieces since the last other one.
};

}  // namespace plateau::core
