// FlatBuffers, read in place and without a schema. The fast tokenisers get their models in that form on every call, so
// nothing is verified up front: each access is checked, and one outside the buffer is INVALID_ARGUMENT.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "tensor/tensor.h"

namespace plateau::core {

[[noreturn]] void ThrowDamagedTokenizer(std::string_view problem);

// Little-endian values at any alignment.
template <class T>
class PackedArray {
 public:
  PackedArray() = default;
  explicit PackedArray(std::string_view bytes) : data_(bytes.data()), size_(bytes.size() / sizeof(T)) {}

  size_t size() const { return size_; }
  T operator[](size_t index) const {
    if (index >= size_) ThrowDamagedTokenizer("an index is past the end of its array");
    T value;
    std::memcpy(&value, data_ + index * sizeof(T), sizeof(T));
    return value;
  }

 private:
  const char* data_ = nullptr;
  size_t size_ = 0;
};

class FlatStrings;

// Fields are numbered as the schema lists them. One that is absent is zero or empty.
class FlatTable {
 public:
  // The root table of a tensor of bytes, which must outlive it.
  explicit FlatTable(const Tensor& buffer);

  template <class T>
  T Scalar(int field, T absent = {}) const {
    const size_t place = PlaceOf(field);
    return place == 0 ? absent : Load<T>(place);
  }
  bool Bool(int field) const { return Scalar<uint8_t>(field) != 0; }
  std::string_view Bytes(int field) const { return VectorAt(PlaceOf(field), 1); }
  template <class T>
  PackedArray<T> Array(int field) const {
    return PackedArray<T>(VectorAt(PlaceOf(field), sizeof(T)));
  }
  FlatStrings Strings(int field) const;
  FlatTable Child(int field) const;

 private:
  friend class FlatStrings;

  FlatTable(std::string_view buffer, size_t start) : buffer_(buffer), start_(start) {}

  template <class T>
  T Load(size_t place) const {
    return PackedArray<T>(Slice(place, sizeof(T)))[0];
  }
  std::string_view Slice(size_t place, size_t size) const;
  size_t Follow(size_t place) const { return place + Load<uint32_t>(place); }
  size_t PlaceOf(int field) const;  // 0 when it is absent.
  std::string_view VectorAt(size_t reference, size_t width) const;

  std::string_view buffer_;
  size_t start_ = 0;  // 0 for a table that is absent.
};

class FlatStrings {
 public:
  FlatStrings(const FlatTable& table, std::string_view references) : table_(table), references_(references) {}

  int64_t size() const { return std::ssize(references_) / 4; }
  // The string of a token's id. An id that has none is INVALID_ARGUMENT.
  std::string_view OfId(int64_t id) const;

 private:
  FlatTable table_;
  std::string_view references_;
};

}  // namespace plateau::core
