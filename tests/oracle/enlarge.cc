#include "tests/oracle/enlarge.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "tensor/copy.h"
#include "tests/oracle/replay.h"

namespace plateau::core::oracle {
namespace {

using Kind = Enlargement::Kind;

constexpr int64_t kMostSizes = 6;  // A feed of more integers than this is taken for data.

Account FeedAccount() { return {Budget::Process(), Use::kCallerTensors}; }
bool IsIndex(DType dtype) { return dtype == DType::kInt32 || dtype == DType::kInt64; }

// Entries repeat where they stand, so that what was sorted stays so.
Tensor RepeatAlong(const Tensor& tensor, int axis, int64_t factor) {
  Tensor out = Tensor::Allocate(FeedAccount(), tensor.dtype(), tensor.shape().WithDim(axis, tensor.dim(axis) * factor));
  const int64_t width = tensor.shape().Product(axis + 1, tensor.rank());
  for (int64_t from = 0, to = 0; from < tensor.size(); from += width, to += factor * width) {
    CopyElements(tensor, from, out, to, width);
    for (int64_t done = 1; done < factor; done *= 2)
      CopyElements(out, to, out, to + done * width, std::min(done, factor - done) * width);
  }
  return out;
}

// Equal values would make sorting and hashing too easy.
template <class T>
void Scatter(Tensor& tensor, int64_t factor) {
  T* values = tensor.MutableValues<T>().data();
  uint64_t state = 1;
  for (int64_t i = 0, size = tensor.size(); i < size; ++i) {
    const uint64_t random = (state = state * 6364136223846793005 + 1442695040888963407) >> 40;
    if constexpr (std::is_integral_v<T>) {
      values[i] = static_cast<T>(static_cast<uint64_t>(values[i]) * factor + random % factor);
    } else {
      values[i] *= 1 - static_cast<T>(random) / (1 << 25);
    }
  }
}

template <class T>
void MultiplySizes(Tensor& tensor, int64_t factor, int64_t only) {
  for (T& value : tensor.MutableValues<T>()) {
    if (value > 0 && (only == 0 || value == only)) value = static_cast<T>(static_cast<uint64_t>(value) * factor);
  }
}

void MultiplySizes(Tensor& tensor, int64_t factor, int64_t only) {
  (tensor.dtype() == DType::kInt32 ? MultiplySizes<int32_t> : MultiplySizes<int64_t>)(tensor, factor, only);
}

void GrowAxes(Tensor& tensor, int64_t length, int64_t factor, bool with_values) {
  const bool holds_sizes = IsIndex(tensor.dtype()) && tensor.rank() <= 1 && tensor.size() <= kMostSizes;
  const int64_t before = tensor.size();
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (tensor.dim(axis) == length) tensor = RepeatAlong(tensor, axis, factor);
  }
  if (tensor.size() == before) {
    if (with_values && holds_sizes) MultiplySizes(tensor, factor, length);
    return;
  }
  if (tensor.dtype() == DType::kFloat32) Scatter<float>(tensor, factor);
  if (tensor.dtype() == DType::kFloat64) Scatter<double>(tensor, factor);
  if (with_values && tensor.dtype() == DType::kInt32) Scatter<int32_t>(tensor, factor);
  if (with_values && tensor.dtype() == DType::kInt64) Scatter<int64_t>(tensor, factor);
}

void GrowTexts(Tensor& tensor, int64_t factor) {
  for (int64_t i = 0; i < tensor.size(); ++i) {
    std::string text(tensor.Values<String>()[i].view());
    const size_t size = text.size() * factor;
    while (text.size() < size) text += text;
    tensor.SetString(i, std::string_view(text).substr(0, size));
  }
}

int64_t Characters(const RecordedTensor& feed) {
  int64_t count = 0;
  for (const std::string& text : feed.strings) count += std::ssize(text);
  return count;
}

}  // namespace

std::vector<Enlargement> Enlargement::AllFor(const RecordedRun& run) {
  std::vector<Enlargement> all;
  std::set<int64_t> lengths;
  bool has_indices = false, has_text = false;
  for (int64_t i = 0; i < std::ssize(run.feeds); ++i) {
    const RecordedTensor& feed = run.feeds[i];
    lengths.insert(feed.shape.dims().begin(), feed.shape.dims().end());
    has_indices |= IsIndex(feed.dtype);
    has_text |= Characters(feed) > 0;
    if (IsIndex(feed.dtype) && feed.shape.size() <= kMostSizes) all.push_back({Kind::kSizes, i});
  }
  lengths.erase(0);
  for (const int64_t length : lengths) {
    all.push_back({Kind::kAxes, length});
    if (has_indices) all.push_back({Kind::kAxesAndValues, length});
  }
  if (has_text) all.push_back({Kind::kTexts, 0});
  return all;
}

int64_t Enlargement::FactorFor(const RecordedRun& run, int64_t size) const {
  const auto wanted = static_cast<double>(size);
  double factor = wanted;
  if (kind == Kind::kSizes) {
    double results = 1;
    for (const RecordedTensor& result : run.results) results = std::max<double>(results, result.shape.size());
    const RecordedTensor& feed = run.feeds[which];
    factor = std::pow(wanted / results,
                      1.0 / static_cast<double>(feed.shape.rank() == 0 ? 1 : std::max<int64_t>(feed.shape[0], 1)));
  }
  for (const RecordedTensor& feed : run.feeds) {
    // A string takes several times the room of a number.
    const auto weight = static_cast<double>(std::max<int64_t>(
        Characters(feed) / 4 + feed.shape.size() * std::max<int64_t>(ElementSize(feed.dtype) / 4, 1), 1));
    const auto axes = static_cast<double>(std::ranges::count(feed.shape.dims(), which));
    if (kind == Kind::kTexts && Characters(feed) > 0)
      factor = std::min(factor, wanted / static_cast<double>(Characters(feed)));
    if ((kind == Kind::kAxes || kind == Kind::kAxesAndValues) && axes > 0)
      factor = std::min(factor, std::pow(wanted / weight, 1 / axes));
  }
  return std::max<int64_t>(static_cast<int64_t>(factor), 1);
}

std::vector<Tensor> Enlargement::Apply(const RecordedRun& run, int64_t factor) const {
  std::vector<Tensor> feeds;
  for (const RecordedTensor& feed : run.feeds) {
    Tensor& tensor = feeds.emplace_back(ToTensor(FeedAccount(), feed));
    if (kind == Kind::kTexts && tensor.dtype() == DType::kString) GrowTexts(tensor, factor);
    if (kind == Kind::kAxes || kind == Kind::kAxesAndValues) GrowAxes(tensor, which, factor, kind != Kind::kAxes);
  }
  if (kind == Kind::kSizes) MultiplySizes(feeds[which], factor, 0);
  return feeds;
}

std::string Enlargement::ToString() const {
  if (kind == Kind::kTexts) return "longer strings";
  if (kind == Kind::kSizes) return fmt::format("larger values in feed {}", which);
  return fmt::format("longer axes of {}{}", which, kind == Kind::kAxes ? "" : " and larger integers");
}

}  // namespace plateau::core::oracle
