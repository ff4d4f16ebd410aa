#include "exec/frame.h"

#include "ops/control/tensor_list.h"
#include "ops/step_observer.h"

namespace plateau::core {

Frame::Frame(const Program& program, Run& run)
    : program_(program),
      run_(run),
      scratch_(run.workspace),
      slots_(TakeScratchTensors(run.workspace, program.slot_count)) {
  banks_[kSlotBank] = slots_.data();
  // Kernels change only operands that are at their last use, and constants never are.
  banks_[kConstantBank] = const_cast<Tensor*>(program.constants.data());
  ++run_.call_depth;
}

Frame::~Frame() {
  --run_.call_depth;
  for (Tensor& slot : slots_) slot.Recycle(run_.workspace);
}

inline void Frame::RunStep(const Step& step) {
  const Operand* inputs = program_.operands.data() + step.first_operand;
  const uint32_t* outputs = program_.places.data() + step.first_place;
  bool is_live = true;
  for (const Operand guard : std::span(inputs + step.input_count, step.guard_count)) is_live &= At(guard).has_value();
  if (is_live) {
    deadline_.Check();
    const ScratchScope scratch(run_.workspace);
    KernelContext context(run_, banks_, {inputs, step.input_count}, {outputs, step.output_count});
    step.kernel(context);
  }
  for (const uint32_t slot : std::span(outputs + step.output_count, step.release_count)) {
    Tensor& value = slots_[slot];
    value.dtype() == DType::kVariant ? RecycleWithItems(value, run_.workspace) : value.Recycle(run_.workspace);
  }
}

// The time that the listener takes is left out of the steps around this one.
void Frame::RunObservedStep(size_t at) {
  StepObserver& observer = *run_.observer;
  StepObserver::Notes outer = std::exchange(observer.notes, {});
  const int64_t start = MonotonicNanos();
  RunStep(program_.steps[at]);
  const int64_t elapsed = MonotonicNanos() - start;
  const StepObserver::Notes& notes = observer.notes;
  const StepReport report{.node_name = program_.labels[at].node_name,
                          .op_name = program_.labels[at].op_name,
                          .step = &program_.steps[at],
                          .depth = run_.call_depth - 1,
                          .nanos = elapsed - notes.reporting_nanos,
                          .own_nanos = elapsed - notes.inner_nanos,
                          .flops = notes.flops,
                          .slow_path = notes.slow_path};
  (*observer.listener)(report);
  const int64_t with_report = MonotonicNanos() - start;
  outer.inner_nanos += with_report;
  outer.reporting_nanos += with_report - report.nanos;
  observer.notes = outer;
}

void Frame::Execute() {
  if (program_.prelude) {
    prelude_values_ = program_.prelude->Pin(run_);
    banks_[kPreludeBank] = prelude_values_->tensors.data();
  }
  for (const uint32_t slot : program_.unused_arguments) slots_[slot].Recycle(run_.workspace);

  const size_t step_count = program_.steps.size();
  size_t at = 0;
  try {
    if (run_.observer != nullptr && !run_.is_in_prelude) {
      for (; at < step_count; ++at) RunObservedStep(at);
    } else {
      for (; at < step_count; ++at) RunStep(program_.steps[at]);
    }
  } catch (Error& error) {
    program_.labels[at].PrependTo(error);
    throw;
  }
}

}  // namespace plateau::core
