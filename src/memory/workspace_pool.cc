#include "memory/workspace_pool.h"

#include <sched.h>

namespace plateau::core {
namespace {

// A model keeps one workspace of this size however long it idles. A small one then never needs the janitor.
constexpr size_t kAlwaysKept = size_t{256} << 10;

}  // namespace

// A small one that this CPU used last is still in its caches. Large ones get no such preference, which would keep a
// burst's spares in use.
std::unique_ptr<WorkspacePool::Entry> WorkspacePool::TakeIdle(int cpu) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Entry>* link = &idle_;
  while (*link && ((*link)->last_cpu != cpu || (*link)->workspace.idle_bytes() > kAlwaysKept)) link = &(*link)->next;
  if (!*link) link = &idle_;
  return *link ? std::exchange(*link, std::move((*link)->next)) : nullptr;
}

std::unique_ptr<WorkspacePool::Entry> WorkspacePool::Take() {
  const int cpu = sched_getcpu();
  std::unique_ptr<Entry> entry = TakeIdle(cpu);
  if (!entry) entry.reset(new Entry{Workspace(budget_), sweeps_});  // NOLINT(modernize-make-unique): an aggregate
  entry->last_cpu = cpu;
  return entry;
}

void WorkspacePool::Return(std::unique_ptr<Entry> entry) noexcept {
  // A workspace that is always in use would miss every sweep.
  const uint64_t sweeps = sweeps_.load(std::memory_order_relaxed);
  if (std::exchange(entry->last_sweep, sweeps) != sweeps) entry->workspace.Sweep();
  std::unique_lock lock(mutex_);
  entry->next = std::move(idle_);
  idle_ = std::move(entry);
  const bool has_spare = HasSpareLocked();
  lock.unlock();
  if (has_spare) WakeJanitor();
}

bool WorkspacePool::HasSpareLocked() const {
  return idle_ && (idle_->next || idle_->workspace.idle_bytes() > kAlwaysKept);
}

bool WorkspacePool::Sweep() noexcept {
  const std::lock_guard lock(mutex_);
  const uint64_t sweeps = ++sweeps_;
  for (std::unique_ptr<Entry>* link = &idle_; *link;) {
    Entry& entry = **link;
    entry.last_sweep = sweeps;
    if (link != &idle_ || entry.workspace.idle_bytes() > kAlwaysKept) entry.workspace.Sweep();
    if (entry.workspace.idle_bytes() == 0) {
      *link = std::move(entry.next);
    } else {
      link = &entry.next;
    }
  }
  return HasSpareLocked();
}

void WorkspacePool::Drop() noexcept {
  const std::lock_guard lock(mutex_);
  while (idle_) idle_ = std::move(idle_->next);
}

}  // namespace plateau::core
