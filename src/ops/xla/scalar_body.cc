#include "ops/xla/scalar_body.h"

#include "ops/scratch_scope.h"

namespace plateau::core {

ScalarBody::ScalarBody(const Attrs& attrs)
    : function_(attrs.Func("body")),
      captures_(static_cast<int>(attrs.Types("Tcaptures").size())),
      is_pointwise_(attrs.Bool("is_pointwise")) {}

void ScalarBody::Call(KernelContext& c, std::span<Tensor> arguments, std::span<Tensor> results) const {
  const ScratchScope scope(c.run().workspace);
  const std::span<Tensor> all = TakeScratchTensors(c.run().workspace, arguments.size() + captures_);
  std::ranges::move(arguments, all.begin());
  for (int i = 0; i < captures_; ++i) all[arguments.size() + i] = c.Input(c.input_count() - captures_ + i);
  function_->Call(c.run(), all, results);
}

void ScalarBody::Apply(KernelContext& c, std::span<Tensor> arguments, std::span<Tensor> results, int64_t count) const {
  CountWork(256);
  if (is_pointwise_) {
    Call(c, arguments, results);
    for (Tensor& result : results) {
      if (result.size() == 1 && count != 1) {  // It depends on no argument.
        const Tensor value = std::exchange(result, c.Temporary(result.dtype(), {count}));
        FillElements(value, result, 0, count);
      }
      result.Reshape({count});
    }
    return;
  }
  const ScratchScope scope(c.run().workspace);
  const std::span<Tensor> scalars = TakeScratchTensors(c.run().workspace, arguments.size());
  const std::span<Tensor> answers = TakeScratchTensors(c.run().workspace, results.size());
  for (size_t i = 0; i < results.size(); ++i) results[i] = c.Temporary(function_->result_types()[i], {count});
  for (int64_t place = 0; place < count; ++place) {
    CountWork(256);
    for (size_t i = 0; i < arguments.size(); ++i) (scalars[i] = arguments[i]).Narrow(place, {});
    Call(c, scalars, answers);
    for (size_t i = 0; i < results.size(); ++i) {
      answers[i].Reshape({});
      CopyElements(answers[i], 0, results[i], place, 1);
    }
  }
}

std::span<int64_t> PlacesOfView(KernelContext& c, const Layout& view) {
  int64_t total = 1;
  for (int axis = 0; axis < view.rank(); ++axis) total = CheckedMultiply(total, view[axis].count);
  const std::span<int64_t> places = c.Scratch<int64_t>(total);
  if (total == 0) return places;
  places[0] = view.offset();
  int64_t done = 1;
  for (int axis = view.rank() - 1; axis >= 0; done *= view[axis--].count) {
    for (const int64_t i : Paced(done, done * view[axis].count)) places[i] = places[i - done] + view[axis].stride;
  }
  return places;
}

Tensor ElementsAt(KernelContext& c, const Tensor& from, std::span<const int64_t> places) {
  Tensor elements = c.Temporary(from.dtype(), {std::ssize(places)});
  GatherRows(from, 0, places, 1, elements, 0);
  return elements;
}

std::span<const int64_t> ForEachAxis(KernelContext& c, int input, int rank) {
  if (c.Input(input).size() != rank)
    throw InvalidArgument("expected a value for each of {} axes, got {}", rank, c.Input(input).size());
  return c.Indices(input);
}

const Shape& CommonShape(KernelContext& c, int first, int count) {
  const Shape& shape = c.Input(first).shape();
  for (int i = first + 1; i < first + count; ++i) {
    if (c.Input(i).shape() != shape) throw InvalidArgument("operands of shapes {} and {}", shape, c.Input(i).shape());
  }
  return shape;
}

}  // namespace plateau::core
