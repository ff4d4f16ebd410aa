// Normal forms and case folding, and the way from offsets in their results back to the source.
#include <algorithm>

#include "ops/strings/each_string.h"
#include "ops/text/normal_forms.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

// What became of one text.
class OffsetMap final : public Object {
 public:
  static constexpr std::string_view kKind = "map of offsets";

  OffsetMap(const Account& account, int64_t source_size)
      : charge_(account, sizeof(OffsetMap)), source_size_(source_size), rewrites_(charge_.account()) {}

  std::string_view kind() const override { return kKind; }
  ChargedVector<Rewrite>& rewrites() { return rewrites_; }

  // An offset inside a rewritten stretch maps to the end of its source.
  int64_t SourceOf(int64_t offset) const {
    if (offset < 0) return 0;
    const auto after = std::ranges::partition_point(
        rewrites_, [&](const Rewrite& rewrite) { return rewrite.begin < offset || rewrite.end <= offset; });
    if (after == rewrites_.begin()) return std::min(offset, source_size_);
    const Rewrite& last = after[-1];
    return last.source_end + std::clamp<int64_t>(offset - last.end, 0, source_size_ - last.source_end);
  }

 private:
  Charge charge_;
  int64_t source_size_;
  ChargedVector<Rewrite> rewrites_;
};

NormalForm FormOf(const Attrs& attrs) {
  if (!attrs.Has("normalization_form")) return NormalForm::kFolded;
  constexpr std::string_view kNames[] = {"NFD", "NFKD", "NFC", "NFKC"};
  const std::string& given = attrs.Text("normalization_form");
  const auto* found = std::ranges::find_if(kNames, [&](std::string_view name) {
    return std::ranges::equal(name, given, [](char upper, char c) { return c == upper || c == (upper | 0x20); });
  });
  if (found == std::end(kNames))
    throw InvalidArgument("attribute 'normalization_form': expected NFC, NFD, NFKC or NFKD, got '{}'", given);
  return static_cast<NormalForm>(found - kNames);
}

Kernel PrepareNormalForm(const Attrs& attrs) {
  return [form = FormOf(attrs)](KernelContext& c) {
    Normalizer normalizer(c.account(), form);
    MapStrings(c, [&](std::string_view text) { return normalizer.Normalize(text); });
  };
}

Kernel PrepareNormalizeWithOffsets(const Attrs& attrs) {
  return [form = FormOf(attrs)](KernelContext& c) {
    if (form < NormalForm::kNfc && c.Input(0).size() > 0)
      throw Internal("TensorFlow Text 2.19 gives offsets only for the forms NFC and NFKC");
    Normalizer normalizer(c.account(), form);
    Handle* next = c.Output<Handle>(1, c.Input(0).shape()).data();
    MapStrings(c, [&](std::string_view text) {
      const auto map = std::make_shared<OffsetMap>(c.account(), std::ssize(text));
      *next++ = map;
      return normalizer.Normalize(text, &map->rewrites());
    });
  };
}

void FindSourceOffsets(KernelContext& c) {
  const std::span<const Handle> maps = c.Input(0).Values<Handle>();
  const std::span<const int64_t> offsets = c.Input(1).Values<int64_t>();
  const std::span<const int64_t> splits = RowSplitsInput(c, 2, std::ssize(offsets));
  const std::span<int64_t> sources = c.ZeroOutput(0, DType::kInt64, {std::ssize(offsets)}).MutableValues<int64_t>();
  size_t used = 0;
  for (const int64_t row : Paced(std::ssize(splits) - 1)) {
    // TensorFlow Text spends no map on a row without offsets.
    if (splits[row] == splits[row + 1] || ++used > maps.size()) continue;
    const auto* map = dynamic_cast<const OffsetMap*>(maps[used - 1].get());
    if (map == nullptr) throw InvalidArgument("offsets_map: expected a {}", OffsetMap::kKind);
    for (const int64_t i : Paced(splits[row], splits[row + 1])) sources[i] = map->SourceOf(offsets[i]);
  }
  if (used != maps.size()) throw InvalidArgument("expected {} rows that have offsets, got {}", maps.size(), used);
}

constexpr OpDef kOps[] = {
    {"CaseFoldUTF8", "input: string -> output: string", PrepareNormalForm},
    {"NormalizeUTF8", "input: string -> output: string; normalization_form", PrepareNormalForm},
    {"NormalizeUTF8WithOffsetsMap", "input: string -> output: string, offsets_map: variant; normalization_form",
     PrepareNormalizeWithOffsets},
    {"FindSourceOffsets",
     "offsets_map: variant, input_offsets_values: int64, input_offsets_splits: Tsplits -> "
     "output_offsets_values: int64; Tsplits = int64",
     Plain<FindSourceOffsets>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
