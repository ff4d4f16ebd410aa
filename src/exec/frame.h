#pragma once

#include <memory>
#include <span>

#include "exec/program.h"
#include "ops/scratch_scope.h"

namespace plateau::core {

// One execution of a program: set the arguments, Execute, take the results.
class Frame {
 public:
  Frame(const Program& program, Run& run);
  Frame(const Frame&) = delete;
  Frame& operator=(const Frame&) = delete;
  ~Frame();

  // An argument that is left without a value is dead.
  Tensor& argument(size_t i) { return slots_[i]; }

  void Execute();

  // A dead result has no value.
  const Tensor& result(size_t i) const { return At(program_.results[i]); }
  Tensor TakeResult(size_t i) {
    const Operand operand = program_.results[i];
    if (operand.last_use) return std::move(At(operand));
    return At(operand);
  }

 private:
  Tensor& At(Operand operand) const { return banks_[operand.bank][operand.index]; }
  void RunStep(const Step& step);
  void RunObservedStep(size_t at);

  const Program& program_;
  Run& run_;
  const Deadline& deadline_ = Deadline::Current();
  ScratchScope scratch_;
  std::span<Tensor> slots_;
  std::shared_ptr<Prelude::Values> prelude_values_;
  Tensor* banks_[kBankCount] = {};
};

}  // namespace plateau::core
