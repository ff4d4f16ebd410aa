#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace plateau::core {

// Numbers names in the order in which they are added. It does not own their text.
//
// A look-up touches one scattered cache line, where a node-based map would touch four. That keeps the cost of a node
// about level in graphs that outgrow the caches.
class NameIndex {
 public:
  int32_t size() const { return static_cast<int32_t>(names_.size()); }

  std::optional<int32_t> Find(std::string_view name) const;
  // Returns false, having done nothing, if the name is there already.
  bool Add(std::string_view name);
  // Forgets all but the first `count` names.
  void Truncate(int32_t count) noexcept;

 private:
  static constexpr int32_t kFree = -1;

  struct Cell {
    uint32_t hash = 0;
    int32_t number = kFree;
  };

  size_t PlaceOf(std::string_view name, uint32_t hash) const;
  void Grow();

  std::vector<std::string_view> names_;
  std::vector<Cell> cells_ = std::vector<Cell>(16);  // A power of two, at most half in use.
};

}  // namespace plateau::core
