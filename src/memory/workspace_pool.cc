#include "memory/workspace_pool.h"

namespace plateau::core {
namespace {

// A model keeps one workspace of this size however long it idles. A small one then never needs the janitor.
constexpr size_t kAlwaysKept = size_t{256} << 10;

}  // namespace

std::unique_ptr<WorkspacePool::Entry> WorkspacePool::TakeIdle() {
  if (Entry* parked = parked_.Local().entry.exchange(nullptr)) return std::unique_ptr<Entry>(parked);
  const std::lock_guard lock(mutex_);
  if (!idle_) UnparkLocked();
  return idle_ ? std::exchange(idle_, std::move(idle_->next)) : nullptr;
}

std::unique_ptr<WorkspacePool::Entry> WorkspacePool::Take() {
  if (std::unique_ptr<Entry> idle = TakeIdle()) return idle;
  // Each result copies the pointer to the budget.
  std::unique_ptr<Entry> entry(new Entry{Workspace(WithOwnCount(budget_)), sweeps_});
  ++entry_count_;
  return entry;
}

void WorkspacePool::Return(std::unique_ptr<Entry> entry) noexcept {
  // A workspace that is always in use would miss every sweep.
  const uint64_t sweeps = sweeps_.load(std::memory_order_relaxed);
  if (std::exchange(entry->last_sweep, sweeps) != sweeps) entry->workspace.Sweep();
  if (entry->workspace.idle_bytes() <= kAlwaysKept) {
    entry.reset(parked_.Local().entry.exchange(entry.release()));
    if (!entry) {
      if (entry_count_ > 1) WakeJanitor();
      return;
    }
  }
  std::unique_lock lock(mutex_);
  entry->next = std::move(idle_);
  idle_ = std::move(entry);
  const bool has_spare = HasSpareLocked();
  lock.unlock();
  if (has_spare) WakeJanitor();
}

void WorkspacePool::UnparkLocked() {
  for (Parking& parking : parked_.All()) {
    std::unique_ptr<Entry> entry(parking.entry.exchange(nullptr));
    if (!entry) continue;
    entry->next = std::move(idle_);
    idle_ = std::move(entry);
  }
}

bool WorkspacePool::HasSpareLocked() const {
  return idle_ && (entry_count_ > 1 || idle_->workspace.idle_bytes() > kAlwaysKept);
}

bool WorkspacePool::Sweep() noexcept {
  const std::lock_guard lock(mutex_);
  const uint64_t sweeps = ++sweeps_;
  UnparkLocked();
  for (std::unique_ptr<Entry>* link = &idle_; *link;) {
    Entry& entry = **link;
    entry.last_sweep = sweeps;
    if (link != &idle_ || entry.workspace.idle_bytes() > kAlwaysKept) entry.workspace.Sweep();
    if (entry.workspace.idle_bytes() == 0) {
      *link = std::move(entry.next);
      --entry_count_;
    } else {
      link = &entry.next;
    }
  }
  return HasSpareLocked();
}

void WorkspacePool::Drop() noexcept {
  const std::lock_guard lock(mutex_);
  UnparkLocked();
  for (; idle_; --entry_count_) idle_ = std::move(idle_->next);
}

}  // namespace plateau::core
