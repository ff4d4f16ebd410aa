// Splitting strings into a sparse tensor of tokens.
#include <algorithm>

#include "base/pace.h"
#include "format/numbers.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

// `split(text, emit)` calls `emit` with each token. It runs twice, since counting is cheaper than keeping tokens.
template <class Split>
void SplitAll(KernelContext& c, const Split& split) {
  const std::span<const String> input = c.Input(0, "input", 1).Values<String>();
  int64_t count = 0;
  Pace pace;
  ForEachString(input,
                [&](int64_t, std::string_view text) { split(text, [&](std::string_view) { ++count, pace.Step(); }); });

  const std::span<int64_t> indices = c.Output<int64_t>(0, {count, 2});
  Tensor& values = c.Output(1, DType::kString, {count});
  int64_t next = 0, widest = 0;
  ForEachString(input, [&](int64_t row, std::string_view text) {
    int64_t column = 0;
    split(text, [&](std::string_view token) {
      pace.Step();
      indices[2 * next] = row;
      indices[2 * next + 1] = column++;
      token.copy(values.ResizeString(next++, token.size()), token.size());
    });
    widest = std::max(widest, column);
  });
  const int64_t shape[] = {std::ssize(input), widest};
  c.SetVectorOutput<int64_t>(2, shape);
}

// At any of a set of bytes, or between all bytes when the set is empty.
Kernel PrepareSplit(const Attrs& attrs) {
  return [skip_empty = attrs.Bool("skip_empty")](KernelContext& c) {
    const std::string_view delimiters = c.Scalar<String>(1, "delimiter");
    bool is_delimiter[256] = {};
    for (const uint8_t byte : delimiters) is_delimiter[byte] = true;
    SplitAll(c, [&](std::string_view text, const auto& emit) {
      if (delimiters.empty() || text.empty()) {
        for (const char& byte : Paced(text)) emit({&byte, 1});
        return;
      }
      for (size_t begin = 0, end = 0; end <= text.size(); ++end) {
        if (end < text.size() && !is_delimiter[static_cast<uint8_t>(text[end])]) continue;
        if (end > begin || !skip_empty) emit(text.substr(begin, end - begin));
        begin = end + 1;
      }
    });
  };
}

// A negative `splits` is no limit.
template <class Emit>
void SplitAtSpaces(std::string_view text, int64_t splits, const Emit& emit) {
  for (text = TrimLeadingSpace(text); splits != 0; splits -= splits > 0) {
    if (text.empty()) return;
    const size_t size = std::ranges::find_if(text, [](char byte) { return IsSpace(byte); }) - text.begin();
    emit(text.substr(0, size));
    text = TrimLeadingSpace(text.substr(size));
  }
  emit(text);
}

template <class Emit>
void SplitAtSeparator(std::string_view text, std::string_view separator, int64_t splits, const Emit& emit) {
  for (; splits != 0; splits -= splits > 0) {
    const size_t size = separator.size() == 1 ? text.find(separator[0]) : text.find(separator);
    if (size == std::string_view::npos) break;
    emit(text.substr(0, size));
    text.remove_prefix(size + separator.size());
  }
  emit(text);
}

// Much as Python's str.split.
Kernel PrepareSplitV2(const Attrs& attrs) {
  return [splits = attrs.Int("maxsplit")](KernelContext& c) {
    const std::string_view separator = c.Scalar<String>(1, "sep");
    SplitAll(c, [&](std::string_view text, const auto& emit) {
      if (separator.empty() && splits != 0) return SplitAtSpaces(text, splits, emit);
      SplitAtSeparator(text, separator, splits, emit);
    });
  };
}

constexpr OpDef kOps[] = {
    {"StringSplit",
     "input: string, delimiter: string -> indices: int64, values: string, shape: int64; skip_empty = true",
     PrepareSplit, kPure, shapes::OfRanks<2, 1, 1>},
    {"StringSplitV2", "input: string, sep: string -> indices: int64, values: string, shape: int64; maxsplit = -1",
     PrepareSplitV2, kPure, shapes::OfRanks<2, 1, 1>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
