#include "compat/impl/attr_values.h"

namespace plateau::compat {

void DelayedError::Try(TF_Status* status, Callback<void()> action) noexcept {
  Guard(status, [&] {
    try {
      action();
    } catch (...) {
      if (status == nullptr && !error_) error_ = CurrentError();
      throw;
    }
  });
}

PartialShape ShapeValue(const int64_t* dims, int rank) {
  return rank < 0 ? PartialShape() : PartialShape(ListOf(dims, rank, "dimensions"));
}

AttrValue ListValue(const int64_t* values, int count) {
  return ListValue(values, count, [&](int i) { return values[i]; });
}

AttrValue ListValue(const float* values, int count) {
  return ListValue(values, count, [&](int i) { return values[i]; });
}

AttrValue ListValue(const unsigned char* values, int count) {
  return ListValue(values, count, [&](int i) { return values[i] != 0; });
}

AttrValue ListValue(const TF_DataType* values, int count) {
  return ListValue(values, count, [&](int i) { return DTypeFromProto(values[i]); });
}

AttrValue StringListValue(const void* const* texts, const size_t* lengths, int count) {
  ListOf(lengths, count, "lengths");
  return ListValue(texts, count, [&](int i) { return std::string(BytesOf(texts[i], lengths[i])); });
}

AttrValue ShapeListValue(const int64_t* const* dims, const int* ranks, int count) {
  ListOf(ranks, count, "ranks");
  return ListValue(dims, count, [&](int i) { return ShapeValue(dims[i], ranks[i]); });
}

}  // namespace plateau::compat
