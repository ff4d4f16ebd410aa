#include "ops/text/sentencepiece/encoder.h"

#include <algorithm>
#include <cmath>

#include "ops/random/draws.h"
#include "ops/text/characters.h"

namespace plateau::core {

using Method = SentencePieceModel::Method;

SentencePieceEncoder::SentencePieceEncoder(const SentencePieceModel& model, const Account& account,
                                           const Options& options)
    : model_(model),
      account_(account),
      options_(options),
      normalized_(account),
      sources_(account),
      cuts_(account),
      unigram_(model, account),
      pairs_(model, account) {}

void SentencePieceEncoder::Normalize(std::string_view text) {
  model_.normalizer().Apply(text, normalized_, options_.gives_offsets ? &sources_ : nullptr);
  RequireShortText(normalized_.size());
  cuts_.clear();
}

void SentencePieceEncoder::SplitWordsOrCharacters() {
  const std::string_view text = normalized_;
  const bool gives_words = model_.method() == Method::kWords;
  Pace pace;
  for (size_t begin = 0, end = 0; end < text.size(); pace.Step(8)) {
    const size_t fixed = gives_words ? 0 : model_.FixedPrefix(text.substr(end));
    end += fixed > 0 ? fixed : ClaimedSizeAt(text, end);
    if (gives_words && end < text.size() && !text.substr(end).starts_with(kSpaceMark)) continue;
    cuts_.push_back({static_cast<int32_t>(end), model_.IdOf(text.substr(begin, end - begin))});
    begin = end;
  }
}

void SentencePieceEncoder::AddCuts(TokenList& list) {
  const std::string_view text = options_.gives_texts ? list.Keep(normalized_) : normalized_;
  const auto source = [&](int32_t offset) { return options_.gives_offsets ? sources_[offset] : 0; };
  const auto add_piece = [&](int32_t id, int32_t begin, int32_t end) { list.Add(model_.text(id), begin, end, id); };
  const size_t first = list.size();
  if (options_.framing.begin_id) add_piece(*options_.framing.begin_id, 0, 0);
  int32_t begin = 0;
  for (const int64_t i : Paced(std::ssize(cuts_))) {
    const auto [end, id] = cuts_[i];
    const bool is_unknown = id == model_.unknown_id();
    if (model_.piece(id).role == SentencePieceModel::Role::kControl)
      throw Internal("the text has '{}', which is a control piece of the SentencePiece model", model_.text(id));
    if (is_unknown && model_.spells_bytes()) {
      for (const int64_t at : Paced(begin, end))
        add_piece(model_.IdOfByte(text[at]), source(begin), source(at + 1 == end ? end : begin));
    } else if (is_unknown && i + 1 < std::ssize(cuts_) && cuts_[i + 1].id == id) {
      continue;  // A run of unknown text is one token.
    } else {
      list.Add({text.data() + begin, static_cast<size_t>(end - begin)}, source(begin), source(end), id);
    }
    begin = end;
  }
  if (options_.framing.end_id) add_piece(*options_.framing.end_id, 0, 0);
  if (options_.framing.reverses) std::ranges::reverse(list.From(first));
}

void SentencePieceEncoder::AddBest(std::string_view text, TokenList& list) {
  Normalize(text);
  if (model_.method() == Method::kUnigram) {
    unigram_.Split(normalized_, cuts_);
  } else if (PhiloxWords unused; model_.method() == Method::kPairs) {
    pairs_.Split(normalized_, 0, unused, cuts_);
  } else {
    SplitWordsOrCharacters();
  }
  AddCuts(list);
}

void SentencePieceEncoder::AddSeveralBest(std::string_view text, int32_t count, TokenList& list) {
  constexpr int32_t kMostWays = 1024;
  if (model_.method() != Method::kUnigram) throw Internal("return_nbest: only a unigram model can rank ways to split");
  Normalize(text);
  if (normalized_.empty()) return AddCuts(list);
  bool is_first = true;
  Lattice(model_, account_, normalized_).ForEachBest(std::min(count, kMostWays), cuts_, [&](float) {
    if (!std::exchange(is_first, false)) list.EndRow();
    AddCuts(list);
  });
}

void SentencePieceEncoder::AddSample(std::string_view text, int32_t count, float alpha, TokenList& list) {
  constexpr int32_t kMostWays = 512;
  if (count > kMostWays) throw Internal("nbest_size: expected at most {} to sample from, got {}", kMostWays, count);
  if (model_.method() > Method::kPairs) throw Internal("nbest_size: a model of words or characters cannot sample");
  Normalize(text);
  if (normalized_.empty()) return AddCuts(list);
  PhiloxWords& random = random_ ? *random_ : random_.emplace(Philox(FreshSeed(), 0));
  if (model_.method() == Method::kPairs) {
    pairs_.Split(normalized_, alpha, random, cuts_);
  } else if (const Lattice lattice(model_, account_, normalized_); count < 0) {
    lattice.Sample(alpha, random, cuts_);
  } else {
    // With Gumbel noise on each weight's logarithm, the highest is a sample.
    Cuts way(account_);
    double highest = 0;
    lattice.ForEachBest(count, way, [&](float score) {
      const double noisy = double{alpha} * score - std::log(-std::log(UnitDouble(random.Next(), random.Next())));
      if (!cuts_.empty() && !(noisy > highest)) return;
      highest = noisy;
      cuts_ = way;
    });
  }
  AddCuts(list);
}

}  // namespace plateau::core
