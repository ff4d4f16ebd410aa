#pragma once

#include <array>
#include <list>
#include <memory>
#include <unordered_map>

#include "base/mutex.h"
#include "base/per_cpu.h"
#include "memory/janitor.h"
#include "session/impl/plan.h"

namespace plateau::core {

// A session's plans. Safe on any thread.
//
// Those of callables stay until released. A new plan goes on a small shelf, so calls that never repeat hold little. One
// that is wanted again after it fell off is part of a working set, and goes on a shelf that follows the model's size.
class PlanCache final : public Cache {
 public:
  PlanCache(std::shared_ptr<const Graph> graph, CompilerState& compiler, size_t limit);

  std::shared_ptr<const KeyedGraph> graph() const;
  // The plans stay valid, since nodes never change.
  void Extend(const SharedGraph& grown);

  // One caller compiles a plan, and the others wait for it within their deadlines. The deadline of that one restarts,
  // or a call with a short timeout could never be made.
  std::shared_ptr<const Plan> Get(const CallSpec& spec, Deadline& deadline);

  // The plan stays until as many calls of Unpin with the key, which then frees it.
  struct Pinned {
    uint64_t key;
    const Plan* plan;
  };
  Pinned Pin(const CallSpec& spec);
  void Unpin(uint64_t key) noexcept;

  void Drop() noexcept override;

 private:
  struct Shelf;
  struct Entry {
    uint64_t key;
    std::shared_ptr<const Plan> plan;
    Shelf* shelf;
    int pins = 0;
  };
  using Entries = std::list<Entry>;
  struct Shelf {
    Entries entries;  // Most recently used first.
    size_t bytes = 0;
  };

  // The plan that a CPU got last, which it can get again without writing a line that other CPUs use.
  struct Latest {
    Mutex mutex;                        // Taken after `mutex_`.
    const KeyedGraph* graph = nullptr;  // `graph_`, or null if there is no plan.
    uint64_t key = 0;
    std::shared_ptr<const Plan> plan;
  };

  // Counts the latest plans as used, and forgets them. It comes before anything that removes a plan or the graph.
  void ForgetLatestLocked() noexcept;

  // Each returns with `lock` held.
  Entries::iterator FindOrCompile(const CallSpec& spec, Deadline& deadline, std::unique_lock<Mutex>& lock);
  Entries::iterator Compile(const CallSpec& spec, uint64_t key, std::unique_lock<Mutex>& lock);

  bool IsBeingCompiledLocked(uint64_t key) const;
  static void MoveToFront(Entries::iterator entry, Shelf& shelf) noexcept;
  // These move plans to `evicted`, for the caller to free once it has released the lock.
  void EvictLocked(Shelf& shelf, size_t limit, size_t always_kept, Shelf& evicted) noexcept;
  void EvictAllLocked(Shelf& evicted) noexcept;

  CompilerState& compiler_;
  const size_t limit_;

  mutable Mutex mutex_;
  std::shared_ptr<const KeyedGraph> graph_;
  Shelf pinned_;
  Shelf new_;
  Shelf recurring_;
  size_t recurring_limit_ = 0;
  std::unordered_map<uint64_t, Entries::iterator> index_;
  std::array<uint64_t, 256> evicted_keys_{};  // A ring of the latest.
  size_t evictions_ = 0;
  std::unordered_map<uint64_t, uint32_t> compiling_;  // With the fork count of whoever is at it.
  Signal compiled_;
  PerCpu<Latest> latest_;
  CacheRegistration registration_;
};

}  // namespace plateau::core
