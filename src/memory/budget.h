// Accounting. Every byte that a model or a request makes Plateau hold is charged here before it is allocated.
//
// Budgets nest: each model's is a child of the process's. All members are safe on any thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

namespace plateau::core {

// What bytes are held for.
enum class Use : uint8_t {
  kWeights,        // Variables, constants, and the forms derived from them.
  kTables,         // Lookup tables.
  kGraph,          // A model's nodes and functions, as parsed.
  kPlans,          // Compiled programs.
  kFunctions,      // Compiled functions: one charge for each.
  kWorkspaces,     // Tensors and scratch of runs, in progress or kept for the next.
  kIterators,      // Datasets, iterators and their buffers.
  kCallerTensors,  // Inputs that the caller made and results that it has not released.
};
inline constexpr int kUseCount = 8;

std::string_view UseName(Use use);

class Gauges;
class RunTally;

struct Usage {
  size_t bytes = 0;
  size_t peak_bytes = 0;
  size_t count = 0;  // Of charges.
  size_t peak_count = 0;
};

class Budget {
 public:
  static constexpr size_t kUnlimited = SIZE_MAX;

  // The root, which lives as long as the process. It also keeps to the headroom of the cgroup or the machine.
  static const std::shared_ptr<Budget>& Process();
  static std::shared_ptr<Budget> ForModel(std::string name, size_t limit = kUnlimited);

  Budget(Budget* parent, std::string name, size_t limit);
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;
  ~Budget();

  // Takes all of `bytes`, dropping caches if it must, or throws RESOURCE_EXHAUSTED and takes none.
  // `count` is the number of charges that this opens or closes.
  void Take(Use use, size_t bytes, size_t count);
  // The same, and allocates them with AllocateRaw.
  void* TakeAndAllocate(Use use, size_t bytes, size_t count);
  // Takes them only if no limit is in the way. For memory that is resident already.
  bool TryTakeResident(Use use, size_t bytes, size_t count) noexcept;
  void Return(Use use, size_t bytes, size_t count) noexcept;
  // Relabels one charge. The total does not change, so it cannot fail.
  void Relabel(Use from, Use to, size_t bytes) noexcept;

  const std::string& name() const { return name_; }
  size_t limit() const { return limit_.load(std::memory_order_relaxed); }
  void set_limit(size_t limit) { limit_.store(limit, std::memory_order_relaxed); }

  // With the children's bytes.
  size_t used() const;
  size_t peak() const;
  // At least used(), and at most 64 KiB more for each CPU. Cheap enough to ask during a run.
  size_t roughly_used() const;
  // Whether this budget or the process's has used half of its limit, so that no block should be larger than it must.
  bool IsNearALimit() const;
  // Without the children's bytes.
  Usage usage(Use use) const;

  // It lies here because the ledger knows a model by its budget.
  RunTally& runs() const { return *runs_; }

 private:
  // Returns the budget that refuses, or null once the bytes are taken at every level.
  Budget* TryTake(size_t bytes);
  void Count(Use use, size_t bytes, size_t count);
  template <class Then>
  auto TakeAnd(Use use, size_t bytes, size_t count, Then then);

  Budget* const parent_;
  const std::string name_;
  std::atomic<size_t> limit_;
  const std::unique_ptr<RunTally> runs_;
  const std::unique_ptr<Gauges> gauges_;
};

// Where to charge. It shares the budget because a result can outlive its model.
struct Account {
  std::shared_ptr<Budget> budget;
  Use use = Use::kWorkspaces;
};

// Bytes held against an account until destruction. Not safe to change from two threads.
class Charge {
 public:
  Charge() = default;
  Charge(Account account, size_t bytes) : account_(std::move(account)), bytes_(bytes) {
    account_.budget->Take(account_.use, bytes_, 1);
  }
  // Also allocates the bytes, which the caller must give to FreeRaw.
  Charge(Account account, size_t bytes, void*& allocation) : account_(std::move(account)), bytes_(bytes) {
    allocation = account_.budget->TakeAndAllocate(account_.use, bytes_, 1);
  }
  // For memory that is resident already. The result has no budget if a limit is in the way.
  static Charge TryResident(const Account& account, size_t bytes) noexcept;
  Charge(Charge&&) noexcept = default;  // Leaves the source without a budget.
  Charge& operator=(Charge&& other) noexcept {
    std::swap(account_, other.account_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }
  ~Charge() {
    if (account_.budget) account_.budget->Return(account_.use, bytes_, 1);
  }

  const Account& account() const { return account_; }
  size_t bytes() const { return bytes_; }

  // Each of these changes nothing when it throws.
  void Resize(size_t bytes);
  void MoveTo(const Account& account);

 private:
  Account account_;
  size_t bytes_ = 0;
};

}  // namespace plateau::core
