#include "ops/array/distinct.h"

#include <algorithm>
#include <bit>
#include <string_view>

#include "base/pace.h"
#include "ops/dispatch.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

template <class T>
auto KeyOf(const T& value) {
  if constexpr (std::is_same_v<T, String>) {
    return value.view();
  } else {
    return value;
  }
}

uint64_t Bits(std::string_view text) { return std::hash<std::string_view>()(text); }
uint64_t Bits(double number) { return number == 0 ? 0 : std::bit_cast<uint64_t>(number); }
uint64_t Bits(std::integral auto number) { return number; }

template <class T>
uint64_t HashRow(const T* row, int64_t width) {
  uint64_t hash = 0;
  for (const int64_t i : Paced(width)) {
    hash = (hash ^ Bits(KeyOf(row[i]))) * 0x9E3779B97F4A7C15;
    hash = (hash ^ hash >> 32) * 0x9E3779B97F4A7C15;
  }
  return hash;
}

template <class T>
bool SameRow(const T* a, const T* b, int64_t width) {
  for (const int64_t i : Paced(width)) {
    if (KeyOf(a[i]) != KeyOf(b[i])) return false;
  }
  return true;
}

// kWidth is the width when it is known at compile time, and otherwise 0.
template <class T, int kWidth>
DistinctRows Number(KernelContext& c, const T* data, int64_t rows, int64_t any_width) {
  const int64_t width = kWidth > 0 ? kWidth : any_width;
  const std::span<int64_t> ids = c.Scratch<int64_t>(rows), first_rows = c.Scratch<int64_t>(rows);
  // Open addressing, at most half full. A slot holds an id, or -1.
  const int bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(rows))) + 1;
  const std::span<int64_t> slots = c.Scratch<int64_t>(int64_t{1} << bits);
  PacedFill(slots, -1);
  int64_t count = 0;
  for (const int64_t i : Paced(rows)) {
    const T* row = data + i * width;
    // A row with a NaN would only lengthen the chain of those like it.
    if (!std::is_floating_point_v<T> || SameRow(row, row, width)) {
      size_t slot = HashRow(row, width) >> (64 - bits);
      while (slots[slot] >= 0 && !SameRow(row, data + first_rows[slots[slot]] * width, width)) {
        slot = (slot + 1) & (slots.size() - 1);
      }
      if (slots[slot] >= 0) {
        ids[i] = slots[slot];
        continue;
      }
      slots[slot] = count;
    }
    first_rows[count] = i;
    ids[i] = count++;
  }
  return {ids, first_rows.first(count)};
}

template <class T>
DistinctRows NumberAs(KernelContext& c, const Tensor& tensor, int64_t rows) {
  const auto* data = reinterpret_cast<const T*>(tensor.bytes());
  if (tensor.size() == rows) return Number<T, 1>(c, data, rows, 1);
  return Number<T, 0>(c, data, rows, tensor.size() / rows);
}

}  // namespace

DistinctRows FindDistinctRows(KernelContext& c, const Tensor& tensor, int64_t rows) {
  const DType dtype = tensor.dtype();
  if (dtype == DType::kString) return NumberAs<String>(c, tensor, rows);
  if (dtype == DType::kFloat32) return NumberAs<float>(c, tensor, rows);
  if (dtype == DType::kFloat64) return NumberAs<double>(c, tensor, rows);
  if (IsHalf(dtype) || IsFloat8(dtype) || IsComplex(dtype) || IsHandle(dtype)) ThrowUnsupportedDType(dtype);
  if (ElementSize(dtype) == 8) return NumberAs<uint64_t>(c, tensor, rows);
  if (ElementSize(dtype) == 4) return NumberAs<uint32_t>(c, tensor, rows);
  return Number<uint8_t, 0>(c, reinterpret_cast<const uint8_t*>(tensor.bytes()), rows,
                            rows == 0 ? 0 : static_cast<int64_t>(tensor.byte_size()) / rows);
}

DistinctRows FindDistinctElements(KernelContext& c, const Tensor& first, const Tensor& second) {
  Tensor both = c.Temporary(first.dtype(), {first.size() + second.size()});
  CopyElements(first, 0, both, 0, first.size());
  CopyElements(second, 0, both, first.size(), second.size());
  const DistinctRows distinct = FindDistinctRows(c, both, both.size());
  both.Recycle(c.run().workspace);
  return distinct;
}

std::span<const int64_t> CountIds(KernelContext& c, const DistinctRows& distinct) {
  const std::span<int64_t> counts = c.Scratch<int64_t>(std::ssize(distinct.first_rows));
  PacedFill(counts, 0);
  for (const int64_t id : Paced(distinct.ids)) ++counts[id];
  return counts;
}

}  // namespace plateau::core
