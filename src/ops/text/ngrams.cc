// Joins each run of `width` strings along the last axis, of a dense or a ragged tensor.
#include <algorithm>

#include "ops/ragged/splits.h"
#include "ops/strings/each_string.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

Kernel PrepareNgrams(const Attrs& attrs) {
  if (attrs.Int("axis") != -1) throw Internal("attribute 'axis': expected -1, got {}", attrs.Int("axis"));
  return [width = attrs.IntAtLeast("width", 1), separator = attrs.Text("string_separator")](KernelContext& c) {
    const std::span<const String> words = c.Input(0).Values<String>();
    const auto count_in = [&](int64_t length) { return std::max<int64_t>(length - width + 1, 0); };
    const auto join = [&](Tensor& out, int64_t index, int64_t first) {
      SetJoined(out, index, width, separator, [&](int64_t i) { return words[first + i].view(); });
    };
    const int last = c.input_count() - 1;
    if (last == 0) {
      const Shape& shape = c.Input(0).shape();
      if (shape.rank() == 0) throw InvalidArgument("input_values: expected rank 1 or more, got a scalar");
      const int64_t count = count_in(shape.last());
      Tensor& out = c.Output(0, DType::kString, shape.WithLastDim(count));
      for (const int64_t i : Paced(out.size())) join(out, i, i / count * shape.last() + i % count);
      return;
    }
    const std::span<const int64_t> rows = RowSplitsInput(c, last, std::ssize(words));
    const std::span<int64_t> splits = c.Scratch<int64_t>(std::ssize(rows));
    splits[0] = 0;
    for (const int64_t row : Paced(std::ssize(rows) - 1))
      splits[row + 1] = splits[row] + count_in(rows[row + 1] - rows[row]);
    Tensor& out = c.Output(0, DType::kString, {splits.back()});
    for (const int64_t row : Paced(std::ssize(rows) - 1)) {
      for (const int64_t i : Paced(splits[row + 1] - splits[row])) join(out, splits[row] + i, rows[row] + i);
    }
    SetSplitsOutput(c, last, c.Input(last).dtype(), splits);
    for (int level = 1; level < last; ++level) c.SetOutput(level, c.TakeInput(level));
  };
}

constexpr OpDef kOps[] = {
    {"TFText>NgramsStringJoin",
     "input_values: string, input_row_splits: RAGGED_RANK * Tsplits -> output_values: string, "
     "output_row_splits: RAGGED_RANK * Tsplits; width, axis, string_separator, Tsplits = int64",
     PrepareNgrams},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
