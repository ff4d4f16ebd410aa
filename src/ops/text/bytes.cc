// Text as its bytes, as slices of them, and as the bits of its characters.
#include "ops/strings/each_string.h"
#include "ops/text/characters.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

void SplitIntoBytes(KernelContext& c) {
  const std::span<const String> texts = c.Input(0, "input_values", 1).Values<String>();
  const std::span<int64_t> splits = c.Output<int64_t>(1, {std::ssize(texts) + 1});
  splits[0] = 0;
  ForEachString(texts, [&](int64_t row, std::string_view text) {
    RequireShortText(text.size());
    splits[row + 1] = splits[row] + std::ssize(text);
  });
  uint8_t* bytes = c.Output<uint8_t>(0, {splits.back()}).data();
  int32_t* begins = c.Output<int32_t>(2, {splits.back()}).data();
  int32_t* ends = c.Output<int32_t>(3, {splits.back()}).data();
  ForEachString(texts, [&](int64_t row, std::string_view text) {
    PacedCopyN(text.data(), std::ssize(text), bytes + splits[row]);
    PacedIota(begins + splits[row], begins + splits[row + 1], 0);
    PacedIota(ends + splits[row], ends + splits[row + 1], 1);
  });
}

void SplitByOffsets(KernelContext& c) {
  const std::span<const String> texts = c.Input(0, "input_values", 1).Values<String>();
  const std::span<const int32_t> begins = c.Input(1, "input_start_offsets", 1).Values<int32_t>();
  const std::span<const int32_t> ends = c.Input(2, "input_end_offsets", 1).Values<int32_t>();
  const std::span<const int64_t> splits = RowSplitsInput(c, 3, std::min(std::ssize(begins), std::ssize(ends)));
  if (splits.size() <= texts.size())
    throw InvalidArgument("input_row_splits: expected {} elements, got {}", texts.size() + 1, splits.size());
  Tensor& slices = c.Output(0, DType::kString, {splits[texts.size()]});
  ForEachString(texts, [&](int64_t row, std::string_view text) {
    for (const int64_t i : Paced(splits[row], splits[row + 1])) {
      if (begins[i] < 0 || begins[i] > ends[i] || ends[i] > std::ssize(text))
        throw InvalidArgument("the offsets [{}, {}) do not fit a text of {} bytes", begins[i], ends[i], text.size());
      slices.SetString(i, text.substr(begins[i], ends[i] - begins[i]));
      CountShortLoop(ends[i] - begins[i]);
    }
  });
  c.SetVectorOutput(1, splits.first(texts.size() + 1));
}

Kernel PrepareBinarize(const Attrs& attrs) {
  return [characters = attrs.IntAtLeast("word_length", 0), bits = attrs.IntAtLeast("bits_per_char", 0),
          replacement = static_cast<int32_t>(attrs.Int("replacement_char"))](KernelContext& c) {
    const std::span<const String> words = c.Input(0, "input_tokens", 1).Values<String>();
    const int64_t width = CheckedMultiply(characters, bits);
    float* out = c.ZeroOutput(0, DType::kFloat32, {std::ssize(words), width}).MutableValues<float>().data();
    ForEachString(words, [&](int64_t row, std::string_view word) {
      size_t at = 0;
      for (int64_t first = 0; first < width && at < word.size(); first += bits) {
        const Decoded next = CharacterAt(word, at);
        at += next.size;
        const int32_t code_point = next.valid ? next.code_point : replacement;
        for (const int64_t bit : Paced(bits))
          out[row * width + first + bit] = static_cast<float>(code_point >> std::min<int64_t>(bit, 31) & 1);
      }
    });
  };
}

constexpr OpDef kOps[] = {
    {"TFText>ByteSplitWithOffsets",
     "input_values: string -> output_bytes: uint8, output_row_splits: int64, output_start_offsets: int32, "
     "output_end_offsets: int32",
     Plain<SplitIntoBytes>},
    {"TFText>ByteSplitByOffsets",
     "input_values: string, input_start_offsets: int32, input_end_offsets: int32, input_row_splits: int64 -> "
     "output_values: string, output_row_splits: int64",
     Plain<SplitByOffsets>},
    {"TFText>Utf8Binarize",
     "input_tokens: string -> output_binarizations: float32; word_length, bits_per_char, replacement_char",
     PrepareBinarize},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
