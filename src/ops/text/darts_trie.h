// A trie in the double-array format of Darts-clone, read in place. Any bytes are safe to walk.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/pace.h"
#include "ops/text/flat_table.h"

namespace plateau::core {

class DartsTrie {
 public:
  struct Node {
    uint32_t index = 0;
    uint32_t unit = 0;

    bool has_value() const { return (unit & 0x100) != 0; }
    // The child for a byte is at this index XOR the byte, and the value at this index.
    uint32_t children() const { return index ^ (unit >> 10 << ((unit & 0x200) != 0 ? 8 : 0)); }
  };
  struct Match {
    int32_t value = 0;
    size_t size = 0;
  };

  DartsTrie() = default;
  explicit DartsTrie(PackedArray<uint32_t> units) : units_(units) {}

  Node At(uint32_t index) const { return {index, units_[index]}; }
  int32_t ValueOf(Node node) const { return static_cast<int32_t>(units_[node.children()] & 0x7fffffff); }

  // These leave `node` alone when there is no such path.
  bool Step(Node& node, char byte) const {
    const uint32_t label = static_cast<uint8_t>(byte), child = node.children() ^ label;
    if (child >= units_.size() || (units_[child] & 0x800000ff) != label) return false;
    node = At(child);
    return true;
  }
  bool Walk(Node& node, std::string_view bytes) const {
    Node reached = node;
    for (const char byte : bytes) {
      if (!Step(reached, byte)) return false;
    }
    node = reached;
    return true;
  }

  // Calls `visit(match)` for each key that `text` starts with, shortest first.
  template <class Visit>
  void ForEachPrefix(std::string_view text, const Visit& visit) const {
    if (units_.size() == 0) return;
    size_t size = 0;
    for (Node node = At(0); size < text.size() && Step(node, text[size]);) {
      ++size;
      if (node.has_value()) visit(Match{ValueOf(node), size});
    }
    if (size >= 64) CountWork(static_cast<int64_t>(size));
  }
  // Of size 0 when there is none.
  Match LongestPrefix(std::string_view text) const {
    Match longest;
    ForEachPrefix(text, [&](Match match) { longest = match; });
    return longest;
  }

 private:
  PackedArray<uint32_t> units_;
};

// The text that starts at `offset` in a pool of texts that each end with a zero byte.
inline std::string_view PooledText(std::string_view pool, size_t offset) {
  if (offset >= pool.size()) ThrowDamagedTokenizer("a replacement is past the end of its pool");
  return pool.substr(offset, pool.find('\0', offset) - offset);
}

}  // namespace plateau::core
