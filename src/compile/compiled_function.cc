#include "compile/compiled_function.h"

#include "exec/frame.h"

namespace plateau::core {
namespace {

// Datasets can chain calls at run time, beyond what the compiler sees.
constexpr int kDeepestCall = 256;

class CompiledFunction final : public Function {
 public:
  CompiledFunction(std::string name, Program program, const std::shared_ptr<Budget>& budget, bool takes_dead)
      : charge_({budget, Use::kFunctions}, program.Footprint()),
        name_(std::move(name)),
        program_(std::move(program)),
        takes_dead_(takes_dead) {}

  std::string_view name() const override { return name_; }
  std::span<const DType> argument_types() const override { return program_.argument_types; }
  std::span<const DType> result_types() const override { return program_.result_types; }
  size_t added_state_count() const override { return program_.added_state_count; }

  void Call(Run& run, std::span<Tensor> arguments, std::span<Tensor> results) const override {
    if (arguments.size() != argument_types().size() || results.size() != result_types().size()) {
      throw InvalidArgument("function '{}' takes {} arguments and gives {} results, not {} and {}", name_,
                            argument_types().size(), result_types().size(), arguments.size(), results.size());
    }
    if (run.call_depth >= kDeepestCall) throw InvalidArgument("calls nest over {} deep", kDeepestCall);
    Frame frame(program_, run);
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].dtype() != argument_types()[i] && !takes_dead_) {
        throw InvalidArgument("function '{}': argument {}: expected {}, got {}", name_, i, argument_types()[i],
                              arguments[i]);
      }
      frame.argument(i) = std::move(arguments[i]);
    }
    frame.Execute();
    for (size_t i = 0; i < results.size(); ++i) {
      results[i].Recycle(run.workspace);
      results[i] = frame.TakeResult(i);
      if (!results[i].has_value() && !takes_dead_) {
        throw InvalidArgument("function '{}': result {} is on a branch that was not taken", name_, i);
      }
    }
  }

 private:
  Charge charge_;
  std::string name_;
  Program program_;
  bool takes_dead_;
};

}  // namespace

std::shared_ptr<const Function> MakeFunction(std::string name, Program program, const std::shared_ptr<Budget>& budget,
                                             bool takes_dead) {
  return std::make_shared<CompiledFunction>(std::move(name), std::move(program), budget, takes_dead);
}

FunctionCache::Found FunctionCache::Find(const std::string& key) {
  const std::lock_guard lock(mutex_);
  const auto found = functions_.find(key);
  return found == functions_.end() ? Found() : Found{found->second.function.lock(), found->second.height};
}

void FunctionCache::Insert(const std::string& key, const std::shared_ptr<const Function>& function, int height) {
  const std::lock_guard lock(mutex_);
  // Eager calls can bind a function's attributes in ever new ways.
  if (functions_.size() >= next_sweep_) {
    std::erase_if(functions_, [](const auto& entry) { return entry.second.function.expired(); });
    next_sweep_ = 2 * functions_.size() + 64;
  }
  functions_[key] = {function, height};
}

void FunctionCache::Clear() {
  const std::lock_guard lock(mutex_);
  functions_.clear();
}

}  // namespace plateau::core
