// Trims the segments of each row to a total length, as if they took turns to keep one more item.
#include <algorithm>

#include "ops/ragged/splits.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

struct Segment {
  int64_t Length(int64_t row) const { return splits[row + 1] - splits[row]; }
  int64_t Kept(int64_t row) const { return kept_splits[row + 1] - kept_splits[row]; }

  std::span<const int64_t> splits;
  std::span<int64_t> kept_splits;
};

// `lengths` is scratch, with room for each segment.
void ShareRow(std::span<const Segment> segments, int64_t row, int64_t room, std::span<int64_t> lengths) {
  std::ranges::transform(segments, lengths.begin(), [&](const Segment& segment) { return segment.Length(row); });
  PacedSort(lengths.begin(), lengths.end());
  // The short segments stay whole. The others get `rounds` items each, and the first of them what is left over.
  int64_t waiting = std::ssize(lengths);
  for (const int64_t length : lengths) {
    if (length > room / waiting) break;
    room -= length;
    --waiting;
  }
  const int64_t rounds = waiting == 0 ? INT64_MAX : room / waiting;
  int64_t left_over = waiting == 0 ? 0 : room % waiting;
  for (const Segment& segment : segments) {
    const int64_t length = segment.Length(row);
    segment.kept_splits[row + 1] = segment.kept_splits[row] + (length <= rounds ? length : rounds + (left_over-- > 0));
  }
}

std::span<const Segment> Share(KernelContext& c, bool reads_values) {
  const int count = c.input_count() / 2;
  if (count == 0) throw InvalidArgument("expected at least one segment");
  const int64_t room = std::max(c.Scalar<int32_t>(0, "max_sequence_length"), 0);
  const std::span<Segment> segments = c.Scratch<Segment>(count);
  for (int i = 0; i < count; ++i) {
    const auto splits = RowSplitsInput(c, 1 + count + i, reads_values ? c.Input(1 + i).size() : INT64_MAX);
    segments[i] = {splits, c.Scratch<int64_t>(std::ssize(splits))};
    segments[i].kept_splits[0] = 0;
    if (splits.size() != segments[0].splits.size())
      throw InvalidArgument("segment {}: expected {} rows, got {}", i, segments[0].splits.size() - 1,
                            splits.size() - 1);
  }
  const std::span<int64_t> lengths = c.Scratch<int64_t>(count);
  for (const int64_t row : Paced(std::ssize(segments[0].splits) - 1)) ShareRow(segments, row, room, lengths);
  return segments;
}

void Trim(KernelContext& c) {
  const std::span<const Segment> segments = Share(c, true);
  const auto count = static_cast<int>(segments.size());
  for (int i = 0; i < count; ++i) {
    const Segment& segment = segments[i];
    const Tensor& values = c.Input(1 + i);
    Tensor& kept = c.Output(i, values.dtype(), {segment.kept_splits.back()});
    for (const int64_t row : Paced(std::ssize(segment.splits) - 1))
      CopyElements(values, segment.splits[row], kept, segment.kept_splits[row], segment.Kept(row));
    SetSplitsOutput(c, count + i, c.Input(1 + count + i).dtype(), segment.kept_splits);
  }
}

void Masks(KernelContext& c) {
  int output = 0;
  for (const Segment& segment : Share(c, false)) {
    bool* mask = c.ZeroOutput(output++, DType::kBool, {segment.splits.back()}).MutableValues<bool>().data();
    for (const int64_t row : Paced(std::ssize(segment.splits) - 1))
      PacedFillN(mask + segment.splits[row], segment.Kept(row), true);
  }
}

constexpr OpDef kOps[] = {
    {"TFText>RoundRobinTrim",
     "max_sequence_length: int32, input_values: N * T, input_row_splits: N * Tsplits -> values: N * T, "
     "row_splits: N * Tsplits",
     Plain<Trim>},
    {"TFText>RoundRobinGenerateMasks",
     "max_sequence_length: int32, input_values: N * T, input_row_splits: N * Tsplits -> masks: N * bool", Plain<Masks>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
