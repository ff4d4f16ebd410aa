// WordPiece with its vocabulary in a lookup table: each word becomes the longest pieces that spell it, from the left.
#include <algorithm>

#include "ops/text/characters.h"
#include "ops/text/tokens.h"
#include "resource/table.h"

namespace plateau::core {
namespace {

struct Options {
  std::string suffix_prefix;
  int64_t longest_word;
  int64_t longest_piece;  // In characters. There is no limit unless it is positive.
  bool uses_unknown_text;
  std::string unknown_text;
  bool splits_unknown_characters;
};

class WordSplitter {
 public:
  WordSplitter(const Options& options, const Table& vocabulary, const Account& account)
      : options_(options), vocabulary_(vocabulary), suffix_(options.suffix_prefix, account) {}

  void Split(std::string_view word, TokenList& list) {
    const std::string_view unknown = options_.uses_unknown_text ? options_.unknown_text : word;
    // TensorFlow Text ends an overlong word where the text that stands for it ends.
    if (std::ssize(word) > options_.longest_word) return list.Add(unknown, 0, unknown.size());
    const size_t first = list.size();
    for (size_t at = 0; at < word.size();) {
      std::string_view piece = LongestPiece(word.substr(at), at > 0);
      const bool is_known = !piece.empty();
      if (!is_known && !options_.splits_unknown_characters) {
        list.Truncate(first);
        return list.Add(unknown, 0, word.size());
      }
      if (!is_known) piece = word.substr(at, CharacterAt(word, at).size);
      list.Add(is_known || !options_.uses_unknown_text ? piece : unknown, at, at + piece.size(), 0, at > 0);
      at += piece.size();
    }
  }

 private:
  std::string_view FirstCharacters(std::string_view text, int64_t count) {
    size_t end = 0;
    for (; count > 0 && end < text.size(); --count, pace_.Step()) end += CharacterAt(text, end).size;
    return text.substr(0, end);
  }

  // Whether a character, or a run of bytes that fails to be one, starts at `at`.
  static bool StartsCharacter(std::string_view text, size_t at) {
    const auto continues = [&](size_t i) { return (text[i] & 0xc0) == 0x80; };
    if (at == text.size() || !continues(at)) return true;
    size_t lead = at;
    while (lead > 0 && at - lead < 3 && continues(lead)) --lead;
    return lead + CharacterAt(text, lead).size <= at;
  }

  std::string_view LongestPiece(std::string_view rest, bool is_suffix) {
    if (options_.longest_piece > 0) rest = FirstCharacters(rest, options_.longest_piece);
    const size_t prefix = is_suffix ? options_.suffix_prefix.size() : 0;
    const char* key = is_suffix ? suffix_.erase(prefix).append(rest).data() : rest.data();
    for (size_t size = rest.size(); size > 0; --size) {
      pace_.Step(static_cast<int64_t>(1 + size / 8));
      if (StartsCharacter(rest, size) && vocabulary_.FindId({key, prefix + size}) != -1) return rest.substr(0, size);
    }
    return {};
  }

  const Options& options_;
  const Table& vocabulary_;
  ChargedString suffix_;
  Pace pace_;
};

Kernel PrepareWordpiece(const Attrs& attrs) {
  Options options{attrs.Text("suffix_indicator"),   attrs.Int("max_bytes_per_word"),
                  attrs.Int("max_chars_per_token"), attrs.Bool("use_unknown_token"),
                  attrs.Text("unknown_token"),      attrs.Bool("split_unknown_characters")};
  const bool gives_splits = attrs.Choice("output_row_partition_type", {"row_lengths", "row_splits"}) == 1;
  return [options = std::move(options), gives_splits](KernelContext& c) {
    const Table& vocabulary = c.Input(1).As<Table>();
    if (const TableType wanted{DType::kString, DType::kInt64}; vocabulary.type() != wanted)
      throw InvalidArgument("vocab_lookup_table: expected a table of {}, got {}", wanted, vocabulary.type());
    if (vocabulary.is_unrestored())
      throw FailedPrecondition("the vocabulary is empty, because the model was loaded without its checkpoint");
    const Tokens tokens(c, c.Input(0).Values<String>(), 20, [&](const Tokens::Row& row, TokenList& list) {
      WordSplitter(options, vocabulary, c.account()).Split(row.text, list);
    });
    tokens.SetTexts(0, options.suffix_prefix);
    gives_splits ? tokens.SetSplits(1) : tokens.SetRowLengths(1);
    tokens.SetOffsets(2);
  };
}

constexpr OpDef kOps[] = {
    {"WordpieceTokenizeWithOffsets",
     "input_values: string, vocab_lookup_table: resource -> output_values: string, output_row_lengths: int64, "
     "start_values: int64, limit_values: int64; suffix_indicator, max_bytes_per_word, max_chars_per_token = 0, "
     "use_unknown_token, unknown_token, split_unknown_characters = false, output_row_partition_type = 'row_lengths'",
     PrepareWordpiece, kStateful},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
