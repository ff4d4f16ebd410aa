// Attributes from the arguments of their setters, which are alike for a graph's operation and an eager one.
#pragma once

#include <optional>
#include <vector>

#include "compat/impl/tensor.h"
#include "graph/attr.h"

namespace plateau::compat {

// Most setters have no status, so the first failure waits for the call that finishes the operation.
class DelayedError {
 public:
  // `status` may be null.
  void Try(TF_Status* status, Callback<void()> action) noexcept;
  void Throw() const {
    if (error_) throw Error(*error_);
  }

 private:
  std::optional<Error> error_;
};

// A negative rank is an unknown one.
PartialShape ShapeValue(const int64_t* dims, int rank);

// A list of `count` items, of which `item` makes each from its place.
template <class Item>
AttrValue ListValue(const void* items, int count, const Item& item) {
  if (ListOf(static_cast<const char*>(items), count, "items").empty()) return EmptyListAttr();
  std::vector<decltype(item(0))> list;
  list.reserve(count);
  for (int i = 0; i < count; ++i) list.push_back(item(i));
  return list;
}

AttrValue ListValue(const int64_t* values, int count);
AttrValue ListValue(const float* values, int count);
AttrValue ListValue(const unsigned char* values, int count);
AttrValue ListValue(const TF_DataType* values, int count);
AttrValue StringListValue(const void* const* texts, const size_t* lengths, int count);
AttrValue ShapeListValue(const int64_t* const* dims, const int* ranks, int count);

}  // namespace plateau::compat
