#include "exec/derived_store.h"

#include <farmhash.h>

namespace plateau::core {

Recipe RecipeOf(std::string_view bytes) { return util::Fingerprint128(bytes.data(), bytes.size()); }

Recipe Combine(const Recipe& first, const Recipe& second) {
  const uint64_t words[] = {first.first, first.second, second.first, second.second};
  return RecipeOf({reinterpret_cast<const char*>(words), sizeof(words)});
}

struct DerivedStore::Entry {
  Entry(DerivedStore& owner, const Recipe& key, Tensor tensor) : store(owner), recipe(key), value(std::move(tensor)) {}
  ~Entry() {
    const std::lock_guard lock(store.mutex_);
    const auto found = store.values_.find(recipe);
    if (found != store.values_.end() && found->second.expired()) store.values_.erase(found);
  }

  DerivedStore& store;
  Recipe recipe;
  Tensor value;
};

DerivedStore::Claim::~Claim() {
  if (claimed_.empty()) return;
  const std::lock_guard lock(store_.mutex_);
  for (const Recipe& recipe : claimed_) store_.claims_.erase(recipe);
  store_.released_.Notify();
}

// All are claimed at once or none, so that no run waits while it has a claim.
std::vector<DerivedStore::Share> DerivedStore::Claim::FindOrClaim(std::span<const Recipe> recipes, bool waits) {
  std::vector<Share> shares(recipes.size());
  claimed_.reserve(recipes.size());
  const auto is_claimed = [&](const Recipe& recipe) {
    const auto found = store_.claims_.find(recipe);
    return found != store_.claims_.end() && found->second == ForkCount();
  };
  store_.released_.Await(Deadline::Current(), [&] {
    const std::lock_guard lock(store_.mutex_);
    for (size_t i = 0; i < recipes.size(); ++i) {
      if (shares[i]) continue;
      if (const auto found = store_.values_.find(recipes[i]); found != store_.values_.end())
        shares[i] = found->second.lock();
      if (!shares[i] && waits && is_claimed(recipes[i])) return false;
    }
    for (size_t i = 0; i < recipes.size(); ++i) {
      if (!shares[i] && !is_claimed(recipes[i])) store_.claims_[claimed_.emplace_back(recipes[i])] = ForkCount();
    }
    return true;
  });
  return shares;
}

std::shared_ptr<const Tensor> DerivedStore::Insert(const Recipe& recipe, Tensor value) {
  const auto entry = std::make_shared<Entry>(*this, recipe, std::move(value));
  std::shared_ptr<const Tensor> shared(entry, &entry->value);
  const std::lock_guard lock(mutex_);
  std::weak_ptr<const Tensor>& known = values_[recipe];
  if (std::shared_ptr<const Tensor> earlier = known.lock()) return earlier;
  known = shared;
  return shared;
}

}  // namespace plateau::core
