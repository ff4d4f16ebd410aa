// A SentencePiece model, read from its serialised ModelProto. Immutable, and charged to Use::kTables.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "ops/text/sentencepiece/rules.h"
#include "tensor/object.h"

namespace plateau::core {

class SentencePieceModel final : public Object {
 public:
  static constexpr std::string_view kKind = "SentencePiece model";

  // Both are numbered as in the file.
  enum class Method : uint8_t { kUnigram = 1, kPairs, kWords, kCharacters };
  enum class Role : uint8_t { kNormal = 1, kUnknown, kControl, kFixed, kUnused, kByte };

  struct Piece {
    float score = 0;
    Role role = Role::kNormal;
  };

  // A damaged model is INTERNAL, as in TensorFlow Text.
  SentencePieceModel(Account account, std::string_view serialized);

  std::string_view kind() const override { return kKind; }

  Method method() const { return method_; }
  int32_t size() const { return static_cast<int32_t>(pieces_.size()); }
  const Piece& piece(int32_t id) const { return pieces_[id]; }
  std::string_view text(int32_t id) const {
    return std::string_view(texts_).substr(text_offsets_[id], text_offsets_[id + 1] - text_offsets_[id]);
  }
  // The unknown piece's id for a text that is no piece.
  int32_t IdOf(std::string_view text) const;

  // Of the pieces that text can be split into: the normal, fixed and unused ones.
  const PieceTrie& trie() const { return trie_; }
  // The size of the fixed piece that `text` starts with, or 0.
  size_t FixedPrefix(std::string_view text) const { return has_fixed_pieces_ ? fixed_.LongestPrefix(text) : 0; }
  bool has_unused_pieces() const { return has_unused_pieces_; }
  // Whether any piece of the trie has the text of a control, unknown or byte piece, which then takes precedence.
  bool has_hidden_pieces() const { return has_hidden_pieces_; }
  float lowest_score() const { return lowest_score_; }
  float highest_score() const { return highest_score_; }

  int32_t unknown_id() const { return unknown_id_; }
  // Each throws if the model has none.
  int32_t BeginId() const { return MarkerId(begin_text_); }
  int32_t EndId() const { return MarkerId(end_text_); }
  // Whether unknown text is spelled with a piece for each byte.
  bool spells_bytes() const { return spells_bytes_; }
  int32_t IdOfByte(char byte) const { return byte_ids_[static_cast<uint8_t>(byte)]; }
  char ByteOf(int32_t id) const;
  std::string_view unknown_surface() const { return unknown_surface_; }

  const RewriteRules& normalizer() const { return normalizer_; }
  const RewriteRules& denormalizer() const { return denormalizer_; }

 private:
  void Read(std::string_view serialized);
  void ReadPiece(std::string_view message);
  // Returns whether the mark for a space ends a word instead of starting it.
  bool ReadTrainerSpec(std::string_view message);
  void IndexPieces();
  void NoteByte(int32_t id);
  int32_t MarkerId(std::string_view text) const;

  const Account account_;
  Method method_ = Method::kUnigram;
  ChargedVector<Piece> pieces_{account_};
  ChargedString texts_{account_};
  ChargedVector<uint32_t> text_offsets_{account_};
  PieceTrie trie_{account_};
  PieceTrie fixed_{account_};
  PieceTrie reserved_{account_};
  bool has_fixed_pieces_ = false;
  bool has_unused_pieces_ = false;
  bool has_hidden_pieces_ = false;
  float lowest_score_;
  float highest_score_;
  int32_t unknown_id_ = PieceTrie::kNoId;
  bool spells_bytes_ = false;
  std::array<int32_t, 256> byte_ids_ = {};
  ChargedString begin_text_{"<s>", account_};
  ChargedString end_text_{"</s>", account_};
  ChargedString unknown_surface_{" ⁇ ", account_};
  RewriteRules normalizer_{account_};
  RewriteRules denormalizer_{account_};
};

}  // namespace plateau::core
