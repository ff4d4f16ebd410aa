// The ops on TensorFlow 1's arrays. A `flow` carries no information: it only orders them.
#include "ops/control/pieces.h"
#include "ops/control/tensor_array.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

TensorArray& ArrayInput(const KernelContext& c) { return c.Input(0).As<TensorArray>(); }

void ForwardFlow(KernelContext& c) { c.SetOutput(0, c.TakeInput(c.input_count() - 1)); }

// In TensorFlow the handle is a vector of two, of which the first counts.
void SetArrayOutput(KernelContext& c, Handle array) {
  c.Output(0, DType::kResource, {2}).MutableValues<Handle>()[0] = std::move(array);
  c.Output<float>(1, {})[0] = 0;
}

Kernel PrepareCreateArray(const Attrs& attrs) {
  const TensorArray::Options options = {.dtype = attrs.Type("dtype"),
                                        .element_shape = ElementShape(attrs.DeclaredShape("element_shape")),
                                        .grows = attrs.Bool("dynamic_size"),
                                        .clears_after_read = attrs.Bool("clear_after_read"),
                                        .has_identical_shapes = attrs.Bool("identical_element_shapes")};
  return [options](KernelContext& c) {
    SetArrayOutput(c, std::make_shared<TensorArray>(c.account(), options, c.Index(0, "size")));
  };
}

Kernel PrepareGradient(const Attrs& attrs) {
  return [source = attrs.Text("source")](KernelContext& c) {
    const Shape prefix = c.input_count() > 2 ? c.ShapeInput(2, "shape_to_prepend") : Shape();
    SetArrayOutput(c, ArrayInput(c).Gradient(source, prefix));
  };
}

void Size(KernelContext& c) { c.Output<int32_t>(0, {})[0] = static_cast<int32_t>(ArrayInput(c).size()); }

void CloseArray(KernelContext& c) { ArrayInput(c).Close(); }

Kernel PrepareRead(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype")](KernelContext& c) {
    TensorArray& array = ArrayInput(c);
    array.RequireDType(dtype);
    c.SetOutput(0, array.Read(c.run().workspace, c.Index(1, "index")));
  };
}

void Write(KernelContext& c) {
  ArrayInput(c).Write(c.run().workspace, c.Index(1, "index"), Own(c.run().workspace, c.TakeInput(2)));
  ForwardFlow(c);
}

void Scatter(KernelContext& c) {
  TensorArray& array = ArrayInput(c);
  array.RequireDType(c.Input(2).dtype());
  const std::span<const int32_t> indices = c.Input(1, "indices", 1).Values<int32_t>();
  if (c.Input(2).rank() == 0 || c.Input(2).dim(0) != std::ssize(indices))
    throw InvalidArgument("value: expected {} rows, got shape {}", indices.size(), c.Input(2).shape());
  CutIntoRows(c, 2, [&](int64_t i, Tensor row) { array.Write(c.run().workspace, indices[i], std::move(row)); });
  ForwardFlow(c);
}

void Split(KernelContext& c) {
  TensorArray& array = ArrayInput(c);
  array.RequireDType(c.Input(1).dtype());
  const int64_t count = c.Input(2, "lengths", 1).size();
  if (count < array.size() || (count > array.size() && !array.grows()))
    throw InvalidArgument("lengths: expected {} elements, got {}", array.size(), count);
  CutByLengths(c, 1, c.Indices(2),
               [&](int64_t i, Tensor piece) { array.Write(c.run().workspace, i, std::move(piece)); });
  ForwardFlow(c);
}

// The shape of the rows of a result that no element contributes to.
Shape DeclaredRow(const ElementShape& declared) {
  if (!declared.is_known()) throw Unimplemented("there is no element, and their shape is known only as {}", declared);
  return declared.ToShape();
}

void JoinPieces(KernelContext& c, DType dtype, const Shape& shape, std::span<Tensor> pieces) {
  Joiner joiner(c, 0, dtype, shape);
  for (Tensor& piece : Paced(pieces)) {
    joiner.Append(piece, piece.size());
    piece.Recycle(c.run().workspace);
  }
}

Kernel PrepareGather(const Attrs& attrs) {
  return
      [dtype = attrs.Type("dtype"), declared = ElementShape(attrs.DeclaredShape("element_shape"))](KernelContext& c) {
        TensorArray& array = ArrayInput(c);
        array.RequireDType(dtype);
        array.MergeElementShape(declared);
        const std::span<const int32_t> indices = c.Input(1, "indices", 1).Values<int32_t>();
        const std::span<Tensor> pieces = c.ScratchTensors(std::ssize(indices));
        ElementShape known = declared;
        for (const size_t i : Paced(pieces.size())) {
          pieces[i] = array.Read(c.run().workspace, indices[i]);
          known.Merge(pieces[i].shape());
        }
        JoinPieces(c, dtype, DeclaredRow(known).WithAxisInserted(0, std::ssize(pieces)), pieces);
      };
}

Kernel PrepareConcat(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype"),
          declared = ElementShape(attrs.DeclaredShape("element_shape_except0"))](KernelContext& c) {
    TensorArray& array = ArrayInput(c);
    array.RequireDType(dtype);
    const std::span<Tensor> pieces = c.ScratchTensors(array.size());
    const std::span<int64_t> lengths = c.Output<int64_t>(1, {std::ssize(pieces)});
    ElementShape known = declared;
    int64_t total = 0;
    for (const int64_t i : Paced(std::ssize(pieces))) {
      pieces[i] = array.Read(c.run().workspace, i);
      known.Merge(RowShape(pieces[i]));
      lengths[i] = pieces[i].dim(0);
      total = CheckedAdd(total, lengths[i]);
    }
    JoinPieces(c, dtype, DeclaredRow(known).WithAxisInserted(0, total), pieces);
  };
}

Kernel PrepareUpgraded(const Attrs&) { throw Unimplemented("the op runs only within a graph, where it becomes V3"); }

constexpr OpDef kOps[] = {
    {"TensorArrayV3",
     "size: int32 -> handle: resource, flow: float32; dtype, element_shape = shape(?), dynamic_size = false, "
     "clear_after_read = true, identical_element_shapes = false, tensor_array_name = ''",
     PrepareCreateArray, kStateful},
    {"TensorArrayGradV3", "handle: resource, flow_in: float32 -> grad_handle: resource, flow_out: float32; source",
     PrepareGradient, kStateful},
    {"TensorArrayGradWithShape",
     "handle: resource, flow_in: float32, shape_to_prepend: int32 -> grad_handle: resource, flow_out: float32; source",
     PrepareGradient, kStateful},
    {"TensorArraySizeV3", "handle: resource, flow_in: float32 -> size: int32", Plain<Size>, kStateful},
    {"TensorArrayCloseV3", "handle: resource ->", Plain<CloseArray>, kStateful},
    {"TensorArrayReadV3", "handle: resource, index: int32, flow_in: float32 -> value: dtype", PrepareRead, kStateful},
    {"TensorArrayWriteV3", "handle: resource, index: int32, value: T, flow_in: float32 -> flow_out: float32",
     Plain<Write>, kStateful},
    {"TensorArrayScatterV3", "handle: resource, indices: int32, value: T, flow_in: float32 -> flow_out: float32",
     Plain<Scatter>, kStateful},
    {"TensorArraySplitV3", "handle: resource, value: T, lengths: int64, flow_in: float32 -> flow_out: float32",
     Plain<Split>, kStateful},
    {"TensorArrayGatherV3",
     "handle: resource, indices: int32, flow_in: float32 -> value: dtype; element_shape = shape(?)", PrepareGather,
     kStateful},
    {"TensorArrayConcatV3",
     "handle: resource, flow_in: float32 -> value: dtype, lengths: int64; element_shape_except0 = shape(?)",
     PrepareConcat, kStateful},
    {"TensorArrayV2",
     "size: int32 -> handle: string; dtype, element_shape = shape(?), dynamic_size = false, clear_after_read = true, "
     "tensor_array_name = ''",
     PrepareUpgraded, kStateful},
    {"TensorArrayCloseV2", "handle: string ->", PrepareUpgraded, kStateful},
    {"TensorArrayConcatV2",
     "handle: string, flow_in: float32 -> value: dtype, lengths: int64; element_shape_except0 = shape(?)",
     PrepareUpgraded, kStateful},
    {"TensorArrayGatherV2",
     "handle: string, indices: int32, flow_in: float32 -> value: dtype; element_shape = shape(?)", PrepareUpgraded,
     kStateful},
    {"TensorArrayGradV2", "handle: string, flow_in: float32 -> grad_handle: string; source", PrepareUpgraded,
     kStateful},
    {"TensorArrayReadV2", "handle: string, index: int32, flow_in: float32 -> value: dtype", PrepareUpgraded, kStateful},
    {"TensorArrayScatterV2", "handle: string, indices: int32, value: T, flow_in: float32 -> flow_out: float32",
     PrepareUpgraded, kStateful},
    {"TensorArraySizeV2", "handle: string, flow_in: float32 -> size: int32", PrepareUpgraded, kStateful},
    {"TensorArraySplitV2", "handle: string, value: T, lengths: int64, flow_in: float32 -> flow_out: float32",
     PrepareUpgraded, kStateful},
    {"TensorArrayWriteV2", "handle: string, index: int32, value: T, flow_in: float32 -> flow_out: float32",
     PrepareUpgraded, kStateful},
};
const OpFamily kFamily("Control flow", kOps);

}  // namespace
}  // namespace plateau::core
