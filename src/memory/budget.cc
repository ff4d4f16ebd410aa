#include "memory/budget.h"

#include "base/error.h"
#include "memory/byte_size.h"
#include "memory/fault_injection.h"
#include "memory/gauges.h"
#include "memory/headroom_guard.h"
#include "memory/janitor.h"
#include "memory/ledger.h"
#include "memory/pages.h"
#include "memory/run_tally.h"

namespace plateau::core {
namespace {

constinit HeadroomGuard headroom_guard;
constinit std::atomic<int64_t> charges_before_fault{-1};

Error OverLimit(const Budget& budget, size_t bytes) {
  const bool is_process = &budget == Budget::Process().get();
  return ResourceExhausted("cannot allocate {}: {} holds {} of its limit of {}. Largest holders: {}",
                           BytesToString(bytes), is_process ? "Plateau" : fmt::format("model '{}'", budget.name()),
                           BytesToString(budget.used()), BytesToString(budget.limit()), DescribeLargestHolders(budget));
}

Error OverHeadroom(const Headroom& headroom, size_t bytes) {
  const Budget& process = *Budget::Process();
  return ResourceExhausted(
      "cannot allocate {}: {} uses {} of its limit of {}, and {} are kept free. Plateau holds {} of that. Largest "
      "holders: {}",
      BytesToString(bytes), headroom.is_cgroup ? "the cgroup" : "the machine", BytesToString(headroom.used),
      BytesToString(headroom.limit), BytesToString(headroom.reserve()), BytesToString(process.used()),
      DescribeLargestHolders(process));
}

}  // namespace

std::string_view UseName(Use use) {
  constexpr std::string_view kNames[kUseCount] = {"weights",   "tables",     "graph",     "plans",
                                                  "functions", "workspaces", "iterators", "caller_tensors"};
  return kNames[static_cast<int>(use)];
}

bool RefuseChargeAfter(int64_t count) { return charges_before_fault.exchange(count) >= 0; }

const std::shared_ptr<Budget>& Budget::Process() {
  // Owned by nothing, so copies of the pointer count no references.
  static const auto& process = *[] {
    const size_t limit = LimitFromEnvironment("PLATEAU_MEMORY_LIMIT");
    return new std::shared_ptr<Budget>(std::shared_ptr<Budget>(), new Budget(nullptr, "process", limit));
  }();
  return process;
}

std::shared_ptr<Budget> Budget::ForModel(std::string name, size_t limit) {
  return std::make_shared<Budget>(Process().get(), std::move(name), limit);
}

Budget::Budget(Budget* parent, std::string name, size_t limit)
    : parent_(parent),
      name_(std::move(name)),
      limit_(limit),
      runs_(std::make_unique<RunTally>()),
      gauges_(std::make_unique<Gauges>()) {
  if (parent_ != nullptr) EnterInLedger(*this);
}

Budget::~Budget() {
  if (parent_ != nullptr) RemoveFromLedger(*this);
}

Budget* Budget::TryTake(size_t bytes) {
  if (!gauges_->TryAdd(Gauges::kTotal, bytes, limit())) return this;
  Budget* refusing = parent_ == nullptr ? nullptr : parent_->TryTake(bytes);
  if (refusing != nullptr) gauges_->Subtract(Gauges::kTotal, bytes);
  return refusing;
}

void Budget::Count(Use use, size_t bytes, size_t count) {
  gauges_->Add(Gauges::BytesOf(use), bytes);
  if (count > 0) gauges_->Add(Gauges::CountOf(use), count);
}

template <class Then>
auto Budget::TakeAnd(Use use, size_t bytes, size_t count, Then then) {
  if (charges_before_fault.load(std::memory_order_relaxed) >= 0 && charges_before_fault-- == 0) {
    throw ResourceExhausted("cannot allocate {}: a test refused it", BytesToString(bytes));
  }
  const Budget& process = parent_ == nullptr ? *this : *parent_;
  // A request that a set limit refuses anyway is reported against that limit, which the user chose.
  const bool within_limits = bytes <= limit() && bytes <= process.limit();
  std::unique_lock turn(headroom_guard.turn(), std::defer_lock);
  if (within_limits && &process == Process().get() && headroom_guard.MustAsk(process.roughly_used(), bytes)) {
    turn.lock();
    if (headroom_guard.Refusal(process, bytes)) {
      DropCaches(process);
      if (const auto headroom = headroom_guard.Refusal(process, bytes)) throw OverHeadroom(*headroom, bytes);
    }
  }
  // The model's limit may refuse first, and then the process's.
  const Budget* emptied = nullptr;
  while (const Budget* refusing = TryTake(bytes)) {
    if (refusing == emptied || emptied == &process) throw OverLimit(*refusing, bytes);
    DropCaches(*refusing);
    emptied = refusing;
  }
  Count(use, bytes, count);
  return then();
}

void Budget::Take(Use use, size_t bytes, size_t count) {
  TakeAnd(use, bytes, count, [] {});
}

void* Budget::TakeAndAllocate(Use use, size_t bytes, size_t count) {
  return TakeAnd(use, bytes, count, [&] {
    try {
      return AllocateRaw(bytes);
    } catch (...) {
      Return(use, bytes, count);
      throw;
    }
  });
}

bool Budget::TryTakeResident(Use use, size_t bytes, size_t count) noexcept {
  if (TryTake(bytes) != nullptr) return false;
  Count(use, bytes, count);
  return true;
}

void Budget::Return(Use use, size_t bytes, size_t count) noexcept {
  gauges_->Subtract(Gauges::BytesOf(use), bytes);
  if (count > 0) gauges_->Subtract(Gauges::CountOf(use), count);
  for (Budget* budget = this; budget != nullptr; budget = budget->parent_)
    budget->gauges_->Subtract(Gauges::kTotal, bytes);
}

void Budget::Relabel(Use from, Use to, size_t bytes) noexcept {
  gauges_->Subtract(Gauges::BytesOf(from), bytes);
  gauges_->Subtract(Gauges::CountOf(from), 1);
  Count(to, bytes, 1);
}

size_t Budget::used() const { return gauges_->Value(Gauges::kTotal); }
size_t Budget::peak() const { return gauges_->Peak(Gauges::kTotal); }
size_t Budget::roughly_used() const { return gauges_->UpperBound(Gauges::kTotal); }

bool Budget::IsNearALimit() const {
  return roughly_used() > limit() / 2 || (parent_ != nullptr && parent_->IsNearALimit());
}

Usage Budget::usage(Use use) const {
  const int bytes = Gauges::BytesOf(use), count = Gauges::CountOf(use);
  return {gauges_->Value(bytes), gauges_->Peak(bytes), gauges_->Value(count), gauges_->Peak(count)};
}

Charge Charge::TryResident(const Account& account, size_t bytes) noexcept {
  Charge charge;
  if (account.budget->TryTakeResident(account.use, bytes, 1)) {
    charge.account_ = account;
    charge.bytes_ = bytes;
  }
  return charge;
}

void Charge::Resize(size_t bytes) {
  if (bytes > bytes_) {
    account_.budget->Take(account_.use, bytes - bytes_, 0);
  } else {
    account_.budget->Return(account_.use, bytes_ - bytes, 0);
  }
  bytes_ = bytes;
}

void Charge::MoveTo(const Account& account) {
  if (account.budget != account_.budget) {
    *this = Charge(account, bytes_);
  } else if (account.use != account_.use) {
    account_.budget->Relabel(std::exchange(account_.use, account.use), account.use, bytes_);
  }
}

}  // namespace plateau::core
