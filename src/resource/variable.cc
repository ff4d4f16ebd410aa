#include "resource/variable.h"

#include <algorithm>

#include "base/mutex.h"
#include "resource/packed_matrix.h"
#include "tensor/copy.h"

namespace plateau::core {

Variable::Variable(std::shared_ptr<Budget> budget, std::string name, DType dtype)
    : account_{std::move(budget), Use::kWeights}, name_(std::move(name)), dtype_(dtype) {}

bool Variable::initialized() const {
  const std::lock_guard lock(mutex_);
  return HasValueLocked();
}

Variable::Loan::Loan(Variable& variable, int64_t rows) : variable_(variable) {
  variable.Lend();
  if (IsBrief(variable.value_, rows)) return;
  share_ = variable.value_;
  variable.EndLoan();
}

bool Variable::IsBrief(const Tensor& value, int64_t rows) {
  constexpr int64_t kMostRows = 1 << 18, kMostElements = 1 << 23;
  if (value.rank() == 0 || value.size() == 0) return rows <= kMostRows;
  return rows <= kMostRows && static_cast<double>(rows) * static_cast<double>(value.size()) <=
                                  kMostElements * static_cast<double>(value.dim(0));
}

bool Variable::TryLendWithoutLock() {
  if (!is_lendable_.load(std::memory_order_acquire)) return false;
  ForkHold::Enter();
  ++loans_->Local().begun;
  if (is_lendable_) return true;
  EndLoan();
  return false;
}

void Variable::LendLocked() {
  ValueLocked();
  if (!loans_) loans_ = std::make_unique<PerCpu<LoanCounts>>();
  ForkHold::Enter();
  ++loans_->Local().begun;
  is_lendable_ = true;
}

void Variable::Lend() {
  if (TryLendWithoutLock()) return;
  const std::lock_guard lock(mutex_);
  LendLocked();
}

const Tensor* Variable::TryLend() {
  if (TryLendWithoutLock()) return &value_;
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return nullptr;
  LendLocked();
  return &value_;
}

void Variable::EndLoan() noexcept {
  ++loans_->Local().ended;
  if (!is_lendable_) loan_ended_.Notify();
  ForkHold::Leave();
}

// The ends are read first, so that each one that is counted has its beginning counted too.
bool Variable::HasLoansLocked() const {
  if (!loans_) return false;
  uint32_t open = 0;
  for (const LoanCounts& counts : loans_->All()) open -= counts.ended;
  for (const LoanCounts& counts : loans_->All()) open += counts.begun;
  return open != 0;
}

void Variable::RecallLoansLocked() {
  is_lendable_ = false;
  loan_ended_.Await(Deadline::Current(), [this] { return !HasLoansLocked(); });
}

Tensor Variable::Read() {
  const std::lock_guard lock(mutex_);
  return ValueLocked();
}

Tensor Variable::ReadPacked(Packing packing) {
  const std::lock_guard lock(mutex_);
  Tensor& packed = packed_[static_cast<int>(packing)];
  if (!packed.has_value()) {
    Tensor handle = Tensor::Allocate(account_, DType::kVariant, {});
    handle.MutableValues<Handle>()[0] = std::make_shared<PackedMatrix>(account_, ValueLocked(), packing);
    packed = std::move(handle);
    RecallLoansLocked();
    if (value_.unique()) value_ = Tensor();
  }
  return packed;
}

void Variable::Assign(Tensor value) {
  if (value.dtype() != dtype_)
    throw InvalidArgument("variable '{}' holds {}, and cannot be assigned {}", name_, dtype_, value);
  // Another variable's value, or a constant, can be shared: whoever writes first makes a copy.
  const Block* block = value.block();
  const bool is_weight =
      block != nullptr && block->account().use == Use::kWeights && block->size() == value.byte_size();
  if (!is_weight) value = Keep(account_, std::move(value));
  const std::lock_guard lock(mutex_);
  BeginWriteLocked();
  std::swap(value_, value);
}

void Variable::Update(Callback<void(Tensor&)> update) {
  const std::lock_guard lock(mutex_);
  Tensor& value = WritableValueLocked();
  const DeadlineScope uninterrupted;
  update(value);
}

void Variable::UpdateTogether(std::span<Variable* const> variables, Callback<void(std::span<Tensor* const>)> update) {
  constexpr size_t kMost = 4;
  const size_t count = variables.size();
  if (count > kMost) throw Internal("cannot update {} variables together", count);
  // Locked by rising address, so that two such updates cannot wait for each other.
  std::unique_lock<Mutex> locks[kMost];
  for (Variable* variable : variables) {
    if (std::ranges::count(variables, variable) > 1)
      throw InvalidArgument("variable '{}' is given twice", variable->name_);
    const auto place = std::ranges::count_if(variables, [&](Variable* other) { return std::less()(other, variable); });
    locks[place] = std::unique_lock(variable->mutex_, std::defer_lock);
  }
  for (size_t i = 0; i < count; ++i) locks[i].lock();
  Tensor* values[kMost] = {};
  for (size_t i = 0; i < count; ++i) values[i] = &variables[i]->WritableValueLocked();
  const DeadlineScope uninterrupted;
  update(std::span(values, count));
}

void Variable::Clear() {
  Tensor old;
  const std::lock_guard lock(mutex_);
  BeginWriteLocked();
  std::swap(value_, old);
}

uint64_t Variable::Watch(const std::shared_ptr<VariableWatcher>& watcher) {
  const std::lock_guard lock(mutex_);
  std::erase_if(watchers_, [&](const std::weak_ptr<VariableWatcher>& known) {
    return known.expired() || (!known.owner_before(watcher) && !watcher.owner_before(known));
  });
  watchers_.push_back(watcher);
  return version_;
}

bool Variable::HasValueLocked() const { return value_.has_value() || std::ranges::any_of(packed_, &Tensor::has_value); }

Tensor& Variable::ValueLocked() {
  if (value_.has_value()) return value_;
  for (const Tensor& packed : packed_) {
    if (packed.has_value()) return value_ = packed.As<PackedMatrix>().Unpack(account_);
  }
  throw FailedPrecondition(
      "variable '{}' has no value: no checkpoint or init op has given it one. If the model's variables folder is "
      "missing or empty, copy the model again",
      name_);
}

Tensor& Variable::WritableValueLocked() {
  ValueLocked();
  BeginWriteLocked();
  // Copying strings drops the text that earlier updates replaced.
  if (!value_.unique() || dtype_ == DType::kString) value_ = Copy(account_, value_);
  return value_;
}

void Variable::BeginWriteLocked() {
  RecallLoansLocked();
  ++version_;
  for (const std::weak_ptr<VariableWatcher>& weak : watchers_) {
    if (const std::shared_ptr<VariableWatcher> watcher = weak.lock()) watcher->Invalidate();
  }
  watchers_.clear();
  for (Tensor& packed : packed_) packed = Tensor();
}

}  // namespace plateau::core
