#pragma once

#include <array>
#include <unordered_map>

namespace plateau::core {

// A value for each number from 0 up, of which only the pages that are used exist. Growing keeps references valid.
template <class T>
class PagedTable {
 public:
  PagedTable() = default;
  PagedTable(PagedTable&&) noexcept = default;

  T& operator[](int number) {
    const int page = number / kPageSize;
    if (page != last_page_) last_ = pages_[page].data();
    last_page_ = page;
    return last_[number % kPageSize];
  }

 private:
  static constexpr int kPageSize = 64;

  std::unordered_map<int, std::array<T, kPageSize>> pages_;
  int last_page_ = -1;
  T* last_ = nullptr;
};

}  // namespace plateau::core
