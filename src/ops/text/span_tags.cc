// Between spans of text and a tag for each token: B begins a span, I is inside, E ends it, S is all of it, and O is
// outside.
#include <algorithm>

#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

// Ragged inputs that go together: begins, ends, and perhaps texts.
struct Ranges {
  Ranges(KernelContext& c, int first, int first_splits, int count)
      : begins(c.Input(first, "begin offsets", 1).Values<int32_t>()),
        ends(c.Input(first + 1).Values<int32_t>()),
        splits(RowSplitsInput(c, first_splits, std::ssize(begins))) {
    if (count > 2) texts = c.Input(first + 2).Values<String>();
    for (int i = 1; i < count; ++i) {
      if (c.Input(first + i).shape() != c.Input(first).shape() ||
          !std::ranges::equal(c.Indices(first_splits + i), splits))
        throw InvalidArgument("inputs {} and {}: expected rows of the same lengths", first, first + i);
    }
  }

  int64_t rows() const { return std::ssize(splits) - 1; }

  std::span<const int32_t> begins;
  std::span<const int32_t> ends;
  std::span<const String> texts;
  std::span<const int64_t> splits;
};

struct Tag {
  char letter = 'O';
  int64_t span = 0;
};

// Moves `span` past those that end within the token. Of several that it touches, a later one wins.
Tag TagToken(int32_t begin, int32_t end, const Ranges& spans, int64_t& span, int64_t last_span, bool is_strict) {
  Tag tag;
  for (Pace pace; span < last_span; ++span, pace.Step()) {
    const int32_t span_begin = spans.begins[span], span_end = spans.ends[span];
    if (end <= span_begin) break;
    if (begin >= span_end) continue;
    if (begin == span_begin && end == span_end) return {'S', span++};
    if (begin <= span_begin && end <= span_end) return is_strict && begin != span_begin ? tag : Tag{'B', span};
    if (begin < span_begin) {
      tag = {'B', span};
    } else if (end < span_end) {
      return {'I', span};
    } else if (is_strict && end != span_end) {
      ++span;
      break;
    } else {
      tag = {'E', span};
    }
  }
  return tag;
}

void SpansToTags(KernelContext& c) {
  const Ranges tokens(c, 0, 5, 2), spans(c, 2, 7, 3);
  const bool is_strict = c.Scalar<bool>(10, "input_use_strict_boundary_mode");
  if (spans.rows() != tokens.rows())
    throw InvalidArgument("expected spans for {} rows, got {}", tokens.rows(), spans.rows());
  Tensor& out = c.Output(0, DType::kString, {tokens.splits.back()});
  ChargedString text(c.account());
  for (const int64_t row : Paced(tokens.rows())) {
    int64_t span = spans.splits[row];
    for (const int64_t i : Paced(tokens.splits[row], tokens.splits[row + 1])) {
      const Tag tag = TagToken(tokens.begins[i], tokens.ends[i], spans, span, spans.splits[row + 1], is_strict);
      text.assign(1, tag.letter);
      if (tag.letter != 'O') text.append("-").append(spans.texts[tag.span].view());
      out.SetString(i, text);
    }
  }
}

void TagsToSpans(KernelContext& c) {
  const Ranges tokens(c, 0, 3, 3);
  ChargedVector<int32_t> begins(c.account()), ends(c.account());
  ChargedVector<std::string_view> types(c.account());
  const std::span<int64_t> splits = c.Output<int64_t>(3, {tokens.rows() + 1});
  splits[0] = 0;
  for (const int64_t row : Paced(tokens.rows())) {
    bool is_open = false;
    for (const int64_t i : Paced(tokens.splits[row], tokens.splits[row + 1])) {
      const std::string_view tag = tokens.texts[i];
      const bool goes_on = tag.starts_with("B-") || tag.starts_with("I-");
      const bool is_in_span = goes_on || tag.starts_with("E-") || tag.starts_with("S-");
      if (tag.starts_with('O')) is_open = false;
      if (is_in_span && !is_open) {
        begins.push_back(tokens.begins[i]);
        ends.emplace_back();
        types.emplace_back();
      }
      if (is_in_span || is_open) ends.back() = tokens.ends[i];
      if (!is_in_span) continue;
      types.back() = tag.substr(2, tag.find('\0') - 2);
      is_open = goes_on;
    }
    splits[row + 1] = std::ssize(begins);
  }
  c.SetVectorOutput<int32_t>(0, begins);
  c.SetVectorOutput<int32_t>(1, ends);
  Tensor& out = c.Output(2, DType::kString, {std::ssize(types)});
  for (const int64_t i : Paced(out.size())) out.SetString(i, types[i]);
}

constexpr OpDef kOps[] = {
    {"TFText>OffsetsToBoiseTags",
     "input_token_begin_offsets: int32, input_token_end_offsets: int32, input_span_begin_offsets: int32, "
     "input_span_end_offsets: int32, input_span_type: string, input_token_begin_row_splits: int64, "
     "input_token_end_row_splits: int64, input_span_begin_row_splits: int64, input_span_end_row_splits: int64, "
     "input_span_type_row_splits: int64, input_use_strict_boundary_mode: bool -> output_boise_tags: string",
     Plain<SpansToTags>},
    {"TFText>BoiseTagsToOffsets",
     "input_token_begin_offsets: int32, input_token_end_offsets: int32, input_boise_tags: string, "
     "input_token_begin_row_splits: int64, input_token_end_row_splits: int64, input_boise_tags_row_splits: int64 -> "
     "output_span_begin_offsets: int32, output_span_end_offsets: int32, output_span_type: string, "
     "output_row_splits: int64",
     Plain<TagsToSpans>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
