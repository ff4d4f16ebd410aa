#include "ops/text/sentencepiece/model.h"

#include <algorithm>
#include <cfloat>
#include <charconv>

#include "base/error.h"
#include "format/proto_reader.h"

namespace plateau::core {

// SentencePiece starts the highest score at the least positive float, and so in practice leaves it there.
SentencePieceModel::SentencePieceModel(Account account, std::string_view serialized)
    : account_(std::move(account)), lowest_score_(FLT_MAX), highest_score_(FLT_MIN) {
  try {
    Read(serialized);
  } catch (const Error& error) {
    if (error.code() != Code::kInvalidArgument) throw;
    throw Internal("the SentencePiece model is damaged: {}", error.message());
  }
}

void SentencePieceModel::Read(std::string_view serialized) {
  if (serialized.size() > INT32_MAX) throw InvalidArgument("it has {} bytes", serialized.size());
  std::string_view normalizer, denormalizer;
  bool marks_ends_of_words = false;
  text_offsets_.push_back(0);
  Pace pace;
  for (ProtoReader field(serialized); field.Next(); pace.Step(8)) {
    if (field.number() == 1) ReadPiece(field.Bytes());
    if (field.number() == 2) marks_ends_of_words = ReadTrainerSpec(field.Bytes());
    if (field.number() == 3) normalizer = field.Bytes();
    if (field.number() == 5) denormalizer = field.Bytes();
  }
  pieces_.shrink_to_fit();
  texts_.shrink_to_fit();
  text_offsets_.shrink_to_fit();
  IndexPieces();
  normalizer_.Read(normalizer, marks_ends_of_words, has_fixed_pieces_ ? &fixed_ : nullptr);
  denormalizer_.Read(denormalizer, false, nullptr);
}

void SentencePieceModel::ReadPiece(std::string_view message) {
  Piece piece;
  std::string_view text;
  for (ProtoReader field(message); field.Next();) {
    if (field.number() == 1) text = field.Bytes();
    if (field.number() == 2) piece.score = field.Fixed<float>();
    if (field.number() == 3 && field.Int() >= 1 && field.Int() <= static_cast<int>(Role::kByte))
      piece.role = static_cast<Role>(field.Int());
  }
  if (text.empty()) throw InvalidArgument("piece {} is empty", pieces_.size());
  pieces_.push_back(piece);
  text_offsets_.push_back(static_cast<uint32_t>(texts_.append(text).size()));
}

bool SentencePieceModel::ReadTrainerSpec(std::string_view message) {
  bool marks_ends_of_words = false;
  for (ProtoReader field(message); field.Next();) {
    if (field.number() == 3 && field.Int() >= 1 && field.Int() <= static_cast<int>(Method::kCharacters))
      method_ = static_cast<Method>(field.Int());
    if (field.number() == 24) marks_ends_of_words = field.Bool();
    if (field.number() == 35) spells_bytes_ = field.Bool();
    if (field.number() == 44) unknown_surface_ = field.Bytes();
    if (field.number() == 46 && !field.Bytes().empty()) begin_text_ = field.Bytes();
    if (field.number() == 47 && !field.Bytes().empty()) end_text_ = field.Bytes();
  }
  return marks_ends_of_words;
}

void SentencePieceModel::IndexPieces() {
  ChargedVector<PieceTrie::Entry> usable(account_), fixed(account_), reserved(account_);
  usable.reserve(pieces_.size());
  byte_ids_.fill(PieceTrie::kNoId);
  for (int32_t id = 0; id < size(); ++id) {
    const auto [score, role] = pieces_[id];
    const bool is_usable = role == Role::kNormal || role == Role::kFixed || role == Role::kUnused;
    (is_usable ? usable : reserved).push_back({text(id), id});
    if (role == Role::kNormal) lowest_score_ = std::min(lowest_score_, score);
    if (role == Role::kNormal) highest_score_ = std::max(highest_score_, score);
    if (role == Role::kFixed) fixed.push_back({text(id), id});
    if (role == Role::kUnused) has_unused_pieces_ = true;
    if (role == Role::kByte) NoteByte(id);
    if (role == Role::kUnknown && std::exchange(unknown_id_, id) != PieceTrie::kNoId)
      throw InvalidArgument("it has two pieces for unknown text");
  }
  if (unknown_id_ == PieceTrie::kNoId) throw InvalidArgument("it has no piece for unknown text");
  if (usable.empty() && method_ == Method::kUnigram) throw InvalidArgument("it has no pieces");
  if (spells_bytes_ && std::ranges::count(byte_ids_, PieceTrie::kNoId) > 0)
    throw InvalidArgument("it falls back on bytes, but lacks a piece for one");
  for (const PieceTrie::Entry* twin : {trie_.Build(usable), fixed_.Build(fixed), reserved_.Build(reserved)}) {
    if (twin != nullptr) throw InvalidArgument("it has the piece '{}' twice", twin->text);
  }
  has_fixed_pieces_ = !fixed.empty();
  has_hidden_pieces_ = std::ranges::any_of(
      reserved, [&](const PieceTrie::Entry& entry) { return trie_.Find(entry.text) != PieceTrie::kNoId; });
}

// The piece for a byte looks like "<0x0A>".
char SentencePieceModel::ByteOf(int32_t id) const {
  const std::string_view spelled = text(id);
  uint8_t byte = 0;
  if (spelled.size() == 6) std::from_chars(&spelled[3], &spelled[5], byte, 16);
  return static_cast<char>(byte);
}

void SentencePieceModel::NoteByte(int32_t id) {
  const auto byte = static_cast<uint8_t>(ByteOf(id));
  if (!spells_bytes_ || text(id) != fmt::format("<0x{:02X}>", byte))
    throw InvalidArgument("the piece '{}' cannot stand for a byte", text(id));
  byte_ids_[byte] = id;
}

int32_t SentencePieceModel::IdOf(std::string_view text) const {
  int32_t id = reserved_.Find(text);
  if (id == PieceTrie::kNoId) id = trie_.Find(text);
  return id == PieceTrie::kNoId ? unknown_id_ : id;
}

int32_t SentencePieceModel::MarkerId(std::string_view text) const {
  const int32_t id = IdOf(text);
  if (id == unknown_id_) throw Internal("the SentencePiece model has no piece '{}' to add", text);
  return id;
}

}  // namespace plateau::core
