#include "session/impl/plan_cache.h"

namespace plateau::core {
namespace {

// However large they are, so that a service with a few calls of its own never compiles in the steady state.
constexpr size_t kAlwaysKept = 4;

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

void PlanCache::Extend(std::shared_ptr<const Graph> graph) {
  std::shared_ptr<const KeyedGraph> extended = std::make_shared<KeyedGraph>(std::move(graph));
  Entries evicted;  // They would each keep the older graph.
  const std::lock_guard lock(mutex_);
  if (extended->graph()->size() < graph_->graph()->size()) return;
  graph_.swap(extended);
  EvictLocked(0, 0, evicted);
}

PlanCache::Entries::iterator PlanCache::FindOrCompile(const CallSpec& spec, std::unique_lock<std::mutex>& lock) {
  const uint64_t key = graph_->PlanKey(spec);
  auto found = index_.find(key);
  if (found == index_.end()) {
    const std::shared_ptr<const KeyedGraph> graph = graph_;
    lock.unlock();
    Entries compiled;
    compiled.push_back({key, std::make_shared<Plan>(compiler_, graph, spec)});
    graph->graph()->EvictBytes();
    lock.lock();
    bool is_new = false;  // Another thread may have compiled the same.
    std::tie(found, is_new) = index_.try_emplace(key, compiled.begin());
    if (is_new) {
      recent_bytes_ += compiled.front().plan->bytes();
      recent_.splice(recent_.begin(), compiled);
    }
  }
  if (found->second->pins == 0) recent_.splice(recent_.begin(), recent_, found->second);
  return found->second;
}

std::shared_ptr<const Plan> PlanCache::Get(const CallSpec& spec) {
  Entries evicted;
  std::unique_lock lock(mutex_);
  std::shared_ptr<const Plan> plan = FindOrCompile(spec, lock)->plan;
  EvictLocked(limit_, kAlwaysKept, evicted);
  return plan;
}

PlanCache::Pinned PlanCache::Pin(const CallSpec& spec) {
  std::unique_lock lock(mutex_);
  const auto entry = FindOrCompile(spec, lock);
  if (entry->pins++ == 0) {
    recent_bytes_ -= entry->plan->bytes();
    pinned_.splice(pinned_.begin(), recent_, entry);
  }
  return {entry->key, entry->plan.get()};
}

void PlanCache::Unpin(uint64_t key) noexcept {
  Entries released;
  const std::lock_guard lock(mutex_);
  const auto found = index_.find(key);
  if (--found->second->pins > 0) return;
  released.splice(released.begin(), pinned_, found->second);
  index_.erase(found);
}

void PlanCache::Drop() noexcept {
  Entries evicted;
  const std::lock_guard lock(mutex_);
  EvictLocked(0, 0, evicted);
}

void PlanCache::EvictLocked(size_t limit, size_t always_kept, Entries& evicted) noexcept {
  while (recent_bytes_ > limit && recent_.size() > always_kept) {
    recent_bytes_ -= recent_.back().plan->bytes();
    index_.erase(recent_.back().key);
    evicted.splice(evicted.begin(), recent_, std::prev(recent_.end()));
  }
}

}  // namespace plateau::core
