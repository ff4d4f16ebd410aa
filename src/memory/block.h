#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "memory/budget.h"

namespace plateau::core {

// Charged, reference-counted storage: the one kind of allocation behind tensors, scratch and string text.
//
// A block stands alone, so it can outlive the run, the workspace and the model that made it. Its data is aligned to
// 64 bytes. Large blocks are pages of their own, which go back to the kernel with the last reference, or soon after.
class Block {
 public:
  static constexpr size_t kAlignment = 64;

  // Returns a block with one reference and uninitialised data.
  static Block* Allocate(const Account& account, size_t capacity);

  Block(const Block&) = delete;
  Block& operator=(const Block&) = delete;

  void Retain() { references_.fetch_add(1, std::memory_order_relaxed); }
  void Release() noexcept;
  bool unique() const { return references_.load(std::memory_order_acquire) == 1; }

  std::byte* data() const { return data_; }
  size_t capacity() const { return capacity_; }
  size_t size() const { return size_; }  // The bytes in use.
  const Account& account() const { return charge_.account(); }

  // The rest require that no other thread uses the block.

  void MoveTo(const Account& account);
  // Room for text that the block's elements point to. It is charged like the block, and freed with it.
  char* AllocateText(size_t size);
  // Has `destroy` called before the data is freed or reused.
  void OnRelease(void (*destroy)(Block&)) { destroy_ = destroy; }

 private:
  friend class Workspace;

  Block(Charge charge, void* allocation, std::byte* data, size_t capacity);
  ~Block() = default;
  void Clear() noexcept;
  // Frees the block whatever its references. With `may_keep_pages`, a later block may get them.
  void Free(bool may_keep_pages) noexcept;

  std::atomic<uint32_t> references_{1};
  std::byte* data_;
  size_t capacity_;
  size_t size_;
  void (*destroy_)(Block&) = nullptr;
  Block* text_ = nullptr;   // The newest chunk of text, which leads to the older ones through next_.
  Block* next_ = nullptr;   // In a chain of text or a list of a workspace.
  size_t recent_need_ = 0;  // The most that a workspace needed of it since the last sweep.
  void* allocation_;
  Charge charge_;
};

}  // namespace plateau::core
