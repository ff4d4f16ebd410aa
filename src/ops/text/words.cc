// Splitting into words: at whitespace, where the script changes, or where a model has said so.
#include "ops/ragged/splits.h"
#include "ops/text/tokens.h"
#include "ops/text/whitespace.h"

namespace plateau::core {
namespace {

bool IsWhitespace(int32_t code_point) { return (TraitsOf(code_point) & kIsWhitespace) != 0; }

void SplitAtWhitespace(KernelContext& c) {
  const std::string_view spaces = c.Scalar<String>(1, "input_config");
  const Tokens tokens(
      c, c.Input(0, "input_values", 1).Values<String>(), 10, [&](const Tokens::Row& row, TokenList& list) {
        ForEachWord(row.text, spaces, [&](size_t begin, size_t end) { list.AddSlice(row.text, begin, end); });
      });
  tokens.SetTexts(0);
  tokens.SetSplits(1);
  tokens.SetOffsets(2, DType::kInt32);
}

// A word is the characters of one class in a row, less the whitespace unless that is kept.
Kernel PrepareSplitCodePoints(const Attrs& attrs) {
  const bool by_script = attrs.Has("keep_whitespace"), keeps_spaces = by_script && attrs.Bool("keep_whitespace");
  return [by_script, keeps_spaces, splits_dtype = attrs.Type("Tsplits")](KernelContext& c) {
    const std::span<const int32_t> code_points = c.Input(0).Values<int32_t>();
    const std::span<const int64_t> rows = RowSplitsInput(c, 1, std::ssize(code_points));
    ChargedVector<int32_t> kept(c.account());
    ChargedVector<int64_t> word_splits(c.account()), begins(c.account()), ends(c.account());
    ChargedVector<int64_t> row_splits(1, 0, c.account());
    for (const int64_t row : Paced(std::ssize(rows) - 1)) {
      int last_class = 0;
      bool is_in_word = false;
      for (const int64_t offset : Paced(rows[row + 1] - rows[row])) {
        const int32_t code_point = code_points[rows[row] + offset];
        const bool is_space = IsWhitespace(code_point);
        const int this_class = by_script ? 2 * ScriptOf(code_point) + (keeps_spaces && is_space) : is_space;
        is_in_word &= std::exchange(last_class, this_class) == this_class;
        if (is_space && !keeps_spaces) continue;
        if (!std::exchange(is_in_word, true)) {
          word_splits.push_back(std::ssize(kept));
          begins.push_back(offset);
          ends.push_back(0);
        }
        kept.push_back(code_point);
        ends.back() = offset + 1;
      }
      row_splits.push_back(std::ssize(begins));
    }
    word_splits.push_back(std::ssize(kept));
    c.SetVectorOutput<int32_t>(0, kept);
    SetSplitsOutput(c, 1, splits_dtype, word_splits);
    c.SetVectorOutput<int64_t>(2, begins);
    c.SetVectorOutput<int64_t>(3, ends);
    SetSplitsOutput(c, 4, splits_dtype, row_splits);
  };
}

// `starts_word(row, character)` is the model's choice, and throws if it has made none. A word may span whitespace,
// which is left out of it.
void SplitByChoices(KernelContext& c, bool splits_at_spaces, Callback<bool(int64_t, int64_t)> starts_word) {
  const Tokens tokens(c, c.Input(0).Values<String>(), 20, [&](const Tokens::Row& row, TokenList& list) {
    ChargedString word(c.account());
    size_t begin = 0, end = 0;
    const auto end_word = [&] {
      if (!word.empty()) list.Add(list.Keep(word), begin, end);
      word.clear();
    };
    Pace pace;
    for (size_t at = 0, index = 0; at < row.text.size(); ++index, pace.Step()) {
      const std::string_view character = row.text.substr(at, ClaimedSizeAt(row.text, at));
      const bool starts = starts_word(row.index, static_cast<int64_t>(index));
      if (!IsWhitespace(CharacterAt(character, 0).code_point)) {
        if (starts || (splits_at_spaces && end != at)) end_word();
        if (word.empty()) begin = at;
        word += character;
        end = at + character.size();
      }
      at += character.size();
    }
    end_word();
  });
  tokens.SetTexts(0);
  tokens.SetSplits(1);
  tokens.SetOffsets(2);
}

Kernel PrepareSplitByLabels(const Attrs& attrs) {
  return [splits_at_spaces = attrs.Bool("force_split_at_break_character")](KernelContext& c) {
    const std::span<const int32_t> labels = c.Input(1, "labels", 1).Values<int32_t>();
    const std::span<const int64_t> splits = RowSplitsInput(c, 2, std::ssize(labels));
    if (const int64_t rows = c.Input(0, "input_values", 1).size(); std::ssize(splits) != rows + 1)
      throw InvalidArgument("row_splits: expected {} elements, got {}", rows + 1, splits.size());
    SplitByChoices(c, splits_at_spaces, [&](int64_t row, int64_t character) {
      if (splits[row] + character == splits[row + 1])
        throw InvalidArgument("labels: row {} has {}, and its text has more characters", row, character);
      return labels[splits[row] + character] == 0;
    });
  };
}

void SplitByLogits(KernelContext& c) {
  const Tensor& logits = c.Input(1, "logits", 3);
  if (const int64_t rows = c.Input(0, "strings", 1).size(); logits.dim(0) != rows)
    throw InvalidArgument("logits: expected {} rows, got {}", rows, logits);
  if (logits.dim(2) != 2) throw Internal("logits: expected two for each character, got {}", logits);
  const std::span<const float> values = logits.Values<float>();
  SplitByChoices(c, c.Scalar<bool>(2, "force_split_at_break_character"), [&](int64_t row, int64_t character) {
    if (character == logits.dim(1))
      throw InvalidArgument("logits: they cover {} characters, and the text of row {} has more", character, row);
    const int64_t pair = 2 * (row * logits.dim(1) + character);
    return values[pair] > values[pair + 1];
  });
}

constexpr OpDef kOps[] = {
    {"TFText>WhitespaceTokenizeWithOffsetsV2",
     "input_values: string, input_config: string -> output_tokens: string, output_row_splits: int64, "
     "output_start_offsets: int32, output_end_offsets: int32",
     Plain<SplitAtWhitespace>},
    {"WhitespaceTokenizeWithOffsets",
     "input_values: int32, input_splits: Tsplits -> output_values: int32, output_values_inner_splits: Tsplits, "
     "output_offset_starts: int64, output_offset_limits: int64, output_outer_splits: Tsplits; Tsplits = int64",
     PrepareSplitCodePoints},
    {"UnicodeScriptTokenizeWithOffsets",
     "input_values: int32, input_splits: Tsplits -> output_values: int32, output_values_inner_splits: Tsplits, "
     "output_offset_starts: int64, output_offset_limits: int64, output_outer_splits: Tsplits; Tsplits = int64, "
     "keep_whitespace = false",
     PrepareSplitCodePoints},
    {"SplitMergeTokenizeWithOffsets",
     "input_values: string, labels: int32, row_splits: int32 -> output_values: string, output_row_splits: int64, "
     "start_values: int64, limit_values: int64; force_split_at_break_character = true",
     PrepareSplitByLabels},
    {"TokenizerFromLogits",
     "strings: string, logits: float32, force_split_at_break_character: bool -> output_values: string, "
     "row_splits: int64, start_values: int64, limit_values: int64",
     Plain<SplitByLogits>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
