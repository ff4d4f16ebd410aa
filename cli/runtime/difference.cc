#include "cli/runtime/difference.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "io/element.h"
#include "io/text.h"

namespace plateau::core {
namespace {

double DefaultTolerance(DType dtype) {
  return IsHalf(dtype) || IsFloat8(dtype)                          ? 1e-2
         : dtype == DType::kFloat64 || dtype == DType::kComplex128 ? 1e-9
                                                                   : 1e-4;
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
  const bool is_inexact = IsAnyFloat(dtype) || IsComplex(dtype);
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

}  // namespace plateau::core
