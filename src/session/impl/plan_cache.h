#pragma once

#include <list>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "memory/janitor.h"
#include "session/impl/plan.h"

namespace plateau::core {

// A session's plans. Those of callables stay until released; the rest share a limit in bytes. Safe on any thread.
class PlanCache final : public Cache {
 public:
  PlanCache(std::shared_ptr<const Graph> graph, CompilerState& compiler, size_t limit);

  std::shared_ptr<const KeyedGraph> graph() const;
  void Extend(std::shared_ptr<const Graph> graph);

  std::shared_ptr<const Plan> Get(const CallSpec& spec);

  // The plan stays until as many calls of Unpin with the key, which then frees it.
  struct Pinned {
    uint64_t key;
    const Plan* plan;
  };
  Pinned Pin(const CallSpec& spec);
  void Unpin(uint64_t key) noexcept;

  void Drop() noexcept override;

 private:
  struct Entry {
    uint64_t key;
    std::shared_ptr<const Plan> plan;
    int pins = 0;
  };
  using Entries = std::list<Entry>;

  // Returns with `lock` held and the entry first among the recent ones, unless it is pinned.
  Entries::iterator FindOrCompile(const CallSpec& spec, std::unique_lock<std::mutex>& lock);
  // Moves plans to `evicted`, for the caller to free once it has released the lock.
  void EvictLocked(size_t limit, size_t always_kept, Entries& evicted) noexcept;

  CompilerState& compiler_;
  const size_t limit_;

  mutable std::mutex mutex_;
  std::shared_ptr<const KeyedGraph> graph_;
  Entries pinned_;
  Entries recent_;  // Most recently used first.
  size_t recent_bytes_ = 0;
  std::unordered_map<uint64_t, Entries::iterator> index_;
  CacheRegistration registration_;
};

}  // namespace plateau::core
