// TensorFlow 1's summaries, which a graph can reach through a control edge. Each op gives a serialised Summary.
#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>

#include "format/proto_writer.h"
#include "ops/convert.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

constexpr uint32_t kSummaryValue = 1;
enum ValueField : uint32_t { kTag = 1, kSimpleValue = 2, kHistogram = 5 };
enum HistogramField : uint32_t { kMin = 1, kMax, kCount, kSum, kSumOfSquares, kBucketLimits, kBuckets };

// `content` is the value's fields after the tag.
void AppendValue(std::string_view tag, std::string_view content, ChargedString& summary) {
  ProtoWriter head;
  if (!tag.empty()) head.Tag(kTag, WireType::kBytes).Varint(tag.size());
  const size_t size = head.bytes().size() + tag.size() + content.size();
  summary.append(ProtoWriter().Tag(kSummaryValue, WireType::kBytes).Varint(size).bytes());
  summary.append(head.bytes()).append(tag).append(content);
}

Tensor ValuesAs(KernelContext& c, DType dtype) {
  Tensor values = c.Temporary(dtype, c.Input(1).shape());
  ConvertElements(c.Input(1), values);
  return values;
}

void ScalarSummary(KernelContext& c) {
  const Tensor& tags = c.Input(0);
  const Tensor values = ValuesAs(c, DType::kFloat32);
  if (tags.shape() != values.shape())
    throw InvalidArgument("values: expected the tags' shape {}, got {}", tags.shape(), values.shape());
  ChargedString summary(c.account());
  for (const int64_t i : Paced(tags.size()))
    AppendValue(tags.Values<String>()[i], ProtoWriter().Fixed(kSimpleValue, values.Values<float>()[i]).bytes(),
                summary);
  c.Output(0, DType::kString, {}).SetString(0, summary);
}

// The upper limits of the buckets, which grow by a tenth from 1e-12 to 1e20 either side of zero.
constexpr auto kLimits = [] {
  constexpr size_t kZero = 775;
  std::array<double, 2 * kZero + 1> limits{};
  for (size_t i = 1; i <= kZero; ++i) {
    limits[kZero + i] = i == 1 ? 1e-12 : i == kZero ? DBL_MAX : limits[kZero + i - 1] * 1.1;
    limits[kZero - i] = -limits[kZero + i];
  }
  return limits;
}();

std::string EncodeHistogram(std::span<const double> values, std::span<double> counts) {
  double min = DBL_MAX, max = -DBL_MAX, sum = 0, squares = 0;
  std::ranges::fill(counts, 0);
  for (const double value : Paced(values)) {
    if (!std::isfinite(value)) throw InvalidArgument("values: expected finite numbers, got {}", value);
    ++counts[std::upper_bound(kLimits.begin(), kLimits.end() - 1, value) - kLimits.begin()];
    min = std::min(min, value);
    max = std::max(max, value);
    sum += value;
    squares += value * value;
  }
  ProtoWriter histogram, limits, buckets;
  const std::pair<HistogramField, double> totals[] = {
      {kMin, min}, {kMax, max}, {kCount, static_cast<double>(values.size())}, {kSum, sum}, {kSumOfSquares, squares}};
  for (const auto& [field, total] : totals) {
    if (total != 0 || std::signbit(total)) histogram.Fixed(field, total);
  }
  for (const size_t i : Paced(counts.size())) {
    if (counts[i] == 0 && i + 1 < counts.size() && counts[i + 1] == 0) continue;  // Empty neighbours are merged.
    limits.Raw({reinterpret_cast<const char*>(&kLimits[i]), sizeof(double)});
    buckets.Raw({reinterpret_cast<const char*>(&counts[i]), sizeof(double)});
  }
  return histogram.Bytes(kBucketLimits, limits.bytes()).Bytes(kBuckets, buckets.bytes()).Take();
}

void HistogramSummary(KernelContext& c) {
  const std::string_view tag = c.Scalar<String>(0, "tag");
  const Tensor values = ValuesAs(c, DType::kFloat64);
  const std::string histogram = EncodeHistogram(values.Values<double>(), c.Scratch<double>(kLimits.size()));
  ChargedString summary(c.account());
  AppendValue(tag, ProtoWriter().Bytes(kHistogram, histogram).bytes(), summary);
  c.Output(0, DType::kString, {}).SetString(0, summary);
}

// Protobuf messages merge by being laid end to end.
void MergeSummary(KernelContext& c) {
  ChargedString merged(c.account());
  for (int i = 0; i < c.input_count(); ++i) {
    for (const String& summary : Paced(c.Input(i).Values<String>())) merged += summary.view();
  }
  ChargedVector<std::string_view> tags(c.account());
  for (ProtoReader values(merged); values.Next(kSummaryValue);) {
    CountWork();
    if (ProtoReader value(values.Bytes()); value.Next(kTag)) tags.push_back(value.Bytes());
  }
  PacedSort(tags.begin(), tags.end());
  if (const auto repeated = std::ranges::adjacent_find(tags); repeated != tags.end())
    throw InvalidArgument("inputs: the tag '{}' occurs twice", repeated->substr(0, 100));
  c.Output(0, DType::kString, {}).SetString(0, merged);
}

constexpr OpDef kOps[] = {
    {"ScalarSummary", "tags: string, values: T -> summary: string", Plain<ScalarSummary>},
    {"HistogramSummary", "tag: string, values: T -> summary: string; T = float32", Plain<HistogramSummary>},
    {"MergeSummary", "inputs: N * string -> summary: string", Plain<MergeSummary>},
};
const OpFamily kFamily("Summaries", kOps);

}  // namespace
}  // namespace plateau::core
