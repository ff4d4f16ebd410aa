#include "memory/spare_inputs.h"

#include <sched.h>

#include <atomic>
#include <new>

#include "memory/janitor.h"
#include "memory/pages.h"

namespace plateau::core {
namespace {

constexpr size_t kSpareSize = 320;
constexpr int kMostSpares = 512;  // In one list.
constexpr unsigned kLists = 32;

// Nothing waits for a list: whoever finds it in use does without. So a fork cannot leave a lock that blocks.
class alignas(128) SpareList {
 public:
  Block* Pop() noexcept {
    if (!TryEnter()) return nullptr;
    was_used_ = true;
    Block* block = head_ == nullptr ? nullptr : Unlink();
    Leave();
    return block;
  }

  bool Push(Block* block) noexcept {
    if (!TryEnter()) return false;
    const bool has_room = count_ < kMostSpares;
    if (has_room) {
      new (block->data()) Link{std::exchange(head_, block)};
      ++count_;
    }
    Leave();
    return has_room;
  }

  // Returns whether it kept blocks for the next sweep. Whoever is in the list will ask for one itself.
  bool Clear(bool only_if_unused) noexcept {
    if (!TryEnter()) return false;
    const bool keeps = std::exchange(was_used_, false) && only_if_unused;
    while (!keeps && head_ != nullptr) Unlink()->Release();
    Leave();
    return keeps;
  }

 private:
  struct Link {
    Block* next;
  };

  bool TryEnter() { return !in_use_.exchange(true, std::memory_order_acquire); }
  void Leave() { in_use_.store(false, std::memory_order_release); }

  Block* Unlink() {
    --count_;
    return std::exchange(head_, reinterpret_cast<Link*>(head_->data())->next);
  }

  std::atomic<bool> in_use_{false};
  bool was_used_ = false;
  int count_ = 0;
  Block* head_ = nullptr;
};

constinit SpareList lists[kLists];

SpareList& ListOfThisCpu() { return lists[static_cast<unsigned>(sched_getcpu()) % kLists]; }

class SpareInputs final : public Cache {
 public:
  bool Sweep() noexcept override {
    bool more = false;
    for (SpareList& list : lists) more |= list.Clear(/*only_if_unused=*/true);
    return more;
  }
  void Drop() noexcept override { DropSpareInputs(); }

 private:
  CacheRegistration registration_{*this, *Budget::Process()};
};

}  // namespace

Block* TakeInputBlock(size_t size) {
  if (!kUnderAddressSanitizer && size <= kSpareSize) {
    if (Block* spare = ListOfThisCpu().Pop()) return spare;
    [[maybe_unused]] static const SpareInputs* const registered = new SpareInputs();
    size = kSpareSize;
  }
  return Block::Allocate({Budget::Process(), Use::kCallerTensors}, size);
}

void ReturnInputBlock(Block* block) noexcept {
  if (!kUnderAddressSanitizer && block->capacity() == kSpareSize && ListOfThisCpu().Push(block)) return WakeJanitor();
  block->Release();
}

void DropSpareInputs() noexcept {
  for (SpareList& list : lists) list.Clear(/*only_if_unused=*/false);
}

}  // namespace plateau::core
