#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/callback.h"
#include "base/mutex.h"
#include "base/per_cpu.h"
#include "tensor/tensor.h"

namespace plateau::core {

enum class Packing : uint8_t;

// Something that keeps values derived from variables.
class VariableWatcher {
 public:
  virtual ~VariableWatcher() = default;
  // Called under the variable's lock, just before a write.
  virtual void Invalidate() noexcept = 0;
};

// A resource variable, or a ref variable of TensorFlow 1. Safe on any thread.
//
// A reader gets a value that no later write changes: a write installs a new value, or works in place when nothing
// shares the old one. A lookup of a few rows takes a Loan instead, for which a write waits. Using a variable that has
// no value yet is FAILED_PRECONDITION.
class Variable final : public Object {
 public:
  static constexpr std::string_view kKind = "variable";

  Variable(std::shared_ptr<Budget> budget, std::string name, DType dtype);

  std::string_view kind() const override { return kKind; }
  void Close() override { Clear(); }

  const std::string& name() const { return name_; }
  DType dtype() const { return dtype_; }
  bool initialized() const;

  // The value, for one op that picks this many rows. Its holder must not use a variable in any way that waits.
  class Loan {
   public:
    Loan(Variable& variable, int64_t rows);
    Loan(const Loan&) = delete;
    Loan& operator=(const Loan&) = delete;
    ~Loan() {
      if (!share_.has_value()) variable_.EndLoan();
    }

    const Tensor& value() const { return share_.has_value() ? share_ : variable_.value_; }

   private:
    Variable& variable_;
    Tensor share_;  // In place of a loan that would not be brief.
  };
  // Whether writers and forks, and all who queue behind them, can wait while this many rows are picked.
  static bool IsBrief(const Tensor& value, int64_t rows);
  // For an op that briefly reads several variables at once. Null if it would have to wait; otherwise EndLoan must
  // follow.
  const Tensor* TryLend();
  void EndLoan() noexcept;

  Tensor Read();
  // A scalar variant that holds the value as a PackedMatrix, made once for all readers. The unpacked value is
  // dropped if nothing uses it, and rebuilt if something later does.
  Tensor ReadPacked(Packing packing);

  // Another dtype is INVALID_ARGUMENT.
  void Assign(Tensor value);
  // Lets `update` write the elements, as one atomic change that no deadline interrupts. It must check its arguments
  // before its first write, and must not use another variable.
  void Update(Callback<void(Tensor& value)> update);
  // The same for a few variables, as one change to all. One that is given twice is INVALID_ARGUMENT.
  static void UpdateTogether(std::span<Variable* const> variables, Callback<void(std::span<Tensor* const>)> update);
  void Clear();

  // Tells `watcher` of the next write. Returns a number that changes with every write.
  uint64_t Watch(const std::shared_ptr<VariableWatcher>& watcher);

 private:
  void Lend();
  bool TryLendWithoutLock();
  void LendLocked();
  void RecallLoansLocked();
  bool HasLoansLocked() const;
  bool HasValueLocked() const;
  Tensor& ValueLocked();
  Tensor& WritableValueLocked();
  void BeginWriteLocked();

  const Account account_;
  const std::string name_;
  const DType dtype_;

  mutable Mutex mutex_;
  Tensor value_;
  Tensor packed_[3];  // By Packing.
  uint64_t version_ = 0;
  std::vector<std::weak_ptr<VariableWatcher>> watchers_;

  std::atomic<bool> is_lendable_{false};  // While it is, `value_` is there and does not change.
  // Made for the first loan. A loan may end on another CPU than it began on, so only the sum means anything.
  struct LoanCounts {
    std::atomic<uint32_t> begun{0};
    std::atomic<uint32_t> ended{0};
  };
  std::unique_ptr<const PerCpu<LoanCounts>> loans_;
  Signal loan_ended_;
};

}  // namespace plateau::core
