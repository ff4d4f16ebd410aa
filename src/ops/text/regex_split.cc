// Splitting at the matches of a regular expression.
//
// BERT's delimiters are single characters and runs of them, and a search for each costs far more than the rest of
// tokenising. So RE2 is asked once about each character, and searches only where that does not settle the matter.
#include <array>
#include <atomic>
#include <bit>
#include <optional>

#include "base/mutex.h"
#include "ops/strings/compiled_regex.h"
#include "ops/text/characters.h"
#include "ops/text/pattern_outline.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

// Safe on any thread.
class Splitter {
 public:
  Splitter(const Account& account, std::string_view delimiter, std::string_view kept)
      : charge_(account, sizeof(Splitter)),
        delimiter_(CompileCharged(account, delimiter)),
        kept_(CompileCharged(account, kept)) {
    const PatternOutline outline = OutlinePattern(delimiter);
    group_count_ = outline.is_one_group ? 1 : 2;
    if (outline.alternatives.size() > kMostStarts) return;
    for (const Alternatives& alternatives : outline.alternatives)
      starts_.push_back({alternatives.kind, CompileCharged(account, alternatives.first)});
  }

  bool Has(std::string_view delimiter, std::string_view kept) const {
    return delimiter_->pattern() == delimiter && kept_->pattern() == kept;
  }

  void Split(std::string_view text, TokenList& list) const {
    text = text.substr(0, text.find('\0'));  // TensorFlow Text takes it for a C string.
    size_t done = 0;
    Pace pace;
    while (const std::optional<Delimiter> next = starts_.empty() ? Search(text, done) : Scan(text, done, pace)) {
      if (next->begin > done) list.AddSlice(text, done, next->begin);
      if (next->is_kept) list.AddSlice(text, next->begin, next->end);
      done = next->match_end;
    }
    if (done < text.size()) list.AddSlice(text, done, text.size());
  }

 private:
  // What is known of a character: a bit for each of `starts_` that it matches, and these.
  static constexpr size_t kMostStarts = 6;
  static constexpr uint8_t kStartBits = (1 << kMostStarts) - 1, kIsKept = 0x40, kIsKnown = 0x80;

  struct Start {
    Alternatives::Kind kind;
    std::shared_ptr<const RE2> first;
  };
  struct Delimiter {
    size_t begin, end;  // Of the first group.
    size_t match_end;
    bool is_kept;
  };

  static bool Matches(const RE2& regex, std::string_view text) {
    const ForkHold hold;
    return RE2::FullMatch(RegexText(text), regex);
  }
  bool IsKept(std::string_view text) const { return !kept_->pattern().empty() && Matches(*kept_, text); }

  [[gnu::noinline]] uint8_t Learn(std::string_view character, int32_t code_point) const {
    CountWork(256);
    uint8_t facts = kIsKnown;
    for (size_t i = 0; i < starts_.size(); ++i) facts |= Matches(*starts_[i].first, character) << i;
    if (facts != kIsKnown && IsKept(character)) facts |= kIsKept;
    if (code_point < kBasicPlaneSize) known_[code_point].store(facts, std::memory_order_relaxed);
    return facts;
  }

  uint8_t FactsOf(std::string_view text, size_t at, Decoded character) const {
    const uint8_t facts =
        character.code_point < kBasicPlaneSize ? known_[character.code_point].load(std::memory_order_relaxed) : 0;
    return facts != 0 ? facts : Learn(text.substr(at, character.size), character.code_point);
  }

  // RE2 has its own view of malformed bytes, so they are left to it.
  std::optional<Delimiter> Scan(std::string_view text, size_t at, Pace& pace) const {
    for (Decoded next; at < text.size(); at += next.size) {
      pace.Step();
      next = CharacterAt(text, at);
      if (!next.valid) return Search(text, at);
      const uint8_t facts = FactsOf(text, at, next);
      if ((facts & kStartBits) == 0) continue;
      const int start = std::countr_zero(facts);
      if (starts_[start].kind == Alternatives::Kind::kOther) return Search(text, at);
      size_t end = at + next.size;
      for (; starts_[start].kind == Alternatives::Kind::kRun && end < text.size(); pace.Step()) {
        const Decoded more = CharacterAt(text, end);
        if (!more.valid) return Search(text, at);
        if ((FactsOf(text, end, more) >> start & 1) == 0) break;
        end += more.size;
      }
      return Delimiter{at, end, end,
                       end == at + next.size ? (facts & kIsKept) != 0 : IsKept(text.substr(at, end - at))};
    }
    return std::nullopt;
  }

  // Anchors see only the text from `at` on, as in TensorFlow Text.
  std::optional<Delimiter> Search(std::string_view text, size_t at) const {
    if (delimiter_->NumberOfCapturingGroups() == 0) return std::nullopt;
    const std::string_view rest = text.substr(at);
    CountWork(32 + std::ssize(rest) / 16);
    re2::StringPiece groups[2];
    if (const ForkHold hold; !delimiter_->Match(RegexText(rest), 0, rest.size(), RE2::UNANCHORED, groups, group_count_))
      return std::nullopt;
    const re2::StringPiece group = groups[group_count_ - 1];
    const size_t match_end = groups[0].data() + groups[0].size() - text.data();
    // TensorFlow Text would never return from the first, and would crash on the second.
    if (match_end == at) throw InvalidArgument("pattern '{}': it matches the empty string", delimiter_->pattern());
    if (group.data() == nullptr)
      throw InvalidArgument("pattern '{}': it matches without its first group", delimiter_->pattern());
    const size_t begin = group.data() - text.data();
    return Delimiter{begin, begin + group.size(), match_end, IsKept({group.data(), group.size()})};
  }

  Charge charge_;
  std::shared_ptr<const RE2> delimiter_;
  std::shared_ptr<const RE2> kept_;
  int group_count_;  // To ask RE2 for. It is faster with one.
  std::vector<Start> starts_;
  mutable std::array<std::atomic<uint8_t>, kBasicPlaneSize> known_ = {};
};

// The patterns are nearly always constants, so the last splitter is kept.
class SplitterSource {
 public:
  std::shared_ptr<const Splitter> Get(const KernelContext& c) {
    const std::string_view delimiter = c.Scalar<String>(1, "delim_regex_pattern");
    const std::string_view kept = c.Scalar<String>(2, "keep_delim_regex_pattern");
    const std::lock_guard lock(mutex_);
    if (!last_ || !last_->Has(delimiter, kept))
      last_ = std::make_shared<const Splitter>(c.run().AccountFor(Use::kPlans), delimiter, kept);
    return last_;
  }

 private:
  Mutex mutex_;
  std::shared_ptr<const Splitter> last_;
};

Kernel PrepareSplit(const Attrs&) {
  return [source = std::make_unique<SplitterSource>()](KernelContext& c) {
    const std::shared_ptr<const Splitter> splitter = source->Get(c);
    const Tokens tokens(c, c.Input(0).Values<String>(), 20,
                        [&](const Tokens::Row& row, TokenList& list) { splitter->Split(row.text, list); });
    tokens.SetTexts(0);
    tokens.SetOffsets(1);
    tokens.SetSplits(3);
  };
}

constexpr OpDef kOps[] = {
    {"RegexSplitWithOffsets",
     "input: string, delim_regex_pattern: string, keep_delim_regex_pattern: string -> tokens: string, "
     "begin_offsets: int64, end_offsets: int64, row_splits: int64",
     PrepareSplit},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
