// The length of an axis, or a number that may become one, as far as a graph tells it before it runs.
#pragma once

#include <cstdint>
#include <vector>

namespace plateau::core {

// Any arithmetic whose result might be the number of rows, without being known to, gives kUnknown.
struct Extent {
  enum class Kind {
    kUnknown,
    kFixed,  // `number`.
    kRows,   // `factor` times the number of rows, plus `number`.
    kWidth,  // Another axis of an input, whose length the request chooses.
    kItems,  // A count that follows from the request's values.
    kPart,   // A selection. Several may add up to the rows again.
    kOther,  // Not the rows, but a step away from them at times, as the splits of a ragged tensor are.
  };

  static Extent Fixed(int64_t number);
  static Extent Rows(int64_t factor = 1, int64_t offset = 0);

  bool is_known() const { return kind != Kind::kUnknown; }
  bool is_fixed() const { return kind == Kind::kFixed; }
  bool is_unrelated_to_rows() const { return kind == Kind::kWidth || kind == Kind::kItems || kind == Kind::kPart; }
  // Says that two lengths are equal only for kFixed and kRows.
  bool operator==(const Extent&) const = default;

  Kind kind = Kind::kUnknown;
  int64_t number = 0;
  int64_t factor = 0;
};

Extent operator+(Extent a, Extent b);
Extent operator-(Extent a, Extent b);
Extent operator*(Extent a, Extent b);
// For a division that leaves nothing over.
Extent operator/(Extent a, Extent b);
Extent Least(Extent a, Extent b);
Extent Greatest(Extent a, Extent b);
// The length of two axes that an op needs to be equal, or broadcasts.
Extent Common(Extent a, Extent b);

// A shape, or the elements of a short list of integers.
struct Extents {
  static Extents All(std::vector<Extent> extents);

  int64_t size() const { return std::ssize(leading); }
  // Unknown where the list says nothing.
  Extent operator[](int64_t index) const { return index >= 0 && index < size() ? leading[index] : Extent(); }
  bool has_size(int64_t wanted) const { return is_complete && size() == wanted; }
  // A negative index counts from the end. It stays negative if the end is unknown.
  int64_t Resolve(int64_t index) const { return index < 0 && is_complete ? index + size() : index; }
  // Each index once and the last first, so that removing one does not move the rest.
  std::vector<int64_t> ResolveFromLast(std::vector<int64_t> indices) const;

  Extents Before(int64_t end) const;
  Extents From(int64_t begin) const;
  // These three say nothing if the index cannot be resolved.
  Extents With(int64_t index, Extent extent) const;
  Extents Without(int64_t index) const;
  Extents Inserting(int64_t index, Extent extent) const;
  Extent Product() const;

  std::vector<Extent> leading;
  bool is_complete = false;  // Otherwise the list may be longer than `leading`, or shorter.
};

Extents Joined(const Extents& a, const Extents& b);

}  // namespace plateau::core
