#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "base/pace.h"
#include "memory/charged_containers.h"

namespace plateau::core {

// The ids of a vocabulary's pieces, in a double array: the child of a node for a byte is at its base XOR the byte.
class PieceTrie {
 public:
  static constexpr int32_t kNoId = -1;
  using Node = uint32_t;
  static constexpr Node kRoot = 0;

  struct Entry {
    std::string_view text;
    int32_t id;
  };

  // Borrows the account.
  explicit PieceTrie(const Account& account);
  // Once. Sorts the entries, and returns one whose text another has too, or else null.
  const Entry* Build(std::span<Entry> entries);

  int32_t IdOf(Node node) const { return cells_[node].id; }
  // These return false, with `node` somewhere on the way, when no piece goes on like that.
  bool Step(Node& node, char byte) const {
    const Node child = cells_[node].base ^ static_cast<uint8_t>(byte);
    if (cells_[child].parent != node) return false;
    node = child;
    return true;
  }
  bool Walk(Node& node, std::string_view bytes) const {
    for (const char byte : bytes) {
      if (!Step(node, byte)) return false;
    }
    return true;
  }

  int32_t Find(std::string_view text) const {
    Node node = kRoot;
    return Walk(node, text) ? IdOf(node) : kNoId;
  }
  // Calls `visit(id, size)` for each piece that `text` starts with, shortest first.
  template <class Visit>
  void ForEachPrefix(std::string_view text, const Visit& visit) const {
    size_t size = 0;
    for (Node node = kRoot; size < text.size() && Step(node, text[size]);) {
      ++size;
      if (IdOf(node) != kNoId) visit(IdOf(node), size);
    }
    if (size >= 64) CountWork(static_cast<int64_t>(size));
  }
  // The size of the longest, or 0.
  size_t LongestPrefix(std::string_view text) const {
    size_t longest = 0;
    ForEachPrefix(text, [&](int32_t, size_t size) { longest = size; });
    return longest;
  }

 private:
  struct Cell {
    Node base = 0;
    Node parent = UINT32_MAX;
    int32_t id = kNoId;
  };

  ChargedVector<Cell> cells_;  // In whole blocks of 256, so that every child's place exists.
};

}  // namespace plateau::core
