// TensorFlow 1's control flow, in which a branch that is not taken carries dead values.
#include <algorithm>

#include "ops/function.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void Switch(KernelContext& c) { c.SetOutput(c.Scalar<bool>(1, "pred") ? 1 : 0, c.TakeInput(0)); }

// An index that is out of range takes the last branch, which is the default.
void SwitchN(KernelContext& c) {
  const int32_t index = c.Scalar<int32_t>(1, "output_index"), last = c.output_count() - 1;
  c.SetOutput(index < 0 || index > last ? last : index, c.TakeInput(0));
}

Kernel PrepareSwitchN(const Attrs& attrs) {
  attrs.IntAtLeast("num_outs", 1);
  return Plain<SwitchN>(attrs);
}

void Merge(KernelContext& c) {
  for (int i = 0; i < c.input_count(); ++i) {
    if (!c.Input(i).has_value()) continue;
    c.Output<int32_t>(1, {})[0] = i;
    c.SetOutput(0, c.TakeInput(i));
    return;
  }
}

Kernel PrepareMerge(const Attrs& attrs) {
  attrs.IntAtLeast("N", 1);
  return Plain<Merge>(attrs);
}

void DoNothing(KernelContext&) {}

void GiveToken(KernelContext& c) { c.Output<bool>(0, {})[0] = true; }

void RefSelect(KernelContext& c) {
  const int32_t index = c.Scalar<int32_t>(0, "index");
  if (index < 0 || index >= c.input_count() - 1)
    throw InvalidArgument("index: expected a value in [0, {}), got {}", c.input_count() - 1, index);
  c.SetOutput(0, c.TakeInput(index + 1));
}

void Forward(KernelContext& c) { c.SetOutput(0, c.TakeInput(0)); }

Kernel PrepareLifted(const Attrs&) { throw Unimplemented("a loop frame runs only within a graph, where it is lifted"); }

// A lifted frame. The body takes the entering values and then the back edges; it gives the back edges and then the
// exits. A value that is not constant enters the first iteration only, and the loop ends when no back edge is live.
Kernel PrepareLoop(const Attrs& attrs) {
  return [body = attrs.Func("body"), is_constant = attrs.Bools("is_constant")](KernelContext& c) {
    const std::span<Tensor> arguments = c.ScratchTensors(std::ssize(body->argument_types()));
    const std::span<Tensor> results = c.ScratchTensors(std::ssize(body->result_types()));
    const std::span<Tensor> back_edges = arguments.subspan(c.input_count());
    const std::span<Tensor> exits = results.subspan(back_edges.size());
    const std::span<bool> has_left = c.Scratch<bool>(c.output_count());
    std::ranges::fill(has_left, false);
    for (bool is_first = true; is_first || std::ranges::any_of(back_edges, &Tensor::has_value); is_first = false) {
      CheckDeadline();
      for (int i = 0; i < c.input_count(); ++i) {
        if (is_constant[i]) {
          arguments[i] = c.Input(i);
        } else if (is_first) {
          arguments[i] = c.TakeInput(i);
        }
      }
      body->Call(c.run(), arguments, results);
      std::ranges::move(results.first(back_edges.size()), back_edges.begin());
      for (int i = 0; i < c.output_count(); ++i) {
        if (exits[i].has_value()) has_left[i] = c.SetOutput(i, std::move(exits[i])).has_value();
      }
    }
    if (std::ranges::count(has_left, false) > 0)
      throw InvalidArgument("the loop ended without a value for one of its exits");
  };
}

void MergeShape(ShapeContext& c) {
  c.Set(1, {});
  Dims dims = c.DimsOf(0);
  for (int i = 1; i < c.input_count(); ++i) {
    const Dims other = c.DimsOf(i);
    if (other.size() != dims.size()) GiveUp();
    for (size_t axis = 0; axis < dims.size(); ++axis) dims[axis] = dims[axis] == other[axis] ? dims[axis] : kUnknown;
  }
  c.Set(dims);
}

constexpr OpDef kOps[] = {
    {"Switch", "data: T, pred: bool -> output_false: T, output_true: T", Plain<Switch>, kMakesDead, shapes::AllLike<0>},
    {"RefSwitch", "data: Ref(T), pred: bool -> output_false: Ref(T), output_true: Ref(T)", Plain<Switch>, kMakesDead,
     shapes::AllLike<0>},
    {"_SwitchN", "data: T, output_index: int32 -> outputs: num_outs * T", PrepareSwitchN, kMakesDead},
    {"Merge", "inputs: N * T -> output: T, value_index: int32", PrepareMerge, kAcceptsDead, MergeShape},
    {"RefMerge", "inputs: Ref(N * T) -> output: Ref(T), value_index: int32", PrepareMerge, kAcceptsDead, MergeShape},
    {"RefSelect", "index: int32, inputs: Ref(N * T) -> output: Ref(T)", Plain<RefSelect>},
    {"Enter", "data: T -> output: T; frame_name, is_constant = false, parallel_iterations = 10", PrepareLifted},
    {"RefEnter", "data: Ref(T) -> output: Ref(T); frame_name, is_constant = false, parallel_iterations = 10",
     PrepareLifted},
    {"Exit", "data: T -> output: T", PrepareLifted},
    {"RefExit", "data: Ref(T) -> output: Ref(T)", PrepareLifted},
    {"NextIteration", "data: T -> output: T", Plain<Forward>, kForwardsInputs},
    {"RefNextIteration", "data: Ref(T) -> output: Ref(T)", Plain<Forward>, kForwardsInputs},
    {"LoopCond", "input: bool -> output: bool", Plain<Forward>, kForwardsInputs},
    {"ControlTrigger", "->", Plain<DoNothing>, kAcceptsDead | kStateful},
    {"_Token", "-> token: bool", Plain<GiveToken>},
    {"_Loop", "->; body, is_constant", PrepareLoop, kStateful},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
