#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>

#include "memory/budget.h"

namespace plateau::core {

struct FunctionDef;

// How far one compilation has blown its graph up, with all the functions that it calls. Calls and lists of ports can
// multiply a small file without end, so the result has limits, and is charged while the compilation lasts.
class Expansion {
 public:
  static constexpr size_t kMostNodes = 2'000'000;
  static constexpr size_t kMostBytes = size_t{4} << 30;

  explicit Expansion(const std::shared_ptr<Budget>& budget) : account_{budget, Use::kPlans} {}

  // Each of these throws RESOURCE_EXHAUSTED.
  void RequireRoomFor(size_t nodes) const;
  void AddNode(size_t name_bytes);
  void AddEdges(size_t count);
  void AddBytes(size_t bytes);

  const Account& account() const { return account_; }
  // The functions that have been made from StableHLO, by name. Unlike a model's own they may use private ops.
  std::map<std::string, std::shared_ptr<const FunctionDef>> lowered;

 private:
  Account account_;
  Charge charge_;
  size_t nodes_ = 0;
  size_t bytes_ = 0;
};

}  // namespace plateau::core
