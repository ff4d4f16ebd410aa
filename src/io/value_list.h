#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "memory/charged_containers.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Elements of one dtype, gathered before their number is known. A value that the dtype cannot hold is
// INVALID_ARGUMENT: floats are rounded, but nothing is truncated, wrapped or turned into an infinity.
class ValueList {
 public:
  // The account must outlive the list.
  ValueList(const Account& account, DType dtype) : dtype_(dtype), bytes_(account), string_ends_(account) {}

  DType dtype() const { return dtype_; }
  int64_t size() const { return size_; }
  size_t byte_size() const { return bytes_.size() + string_ends_.size() * sizeof(String); }

  // A string as it is, or else what the text spells: "-1.5e3", "NaN", "7", "7.0", "1e+05", "true", "1+2j".
  void AppendText(std::string_view text);
  // Converts `count` elements of a plain dtype, which need not be aligned.
  void AppendNumbers(DType dtype, const std::byte* elements, int64_t count);
  // Keeps the first `count` elements.
  void Truncate(int64_t count);
  void Clear() { Truncate(0); }

  const std::byte* bytes() const { return reinterpret_cast<const std::byte*>(bytes_.data()); }
  std::string_view StringAt(int64_t index) const;

  // Moves the first elements into a tensor.
  Tensor Take(const Shape& shape);

 private:
  // These store one number, which is half of a complex element, and give false if it does not fit.
  template <class Integer>
  bool StoreInteger(Integer value);
  bool StoreReal(double value);
  bool StoreIntegerText(std::string_view text);
  bool StoreRealText(std::string_view text);
  bool StoreComplexText(std::string_view text);
  template <class T>
  bool Store(T value);

  Error Mismatch(std::string_view text) const;

  DType dtype_;
  int64_t size_ = 0;
  ChargedString bytes_;
  ChargedVector<size_t> string_ends_;
};

}  // namespace plateau::core
