#include "compile/extent.h"

#include <algorithm>
#include <functional>
#include <utility>

namespace plateau::core {
namespace {

using Kind = Extent::Kind;

// Within these bounds no product overflows, and no graph makes a list grow for ever.
constexpr int64_t kLargest = (int64_t{1} << 31) - 2;
constexpr int64_t kLongestList = 32;

bool IsLinear(Extent extent) { return extent.is_fixed() || extent.kind == Kind::kRows; }

}  // namespace

Extent Extent::Fixed(int64_t number) { return Rows(0, number); }

Extent Extent::Rows(int64_t factor, int64_t offset) {
  if (factor < 0 || factor > kLargest || offset < -kLargest || offset > kLargest) return {};
  return {factor == 0 ? Kind::kFixed : Kind::kRows, offset, factor};
}

Extent operator+(Extent a, Extent b) {
  if (IsLinear(a) && IsLinear(b)) return Extent::Rows(a.factor + b.factor, a.number + b.number);
  if (IsLinear(a)) std::swap(a, b);
  if (b == Extent::Fixed(0)) return a;
  if (!a.is_unrelated_to_rows()) return {};
  if (b.is_fixed()) return a;
  if (a.kind == Kind::kPart || b.kind == Kind::kPart) return {};
  if (b.kind == Kind::kRows) return {Kind::kOther};
  return !b.is_unrelated_to_rows() ? Extent() : a == b ? a : Extent{Kind::kItems};
}

Extent operator-(Extent a, Extent b) {
  if (b.is_fixed()) return a + Extent::Fixed(-b.number);
  return IsLinear(a) && IsLinear(b) ? Extent::Rows(a.factor - b.factor, a.number - b.number) : Extent();
}

Extent operator*(Extent a, Extent b) {
  if (a.is_fixed()) std::swap(a, b);
  if (!a.is_known() || !b.is_known()) return {};
  if (b.is_fixed()) return IsLinear(a) ? Extent::Rows(a.factor * b.number, a.number * b.number) : a;
  // One of the two may be an input that is meant to have a single row.
  if (a.kind == Kind::kRows && b.kind == Kind::kRows) return {};
  return a.is_unrelated_to_rows() && a == b ? a : Extent{Kind::kOther};
}

Extent operator/(Extent a, Extent b) {
  if (b == Extent::Fixed(1)) return a;
  if (!IsLinear(a) || !b.is_fixed() || b.number <= 0 || a.factor % b.number != 0 || a.number % b.number != 0) return {};
  return Extent::Rows(a.factor / b.number, a.number / b.number);
}

Extent Least(Extent a, Extent b) {
  if (a.is_fixed()) std::swap(a, b);
  if (!b.is_fixed()) return a == b && a.kind != Kind::kOther ? a : Extent();
  if (a.is_fixed()) return a.number < b.number ? a : b;
  if (b.number == 1) return b;
  return a == Extent::Rows() ? Extent{Kind::kPart} : a.is_unrelated_to_rows() ? a : Extent();
}

Extent Greatest(Extent a, Extent b) {
  if (a.is_fixed()) std::swap(a, b);
  if (!b.is_fixed()) return a == b && a.kind != Kind::kOther ? a : Extent();
  if (a.is_fixed()) return a.number > b.number ? a : b;
  return a.is_unrelated_to_rows() ? a : Extent();
}

Extent Common(Extent a, Extent b) {
  if (a == b || b == Extent::Fixed(1) || a == Extent::Rows()) return a;
  if (a == Extent::Fixed(1) || b == Extent::Rows()) return b;
  if (!a.is_known() || !b.is_known()) return {};
  return a.is_fixed() ? a : b.is_fixed() ? b : Extent{Kind::kOther};
}

Extents Extents::All(std::vector<Extent> extents) {
  return std::ssize(extents) > kLongestList ? Extents() : Extents{std::move(extents), true};
}

std::vector<int64_t> Extents::ResolveFromLast(std::vector<int64_t> indices) const {
  for (int64_t& index : indices) index = Resolve(index);
  std::ranges::sort(indices, std::greater());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

Extents Extents::Before(int64_t end) const {
  if (end < 0 || end > (is_complete ? size() : kLongestList)) return {};
  std::vector<Extent> before = leading;
  before.resize(end);
  return All(std::move(before));
}

Extents Extents::From(int64_t begin) const {
  if (begin < 0 || begin > size()) return {};
  return {{leading.begin() + begin, leading.end()}, is_complete};
}

Extents Extents::With(int64_t index, Extent extent) const {
  index = Resolve(index);
  if (index < 0 || index >= (is_complete ? size() : kLongestList)) return {};
  return Joined(Joined(Before(index), All({extent})), From(index + 1));
}

Extents Extents::Without(int64_t index) const {
  index = Resolve(index);
  if (index < 0 || index >= (is_complete ? size() : kLongestList)) return {};
  return Joined(Before(index), From(index + 1));
}

Extents Extents::Inserting(int64_t index, Extent extent) const {
  if (index == -1) return Joined(*this, All({extent}));
  index = index < 0 && is_complete ? index + size() + 1 : index;
  return Joined(Joined(Before(index), All({extent})), From(index));
}

Extent Extents::Product() const {
  if (!is_complete) return {};
  Extent product = Extent::Fixed(1);
  for (const Extent extent : leading) product = product * extent;
  return product;
}

Extents Joined(const Extents& a, const Extents& b) {
  // Where `a` ends is unknown. A width may be no axis at all, and `b` would then come first.
  if (!a.is_complete) return a[0].kind == Kind::kWidth ? Extents() : Extents{{a[0]}};
  if (a.size() + b.size() > kLongestList) return {};
  Extents joined{a.leading, b.is_complete};
  joined.leading.insert(joined.leading.end(), b.leading.begin(), b.leading.end());
  return joined;
}

}  // namespace plateau::core
