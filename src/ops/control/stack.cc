// The stacks on which a TensorFlow 1 loop leaves values for its gradient.

#include "base/mutex.h"
#include "ops/control/holder.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

// It belongs to its handles, so nothing is left of it when they are gone. Safe on any thread.
class Stack final : public Holder {
 public:
  static constexpr std::string_view kKind = "stack";

  // A negative limit is none.
  Stack(const Account& account, DType dtype, int64_t limit)
      : charge_(account, sizeof(Stack)), dtype_(dtype), limit_(limit), items_(charge_.account()) {}

  std::string_view kind() const override { return kKind; }
  bool is_shared_state() const override { return true; }

  void Close() override {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    items_.clear();
  }

  void Push(Tensor item) {
    const std::lock_guard lock(mutex_);
    RequireOpen(item.dtype());
    if (std::ssize(items_) == limit_) throw InvalidArgument("the stack is full, with {} elements", limit_);
    Admit(item);
    items_.push_back(std::move(item));
  }

  Tensor Pop(DType dtype) {
    const std::lock_guard lock(mutex_);
    RequireOpen(dtype);
    if (items_.empty()) throw InvalidArgument("cannot pop from an empty stack");
    Tensor item = std::move(items_.back());
    items_.pop_back();
    return item;
  }

 private:
  void RequireOpen(DType dtype) const {
    if (closed_) throw InvalidArgument("the stack has been closed");
    if (dtype != dtype_) throw InvalidArgument("expected a stack of {}, got one of {}", dtype, dtype_);
  }

  const Charge charge_;
  const DType dtype_;
  const int64_t limit_;
  Mutex mutex_;
  bool closed_ = false;
  ChargedVector<Tensor> items_;
};

Kernel PrepareCreate(const Attrs& attrs) {
  return [dtype = attrs.Type("elem_type")](KernelContext& c) {
    c.SetHandleOutput(0, DType::kResource, std::make_shared<Stack>(c.account(), dtype, c.Index(0, "max_size")));
  };
}

void Push(KernelContext& c) { c.Input(0).As<Stack>().Push(c.SetOutput(0, Own(c.run().workspace, c.TakeInput(1)))); }

Kernel PreparePop(const Attrs& attrs) {
  return [dtype = attrs.Type("elem_type")](KernelContext& c) { c.SetOutput(0, c.Input(0).As<Stack>().Pop(dtype)); };
}

void Close(KernelContext& c) { c.Input(0).As<Stack>().Close(); }

constexpr OpDef kOps[] = {
    {"StackV2", "max_size: int32 -> handle: resource; elem_type, stack_name = ''", PrepareCreate, kStateful},
    {"StackPushV2", "handle: resource, elem: T -> output: T; swap_memory = false", Plain<Push>, kStateful},
    {"StackPopV2", "handle: resource -> elem: elem_type", PreparePop, kStateful},
    {"StackCloseV2", "handle: resource ->", Plain<Close>, kStateful},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
