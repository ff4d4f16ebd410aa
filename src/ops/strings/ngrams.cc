// The n-grams of ragged rows of tokens.
#include <algorithm>

#include "base/pace.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

class NGrams {
 public:
  explicit NGrams(const Attrs& attrs)
      : separator_(attrs.Text("separator")),
        left_pad_(attrs.Text("left_pad")),
        right_pad_(attrs.Text("right_pad")),
        widths_(attrs.Ints("ngram_widths")),
        pad_width_(attrs.Int("pad_width")),
        keep_short_rows_(attrs.Bool("preserve_short_sequences")) {
    for (const int64_t width : widths_) {
      if (width <= 0 || width > INT32_MAX)
        throw InvalidArgument("ngram_widths: expected positive sizes, got {}", width);
    }
    if (pad_width_ > INT32_MAX) throw InvalidArgument("pad_width: {} is too large", pad_width_);
  }

  void operator()(KernelContext& c) const {
    const std::span<const String> tokens = c.Input(0).Values<String>();
    const std::span<const int64_t> splits = c.Indices(1);
    if (!splits.empty() && (splits[0] != 0 || splits.back() != std::ssize(tokens) || !std::ranges::is_sorted(splits))) {
      throw InvalidArgument("data_splits: expected values that rise from 0 to {}", tokens.size());
    }
    const auto row = [&](size_t i) { return tokens.subspan(splits[i], splits[i + 1] - splits[i]); };

    const std::span<int64_t> out_splits = c.Scratch<int64_t>(std::ssize(splits));
    int64_t count = 0;
    for (const size_t i : Paced(splits.size())) {
      out_splits[i] = count;
      if (i + 1 == splits.size() || tokens.empty()) continue;
      ForEachWidth(std::ssize(row(i)), [&](int64_t, int64_t, int64_t more) { count = CheckedAdd(count, more); });
    }
    Tensor& out = c.Output(0, DType::kString, tokens.empty() || splits.empty() ? c.Input(0).shape() : Shape{count});
    c.SetIndexOutput(1, c.Input(1).dtype(), c.Input(1).shape(), out_splits);
    for (size_t i = 0; i + 1 < splits.size() && count > 0; ++i) WriteRow(row(i), out, out_splits[i]);
  }

 private:
  // Calls `visit(width, padding, count)` for each size of n-gram that a row has.
  template <class Visit>
  void ForEachWidth(int64_t length, const Visit& visit) const {
    bool any = false;
    for (const int64_t width : widths_) {
      const int64_t padding = pad_width_ < 0 ? width - 1 : std::min(pad_width_, width - 1);
      const int64_t count = length + 2 * padding - width + 1;
      if (count > 0) visit(width, padding, count);
      any |= count > 0;
    }
    if (any || !keep_short_rows_ || length == 0) return;
    if (pad_width_ < 0) throw InvalidArgument("pad_width: a short row cannot be kept with a negative one");
    visit(length + 2 * pad_width_, pad_width_, 1);
  }

  void WriteRow(std::span<const String> tokens, Tensor& out, int64_t next) const {
    ForEachWidth(std::ssize(tokens), [&](int64_t width, int64_t padding, int64_t count) {
      for (const int64_t first : Paced(-padding, count - padding)) {
        SetJoined(out, next++, width, separator_, [&](int64_t i) -> std::string_view {
          if (i % 4096 == 4095) CheckDeadline();  // Padding alone can make one of billions of parts.
          if (first + i < 0) return left_pad_;
          return first + i < std::ssize(tokens) ? tokens[first + i].view() : right_pad_;
        });
      }
    });
  }

  std::string separator_;
  std::string left_pad_;
  std::string right_pad_;
  std::vector<int64_t> widths_;
  int64_t pad_width_;
  bool keep_short_rows_;
};

Kernel PrepareNGrams(const Attrs& attrs) { return NGrams(attrs); }

constexpr OpDef kOps[] = {
    {"StringNGrams",
     "data: string, data_splits: Tsplits -> ngrams: string, ngrams_splits: Tsplits; separator, ngram_widths, "
     "left_pad, right_pad, pad_width, preserve_short_sequences, Tsplits = int64",
     PrepareNGrams, kPure, shapes::OfRanks<1, 1>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
