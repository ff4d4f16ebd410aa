#include "memory/spare_mappings.h"

#include <algorithm>
#include <array>
#include <new>

#include "base/mutex.h"
#include "memory/janitor.h"
#include "memory/pages.h"

namespace plateau::core {
namespace {

constexpr size_t kMostSpareMappings = 64;

void FreeMapping(ChargedMemory mapping) noexcept {
  if (mapping.data != nullptr) FreeRaw(mapping.data, mapping.charge.bytes());
}

// Unmapping is slow, so each method leaves it to the caller, outside the lock.
class SpareMappings {
 public:
  // Never destroyed, since the host may free a tensor during its own exit. It is not on the heap, so that freeing a
  // tensor never needs to allocate.
  static SpareMappings& Get() {
    alignas(SpareMappings) static std::byte place[sizeof(SpareMappings)];
    static auto* const spares = new (place) SpareMappings();
    return *spares;
  }

  // The smallest of `least` to `most` bytes. Failing that, the one that a new mapping of `least` bytes replaces, so
  // that changing batch sizes do not each leave a mapping of their own.
  ChargedMemory RemoveNearest(size_t least, size_t most) {
    const std::lock_guard lock(mutex_);
    const auto distance = [&](const ChargedMemory& spare) {
      const size_t bytes = spare.charge.bytes();
      if (bytes >= least && bytes <= most) return bytes - least;
      return bytes < least && bytes >= least / 2 ? 2 * least - bytes : SIZE_MAX;
    };
    // Among equals the newest, so that the others grow old and go.
    size_t nearest = 0;
    for (size_t i = 1; i < count_; ++i) {
      if (distance(spares_[i]) <= distance(spares_[nearest])) nearest = i;
    }
    return count_ == 0 || distance(spares_[nearest]) == SIZE_MAX ? ChargedMemory() : RemoveLocked(nearest);
  }

  // Returns the oldest if that had to make room.
  ChargedMemory Add(ChargedMemory mapping) {
    const std::lock_guard lock(mutex_);
    ChargedMemory oldest = count_ == kMostSpareMappings ? RemoveLocked(0) : ChargedMemory();
    spares_[count_++] = std::move(mapping);
    return oldest;
  }

  ChargedMemory RemoveOld() {
    const std::lock_guard lock(mutex_);
    return old_count_ > 0 ? RemoveLocked(0) : ChargedMemory();
  }

  // Returns whether there are any.
  bool MarkAllOld() {
    const std::lock_guard lock(mutex_);
    old_count_ = count_;
    return count_ > 0;
  }

 private:
  ChargedMemory RemoveLocked(size_t place) {
    std::rotate(spares_.begin() + place, spares_.begin() + place + 1, spares_.begin() + count_);
    if (place < old_count_) --old_count_;
    return std::exchange(spares_[--count_], {});
  }

  Mutex mutex_;
  std::array<ChargedMemory, kMostSpareMappings> spares_;  // Oldest first.
  size_t count_ = 0;
  size_t old_count_ = 0;
};

void FreeOldMappings() {
  while (true) {
    ChargedMemory old = SpareMappings::Get().RemoveOld();
    if (old.data == nullptr) return;
    FreeMapping(std::move(old));
  }
}

// Frees the mapping if the account has no room for it.
ChargedMemory Recharge(ChargedMemory mapping, const Account& account) {
  const size_t bytes = mapping.charge.bytes();
  mapping.charge = Charge();  // First, or the process would have to have room for it twice.
  mapping.charge = Charge::TryResident(account, bytes);
  if (mapping.charge.bytes() == 0) FreeRaw(std::exchange(mapping.data, nullptr), bytes);
  return mapping;
}

}  // namespace

bool SuitsSpareMappings(Use use, size_t bytes) {
  return IsMapped(bytes) && (use == Use::kCallerTensors || use == Use::kWorkspaces || use == Use::kIterators);
}

ChargedMemory TakeSpareMapping(const Account& account, size_t bytes) noexcept {
  const size_t most = account.budget->IsNearALimit() ? bytes : bytes + bytes / 2;
  ChargedMemory nearest = SpareMappings::Get().RemoveNearest(bytes, most);
  if (nearest.charge.bytes() >= bytes) return Recharge(std::move(nearest), account);
  FreeMapping(std::move(nearest));
  return {};
}

void KeepSpareMapping(ChargedMemory mapping) noexcept {
  ChargedMemory spare = Recharge(std::move(mapping), {Budget::Process(), Use::kWorkspaces});
  if (spare.data == nullptr) return;
  FreeMapping(SpareMappings::Get().Add(std::move(spare)));
  WakeJanitor();
}

bool SweepSpareMappings() noexcept {
  FreeOldMappings();
  return SpareMappings::Get().MarkAllOld();
}

void DropSpareMappings() noexcept {
  if (SpareMappings::Get().MarkAllOld()) FreeOldMappings();
}

}  // namespace plateau::core
