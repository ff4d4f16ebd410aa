// Text is copied until a character that the form may change. The stretch around that character, up to where nothing
// can interact, is then decomposed, sorted and composed. utf8proc has the mappings, and "characters.h" says when to ask
// it, which keeps out the characters that are newer than TensorFlow Text's Unicode.
#include "ops/text/normal_forms.h"

#include <utf8proc.h>

#include <algorithm>
#include <tuple>

#include "base/pace.h"

namespace plateau::core {
namespace {

constexpr size_t kLongestDecomposition = 18;  // U+FDFA

// 0 when the two do not compose.
int32_t ComposePair(int32_t first, int32_t second) {
  int32_t pair[] = {first, second};
  const auto options = static_cast<utf8proc_option_t>(UTF8PROC_COMPOSE | UTF8PROC_STABLE);
  return utf8proc_normalize_utf32(pair, 2, options) == 1 ? pair[0] : 0;
}

}  // namespace

Normalizer::Normalizer(const Account& account, NormalForm form)
    : form_(form),
      composes_(form >= NormalForm::kNfc),
      changed_(kChangedByNfd << static_cast<int>(form)),
      attaches_(composes_ ? kIsMark | kComposesWithPrevious : kIsMark),
      joins_next_(form == NormalForm::kNfc    ? kJoinsNextInNfc
                  : form == NormalForm::kNfkc ? kJoinsNextInNfkc
                                              : 0),
      parts_(account),
      stretch_(account),
      out_(account) {}

// Appends to `parts_`. Returns whether the character is independent of those before it.
bool Normalizer::Decompose(int32_t code_point) {
  const CharacterTraits traits = TraitsOf(code_point);
  if (form_ == NormalForm::kFolded && (traits & kErasedByFolding) != 0) return false;
  int32_t decomposed[kLongestDecomposition] = {code_point};
  utf8proc_ssize_t count = 1;
  if ((traits & (changed_ | kChangedByNfd)) != 0) {
    int options = UTF8PROC_DECOMPOSE;
    if ((traits & changed_) != 0 && form_ != NormalForm::kNfd && form_ != NormalForm::kNfc)
      options |= form_ == NormalForm::kFolded ? UTF8PROC_COMPAT | UTF8PROC_CASEFOLD : UTF8PROC_COMPAT;
    count = utf8proc_decompose_char(code_point, decomposed, kLongestDecomposition,
                                    static_cast<utf8proc_option_t>(options), nullptr);
  }
  for (utf8proc_ssize_t i = 0; i < std::min<utf8proc_ssize_t>(count, kLongestDecomposition); ++i) {
    const bool is_mark = (TraitsOf(decomposed[i]) & kIsMark) != 0;
    parts_.push_back(
        {decomposed[i], is_mark ? utf8proc_get_property(decomposed[i])->combining_class : 0, std::ssize(parts_)});
  }
  return (TraitsOf(decomposed[0]) & attaches_) == 0;
}

// Whether the parts are the three jamo of a Hangul syllable.
bool Normalizer::IsWholeSyllable() const {
  const auto is_within = [&](int i, int32_t first, int32_t last) {
    return parts_[i].code_point >= first && parts_[i].code_point <= last;
  };
  return parts_.size() == 3 && is_within(0, 0x1100, 0x1112) && is_within(1, 0x1161, 0x1175) &&
         is_within(2, 0x11a8, 0x11c2);
}

// Takes the characters from `at` on that belong with `last`, the one before. Returns where they end.
size_t Normalizer::DecomposeRest(std::string_view text, size_t at, int32_t last) {
  CharacterTraits seen = 0;
  for (Pace pace; at < text.size() && JoinsNext(last); pace.Step(16)) {
    seen |= TraitsOf(last);
    // ICU joins nothing more to a syllable that it has composed from plain jamo.
    if ((seen & changed_) == 0 && IsWholeSyllable()) break;
    const Decoded next = CharacterAt(text, at);
    if ((TraitsOf(next.code_point) & (changed_ | attaches_)) == 0) break;
    const size_t before = parts_.size();
    if (Decompose(next.code_point)) {
      parts_.resize(before);
      break;
    }
    at += next.size;
    last = next.code_point;
  }
  return at;
}

void Normalizer::SortMarks() {
  const auto precedes = [](const Part& a, const Part& b) {
    return std::tie(a.combining_class, a.place) < std::tie(b.combining_class, b.place);
  };
  for (auto first = parts_.begin(); first != parts_.end();) {
    const auto last = std::find_if(first, parts_.end(), [](const Part& part) { return part.combining_class == 0; });
    if (last - first > 1) PacedSort(first, last, precedes);
    first = last == parts_.end() ? last : last + 1;
  }
}

void Normalizer::Compose() {
  Part* base = nullptr;
  size_t kept = 0;
  for (const Part part : Paced(parts_)) {
    if (base != nullptr && (TraitsOf(part.code_point) & kComposesWithPrevious) != 0) {
      const Part& previous = parts_[kept - 1];
      const bool is_blocked = &previous != base && previous.combining_class >= part.combining_class;
      if (const int32_t composed = is_blocked ? 0 : ComposePair(base->code_point, part.code_point)) {
        base->code_point = composed;
        continue;
      }
    }
    parts_[kept] = part;
    if (part.combining_class == 0) base = &parts_[kept];
    ++kept;
  }
  parts_.resize(kept);
}

std::string_view Normalizer::Normalize(std::string_view text, ChargedVector<Rewrite>* rewrites) {
  out_.clear();
  size_t copied = 0;
  const auto replace = [&](size_t begin, size_t end, std::string_view with) {
    out_.append(text.substr(copied, begin - copied)).append(with);
    copied = end;
    if (rewrites != nullptr)
      rewrites->push_back({static_cast<int64_t>(end), std::ssize(out_) - std::ssize(with), std::ssize(out_)});
  };
  const CharacterTraits needs_work = changed_ | attaches_;
  Decoded previous;  // Valid if it is the character just before, and that was left as it is.
  Pace pace;
  for (size_t at = 0; at < text.size(); pace.Step()) {
    const Decoded next = CharacterAt(text, at);
    size_t begin = at;
    at += next.size;
    // ICU decomposes in UTF-16, where malformed bytes have been replaced.
    if (!next.valid && !composes_) replace(begin, at, "\ufffd");
    if ((TraitsOf(next.code_point) & needs_work) == 0) {
      previous = next;
      continue;
    }
    if (next.code_point < 0x80 && (at == text.size() || static_cast<uint8_t>(text[at]) < 0x80)) {
      const auto lower = static_cast<char>(next.code_point | 0x20);
      replace(begin, at, {&lower, 1});
      previous = {};
      continue;
    }
    parts_.clear();
    if (!Decompose(next.code_point) && previous.valid && JoinsNext(previous.code_point)) {
      begin -= previous.size;
      parts_.clear();
      Decompose(previous.code_point);
      Decompose(next.code_point);
    }
    at = DecomposeRest(text, at, next.code_point);
    SortMarks();
    if (composes_) Compose();
    stretch_.clear();
    for (const Part& part : Paced(parts_)) AppendEncoded(Encoding::kUtf8, part.code_point, stretch_);
    if (stretch_ != text.substr(begin, at - begin)) replace(begin, at, stretch_);
    previous = {};
    pace.Step(16);
  }
  return copied == 0 ? text : out_.append(text.substr(copied));
}

}  // namespace plateau::core
