#include "memory/workspace.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "memory/pages.h"

namespace plateau::core {
namespace {

constexpr int kSmallestPower = 6;
constexpr size_t kPageSize = 4096;

// The list for blocks of up to `size` bytes.
int SizeClass(size_t size) {
  return size <= 1 << kSmallestPower ? 0 : static_cast<int>(std::bit_width(size - 1)) - kSmallestPower;
}

constexpr size_t ClassCapacity(int size_class) { return size_t{1} << (size_class + kSmallestPower); }

}  // namespace

Block* Workspace::Take(size_t size) {
  if constexpr (kUnderAddressSanitizer) return Block::Allocate(account_, size);
  const int size_class = SizeClass(size);
  Block* block = nullptr;
  if (size_class >= kSmallClasses) {
    block = TakeLarge(size);
  } else {
    block = idle_[size_class] != nullptr ? Unlink(&idle_[size_class]) : Allocate(ClassCapacity(size_class));
  }
  block->size_ = size;
  block->recent_need_ = std::max({block->recent_need_, size, size_t{1}});
  return block;
}

// Any block that is large enough will do, so that changing batch sizes do not each leave blocks of their own.
Block* Workspace::TakeLarge(size_t size) {
  Block** link = &idle_[kSmallClasses];
  Block** largest_too_small = nullptr;
  for (; *link != nullptr && (*link)->capacity_ < size; link = &(*link)->next_) largest_too_small = link;
  // But near a limit, the unused part of a block could be what makes the run fail.
  if (*link != nullptr && ((*link)->capacity_ - size < kPageSize || !account_.budget->IsNearALimit()))
    return Unlink(link);
  // The new block replaces one, so a workspace never has more of them than a run once used together.
  if (Block** replaced = *link != nullptr ? link : largest_too_small) Unlink(replaced)->Release();
  return Allocate(std::max(size, size + -size % kPageSize));
}

Block* Workspace::Allocate(size_t capacity) {
  try {
    return Block::Allocate(account_, capacity);
  } catch (const Error&) {
    // The budget has emptied the idle workspaces, but cannot reach one that is in use.
    if (idle_bytes_ == 0) throw;
  }
  Drop();
  return Block::Allocate(account_, capacity);
}

Block* Workspace::Unlink(Block** link) noexcept {
  Block* block = std::exchange(*link, (*link)->next_);
  idle_bytes_ -= block->capacity_;
  return block;
}

void Workspace::Recycle(Block* block) noexcept {
  const int size_class = std::min(SizeClass(block->capacity_), kSmallClasses);
  const bool fits_a_list = size_class == kSmallClasses || block->capacity_ == ClassCapacity(size_class);
  if (kUnderAddressSanitizer || !block->unique() || !fits_a_list || block->account().use != account_.use ||
      block->account().budget != account_.budget || block->recent_need_ == 0) {
    block->Release();
    return;
  }
  if (block->destroy_ != nullptr || block->text_ != nullptr) block->Clear();
  Block** link = &idle_[size_class];
  if (size_class == kSmallClasses) {
    while (*link != nullptr && (*link)->capacity_ < block->capacity_) link = &(*link)->next_;
  }
  block->next_ = std::exchange(*link, block);
  idle_bytes_ += block->capacity_;
}

std::byte* Workspace::TakeScratch(size_t size) {
  Block* block = Take(size);
  block->next_ = std::exchange(scratch_, block);
  return block->data_;
}

void Workspace::PopScratch() noexcept { Recycle(std::exchange(scratch_, scratch_->next_)); }

void Workspace::Sweep() noexcept {
  for (Block*& list : idle_) {
    for (Block** link = &list; *link != nullptr;) {
      const size_t need = std::exchange((*link)->recent_need_, 0);
      const bool is_oversized = &list == &idle_[kSmallClasses] && need < (*link)->capacity_ / 2;
      if (need == 0 || is_oversized) {
        Unlink(link)->Free(/*may_keep_pages=*/false);
      } else {
        link = &(*link)->next_;
      }
    }
  }
}

void Workspace::Drop() noexcept {
  for (Block*& list : idle_) {
    while (list != nullptr) Unlink(&list)->Free(/*may_keep_pages=*/false);
  }
}

}  // namespace plateau::core
