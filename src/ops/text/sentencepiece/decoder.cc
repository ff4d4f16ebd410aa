#include "ops/text/sentencepiece/decoder.h"

#include "ops/text/characters.h"

namespace plateau::core {

void SentencePieceDecoder::FlushBytes() {
  Pace pace;
  for (size_t at = 0; at < bytes_.size(); pace.Step()) {
    const Decoded next = CharacterAt(bytes_, at);
    joined_ += next.valid ? std::string_view(bytes_).substr(at, next.size) : "\ufffd";
    at += next.valid ? next.size : 1;
  }
  bytes_.clear();
}

void SentencePieceDecoder::Add(int32_t id, std::string_view text) {
  using Role = SentencePieceModel::Role;
  const Role role = model_.piece(id).role;
  if (role == Role::kByte) return bytes_.push_back(model_.ByteOf(id));
  FlushBytes();
  if (role == Role::kControl) return;
  CountShortLoop(std::ssize(text));
  if (role == Role::kUnknown) {
    joined_ += text == model_.text(id) ? model_.unknown_surface() : text;
    return;
  }
  if (joined_.empty() && model_.normalizer().drops_first_space() && text.starts_with(kSpaceMark))
    text.remove_prefix(kSpaceMark.size());
  while (!text.empty()) {
    const bool is_space = text.starts_with(kSpaceMark);
    joined_.push_back(is_space ? ' ' : text[0]);
    text.remove_prefix(is_space ? kSpaceMark.size() : 1);
  }
}

void SentencePieceDecoder::Finish(ChargedString& out) {
  FlushBytes();
  if (model_.denormalizer().has_table()) {
    model_.denormalizer().Apply(joined_, out, nullptr);
  } else {
    out = joined_;
  }
  joined_.clear();
}

}  // namespace plateau::core
