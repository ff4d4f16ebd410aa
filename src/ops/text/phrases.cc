// A tokeniser whose tokens are phrases of whole words: the longest in its vocabulary, or by chance a shorter one.
#include <algorithm>

#include "ops/random/draws.h"
#include "ops/text/darts_trie.h"
#include "ops/text/tokens.h"
#include "ops/text/whitespace.h"

namespace plateau::core {
namespace {

enum PhraseField {
  kPercentShorter,
  kPhraseUnknownText,
  kPhraseUnknownId,
  kPhraseCanDetokenize,
  kPhraseVocabulary,
  kPhraseTrie,
  kSpaces,
  kSplitsEndings
};

constexpr std::string_view kEndings[] = {"!", ",", ".", "?", "'d", "'ll", "'m", "'re", "'s", "'t", "'ve"};

// With one space between words.
void AppendWords(std::string_view text, std::string_view spaces, bool splits_endings, ChargedString& out) {
  ForEachWord(text, spaces, [&](size_t begin, size_t end) {
    const std::string_view word = text.substr(begin, end - begin);
    if (!out.empty()) out += ' ';
    out += word;
    for (const std::string_view ending : kEndings) {
      if (splits_endings && word.ends_with(ending)) out.insert(out.size() - ending.size(), 1, ' ');
    }
  });
}

void TokenizePhrases(KernelContext& c) {
  const FlatTable model(c.Input(1));
  const DartsTrie trie(model.Child(kPhraseTrie).Array<uint32_t>(0));
  const std::string_view spaces = model.Bytes(kSpaces), unknown_text = model.Bytes(kPhraseUnknownText);
  const auto unknown_id = model.Scalar<int32_t>(kPhraseUnknownId);
  const bool splits_endings = model.Bool(kSplitsEndings);
  const float chance = static_cast<float>(model.Scalar<int32_t>(kPercentShorter)) / 100;
  const uint64_t seed = chance > 0 ? FreshSeed() : 0;
  const Tokens tokens(c, c.Input(0, "input_values", 1).Values<String>(), 30,
                      [&](const Tokens::Row& row, TokenList& list) {
                        PhiloxWords random(Philox(seed, row.index));
                        ChargedString words(c.account());
                        AppendWords(row.text, spaces, splits_endings, words);
                        Pace pace;
                        for (std::string_view rest = list.Keep(words); !rest.empty(); pace.Step()) {
                          DartsTrie::Match phrase;
                          bool is_chosen = false;
                          trie.ForEachPrefix(rest, [&](DartsTrie::Match match) {
                            if (is_chosen || (match.size < rest.size() && rest[match.size] != ' ')) return;
                            phrase = match;
                            is_chosen = chance > 0 && UnitFloat(random.Next()) < chance;
                          });
                          const bool is_known = phrase.size > 0;
                          const std::string_view taken = rest.substr(0, is_known ? phrase.size : rest.find(' '));
                          list.Add(is_known ? taken : unknown_text, 0, 0, is_known ? phrase.value : unknown_id);
                          rest.remove_prefix(std::min(taken.size() + 1, rest.size()));
                        }
                      });
  tokens.SetTexts(0);
  tokens.SetNumbers(1, &Token::id);
  tokens.SetSplits(2);
}

void DetokenizePhrases(KernelContext& c) {
  const FlatTable model(c.Input(2));
  const bool can_detokenize = model.Bool(kPhraseCanDetokenize), splits_endings = model.Bool(kSplitsEndings);
  const FlatStrings vocabulary = model.Strings(kPhraseVocabulary);
  const std::span<const int32_t> ids = c.Input(0, "input_values", 1).Values<int32_t>();
  JoinRows(c, RowSplitsInput(c, 1, std::ssize(ids)), [&](int64_t begin, int64_t end, ChargedString& text) {
    if (!can_detokenize) throw FailedPrecondition("the tokeniser was built without support_detokenization=True");
    for (const int64_t i : Paced(begin, end)) {
      const std::string_view phrase = vocabulary.OfId(ids[i]);
      if (splits_endings ? !text.empty() && std::ranges::count(kEndings, phrase) == 0 : i > begin) text += ' ';
      text += phrase;
    }
  });
}

constexpr OpDef kOps[] = {
    {"PhraseTokenize",
     "input_values: string, phrase_model: uint8 -> output_subwords: string, output_ids: int64, "
     "output_row_splits: int64",
     Plain<TokenizePhrases>},
    {"TFText>PhraseDetokenize",
     "input_values: int32, input_row_splits: int64, phrase_model: uint8 -> output_words: string",
     Plain<DetokenizePhrases>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
