#include "cli/runtime/difference.h"

#include <algorithm>
#include <cmath>

#include "io/element.h"
#include "io/text.h"

namespace plateau::core {
namespace {

double DefaultTolerance(DType dtype) {
  return IsHalf(dtype) ? 1e-2 : dtype == DType::kFloat64 || dtype == DType::kComplex128 ? 1e-9 : 1e-4;
}

// An element near zero is often the difference of larger ones, and inherits their rounding.
double TypicalMagnitude(const Tensor& tensor, int64_t count) {
  std::vector<double> magnitudes;
  for (int64_t i = 0; i < count; ++i) {
    const double value = NumberAt(tensor.dtype(), tensor.bytes(), i);
    if (value != 0 && std::isfinite(value)) magnitudes.push_back(std::abs(value));
  }
  if (magnitudes.empty()) return 0;
  const auto middle = magnitudes.begin() + std::ssize(magnitudes) / 2;
  std::ranges::nth_element(magnitudes, middle);
  return *middle;
}

std::string DescribeMismatch(const Tensor& ours, const Tensor& reference, int64_t index) {
  std::vector<int64_t> place(ours.rank());
  for (int64_t axis = ours.rank() - 1, rest = index; axis >= 0; rest /= ours.dim(axis--))
    place[axis] = rest % ours.dim(axis);
  const auto text = [&](const Tensor& tensor) {
    return tensor.dtype() == DType::kString ? Excerpt(tensor.Values<String>()[index]) : ElementText(tensor, index);
  };
  return fmt::format("{} is {}, against {}", place.empty() ? "the value" : "element " + ListToString(place), text(ours),
                     text(reference));
}

class NodeSearch {
 public:
  NodeSearch(const SharedGraph& graph, Runtime& ours, Runtime& reference, const Call& call,
             std::optional<double> tolerance)
      : graph_(graph), ours_(ours), reference_(reference), call_(call), tolerance_(tolerance) {}

  // Fetches many tensors in one run, and halves the range when one of them cannot be fetched.
  std::optional<DivergentNode> Search(std::span<const Endpoint> tensors) {
    constexpr size_t kMostInOneRun = 64;
    if (tensors.empty()) return std::nullopt;
    if (tensors.size() <= kMostInOneRun) {
      call_.fetches.clear();
      for (const Endpoint tensor : tensors) call_.fetches.push_back(graph_.TensorName(tensor));
      const Answer ours = ours_.Run(0, call_), reference = reference_.Run(0, call_);
      if (!ours.error && !reference.error) return FirstMismatch(tensors, ours, reference);
      if (tensors.size() == 1) return std::nullopt;
    }
    if (std::optional<DivergentNode> found = Search(tensors.first(tensors.size() / 2))) return found;
    return Search(tensors.subspan(tensors.size() / 2));
  }

 private:
  std::optional<DivergentNode> FirstMismatch(std::span<const Endpoint> tensors, const Answer& ours,
                                             const Answer& reference) const {
    for (size_t i = 0; i < tensors.size(); ++i) {
      const Difference difference = Compare(ours.results[i], reference.results[i], tolerance_);
      const Node& node = graph_.node(tensors[i].node);
      if (difference.mismatches == 0) continue;
      return DivergentNode{node.name, node.op,
                           fmt::format("output {}: {}", tensors[i].output, difference.first_mismatch)};
    }
    return std::nullopt;
  }

  const SharedGraph& graph_;
  Runtime& ours_;
  Runtime& reference_;
  Call call_;
  std::optional<double> tolerance_;
};

}  // namespace

void Difference::Merge(const Difference& other) {
  largest = std::max(largest, other.largest);
  elements += other.elements;
  mismatches += other.mismatches;
  if (first_mismatch.empty()) first_mismatch = other.first_mismatch;
}

Difference Compare(const Tensor& ours, const Tensor& reference, std::optional<double> tolerance) {
  const DType dtype = ours.dtype();
  if (IsHandle(dtype) && !reference.has_value()) return {};
  if (dtype != reference.dtype() || ours.shape() != reference.shape()) {
    const int64_t size = std::max<int64_t>(ours.size(), 1);
    return {INFINITY, size, size, fmt::format("it is {}, against {}", ours, reference)};
  }
  const bool is_inexact = IsFloat(dtype) || IsComplex(dtype);
  const int64_t parts = IsComplex(dtype) ? 2 : 1;
  const double floor = is_inexact ? 0.5 * TypicalMagnitude(reference, ours.size() * parts) + 0.01 : 0;
  const size_t width = ElementSize(dtype);

  Difference difference{.elements = ours.size()};
  for (int64_t i = 0; i < ours.size(); ++i) {
    bool matches = dtype == DType::kString
                       ? ours.Values<String>()[i].view() == reference.Values<String>()[i].view()
                       : is_inexact || std::memcmp(ours.bytes() + i * width, reference.bytes() + i * width, width) == 0;
    for (int64_t part = i * parts; dtype != DType::kString && part < (i + 1) * parts; ++part) {
      const double a = NumberAt(dtype, ours.bytes(), part), b = NumberAt(dtype, reference.bytes(), part);
      if (a == b || (std::isnan(a) && std::isnan(b))) continue;
      const bool finite = std::isfinite(a) && std::isfinite(b);
      difference.largest = std::max<double>(difference.largest, finite ? std::abs(a - b) : INFINITY);
      matches &= finite && std::abs(a - b) <= tolerance.value_or(DefaultTolerance(dtype)) * (std::abs(b) + floor);
    }
    if (!matches && difference.mismatches++ == 0) difference.first_mismatch = DescribeMismatch(ours, reference, i);
  }
  return difference;
}

std::optional<DivergentNode> FindDivergentNode(const SharedGraph& graph, Runtime& ours, Runtime& reference,
                                               const Call& call, std::optional<double> tolerance) {
  const std::vector<Endpoint> tensors = graph.TensorsComputed(graph.FindCall(call.feeds, call.fetches, {}).spec());
  return NodeSearch(graph, ours, reference, call, tolerance).Search(tensors);
}

}  // namespace plateau::core
