// TensorFlow 2's TensorArray: lists that flow through a graph as values.
#include "ops/control/tensor_list.h"

#include <algorithm>

#include "ops/control/copy_on_write.h"
#include "ops/control/pieces.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

const TensorList& AsList(const Handle& handle) {
  // Comparing types is far cheaper than dynamic_cast, and each step of a recurrent layer comes here twice.
  const Object* object = handle.get();
  if (object == nullptr || typeid(*object) != typeid(TensorList))
    throw InvalidArgument("expected a tensor list, got {}", object ? object->kind() : "an empty variant");
  return static_cast<const TensorList&>(*object);
}

const TensorList& AsList(const Handle& handle, DType dtype) {
  const TensorList& list = AsList(handle);
  if (list.dtype() != dtype) throw InvalidArgument("expected a list of {}, got one of {}", dtype, list.dtype());
  return list;
}

const Handle& HandleInput(const KernelContext& c) { return c.Scalar<Handle>(0, "input_handle"); }

TensorList& NewList(KernelContext& c, DType dtype, const ElementShape& shape, int64_t limit = TensorList::kNoLimit) {
  const auto list = std::make_shared<TensorList>(c.account(), dtype, shape, limit);
  c.SetHandleOutput(0, DType::kVariant, list);
  return *list;
}

// What the list and the op's input know together.
ElementShape KnownShape(const TensorList& list, const Tensor& given) {
  ElementShape shape(given);
  shape.Merge(list.element_shape());
  return shape;
}

template <void (*kCompute)(KernelContext&, DType)>
Kernel WithDType(const Attrs& attrs) {
  return [dtype = attrs.Type("element_dtype")](KernelContext& c) { kCompute(c, dtype); };
}

void Empty(KernelContext& c, DType dtype) {
  NewList(c, dtype, ElementShape(c.Input(0)), c.Index(1, "max_num_elements"));
}

void Reserve(KernelContext& c, DType dtype) {
  NewList(c, dtype, ElementShape(c.Input(0))).Resize(c.Index(1, "num_elements"));
}

void FromTensor(KernelContext& c) {
  TensorList& list = NewList(c, c.Input(0).dtype(), ElementShape(c.Input(1)));
  list.element_shape().Require(RowShape(c.Input(0)));
  list.Resize(c.Input(0).dim(0));
  CutIntoRows(c, 0, [&](int64_t i, Tensor row) { list.Set(i, std::move(row)); });
}

void SplitIntoList(KernelContext& c) {
  TensorList& list = NewList(c, c.Input(0).dtype(), ElementShape(c.Input(1)));
  list.element_shape().WithoutFirstAxis().Require(RowShape(c.Input(0)));
  list.Resize(c.Input(2, "lengths", 1).size());
  CutByLengths(c, 0, c.Indices(2), [&](int64_t i, Tensor piece) { list.Set(i, std::move(piece)); });
}

void ScatterRows(KernelContext& c, int input, std::span<const int32_t> indices, bool may_grow, TensorList& list) {
  if (c.Input(input).rank() == 0 || c.Input(input).dim(0) != std::ssize(indices))
    throw InvalidArgument("tensor: expected {} rows, got shape {}", indices.size(), c.Input(input).shape());
  if (may_grow && !indices.empty()) list.Resize(std::max(list.size(), int64_t{std::ranges::max(indices)} + 1));
  CutIntoRows(c, input, [&](int64_t i, Tensor row) { list.Set(indices[i], std::move(row)); });
}

void ScatterIntoList(KernelContext& c) {
  TensorList& list = NewList(c, c.Input(0).dtype(), ElementShape(c.Input(2)));
  list.element_shape().Require(RowShape(c.Input(0)));
  const int64_t size = c.input_count() > 3 ? c.Index(3, "num_elements") : -1;
  if (size != -1) list.Resize(size);
  ScatterRows(c, 0, c.Input(1).Values<int32_t>(), size == -1, list);
}

void ScatterIntoExisting(KernelContext& c) {
  TensorList& list = OutputToChange(c, AsList(HandleInput(c), c.Input(1).dtype()));
  ScatterRows(c, 1, c.Input(2, "indices", 1).Values<int32_t>(), true, list);
}

void Length(KernelContext& c) { c.Output<int32_t>(0, {})[0] = static_cast<int32_t>(AsList(HandleInput(c)).size()); }

Kernel PrepareElementShape(const Attrs& attrs) {
  return [dtype = attrs.Type("shape_type")](KernelContext& c) {
    const ElementShape& shape = AsList(HandleInput(c)).element_shape();
    if (shape.has_rank()) return c.SetIndexOutput(0, dtype, {std::ssize(shape.dims())}, shape.dims());
    c.SetIndexOutput(0, dtype, {}, {&PartialShape::kUnknownDim, 1});
  };
}

void Resize(KernelContext& c) { OutputToChange(c, AsList(HandleInput(c))).Resize(c.Index(1, "size")); }

int64_t IndexInput(const KernelContext& c) {
  if (c.Input(1).size() != 1) throw InvalidArgument("index: expected one element, got {}", c.Input(1));
  return c.Input(1).Values<int32_t>()[0];
}

void GetItem(KernelContext& c, DType dtype) {
  const TensorList& list = AsList(HandleInput(c), dtype);
  if (const Tensor& item = list.at(IndexInput(c)); item.has_value()) {
    c.SetOutput(0, item);
    return;
  }
  ElementShape shape = KnownShape(list, c.Input(2));
  if (!shape.is_known()) {
    for (const Tensor& other : Paced(list.items())) {
      if (other.has_value()) shape.Merge(other.shape());
    }
  }
  c.ZeroOutput(0, dtype, shape.ToShape());
}

Kernel PrepareSetItem(const Attrs& attrs) {
  return [may_grow = attrs.Bool("resize_if_index_out_of_bounds")](KernelContext& c) {
    TensorList& list = OutputToChange(c, AsList(HandleInput(c), c.Input(2).dtype()));
    list.element_shape().Require(c.Input(2).shape());
    const int64_t index = IndexInput(c);
    if (may_grow && index >= list.size()) list.Resize(index + 1);
    list.Set(index, Own(c.run().workspace, c.TakeInput(2)));
  };
}

void PushBack(KernelContext& c) {
  TensorList& list = OutputToChange(c, AsList(HandleInput(c), c.Input(1).dtype()));
  list.element_shape().Require(c.Input(1).shape());
  list.Push(Own(c.run().workspace, c.TakeInput(1)));
}

void PopBack(KernelContext& c, DType dtype) {
  TensorList& list = OutputToChange(c, AsList(HandleInput(c), dtype));
  if (list.size() == 0) throw InvalidArgument("cannot pop from an empty list");
  if (const Tensor& item = list.items().back(); item.has_value()) {
    c.SetOutput(1, item);
  } else {
    c.ZeroOutput(1, dtype, KnownShape(list, c.Input(1)).ToShape());
  }
  list.Resize(list.size() - 1);
}

void PushBackBatch(KernelContext& c, DType dtype) {
  const int64_t count = c.Input(0, "input_handles", 1).size();
  if (c.Input(1).rank() == 0 || c.Input(1).dim(0) != count)
    throw InvalidArgument("tensor: expected {} rows, got shape {}", count, c.Input(1).shape());
  const std::span<Handle> outputs = c.Output<Handle>(0, {count});
  CutIntoRows(c, 1, [&](int64_t i, Tensor row) {
    const auto list = std::make_shared<TensorList>(c.account(), AsList(c.Input(0).Values<Handle>()[i], dtype));
    list->element_shape().Require(row.shape());
    list->Resize(list->size() + 1);
    list->Set(list->size() - 1, std::move(row));
    outputs[i] = list;
  });
}

void ConcatLists(KernelContext& c, DType dtype) {
  if (c.Input(0).shape() != c.Input(1).shape())
    throw InvalidArgument("input_b: expected shape {}, got {}", c.Input(0).shape(), c.Input(1).shape());
  const std::span<Handle> outputs = c.Output<Handle>(0, c.Input(0).shape());
  for (const size_t i : Paced(outputs.size())) {
    const TensorList &a = AsList(c.Input(0).Values<Handle>()[i], dtype),
                     &b = AsList(c.Input(1).Values<Handle>()[i], dtype);
    if (a.element_shape() != b.element_shape())
      throw InvalidArgument("input_b: expected elements of shape {}, got {}", a.element_shape(), b.element_shape());
    const auto joined = std::make_shared<TensorList>(c.account(), a);
    joined->Extend(b);
    outputs[i] = joined;
  }
}

void StackItems(KernelContext& c, DType dtype, ElementShape known, int64_t count,
                Callback<const Tensor&(int64_t)> item) {
  for (const int64_t i : Paced(count)) {
    if (item(i).has_value()) known.Merge(item(i).shape());
  }
  const Shape shape = known.ToShape();
  Joiner joiner(c, 0, dtype, shape.WithAxisInserted(0, count));
  for (const int64_t i : Paced(count)) joiner.Append(item(i), shape.size());
}

Kernel PrepareStack(const Attrs& attrs) {
  return [dtype = attrs.Type("element_dtype"), expected = attrs.Int("num_elements")](KernelContext& c) {
    const TensorList& list = AsList(HandleInput(c), dtype);
    if (expected != -1 && expected != list.size())
      throw InvalidArgument("expected a list of {} elements, got {}", expected, list.size());
    StackItems(c, dtype, KnownShape(list, c.Input(1)), list.size(),
               [&](int64_t i) -> const Tensor& { return list.at(i); });
  };
}

void Gather(KernelContext& c, DType dtype) {
  const TensorList& list = AsList(HandleInput(c), dtype);
  const std::span<const int32_t> indices = c.Input(1).Values<int32_t>();
  StackItems(c, dtype, KnownShape(list, c.Input(2)), std::ssize(indices),
             [&](int64_t i) -> const Tensor& { return list.at(indices[i]); });
}

// The number of rows that every item has, or -1 when they differ or nothing tells.
int64_t CommonLength(const TensorList& list, const ElementShape& known) {
  const int64_t declared = known.has_rank() ? known.dims()[0] : -1;
  int64_t common = declared;
  for (const Tensor& item : Paced(list.items())) {
    if (!item.has_value() || item.dim(0) == common) continue;
    if (declared != -1) {
      if (list.element_shape().is_known()) continue;  // As in TensorFlow, which trusts what a split has stored.
      throw InvalidArgument("expected elements of {} rows, got {}", declared, item.dim(0));
    }
    if (common != -1) return -1;
    common = item.dim(0);
  }
  return common;
}

// An item that is not set has the length that `leading_dims` gives it, or else that of the others.
void Concat(KernelContext& c, const TensorList& list, const ElementShape& known,
            std::span<const int64_t> leading_dims) {
  ElementShape known_row = known.WithoutFirstAxis();
  for (const Tensor& item : Paced(list.items())) {
    if (item.has_value()) known_row.Merge(RowShape(item));
  }
  const Shape row = known_row.ToShape();
  const int64_t common = CommonLength(list, known);
  const std::span<int64_t> lengths = c.Output<int64_t>(1, {list.size()});
  int64_t total = 0;
  for (const int64_t i : Paced(list.size())) {
    lengths[i] = list.at(i).has_value() ? list.at(i).dim(0) : i < std::ssize(leading_dims) ? leading_dims[i] : common;
    if (lengths[i] < 0) throw InvalidArgument("element {} is not set, and nothing gives its length", i);
    total = CheckedAdd(total, lengths[i]);
  }
  Joiner joiner(c, 0, list.dtype(), row.WithAxisInserted(0, total));
  for (const int64_t i : Paced(list.size())) joiner.Append(list.at(i), lengths[i] * row.size());
}

// The first version ignores the list's element shape, and the first dimension of its own.
Kernel PrepareListConcat(const Attrs& attrs) {
  const PartialShape& declared = attrs.DeclaredShape("element_shape");
  std::vector<int64_t> dims(declared.dims().begin(), declared.dims().end());
  if (!dims.empty()) dims[0] = PartialShape::kUnknownDim;
  return [dtype = attrs.Type("element_dtype"), known = declared.has_rank() ? ElementShape(dims) : ElementShape()](
             KernelContext& c) { Concat(c, AsList(HandleInput(c), dtype), known, {}); };
}

void ConcatV2(KernelContext& c, DType dtype) {
  const TensorList& list = AsList(HandleInput(c), dtype);
  Concat(c, list, KnownShape(list, c.Input(1)), c.Indices(2));
}

constexpr OpDef kOps[] = {
    {"EmptyTensorList", "element_shape: shape_type, max_num_elements: int32 -> handle: variant; element_dtype",
     WithDType<Empty>},
    {"TensorListReserve", "element_shape: shape_type, num_elements: int32 -> handle: variant; element_dtype",
     WithDType<Reserve>},
    {"TensorListFromTensor", "tensor: element_dtype, element_shape: shape_type -> output_handle: variant",
     Plain<FromTensor>},
    {"TensorListSplit", "tensor: element_dtype, element_shape: shape_type, lengths: int64 -> output_handle: variant",
     Plain<SplitIntoList>},
    {"TensorListScatter", "tensor: element_dtype, indices: int32, element_shape: shape_type -> output_handle: variant",
     Plain<ScatterIntoList>},
    {"TensorListScatterV2",
     "tensor: element_dtype, indices: int32, element_shape: shape_type, num_elements: int32 -> output_handle: variant",
     Plain<ScatterIntoList>},
    {"TensorListScatterIntoExistingList",
     "input_handle: variant, tensor: element_dtype, indices: int32 -> output_handle: variant",
     Plain<ScatterIntoExisting>},
    {"TensorListLength", "input_handle: variant -> length: int32", Plain<Length>},
    {"TensorListElementShape", "input_handle: variant -> element_shape: shape_type", PrepareElementShape},
    {"TensorListResize", "input_handle: variant, size: int32 -> output_handle: variant", Plain<Resize>},
    {"TensorListGetItem", "input_handle: variant, index: int32, element_shape: int32 -> item: element_dtype",
     WithDType<GetItem>},
    {"TensorListSetItem",
     "input_handle: variant, index: int32, item: element_dtype -> output_handle: variant; "
     "resize_if_index_out_of_bounds = false",
     PrepareSetItem},
    {"TensorListPushBack", "input_handle: variant, tensor: element_dtype -> output_handle: variant", Plain<PushBack>},
    {"TensorListPopBack",
     "input_handle: variant, element_shape: int32 -> output_handle: variant, tensor: element_dtype",
     WithDType<PopBack>},
    {"TensorListPushBackBatch", "input_handles: variant, tensor: element_dtype -> output_handles: variant",
     WithDType<PushBackBatch>},
    {"TensorListConcatLists", "input_a: variant, input_b: variant -> output: variant; element_dtype",
     WithDType<ConcatLists>},
    {"TensorListStack", "input_handle: variant, element_shape: int32 -> tensor: element_dtype; num_elements = -1",
     PrepareStack},
    {"TensorListGather", "input_handle: variant, indices: int32, element_shape: int32 -> values: element_dtype",
     WithDType<Gather>},
    {"TensorListConcat", "input_handle: variant -> tensor: element_dtype, lengths: int64; element_shape = shape(?)",
     PrepareListConcat},
    {"TensorListConcatV2",
     "input_handle: variant, element_shape: shape_type, leading_dims: int64 -> tensor: element_dtype, lengths: int64",
     WithDType<ConcatV2>},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace

void RecycleWithItems(Tensor& variant, Workspace& workspace) noexcept {
  if (variant.size() == 1 && IsSoleOwner(variant)) {
    if (auto* list = dynamic_cast<TensorList*>(variant.Values<Handle>()[0].get())) list->Recycle(workspace);
  }
  variant.Recycle(workspace);
}

}  // namespace plateau::core
