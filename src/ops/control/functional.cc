// TensorFlow 2's control flow, in which branches and loop bodies are functions.
//
// Even the stateless forms count as stateful: a loop on constants may never end, so it must not run at load.
#include <algorithm>

#include "base/text.h"
#include "ops/function.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using SharedFunction = std::shared_ptr<const Function>;

std::string TypesToString(std::span<const DType> dtypes) {
  std::vector<std::string_view> names;
  for (const DType dtype : dtypes) names.push_back(DTypeName(dtype));
  return "(" + JoinTexts(names, ", ") + ")";
}

void RequireTypes(const Function& function, std::string_view role, std::span<const DType> actual,
                  std::span<const DType> expected) {
  if (std::ranges::equal(actual, expected)) return;
  throw InvalidArgument("function '{}': expected {} {}, got {}", function.name(), role, TypesToString(expected),
                        TypesToString(actual));
}

// A scalar is true unless it is zero or empty text; any other tensor is true unless it has no elements.
bool IsTrue(const Tensor& tensor) {
  if (tensor.rank() > 0) return tensor.size() > 0;
  if (tensor.dtype() == DType::kString) return !tensor.Values<String>()[0].view().empty();
  using Conditions = Types<bool, int32_t, int64_t, float, double, uint8_t, int8_t, int16_t>;
  return VisitType(Conditions(), tensor.dtype(), [&]<class T>() { return tensor.Values<T>()[0] != T(0); });
}

std::span<Tensor> TakeInputs(KernelContext& c, int first) {
  const std::span<Tensor> tensors = c.ScratchTensors(c.input_count() - first);
  for (int i = first; i < c.input_count(); ++i) tensors[i - first] = c.TakeInput(i);
  return tensors;
}

void SetOutputs(KernelContext& c, std::span<Tensor> tensors) {
  for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, std::move(tensors[i]));
}

void CallBranch(KernelContext& c, const Function& branch) {
  const std::span<Tensor> results = c.ScratchTensors(c.output_count());
  branch.Call(c.run(), TakeInputs(c, 1), results);
  SetOutputs(c, results);
}

std::vector<SharedFunction> CheckBranches(const Attrs& attrs, std::vector<SharedFunction> branches) {
  if (branches.empty()) throw InvalidArgument("branches: expected at least one");
  for (const SharedFunction& branch : branches)
    RequireTypes(*branch, "results", branch->result_types(), attrs.Types("Tout"));
  return branches;
}

Kernel PrepareIf(const Attrs& attrs) {
  return [branches = CheckBranches(attrs, {attrs.Func("else_branch"), attrs.Func("then_branch")})](KernelContext& c) {
    CallBranch(c, *branches[IsTrue(c.Input(0))]);
  };
}

Kernel PrepareCase(const Attrs& attrs) {
  return [branches = CheckBranches(attrs, attrs.Funcs("branches"))](KernelContext& c) {
    const int64_t index = c.Index(0, "branch_index");
    CallBranch(c, index >= 0 && index < std::ssize(branches) ? *branches[index] : *branches.back());
  };
}

Kernel PrepareWhile(const Attrs& attrs) {
  SharedFunction condition = attrs.Func("cond"), body = attrs.Func("body");
  const std::span<const DType> results = body->result_types();
  RequireTypes(*body, "results", results.first(results.size() - body->added_state_count()), attrs.Types("T"));
  return [condition = std::move(condition), body = std::move(body)](KernelContext& c) {
    const std::span<Tensor> state = c.ScratchTensors(std::ssize(body->result_types()));
    for (int i = 0; i < std::ssize(state); ++i)
      state[i] = i < c.input_count() ? c.TakeInput(i) : Tensor::Borrow(body->result_types()[i], {0}, nullptr);
    const std::span<Tensor> views = c.ScratchTensors(c.input_count()), verdict = c.ScratchTensors(1);
    while (true) {
      CheckDeadline();
      for (size_t i = 0; i < views.size(); ++i)
        views[i] = Tensor::Borrow(state[i].dtype(), state[i].shape(), state[i].bytes());
      condition->Call(c.run(), views, verdict);
      const bool goes_on = IsTrue(verdict[0]);
      verdict[0].Recycle(c.run().workspace);
      if (!goes_on) break;
      body->Call(c.run(), state, state);
    }
    SetOutputs(c, state);
    for (Tensor& added : state.subspan(views.size())) added.Recycle(c.run().workspace);
  };
}

Kernel PrepareFor(const Attrs& attrs) {
  SharedFunction body = attrs.Func("body");
  RequireTypes(*body, "results", body->result_types(), attrs.Types("T"));
  return [body = std::move(body)](KernelContext& c) {
    const int64_t start = c.Index(0, "start"), limit = c.Index(1, "limit"), delta = c.Index(2, "delta");
    if (start != limit && (delta == 0 || (delta > 0) != (start < limit))) {
      throw InvalidArgument("cannot count from {} to {} in steps of {}", start, limit, delta);
    }
    const std::span<Tensor> arguments = TakeInputs(c, 2), state = arguments.subspan(1);
    for (int64_t i = start; delta > 0 ? i < limit : i > limit; i += delta) {
      CheckDeadline();
      arguments[0].Reallocate(c.run().workspace, DType::kInt32, {});
      arguments[0].MutableValues<int32_t>()[0] = static_cast<int32_t>(i);
      body->Call(c.run(), arguments, state);
    }
    SetOutputs(c, state);
  };
}

void ToBool(KernelContext& c) { c.Output<bool>(0, {})[0] = IsTrue(c.Input(0)); }

// Stands for a value that the other branch computes, and that nothing reads when this one is taken.
Kernel PrepareFakeParam(const Attrs& attrs) {
  Shape shape;
  for (const int64_t dim : attrs.DeclaredShape("shape").dims()) shape.Append(std::max<int64_t>(dim, 0));
  return [shape, dtype = attrs.Type("dtype")](KernelContext& c) { c.ZeroOutput(0, dtype, shape); };
}

void StatedShapes(ShapeContext& c) {
  int output = 0;
  for (const PartialShape& shape : c.attrs().DeclaredShapes("output_shapes")) c.Output(output++).shape = shape;
}

constexpr std::string_view kIf =
    "cond: Tcond, input: Tin -> output: Tout; then_branch, else_branch, output_shapes = []";
constexpr std::string_view kCase = "branch_index: int32, input: Tin -> output: Tout; branches, output_shapes = []";
constexpr std::string_view kWhile = "input: T -> output: T; cond, body, output_shapes = [], parallel_iterations = 10";

constexpr OpDef kOps[] = {
    {"If", kIf, PrepareIf, kStateful, StatedShapes},
    {"StatelessIf", kIf, PrepareIf, kStateful, StatedShapes},
    {"Case", kCase, PrepareCase, kStateful, StatedShapes},
    {"StatelessCase", kCase, PrepareCase, kStateful, StatedShapes},
    {"While", kWhile, PrepareWhile, kStateful, StatedShapes},
    {"StatelessWhile", kWhile, PrepareWhile, kStateful, StatedShapes},
    {"For", "start: int32, limit: int32, delta: int32, input: T -> output: T; body", PrepareFor, kStateful},
    {"ToBool", "input: T -> output: bool", Plain<ToBool>, kPure, shapes::Scalars},
    {"FakeParam", "-> output: dtype; shape", PrepareFakeParam},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
