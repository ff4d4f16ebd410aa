#include "ops/text/tokens.h"

#include <algorithm>

#include "ops/ragged/splits.h"

namespace plateau::core {
namespace {

// In bytes of text. The tokens of such a part stay in the cache, and in blocks that malloc reuses.
constexpr size_t kPartSize = 4 << 10;
constexpr size_t kRowOverhead = 8;

// Tokens are a few bytes long, and a call to memcpy would cost more than the copy.
[[gnu::always_inline]] inline char* CopyShort(std::string_view text, char* to) {
  const char* from = text.data();
  const size_t size = text.size();
  if (size > 8) {
    CopyBytes(to, from, size);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
  return to + size;
}

}  // namespace

void TokenList::Grow() { tokens_.reserve(std::max<size_t>(2 * tokens_.size(), 16)); }

std::string_view TokenList::Keep(std::string_view text) {
  if (kept_.empty() || kept_.back().capacity() - kept_.back().size() < text.size())
    kept_.emplace_back(kept_.get_allocator()).reserve(std::max(text.size(), kPartSize));
  const size_t start = kept_.back().size();
  return std::string_view(kept_.back().append(text)).substr(start);
}

Tokens::Tokens(KernelContext& c, std::span<const String> texts, int64_t cost,
               Callback<void(const Row&, TokenList&)> tokenize)
    : context_(c), parts_(c.account()) {
  struct Range {
    int64_t begin, end;
    size_t bytes;
  };
  ChargedVector<Range> ranges(c.account());
  size_t total = 0;
  for (const int64_t row : Paced(std::ssize(texts))) {
    const size_t size = texts[row].view().size();
    RequireShortText(size);
    if (ranges.empty() || ranges.back().bytes >= kPartSize) ranges.push_back({row, row, 0});
    ++ranges.back().end;
    ranges.back().bytes += size + kRowOverhead;
    total += size + kRowOverhead;
  }
  if (ranges.empty()) return;
  parts_.resize(ranges.size(), TokenList(c.account()));
  const auto part_cost = static_cast<int64_t>(total / ranges.size()) * cost;
  c.run().ParallelForWorkers(std::ssize(ranges), part_cost, [&](int worker, int64_t first, int64_t last) {
    for (int64_t part = first; part < last; ++part) {
      const Range& range = ranges[part];
      TokenList list(c.account());  // On the stack, so that two threads never write one cache line.
      list.tokens_.reserve(std::min(range.bytes, 2 * kPartSize) / 3);
      list.row_ends_.reserve(range.end - range.begin);
      for (int64_t row = range.begin; row < range.end; ++row) {
        tokenize({texts[row], row, worker}, list);
        list.EndRow();
      }
      CountWork(static_cast<int64_t>(range.bytes));
      parts_[part] = std::move(list);
    }
  });
  for (const TokenList& part : parts_) count_ += std::ssize(part.tokens_);
}

void Tokens::SetTexts(int output, std::string_view prefix) const {
  Tensor& out = context_.Output(output, DType::kString, {count_});
  const std::span<String> strings = out.MutableValues<String>();
  int64_t next = 0;
  for (const TokenList& part : parts_) {
    for (const Token& token : Paced(part.tokens_)) {
      const size_t size = token.text.size() + (token.continues_word ? prefix.size() : 0);
      char* text = size <= String::kInlineCapacity ? strings[next].MakeInline(size) : out.ResizeString(next, size);
      CopyShort(token.text, token.continues_word ? CopyShort(prefix, text) : text);
      ++next;
    }
  }
}

void Tokens::SetNumbers(int output, int32_t Token::*number, DType dtype) const {
  VisitType(IndexTypes(), dtype, [&]<class T>() {
    T* next = context_.Output<T>(output, {count_}).data();
    for (const TokenList& part : parts_) {
      for (const Token& token : part.tokens_) *next++ = token.*number;
      CountWork(std::ssize(part.tokens_));
    }
  });
}

std::span<const int64_t> Tokens::Splits() const {
  int64_t rows = 0;
  for (const TokenList& part : parts_) rows += std::ssize(part.row_ends_);
  const std::span<int64_t> splits = context_.Scratch<int64_t>(rows + 1);
  int64_t* last = splits.data();
  *last = 0;
  for (const TokenList& part : parts_) {
    const int64_t before = *last;
    for (const size_t end : Paced(part.row_ends_)) *++last = before + static_cast<int64_t>(end);
  }
  return splits;
}

void Tokens::SetSplits(int output, DType dtype) const { SetSplitsOutput(context_, output, dtype, Splits()); }

void Tokens::SetRowLengths(int output) const {
  const std::span<const int64_t> splits = Splits();
  const std::span<int64_t> lengths = context_.Output<int64_t>(output, {std::ssize(splits) - 1});
  for (const int64_t row : Paced(std::ssize(lengths))) lengths[row] = splits[row + 1] - splits[row];
}

void RequireShortText(size_t size) {
  if (size >= INT32_MAX) throw InvalidArgument("expected a text of less than 2 GiB, got {} bytes", size);
}

std::span<const int64_t> RowSplitsInput(KernelContext& c, int input, int64_t items) {
  const std::span<const int64_t> splits = c.Indices(input);
  RequireSplits(splits);
  if (splits.back() > items) throw InvalidArgument("splits: expected to end by {}, got {}", items, splits.back());
  return splits;
}

void JoinRows(KernelContext& c, std::span<const int64_t> splits,
              Callback<void(int64_t, int64_t, ChargedString&)> append) {
  Tensor& out = c.Output(0, DType::kString, {std::ssize(splits) - 1});
  ChargedString text(c.account());
  for (const int64_t row : Paced(out.size())) {
    text.clear();
    append(splits[row], splits[row + 1], text);
    out.SetString(row, text);
    CountWork(std::ssize(text));
  }
}

}  // namespace plateau::core
