// What tokenisers share: a batch of texts goes in, and ragged tensors of tokens come out.
#pragma once

#include <span>
#include <string_view>

#include "ops/op.h"

namespace plateau::core {

struct Token {
  std::string_view text;  // In an input, in the tokeniser's model, or kept by the TokenList.
  int32_t begin = 0;      // Offsets in the row's text.
  int32_t end = 0;
  int32_t id = 0;
  bool continues_word = false;
};

// The tokens of some consecutive rows.
class TokenList {
 public:
  explicit TokenList(const Account& account) : tokens_(account), row_ends_(account), kept_(account) {}

  size_t size() const { return tokens_.size(); }
  std::span<Token> From(size_t first) { return std::span(tokens_).subspan(first); }

  [[gnu::always_inline]] void Add(std::string_view text, size_t begin, size_t end, int32_t id = 0,
                                  bool continues_word = false) {
    if (tokens_.size() == tokens_.capacity()) Grow();
    tokens_.push_back({text, static_cast<int32_t>(begin), static_cast<int32_t>(end), id, continues_word});
  }
  // Adds the token that is those bytes of `row`.
  void AddSlice(std::string_view row, size_t begin, size_t end) { Add({row.data() + begin, end - begin}, begin, end); }
  void Truncate(size_t size) { tokens_.resize(size); }
  void EndRow() { row_ends_.push_back(tokens_.size()); }

  // A copy that lasts as long as the list.
  std::string_view Keep(std::string_view text);

 private:
  friend class Tokens;

  void Grow();

  ChargedVector<Token> tokens_;
  ChargedVector<size_t> row_ends_;
  ChargedVector<ChargedString> kept_;  // None grows past its first capacity.
};

// The tokens of a batch.
class Tokens {
 public:
  struct Row {
    std::string_view text;
    int64_t index;
    int worker;  // As in Run::ParallelForWorkers.
  };

  // Calls `tokenize` for each of `texts`, perhaps on other threads, and ends a row after each. `cost` is about the
  // number of simple operations for one byte.
  Tokens(KernelContext& c, std::span<const String> texts, int64_t cost,
         Callback<void(const Row& row, TokenList& list)> tokenize);

  // `prefix` goes before each token that continues a word.
  void SetTexts(int output, std::string_view prefix = "") const;
  void SetNumbers(int output, int32_t Token::*number, DType dtype = DType::kInt64) const;
  // The begins, and in the next output the ends.
  void SetOffsets(int output, DType dtype = DType::kInt64) const {
    SetNumbers(output, &Token::begin, dtype);
    SetNumbers(output + 1, &Token::end, dtype);
  }
  void SetSplits(int output, DType dtype = DType::kInt64) const;
  void SetRowLengths(int output) const;

 private:
  std::span<const int64_t> Splits() const;

  KernelContext& context_;
  ChargedVector<TokenList> parts_;
  int64_t count_ = 0;
};

// Offsets into a text are int32 in TensorFlow Text.
void RequireShortText(size_t size);

// An input that splits the first of `items` items, or all of them, into rows.
std::span<const int64_t> RowSplitsInput(KernelContext& c, int input, int64_t items);

// Output 0 has a string for each row, to which `append` gives the text of the items [begin, end).
void JoinRows(KernelContext& c, std::span<const int64_t> splits,
              Callback<void(int64_t begin, int64_t end, ChargedString& text)> append);

}  // namespace plateau::core
