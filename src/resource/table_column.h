#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

#include "format/hashes.h"
#include "memory/charged_containers.h"
#include "tensor/tensor.h"

namespace plateau::core {

// The keys or the values of a table: numbered entries of `width` elements each, packed end to end.
//
// A "row" is `width` consecutive elements of a tensor, whose dtype and size the caller has checked. Text that is
// replaced or removed is reclaimed before the column grows.
class TableColumn {
 public:
  // Borrows the account.
  TableColumn(const Account& account, DType dtype, int64_t width);

  // An entry and a row that are equal have the same hash.
  uint32_t Hash(size_t entry) const {
    return is_text_ ? HashText([&](size_t i) { return Text(entry * width_ + i); }) : HashPlain(Cells(entry));
  }
  uint32_t Hash(const Tensor& tensor, int64_t row) const {
    if (!is_text_) return HashPlain(tensor.bytes() + row * entry_bytes_);
    return HashText([strings = Strings(tensor, row)](size_t i) { return strings[i].view(); });
  }
  bool Equals(size_t entry, const Tensor& tensor, int64_t row) const {
    if (is_text_) return TextEquals(entry, tensor, row);
    if (entry_bytes_ == 8) return std::memcmp(cells_.data() + entry * 8, tensor.bytes() + row * 8, 8) == 0;
    return entry_bytes_ == 0 || std::memcmp(Cells(entry), tensor.bytes() + row * entry_bytes_, entry_bytes_) == 0;
  }
  void Prefetch(size_t entry) const { __builtin_prefetch(Cells(entry)); }
  void PrefetchText(size_t entry) const {
    if (is_text_ && width_ > 0) __builtin_prefetch(Text(entry * width_).data());
  }
  void Read(size_t entry, Tensor& tensor, int64_t row) const {
    if (is_text_) return ReadText(entry, tensor, row);
    if (entry_bytes_ == 8) {
      std::memcpy(tensor.mutable_bytes() + row * 8, cells_.data() + entry * 8, 8);
    } else if (entry_bytes_ > 0) {
      std::memcpy(tensor.mutable_bytes() + row * entry_bytes_, Cells(entry), entry_bytes_);
    }
  }

  // `entry` may be one past the last, which appends. When this throws, the column has the entries that it had.
  void Write(size_t entry, const Tensor& tensor, int64_t row);
  // Gives the number of `entry` to the last one.
  void Remove(size_t entry) noexcept;
  void Reserve(size_t entries);
  void ShrinkToFit();

 private:
  struct TextCell {
    uint32_t offset;
    uint32_t size;
  };

  const std::byte* Cells(size_t entry) const { return cells_.data() + entry * entry_bytes_; }
  TextCell LoadCell(size_t index) const {
    TextCell cell;
    std::memcpy(&cell, cells_.data() + index * sizeof(cell), sizeof(cell));
    return cell;
  }
  std::string_view Text(size_t index) const {
    const TextCell cell = LoadCell(index);
    return {text_.data() + cell.offset, cell.size};
  }
  const String* Strings(const Tensor& tensor, int64_t row) const {
    return reinterpret_cast<const String*>(tensor.bytes()) + row * width_;
  }
  uint32_t HashPlain(const std::byte* bytes) const {
    if (entry_bytes_ != 8) return Fingerprint64({reinterpret_cast<const char*>(bytes), entry_bytes_});
    uint64_t word = 0;
    std::memcpy(&word, bytes, 8);
    word *= 0x9e3779b97f4a7c15;
    return (word ^ (word >> 32)) * 0xc6a4a7935bd1e995 >> 32;
  }
  template <class TextAt>
  uint32_t HashText(const TextAt& text_at) const {
    uint32_t hash = 0;
    for (size_t i = 0; i < width_; ++i) hash = hash * 31 + static_cast<uint32_t>(Fingerprint64(text_at(i)));
    return hash;
  }
  bool TextEquals(size_t entry, const Tensor& tensor, int64_t row) const {
    const String* strings = Strings(tensor, row);
    for (size_t i = 0; i < width_; ++i) {
      if (Text(entry * width_ + i) != strings[i].view()) return false;
    }
    return true;
  }
  void ReadText(size_t entry, Tensor& tensor, int64_t row) const;
  void MakeRoomForText(size_t size);
  void RepackText(size_t capacity);
  void StoreText(size_t index, std::string_view text, ChargedVector<char>& into) noexcept;
  void DiscardText(size_t entry) noexcept;

  bool is_text_;
  size_t width_;
  size_t entry_bytes_;
  ChargedVector<std::byte> cells_;  // Elements, or a TextCell for each string.
  ChargedVector<char> text_;
  size_t discarded_text_ = 0;
};

}  // namespace plateau::core
