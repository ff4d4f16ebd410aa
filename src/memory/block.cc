#include "memory/block.h"

#include <algorithm>
#include <cstdlib>
#include <new>

#include "base/deadline.h"
#include "base/error.h"
#include "memory/byte_size.h"
#include "memory/pages.h"
#include "memory/spare_mappings.h"

namespace plateau::core {
namespace {

// The header, and the most that aligning the data after it can skip.
constexpr size_t kOverhead = sizeof(Block) + Block::kAlignment;
constexpr size_t kLargestCapacity = size_t{1} << 62;

constexpr size_t kSmallestTextChunk = 512;
constexpr size_t kLargestTextChunk = size_t{1} << 20;

ChargedMemory AllocateCharged(const Account& account, size_t bytes) {
  if (SuitsSpareMappings(account.use, bytes)) {
    if (ChargedMemory spare = TakeSpareMapping(account, bytes); spare.data != nullptr) return spare;
  }
  void* data = nullptr;
  Charge charge(account, bytes, data);
  return {data, std::move(charge)};
}

}  // namespace

Block::Block(Charge charge, void* allocation, std::byte* data, size_t capacity)
    : data_(data), capacity_(capacity), size_(capacity), allocation_(allocation), charge_(std::move(charge)) {}

Block* Block::Allocate(const Account& account, size_t capacity) {
  if (capacity > kLargestCapacity) throw ResourceExhausted("cannot allocate {}", BytesToString(capacity));
  if constexpr (kUnderAddressSanitizer) {
    Charge charge(account, capacity + kOverhead);
    // The data is an allocation of its own, with a guard zone at each end.
    void* data = nullptr;
    if (posix_memalign(&data, kAlignment, capacity) != 0) throw std::bad_alloc();
    std::unique_ptr<void, void (*)(void*)> owner(data, std::free);
    void* header = AllocateRaw(sizeof(Block));
    return new (header) Block(std::move(charge), header, static_cast<std::byte*>(owner.release()), capacity);
  }
  ChargedMemory memory = AllocateCharged(account, capacity + kOverhead);
  std::byte* data = static_cast<std::byte*>(memory.data) + sizeof(Block);
  data += -reinterpret_cast<uintptr_t>(data) % kAlignment;
  return new (memory.data) Block(std::move(memory.charge), memory.data, data, capacity);
}

void Block::Release() noexcept {
  if (!unique() && references_.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  Free(/*may_keep_pages=*/true);
}

void Block::Free(bool may_keep_pages) noexcept {
  Clear();
  Charge charge = std::move(charge_);  // Returned only once the memory is.
  void* allocation = allocation_;
  if constexpr (kUnderAddressSanitizer) std::free(data_);
  this->~Block();
  if (may_keep_pages && SuitsSpareMappings(charge.account().use, charge.bytes()))
    return KeepSpareMapping({allocation, std::move(charge)});
  FreeRaw(allocation, kUnderAddressSanitizer ? sizeof(Block) : charge.bytes());
}

void Block::Clear() noexcept {
  if (destroy_ != nullptr) std::exchange(destroy_, nullptr)(*this);
  while (text_ != nullptr) std::exchange(text_, text_->next_)->Release();
}

void Block::MoveTo(const Account& account) {
  charge_.MoveTo(account);
  for (Block* chunk = text_; chunk != nullptr; chunk = chunk->next_) chunk->charge_.MoveTo(account);
}

char* Block::AllocateText(size_t size) {
  if (text_ == nullptr || text_->capacity_ - text_->size_ < size) {
    const size_t roomy = text_ == nullptr ? kSmallestTextChunk : std::min(2 * text_->capacity_, kLargestTextChunk);
    if (roomy == kLargestTextChunk) CheckDeadline();  // For every op that writes much text.
    Block* chunk = Allocate(account(), kUnderAddressSanitizer ? size : std::max(size, roomy));
    chunk->size_ = 0;
    chunk->next_ = std::exchange(text_, chunk);
  }
  return reinterpret_cast<char*>(text_->data_) + std::exchange(text_->size_, text_->size_ + size);
}

}  // namespace plateau::core
