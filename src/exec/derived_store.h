#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "base/mutex.h"
#include "tensor/tensor.h"

namespace plateau::core {

// Identifies a value by how it is computed.
using Recipe = std::pair<uint64_t, uint64_t>;
Recipe RecipeOf(std::string_view bytes);
Recipe Combine(const Recipe& first, const Recipe& second);

// Lets the plans of a session share what they derive from its weights. It owns nothing: a value lives as long as a
// plan holds it, and the store must outlive them all. Safe on any thread.
class DerivedStore {
 public:
  using Share = std::shared_ptr<const Tensor>;

  // The job of computing some values, so that many runs that want them at once do the work once.
  class Claim {
   public:
    explicit Claim(DerivedStore& store) : store_(store) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    // Returns the values that plans hold, and null for those that are now the caller's to compute. With `waits`, it
    // first waits, within the current deadline, for any that another run has claimed.
    std::vector<Share> FindOrClaim(std::span<const Recipe> recipes, bool waits);

   private:
    DerivedStore& store_;
    std::vector<Recipe> claimed_;
  };

  std::shared_ptr<const Tensor> Insert(const Recipe& recipe, Tensor value);

 private:
  struct Entry;

  Mutex mutex_;
  std::map<Recipe, std::weak_ptr<const Tensor>> values_;
  std::map<Recipe, uint32_t> claims_;  // With the fork count of whoever made each.
  Signal released_;
};

}  // namespace plateau::core
