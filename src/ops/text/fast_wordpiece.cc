// WordPiece in linear time, after Song and others, "Fast WordPiece Tokenization" (2021). The model brings a trie of the
// vocabulary. Where a walk cannot go on, its node names the pieces that are settled, and the node to go on from.
#include "ops/text/characters.h"
#include "ops/text/darts_trie.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

enum Field {
  kTrie,
  kFallbacks,
  kSettledPieces,
  kSuffixRoot,
  kLongestWord,
  kSuffixPrefix,
  kUnknownText,
  kUnknownId,
  kPiecesOfSuffixPrefix,
  kPunctuationRoot,
  kSplitsText,
  kCanDetokenize,
  kVocabulary,
  kIsSuffix,
};

struct Fallback {
  static constexpr uint32_t kNone = UINT32_MAX;

  uint32_t node;
  uint32_t settled;  // An offset into the settled pieces, and in the lowest byte their count less one.
};

// A piece as the model packs it.
struct Piece {
  bool is_suffix() const { return (bits >> 30) != 0; }
  int32_t id() const { return bits >> 8 & 0x3fffff; }
  size_t size() const { return (bits & 0xff) + 1; }

  int32_t bits;
};

struct Model {
  explicit Model(const FlatTable& table)
      : trie(table.Array<uint32_t>(kTrie)),
        root(trie.At(0)),
        fallbacks(table.Array<Fallback>(kFallbacks)),
        settled_pieces(table.Array<Piece>(kSettledPieces)),
        pieces_of_suffix_prefix(table.Array<Piece>(kPiecesOfSuffixPrefix)),
        suffix_root(table.Scalar<uint32_t>(kSuffixRoot)),
        punctuation_root(table.Scalar<uint32_t>(kPunctuationRoot)),
        longest_word(std::max(table.Scalar<int32_t>(kLongestWord), 0)),
        suffix_prefix(table.Bytes(kSuffixPrefix)),
        unknown_text(table.Bytes(kUnknownText)),
        unknown_id(table.Scalar<int32_t>(kUnknownId)),
        splits_text(table.Bool(kSplitsText)) {}

  DartsTrie trie;
  DartsTrie::Node root;
  PackedArray<Fallback> fallbacks;
  PackedArray<Piece> settled_pieces;
  PackedArray<Piece> pieces_of_suffix_prefix;  // For the word "##".
  uint32_t suffix_root;
  uint32_t punctuation_root;
  size_t longest_word;
  std::string_view suffix_prefix;
  std::string_view unknown_text;
  int32_t unknown_id;
  bool splits_text;  // Otherwise each input is one word.
};

// One word on its way through the trie.
class Word {
 public:
  Word(const Model& model, std::string_view text, size_t begin, TokenList& list)
      : model_(model),
        text_(text),
        list_(list),
        node_(model.root),
        begin_(begin),
        settled_(begin),
        first_(list.size()) {}

  size_t begin() const { return begin_; }

  // False when no pieces can spell the word with this added.
  [[gnu::always_inline]] bool Take(char byte) {
    while (!model_.trie.Step(node_, byte)) {
      if (!FallBack()) return false;
    }
    return true;
  }
  [[gnu::always_inline]] bool Take(std::string_view character) {
    while (!model_.trie.Walk(node_, character)) {
      if (!FallBack()) return false;
    }
    return true;
  }

  [[gnu::always_inline]] void Finish(size_t end) {
    if (node_.index == model_.root.index) return;
    if (node_.index == model_.suffix_root && list_.size() == first_) return FinishSuffixPrefix(end);
    while (node_.index != model_.suffix_root && node_.index != model_.punctuation_root) {
      if (!FallBack()) return MakeUnknown(end);
    }
  }

  void MakeUnknown(size_t end) {
    list_.Truncate(first_);
    list_.Add(model_.unknown_text, begin_, end, model_.unknown_id);
  }

 private:
  // Each call settles at least a byte of the text, so the loops around it end even if the model is damaged.
  [[gnu::always_inline]] bool FallBack() {
    const Fallback fallback = model_.fallbacks[node_.index];
    if (node_.has_value()) {
      Settle({model_.trie.ValueOf(node_)});
    } else if (fallback.node == Fallback::kNone) {
      return false;
    } else {
      const size_t first = fallback.settled >> 8, last = first + (fallback.settled & 0xff);
      for (size_t i = first; i <= last; ++i) Settle(model_.settled_pieces[i]);
    }
    node_ = model_.trie.At(fallback.node);
    return true;
  }

  [[gnu::always_inline]] void Settle(Piece piece) {
    const bool continues = settled_ > begin_;
    // A word may itself start with "##".
    const size_t size = piece.size() + (!continues && piece.is_suffix() ? model_.suffix_prefix.size() : 0);
    if (size > text_.size() - settled_) ThrowDamagedTokenizer("a piece is longer than the text that it matches");
    const std::string_view spelling(text_.data() + settled_, size);
    list_.Add(piece.id() == model_.unknown_id ? model_.unknown_text : spelling, settled_, settled_ + size, piece.id(),
              continues);
    settled_ += size;
  }

  void FinishSuffixPrefix(size_t end) {
    const PackedArray<Piece>& pieces = model_.pieces_of_suffix_prefix;
    if (pieces.size() == 1 && pieces[0].id() == model_.unknown_id) return MakeUnknown(end);
    for (size_t i = 0; i < pieces.size(); ++i) Settle(pieces[i]);
  }

  const Model& model_;
  const std::string_view text_;
  TokenList& list_;
  DartsTrie::Node node_;
  const size_t begin_;
  size_t settled_;      // Where the pieces so far end.
  const size_t first_;  // Of its tokens in the list.
};

void TokenizeWord(const Model& model, std::string_view text, TokenList& list) {
  Word word(model, text, 0, list);
  if (text.size() > model.longest_word) return word.MakeUnknown(text.size());
  for (const char byte : Paced(text)) {
    if (!word.Take(byte)) return word.MakeUnknown(text.size());
  }
  word.Finish(text.size());
}

size_t EndOfWord(std::string_view text, size_t at) {
  for (Pace pace; at < text.size(); pace.Step()) {
    const Decoded next = CharacterAt(text, at);
    if ((TraitsOf(next.code_point) & (kIsWhitespace | kIsWordByItself)) != 0) break;
    at += next.size;
  }
  return at;
}

// Most words are ASCII, and one piece. Adds those from `at` on without a look at the fallbacks, which are seldom in the
// cache. Returns where it stopped, and sets `last` to the last character that it has looked at.
size_t TakeWholeWords(const Model& model, std::string_view text, size_t at, Decoded& last, TokenList& list) {
  const DartsTrie trie = model.trie;
  const DartsTrie::Node suffix_root = trie.At(model.suffix_root);
  for (Pace pace;; pace.Step(8)) {
    const size_t limit = std::min(text.size(), at + model.longest_word);
    DartsTrie::Node node = model.root, as_suffix = suffix_root;
    size_t end = at;
    while (end < limit && static_cast<uint8_t>(text[end]) < 0x80 && trie.Step(node, text[end])) ++end;
    if (end == limit || static_cast<uint8_t>(text[end]) >= 0x80 || trie.Step(as_suffix, text[end])) return at;
    const CharacterTraits traits = TraitsOf(text[end]);
    const bool is_space = (traits & kIsWhitespace) != 0;
    if (end > at) {
      if (!node.has_value() || (traits & (kIsWhitespace | kIsWordByItself)) == 0) return at;
      const Piece piece{trie.ValueOf(node)};
      if (piece.is_suffix() || piece.id() == model.unknown_id) return at;
      list.Add({text.data() + at, end - at}, at, end, piece.id());
    } else if (!is_space) {
      return at;
    }
    last.code_point = static_cast<uint8_t>(text[end]);
    at = end + is_space;
  }
}

// The trie has no path across the end of a word, so characters are classified only where a walk stops.
void TokenizeText(const Model& model, std::string_view text, TokenList& list) {
  Decoded current;
  Pace pace;
  for (size_t at = 0; (at = TakeWholeWords(model, text, at, current, list)) < text.size();) {
    Word word(model, text, at, list);
    const size_t limit = at + model.longest_word;
    int32_t previous = 0;
    for (; at < text.size(); at += current.size, pace.Step()) {
      previous = current.code_point;
      current = CharacterAt(text, at);
      if (at + current.size > limit) break;
      if (!(current.size == 1 ? word.Take(text[at]) : word.Take({text.data() + at, current.size}))) break;
    }
    if (at == text.size()) return word.Finish(at);
    const CharacterTraits traits = TraitsOf(current.code_point);
    if ((traits & kIsWhitespace) != 0) {
      word.Finish(at);
      at += current.size;
    } else if (((traits | TraitsOf(previous)) & kIsWordByItself) == 0) {
      at = EndOfWord(text, at + current.size);
      word.MakeUnknown(at);
    } else if (at > word.begin()) {
      word.Finish(at);
    } else {
      at += current.size;
      word.MakeUnknown(at);
    }
    pace.Step();
  }
}

void Tokenize(KernelContext& c) {
  const Model model{FlatTable(c.Input(1))};
  const Tokens tokens(c, c.Input(0, "input_values", 1).Values<String>(), 40,
                      [&](const Tokens::Row& row, TokenList& list) {
                        (model.splits_text ? TokenizeText : TokenizeWord)(model, row.text, list);
                      });
  tokens.SetTexts(0, model.suffix_prefix);
  tokens.SetNumbers(1, &Token::id);
  tokens.SetSplits(2);
  tokens.SetOffsets(3);
}

void Detokenize(KernelContext& c) {
  const FlatTable model(c.Input(2));
  const bool can_detokenize = model.Bool(kCanDetokenize);
  const FlatStrings vocabulary = model.Strings(kVocabulary);
  const PackedArray<uint8_t> is_suffix = model.Array<uint8_t>(kIsSuffix);
  const std::span<const int32_t> ids = c.Input(0, "input_values", 1).Values<int32_t>();
  JoinRows(c, RowSplitsInput(c, 1, std::ssize(ids)), [&](int64_t begin, int64_t end, ChargedString& text) {
    if (!can_detokenize) throw FailedPrecondition("the tokeniser was built without support_detokenization=True");
    for (const int64_t i : Paced(begin, end)) {
      const std::string_view piece = vocabulary.OfId(ids[i]);
      if (is_suffix[ids[i]] == 0 && i > begin) text += ' ';
      if (is_suffix[ids[i]] != 0 && i == begin) text += model.Bytes(kSuffixPrefix);
      text += piece;
    }
  });
}

constexpr OpDef kOps[] = {
    {"FastWordpieceTokenizeWithOffsets",
     "input_values: string, wp_model: uint8 -> output_subwords: string, output_ids: int64, output_row_splits: int64, "
     "start_values: int64, end_values: int64",
     Plain<Tokenize>},
    {"TFText>FastWordpieceDetokenize",
     "input_values: int32, input_row_splits: int64, wp_model: uint8 -> output_words: string", Plain<Detokenize>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
