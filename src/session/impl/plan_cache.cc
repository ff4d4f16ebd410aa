#include "session/impl/plan_cache.h"

#include <algorithm>

#include "base/mutex.h"

namespace plateau::core {
namespace {

// However large they are, so that a service with a few calls of its own never compiles in the steady state.
constexpr size_t kAlwaysKept = 4;
// A working set may be this many of its largest plan, or smaller plans that add up to this many times the graph.
constexpr size_t kRecurringPlans = 32, kRecurringGraphs = 4;

}  // namespace

PlanCache::PlanCache(std::shared_ptr<const Graph> graph, CompilerState& compiler, size_t limit)
    : compiler_(compiler),
      limit_(limit),
      graph_(std::make_shared<KeyedGraph>(std::move(graph))),
      registration_(*this, *compiler.budget) {}

std::shared_ptr<const KeyedGraph> PlanCache::graph() const {
  const std::lock_guard lock(mutex_);
  return graph_;
}

void PlanCache::Extend(const SharedGraph& grown) {
  const std::lock_guard lock(mutex_);
  ForgetLatestLocked();
  graph_ = std::make_shared<KeyedGraph>(grown.snapshot(), *graph_);
}

PlanCache::Entries::iterator PlanCache::FindOrCompile(const CallSpec& spec, Deadline& deadline,
                                                      std::unique_lock<Mutex>& lock) {
  while (true) {
    const uint64_t key = graph_->PlanKey(spec);
    if (const auto found = index_.find(key); found != index_.end()) return found->second;
    if (!IsBeingCompiledLocked(key)) {
      const auto entry = Compile(spec, key, lock);
      deadline.Restart();
      return entry;
    }
    lock.unlock();
    compiled_.Await(deadline, [&] {
      const std::lock_guard look(mutex_);
      return !IsBeingCompiledLocked(key);
    });
    lock.lock();
  }
}

bool PlanCache::IsBeingCompiledLocked(uint64_t key) const {
  const auto found = compiling_.find(key);
  return found != compiling_.end() && found->second == ForkCount();
}

PlanCache::Entries::iterator PlanCache::Compile(const CallSpec& spec, uint64_t key, std::unique_lock<Mutex>& lock) {
  const std::shared_ptr<const KeyedGraph> graph = graph_;
  compiling_[key] = ForkCount();
  const auto finish = [&] {
    lock.lock();
    compiling_.erase(key);
    compiled_.Notify();
  };
  lock.unlock();
  Shelf made;
  try {
    made.bytes =
        made.entries.emplace_back(Entry{key, std::make_shared<Plan>(compiler_, graph, spec), &made}).plan->bytes();
    graph->graph()->EvictBytes();
  } catch (...) {
    finish();
    throw;
  }
  finish();
  ForgetLatestLocked();
  const auto entry = index_.emplace(key, made.entries.begin()).first->second;
  const bool recurs = std::ranges::count(evicted_keys_, key) > 0;
  if (recurs) {
    recurring_limit_ = std::max({recurring_limit_, kRecurringPlans * made.bytes,
                                 kRecurringGraphs * compiler_.budget->usage(Use::kGraph).bytes});
  }
  MoveToFront(entry, recurs ? recurring_ : new_);
  return entry;
}

std::shared_ptr<const Plan> PlanCache::Get(const CallSpec& spec, Deadline& deadline) {
  Latest& latest = latest_.Local();
  if (const std::lock_guard lock(latest.mutex); latest.graph != nullptr && latest.graph->PlanKey(spec) == latest.key)
    return latest.plan;
  Shelf evicted;
  std::unique_lock lock(mutex_);
  const auto entry = FindOrCompile(spec, deadline, lock);
  MoveToFront(entry, *entry->shelf);
  EvictLocked(new_, limit_, kAlwaysKept, evicted);
  EvictLocked(recurring_, recurring_limit_, kAlwaysKept, evicted);
  const std::lock_guard latest_lock(latest.mutex);
  latest.plan = WithOwnCount(entry->plan);
  latest.key = entry->key;
  latest.graph = graph_.get();
  return latest.plan;
}

void PlanCache::ForgetLatestLocked() noexcept {
  for (Latest& latest : latest_.All()) {
    const std::lock_guard lock(latest.mutex);
    if (std::exchange(latest.graph, nullptr) == nullptr) continue;
    const auto entry = index_.find(latest.key)->second;
    MoveToFront(entry, *entry->shelf);
    latest.plan.reset();
  }
}

PlanCache::Pinned PlanCache::Pin(const CallSpec& spec) {
  Deadline none;
  std::unique_lock lock(mutex_);
  const auto entry = FindOrCompile(spec, none, lock);
  ++entry->pins;
  MoveToFront(entry, pinned_);
  return {entry->key, entry->plan.get()};
}

void PlanCache::Unpin(uint64_t key) noexcept {
  Shelf released;
  const std::lock_guard lock(mutex_);
  const auto found = index_.find(key);
  if (--found->second->pins > 0) return;
  ForgetLatestLocked();
  MoveToFront(found->second, released);
  index_.erase(found);
}

void PlanCache::Drop() noexcept {
  Shelf evicted;
  const std::lock_guard lock(mutex_);
  EvictAllLocked(evicted);
}

void PlanCache::MoveToFront(Entries::iterator entry, Shelf& shelf) noexcept {
  Shelf& from = *std::exchange(entry->shelf, &shelf);
  from.bytes -= entry->plan->bytes();
  shelf.bytes += entry->plan->bytes();
  shelf.entries.splice(shelf.entries.begin(), from.entries, entry);
}

void PlanCache::EvictLocked(Shelf& shelf, size_t limit, size_t always_kept, Shelf& evicted) noexcept {
  while (shelf.bytes > limit && shelf.entries.size() > always_kept) {
    auto victim = std::prev(shelf.entries.end());
    // Among plans that are used in turn, the oldest is the next to be wanted. Keys are as good as random.
    if (&shelf == &recurring_ && always_kept > 0)
      std::advance(victim, -static_cast<int64_t>((shelf.entries.front().key + evictions_) %
                                                 (shelf.entries.size() - always_kept)));
    evicted_keys_[evictions_++ % evicted_keys_.size()] = victim->key;
    index_.erase(victim->key);
    MoveToFront(victim, evicted);
  }
}

void PlanCache::EvictAllLocked(Shelf& evicted) noexcept {
  ForgetLatestLocked();
  EvictLocked(new_, 0, 0, evicted);
  EvictLocked(recurring_, 0, 0, evicted);
}

}  // namespace plateau::core
