#include "ops/text/flat_table.h"

namespace plateau::core {

void ThrowDamagedTokenizer(std::string_view problem) {
  throw InvalidArgument("the tokeniser's model is damaged: {}", problem);
}

FlatTable::FlatTable(const Tensor& buffer)
    : buffer_(reinterpret_cast<const char*>(buffer.bytes()), buffer.byte_size()) {
  start_ = Follow(0);
  if (start_ == 0) ThrowDamagedTokenizer("it has no root table");
}

std::string_view FlatTable::Slice(size_t place, size_t size) const {
  if (place > buffer_.size() || size > buffer_.size() - place)
    ThrowDamagedTokenizer(fmt::format("it has {} bytes, and refers to {} at offset {}", buffer_.size(), size, place));
  return buffer_.substr(place, size);
}

// A table starts with the distance back to its layout: two sizes, and then the offset of each field.
size_t FlatTable::PlaceOf(int field) const {
  if (start_ == 0) return 0;
  const size_t layout = start_ - Load<int32_t>(start_), entry = 4 + 2 * static_cast<size_t>(field);
  const size_t offset = entry < Load<uint16_t>(layout) ? Load<uint16_t>(layout + entry) : 0;
  return offset == 0 ? 0 : start_ + offset;
}

std::string_view FlatTable::VectorAt(size_t reference, size_t width) const {
  if (reference == 0) return {};
  const size_t start = Follow(reference);
  return Slice(start + 4, Load<uint32_t>(start) * width);
}

FlatStrings FlatTable::Strings(int field) const { return {*this, VectorAt(PlaceOf(field), 4)}; }

FlatTable FlatTable::Child(int field) const {
  const size_t place = PlaceOf(field);
  return {buffer_, place == 0 ? 0 : Follow(place)};
}

std::string_view FlatStrings::OfId(int64_t id) const {
  if (id < 0 || id >= size()) throw InvalidArgument("expected an id in [0, {}), got {}", size(), id);
  return table_.VectorAt(references_.data() - table_.buffer_.data() + 4 * id, 1);
}

}  // namespace plateau::core
