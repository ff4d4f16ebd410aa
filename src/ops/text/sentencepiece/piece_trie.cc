#include "ops/text/sentencepiece/piece_trie.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/error.h"

namespace plateau::core {
namespace {

constexpr uint32_t kBlockSize = 256;

// Finds room for the children of a node, which must share a block.
class FreeCells {
 public:
  explicit FreeCells(const Account& account) : blocks_(1, account) { blocks_[0].Take(PieceTrie::kRoot); }

  size_t cell_count() const { return blocks_.size() * kBlockSize; }

  // Returns the base. `bytes` is not empty.
  uint32_t Claim(std::span<const uint8_t> bytes) {
    // Old blocks are given up, which bounds the search and wastes little.
    constexpr size_t kOpenBlocks = 8;
    while (first_open_ < blocks_.size() &&
           (blocks_[first_open_].count == 0 || first_open_ + kOpenBlocks < blocks_.size()))
      ++first_open_;
    for (size_t index = first_open_;; ++index) {
      if (index == blocks_.size()) blocks_.emplace_back();
      if (index >= UINT32_MAX / kBlockSize) throw ResourceExhausted("the vocabulary is too large");
      const int base = blocks_[index].FindBase(bytes);
      if (base < 0) continue;
      for (const uint8_t byte : bytes) blocks_[index].Take(base ^ byte);
      return static_cast<uint32_t>(index * kBlockSize + base);
    }
  }

 private:
  struct Block {
    bool IsFree(int cell) const { return (free[cell / 64] >> cell % 64 & 1) != 0; }
    void Take(int cell) {
      free[cell / 64] &= ~(uint64_t{1} << cell % 64);
      --count;
    }
    int FindBase(std::span<const uint8_t> bytes) const {
      for (int word = 0; word < 4 && count >= bytes.size(); ++word) {
        for (uint64_t bits = free[word]; bits != 0; bits &= bits - 1) {
          const int base = (64 * word + std::countr_zero(bits)) ^ bytes[0];
          if (std::ranges::all_of(bytes, [&](uint8_t byte) { return IsFree(base ^ byte); })) return base;
        }
      }
      return -1;
    }

    std::array<uint64_t, 4> free = {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
    size_t count = kBlockSize;
  };

  ChargedVector<Block> blocks_;
  size_t first_open_ = 0;
};

}  // namespace

PieceTrie::PieceTrie(const Account& account) : cells_(kBlockSize, account) {}

const PieceTrie::Entry* PieceTrie::Build(std::span<Entry> entries) {
  PacedSort(entries.begin(), entries.end(), [](const Entry& a, const Entry& b) { return a.text < b.text; });
  const auto twin = std::ranges::adjacent_find(entries, {}, &Entry::text);
  if (twin != entries.end()) return &*twin;

  // A node, and the entries whose first `depth` bytes lead to it.
  struct Branch {
    Node node;
    size_t depth;
    std::span<const Entry> entries;
  };
  const Account& account = cells_.get_allocator().account();
  FreeCells free_cells(account);
  ChargedVector<Branch> pending(account);
  ChargedVector<uint8_t> bytes(account);
  if (!entries.empty()) pending.push_back({kRoot, 0, entries});
  while (!pending.empty()) {
    Branch branch = pending.back();
    pending.pop_back();
    CountWork(std::ssize(branch.entries));
    if (branch.entries[0].text.size() == branch.depth) {
      cells_[branch.node].id = branch.entries[0].id;
      branch.entries = branch.entries.subspan(1);
    }
    if (branch.entries.empty()) continue;
    bytes.clear();
    for (const Entry& entry : branch.entries) {
      const auto byte = static_cast<uint8_t>(entry.text[branch.depth]);
      if (bytes.empty() || bytes.back() != byte) {
        bytes.push_back(byte);
        pending.push_back({byte, branch.depth + 1, {&entry, 0}});
      }
      std::span<const Entry>& below = pending.back().entries;
      below = {below.data(), below.size() + 1};
    }
    const Node base = cells_[branch.node].base = free_cells.Claim(bytes);
    cells_.resize(free_cells.cell_count());
    for (Branch& child : std::span(pending).last(bytes.size())) cells_[child.node ^= base].parent = branch.node;
  }
  cells_.shrink_to_fit();
  return nullptr;
}

}  // namespace plateau::core
