// Strings to code points and back.
#include <algorithm>

#include "base/pace.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"
#include "ops/strings/unicode_tables.h"
#include "ops/strings/utf.h"

namespace plateau::core {
namespace {

// What to do with bytes or numbers that are not characters.
struct ErrorPolicy {
  enum Action { kStrict, kReplace, kIgnore };

  explicit ErrorPolicy(const Attrs& attrs)
      : action(static_cast<Action>(attrs.Choice("errors", {"strict", "replace", "ignore"}))),
        replace_controls(attrs.Has("replace_control_characters") && attrs.Bool("replace_control_characters")) {
    const int64_t given = attrs.Int("replacement_char");
    if (given < 0 || given > kMaxCodePoint) throw InvalidArgument("replacement_char: {} is not a code point", given);
    replacement = static_cast<int32_t>(given);
  }

  Action action;
  bool replace_controls;
  bool refuse_controls = false;
  int32_t replacement = 0;
};

Encoding OutputEncoding(const Attrs& attrs) {
  constexpr Encoding kEncodings[] = {Encoding::kUtf8, Encoding::kUtf16Be, Encoding::kUtf32Be};
  return kEncodings[attrs.Choice("output_encoding", {"UTF-8", "UTF-16-BE", "UTF-32-BE"})];
}

// Calls `emit(code_point, byte_offset)`.
template <class Emit>
void ForEachCharacter(std::string_view text, Encoding encoding, const ErrorPolicy& policy, const Emit& emit) {
  const size_t mark_size = ReadByteOrderMark(encoding, text);
  Pace pace;
  for (size_t offset = mark_size; offset < text.size(); pace.Step()) {
    const Decoded next = Decode(encoding, text.substr(offset));
    const size_t start = offset == mark_size ? 0 : offset;  // The mark counts as a part of the first character.
    if (next.valid && !(policy.replace_controls && next.code_point < ' ')) {
      emit(next.code_point, start);
    } else if (policy.action == ErrorPolicy::kStrict && (!next.valid || policy.refuse_controls)) {
      throw InvalidArgument("input: a string has an invalid character at byte {}", offset);
    } else if (policy.action != ErrorPolicy::kIgnore) {
      emit(policy.replacement, start);
    }
    offset += next.size;
  }
}

Kernel PrepareDecode(const Attrs& attrs) {
  return [encoding = ParseEncoding(attrs.Text("input_encoding")), policy = ErrorPolicy(attrs),
          splits_type = attrs.Type("Tsplits")](KernelContext& c) {
    const std::span<const String> input = c.Input(0).Values<String>();
    const std::span<int64_t> splits = c.Scratch<int64_t>(std::ssize(input) + 1);
    int64_t count = splits[0] = 0;
    ForEachString(input, [&](int64_t row, std::string_view text) {
      ForEachCharacter(text, encoding, policy, [&](int32_t, size_t) { ++count; });
      splits[row + 1] = count;
    });
    c.SetIndexOutput(0, splits_type, {std::ssize(splits)}, splits);

    int32_t* code_points = c.Output<int32_t>(1, {count}).data();
    int64_t* offsets = c.output_count() > 2 ? c.Output<int64_t>(2, {count}).data() : nullptr;
    ForEachString(input, [&](int64_t, std::string_view text) {
      ForEachCharacter(text, encoding, policy, [&](int32_t code_point, size_t offset) {
        *code_points++ = code_point;
        if (offsets != nullptr) *offsets++ = static_cast<int64_t>(offset);
      });
    });
  };
}

Kernel PrepareTranscode(const Attrs& attrs) {
  ErrorPolicy policy(attrs);
  policy.refuse_controls = true;
  return [from = ParseEncoding(attrs.Text("input_encoding")), to = OutputEncoding(attrs), policy](KernelContext& c) {
    ChargedString out(c.account());
    MapStrings(c, [&](std::string_view text) -> std::string_view {
      out.clear();
      ForEachCharacter(text, from, policy, [&](int32_t code_point, size_t) { AppendEncoded(to, code_point, out); });
      return out;
    });
  };
}

// Unicode sets some code points aside as "noncharacters".
bool IsCharacter(int32_t c) {
  return c >= 0 && c <= kMaxCodePoint && !IsSurrogate(c) && (c < 0xfdd0 || c > 0xfdef) && (c & 0xfffe) != 0xfffe;
}

Kernel PrepareUnicodeEncode(const Attrs& attrs) {
  return [encoding = OutputEncoding(attrs), policy = ErrorPolicy(attrs)](KernelContext& c) {
    const std::span<const int32_t> code_points = c.Input(0, "input_values", 1).Values<int32_t>();
    const int64_t rows = c.Input(1, "input_splits", 1).size() - 1;
    const std::span<const int64_t> splits = c.Indices(1);
    if (rows < 0 || splits[0] != 0 || splits.back() != std::ssize(code_points) || !std::ranges::is_sorted(splits)) {
      throw InvalidArgument("input_splits: expected values that rise from 0 to {}", code_points.size());
    }
    Tensor& out = c.Output(0, DType::kString, {rows});
    ChargedString text(c.account());
    for (const int64_t row : Paced(rows)) {
      text.clear();
      for (const int32_t code_point : Paced(code_points.subspan(splits[row], splits[row + 1] - splits[row]))) {
        const bool valid = IsCharacter(code_point);
        if (!valid && policy.action == ErrorPolicy::kStrict) {
          throw InvalidArgument("input_values: {} is not a character", code_point);
        }
        // When told to ignore errors, TensorFlow drops only what it cannot encode at all.
        const int32_t kept = valid || policy.action == ErrorPolicy::kIgnore ? code_point : policy.replacement;
        if (kept >= 0 && kept <= kMaxCodePoint) AppendEncoded(encoding, kept, text);
      }
      out.SetString(row, text);
    }
  };
}

void Script(KernelContext& c) {
  PacedTransform(c.Input(0).Values<int32_t>(), c.Output<int32_t>(0, c.Input(0).shape()).begin(),
                 [](int32_t code_point) {
                   if (code_point < 0 || code_point > kMaxCodePoint) return -1;
                   return (std::ranges::upper_bound(ScriptRanges(), code_point, {}, &ScriptRange::first) - 1)->script;
                 });
}

constexpr OpDef kOps[] = {
    {"UnicodeDecode",
     "input: string -> row_splits: Tsplits, char_values: int32; input_encoding, errors = 'replace', "
     "replacement_char = 65533, replace_control_characters = false, Tsplits = int64",
     PrepareDecode, kPure, shapes::OfRanks<1, 1>},
    {"UnicodeDecodeWithOffsets",
     "input: string -> row_splits: Tsplits, char_values: int32, char_to_byte_starts: int64; input_encoding, "
     "errors = 'replace', replacement_char = 65533, replace_control_characters = false, Tsplits = int64",
     PrepareDecode, kPure, shapes::OfRanks<1, 1, 1>},
    {"UnicodeTranscode",
     "input: string -> output: string; input_encoding, output_encoding, errors = 'replace', "
     "replacement_char = 65533, replace_control_characters = false",
     PrepareTranscode, kPure, shapes::Like<0>},
    {"UnicodeEncode",
     "input_values: int32, input_splits: Tsplits -> output: string; errors = 'replace', output_encoding, "
     "replacement_char = 65533, Tsplits = int64",
     PrepareUnicodeEncode, kPure, shapes::OfRanks<1>},
    {"UnicodeScript", "input: int32 -> output: int32", Plain<Script>, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
