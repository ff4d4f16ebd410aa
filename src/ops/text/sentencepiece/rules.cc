#include "ops/text/sentencepiece/rules.h"

#include "format/proto_reader.h"
#include "ops/text/characters.h"

namespace plateau::core {

void RewriteRules::Read(std::string_view spec, bool marks_ends_of_words, const PieceTrie* fixed) {
  adds_it_at_end_ = marks_ends_of_words;
  fixed_ = fixed;
  for (ProtoReader field(spec); field.Next();) {
    if (field.number() == 2) table_ = field.Bytes();
    if (field.number() == 3) adds_space_ = field.Bool();
    if (field.number() == 4) trims_spaces_ = field.Bool();
    if (field.number() == 5) marks_spaces_ = field.Bool();
  }
  if (table_.empty()) return;
  pool_ = table_;
  const auto trie_size = TakeFixed<uint32_t>(pool_);
  trie_ = DartsTrie(PackedArray<uint32_t>(TakeBytes(pool_, trie_size)));
}

inline RewriteRules::Replacement RewriteRules::ReplaceStart(std::string_view text) const {
  if (const size_t size = fixed_ == nullptr ? 0 : fixed_->LongestPrefix(text)) return {{text.data(), size}, size};
  if (const DartsTrie::Match match = trie_.LongestPrefix(text); match.size > 0)
    return {PooledText(pool_, match.value), match.size};
  const Decoded first = CharacterAt(text, 0);
  return first.valid ? Replacement{{text.data(), first.size}, first.size} : Replacement{"\ufffd", 1};
}

void RewriteRules::Apply(std::string_view text, ChargedString& out, ChargedVector<int32_t>* sources) const {
  out.clear();
  if (sources != nullptr) sources->clear();
  const std::string_view space = marks_spaces_ ? kSpaceMark : " ";
  size_t at = 0;
  const auto note_source = [&] {
    if (sources != nullptr) sources->resize(out.size(), static_cast<int32_t>(at));
  };
  const auto add_space = [&] {
    for (const char byte : space) out.push_back(byte);
    note_source();
  };
  bool has_started = false, is_after_space = trims_spaces_;
  for (Pace pace; at < text.size();) {
    const Replacement next = ReplaceStart({text.data() + at, text.size() - at});
    if (!has_started && !(trims_spaces_ && next.text == " ")) {
      has_started = true;
      if (adds_space_ && !adds_it_at_end_) add_space();
    }
    bool skips_spaces = is_after_space;
    for (const char byte : next.text) {
      skips_spaces &= byte == ' ';
      if (skips_spaces) continue;
      byte == ' ' ? add_space() : out.push_back(byte);
      is_after_space = trims_spaces_ && byte == ' ';
    }
    note_source();
    at += next.source_size;
    pace.Step(1 + std::ssize(next.text));
  }
  if (!has_started) return;
  while (trims_spaces_ && out.ends_with(space)) {
    out.resize(out.size() - space.size());
    if (sources != nullptr) at = (*sources)[out.size()];
    note_source();
  }
  if (adds_space_ && adds_it_at_end_) add_space();
  if (sources != nullptr) sources->push_back(static_cast<int32_t>(at));
}

}  // namespace plateau::core
