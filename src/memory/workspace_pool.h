#pragma once

#include <memory>

#include "base/mutex.h"
#include "base/per_cpu.h"
#include "memory/janitor.h"
#include "memory/workspace.h"

namespace plateau::core {

// The workspaces of one model. A run borrows one and returns it, so nothing belongs to a thread. Safe on any thread.
class WorkspacePool final : public Cache {
  struct Entry;

 public:
  class Lease {
   public:
    explicit Lease(WorkspacePool& pool) : pool_(pool), entry_(pool.Take()) {}
    ~Lease() { pool_.Return(std::move(entry_)); }
    Workspace& workspace() const { return entry_->workspace; }

   private:
    WorkspacePool& pool_;
    std::unique_ptr<Entry> entry_;
  };

  explicit WorkspacePool(std::shared_ptr<Budget> budget) : budget_(std::move(budget)), registration_(*this, *budget_) {}

  bool Sweep() noexcept override;
  void Drop() noexcept override;

 private:
  struct Entry {
    Workspace workspace;
    uint64_t last_sweep = 0;
    std::unique_ptr<Entry> next;
  };

  std::unique_ptr<Entry> TakeIdle();
  std::unique_ptr<Entry> Take();
  void Return(std::unique_ptr<Entry> entry) noexcept;
  void UnparkLocked();
  bool HasSpareLocked() const;

  const std::shared_ptr<Budget> budget_;
  Mutex mutex_;
  std::unique_ptr<Entry> idle_;  // Most recently used first, so that the others fall idle and go.
  std::atomic<uint64_t> sweeps_{0};
  std::atomic<int> entry_count_{0};  // With those in use.
  // A small workspace waits at the CPU that used it last, whose caches still hold it, and is taken without the lock.
  // Large ones get no such preference, which would keep a burst's spares in use.
  struct Parking {
    ~Parking() { delete entry.load(); }
    std::atomic<Entry*> entry;
  };
  PerCpu<Parking> parked_;
  CacheRegistration registration_;
};

}  // namespace plateau::core
