#include "ops/array/variant_arithmetic.h"

#include <memory>
#include <vector>

#include "ops/array/combine.h"
#include "ops/control/optional.h"
#include "ops/control/tensor_list.h"
#include "tensor/copy.h"

// The recursion here is bounded by how deep holders nest.
namespace plateau::core {
namespace {

[[noreturn]] void ThrowNoArithmetic(const Handle& object) {
  throw Unimplemented("arithmetic on a variant that holds {}", object ? object->kind() : "nothing");
}

Tensor Zeros(KernelContext& c, const Tensor& like) {
  if (!like.has_value()) return {};
  if (IsHandle(like.dtype())) return ZerosLikeVariant(c, like);
  Tensor zeros = c.Temporary(like.dtype(), like.shape());
  FillZeros(zeros);
  return zeros;
}

Handle ZeroObject(KernelContext& c, const Handle& like) {
  CheckDeadline();
  if (const auto* list = dynamic_cast<const TensorList*>(like.get())) {
    auto zeros = std::make_shared<TensorList>(c.account(), *list);
    for (int64_t i = 0; i < list->size(); ++i) zeros->Set(i, Zeros(c, list->at(i)));
    return zeros;
  }
  const auto* optional = dynamic_cast<const Optional*>(like.get());
  if (optional == nullptr) ThrowNoArithmetic(like);
  if (!optional->has_value()) return like;
  std::vector<Tensor> zeros;
  for (const Tensor& value : optional->values()) zeros.push_back(Zeros(c, value));
  return std::make_shared<Optional>(c.account(), std::move(zeros));
}

Handle AddObjects(KernelContext& c, const Handle& a, const Handle& b);

// A list's item that was never set counts as zero.
Tensor Add(KernelContext& c, const Tensor& a, const Tensor& b) {
  if (!a.has_value() || !b.has_value()) return a.has_value() ? a : b;
  if (a.dtype() != b.dtype() || a.shape() != b.shape()) throw InvalidArgument("cannot add {} and {}", a, b);
  Tensor sum = Copy(c.run().workspace, a);
  if (IsHandle(a.dtype())) {
    for (int64_t i = 0; Handle & object : sum.MutableValues<Handle>())
      object = AddObjects(c, object, b.Values<Handle>()[i++]);
  } else {
    constexpr int64_t kOnlyRow[] = {0};
    CombineRows(Combine::kAdd, b, {}, sum, kOnlyRow, sum.size());
  }
  return sum;
}

Handle AddLists(KernelContext& c, const TensorList& a, const TensorList& b) {
  if (a.dtype() != b.dtype() || a.size() != b.size()) {
    throw InvalidArgument("cannot add lists of {} {} and {} {} tensors", a.size(), a.dtype(), b.size(), b.dtype());
  }
  ElementShape shape = a.element_shape();
  shape.Merge(b.element_shape());
  auto sum = std::make_shared<TensorList>(c.account(), a.dtype(), shape);
  for (int64_t i = 0; i < a.size(); ++i) sum->Push(Add(c, a.at(i), b.at(i)));
  return sum;
}

Handle AddOptionals(KernelContext& c, const Optional& a, const Optional& b) {
  if (a.has_value() != b.has_value() || a.values().size() != b.values().size()) {
    throw InvalidArgument("cannot add optionals of {} and {} tensors", a.values().size(), b.values().size());
  }
  if (!a.has_value()) return std::make_shared<Optional>();
  std::vector<Tensor> sums;
  for (size_t i = 0; i < a.values().size(); ++i) sums.push_back(Add(c, a.values()[i], b.values()[i]));
  return std::make_shared<Optional>(c.account(), std::move(sums));
}

Handle AddObjects(KernelContext& c, const Handle& a, const Handle& b) {
  CheckDeadline();
  if (!a || !b || a->kind() != b->kind()) throw InvalidArgument("cannot add variants that hold different things");
  if (a->kind() == TensorList::kKind)
    return AddLists(c, static_cast<const TensorList&>(*a), static_cast<const TensorList&>(*b));
  if (a->kind() == Optional::kKind)
    return AddOptionals(c, static_cast<const Optional&>(*a), static_cast<const Optional&>(*b));
  ThrowNoArithmetic(a);
}

}  // namespace

Tensor ZerosLikeVariant(KernelContext& c, const Tensor& variant) {
  Tensor zeros = c.Temporary(variant.dtype(), variant.shape());
  for (int64_t i = 0; Handle & object : zeros.MutableValues<Handle>())
    object = ZeroObject(c, variant.Values<Handle>()[i++]);
  return zeros;
}

void ComputeAddVariants(KernelContext& c) {
  Tensor sum = c.TakeInput(0);
  for (int i = 1; i < c.input_count(); ++i) sum = Add(c, sum, c.Input(i));
  c.SetOutput(0, std::move(sum));
}

}  // namespace plateau::core
