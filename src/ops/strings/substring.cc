// Measuring strings and taking parts of them.
#include <algorithm>

#include "format/numbers.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

bool CountsCharacters(const Attrs& attrs) { return attrs.Choice("unit", {"BYTE", "UTF8_CHAR"}) == 1; }

// Text is not validated here: any byte that cannot continue a character starts one.
bool StartsCharacter(char byte) { return (byte & 0xc0) != 0x80; }

void Strip(KernelContext& c) { MapStrings(c, TrimSpace); }

Kernel PrepareLength(const Attrs& attrs) {
  return [characters = CountsCharacters(attrs)](KernelContext& c) {
    MapStringsTo<int32_t>(c, [&](std::string_view text) {
      return static_cast<int32_t>(characters ? std::ranges::count_if(text, StartsCharacter) : std::ssize(text));
    });
  };
}

std::optional<std::string_view> SubstringOfBytes(std::string_view text, int64_t position, int64_t length) {
  if (position < -std::ssize(text) || position > std::ssize(text)) return std::nullopt;
  return text.substr(position < 0 ? position + std::ssize(text) : position, length);
}

// Moves `offset` by up to `count` characters, and returns whether there were that many.
bool Advance(std::string_view text, int64_t count, size_t& offset) {
  for (; count > 0 && offset < text.size(); --count) {
    for (++offset; offset < text.size() && !StartsCharacter(text[offset]);) ++offset;
  }
  return count == 0;
}

std::optional<std::string_view> SubstringOfCharacters(std::string_view text, int64_t position, int64_t length) {
  size_t begin = position < 0 ? text.size() : 0;
  if (position < 0 && length < 0) return std::nullopt;
  for (; position < 0 && begin > 0; ++position) {
    for (--begin; begin > 0 && !StartsCharacter(text[begin]);) --begin;
  }
  if (!Advance(text, position, begin)) return std::nullopt;
  size_t end = begin;
  Advance(text, length, end);
  return text.substr(begin, end - begin);
}

int64_t DimFromEnd(const Shape& shape, int place) { return place < shape.rank() ? shape[shape.rank() - 1 - place] : 1; }

Shape Broadcast(const Shape& input, const Shape& positions) {
  Shape shape;
  for (int place = std::max(input.rank(), positions.rank()) - 1; place >= 0; --place) {
    const int64_t a = DimFromEnd(input, place), b = DimFromEnd(positions, place);
    if (a != b && a != 1 && b != 1) throw InvalidArgument("pos: {} does not broadcast with {}", positions, input);
    shape.Append(a == 1 ? b : a);
  }
  return shape;
}

// The element of `from` that broadcasts to the element `index` of `to`.
int64_t SourceIndex(const Shape& from, const Shape& to, int64_t index) {
  if (from.size() == to.size()) return index;
  int64_t source = 0, stride = 1;
  for (int place = 0; place < from.rank(); index /= DimFromEnd(to, place++)) {
    source += index % DimFromEnd(from, place) * stride;
    stride *= DimFromEnd(from, place);
  }
  return source;
}

Kernel PrepareSubstr(const Attrs& attrs) {
  return [substring = CountsCharacters(attrs) ? SubstringOfCharacters : SubstringOfBytes](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Shape& ranges = c.Input(1).shape();
    if (c.Input(2).shape() != ranges)
      throw InvalidArgument("len: expected the shape {}, got {}", ranges, c.Input(2).shape());
    const std::span<const int64_t> positions = c.Indices(1), lengths = c.Indices(2);
    Tensor& out = c.Output(0, DType::kString, Broadcast(input.shape(), ranges));
    for (int64_t i = 0; i < out.size(); ++i) {
      if (i % 4096 == 4095) CheckDeadline();
      const std::string_view text = input.Values<String>()[SourceIndex(input.shape(), out.shape(), i)];
      const int64_t range = SourceIndex(ranges, out.shape(), i);
      const std::optional<std::string_view> part = substring(text, positions[range], lengths[range]);
      if (!part)
        throw InvalidArgument("pos: {} is outside the string '{:.100}' at index {}", positions[range], text, i);
      out.SetString(i, *part);
    }
  };
}

constexpr OpDef kOps[] = {
    {"StringStrip", "input: string -> output: string", Plain<Strip>, kPure, shapes::Broadcast},
    {"StringLength", "input: string -> output: int32; unit = 'BYTE'", PrepareLength, kPure, shapes::Broadcast},
    {"Substr", "input: string, pos: T, len: T -> output: string; unit = 'BYTE'", PrepareSubstr, kPure,
     shapes::Broadcast},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
