// Sparse tensors as triples of strings or of variants, which is how they pass through queues and datasets.
#include <algorithm>

#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/sparse/sparse_input.h"
#include "ops/sparse/sparse_part.h"

namespace plateau::core {
namespace {

// Unlike SerializeTensor, these ops put strings in the field for raw content: all the lengths, then all the text.
void EncodeStrings(const Tensor& part, Tensor& output, int64_t index) {
  const std::span<const String> texts = part.Values<String>();
  size_t size = 0;
  for (const std::string_view text : Paced(texts)) size += VarintSize(text.size()) + text.size();
  constexpr uint32_t kDType = 1, kShape = 2, kContent = 4;
  ProtoWriter head;
  head.Int(kDType, static_cast<int>(DType::kString)).Bytes(kShape, EncodeShape(PartialShape(part.shape())));
  if (size > 0) head.Tag(kContent, WireType::kBytes).Varint(size);
  char* out = std::ranges::copy(head.bytes(), output.ResizeString(index, head.bytes().size() + size)).out;
  for (const std::string_view text : Paced(texts)) out = PutVarint(out, text.size());
  for (const std::string_view text : Paced(texts)) out = std::ranges::copy(text, out).out;
}

void WritePart(KernelContext& c, const Tensor& part, Tensor& output, int64_t index) {
  if (output.dtype() != DType::kString) {
    output.MutableValues<Handle>()[index] = std::make_shared<SparsePart>(c.account(), Own(c.run().workspace, part));
  } else if (part.dtype() == DType::kString) {
    EncodeStrings(part, output, index);
  } else {
    EncodeTensor(part, [&](size_t size) { return output.ResizeString(index, size); });
  }
}

Tensor ReadPart(KernelContext& c, int64_t index) {
  const Tensor& input = c.Input(0);
  if (input.dtype() == DType::kString) return DecodeTensor(input.Values<String>()[index], c.account());
  const auto* part = dynamic_cast<const SparsePart*>(input.Values<Handle>()[index].get());
  if (part == nullptr) throw InvalidArgument("serialized_sparse: element {} is not a {}", index, SparsePart::kKind);
  return part->tensor();
}

Kernel PrepareSerialize(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    c.Input(0, "sparse_indices", 2);
    c.Input(1, "sparse_values", 1);
    c.Input(2, "sparse_shape", 1);
    Tensor& output = c.Output(0, dtype, {3});
    for (int i = 0; i < 3; ++i) WritePart(c, c.Input(i), output, i);
  };
}

// One triple for each place along the first axis.
Kernel PrepareSerializeMany(const Attrs& attrs) {
  return [dtype = attrs.Type("out_type")](KernelContext& c) {
    const SparseInput sparse(c, 0);
    if (sparse.rank() < 2)
      throw InvalidArgument("sparse_shape: expected rank 2 or more, got {}", ListToString(sparse.dims()));
    sparse.RequireOrdered();
    const int64_t rank = sparse.rank() - 1;
    Tensor& output = c.Output(0, dtype, {sparse.dims()[0], 3});
    const Tensor dims = Own(c.run().workspace, Tensor::Borrow(DType::kInt64, {rank}, sparse.dims().data() + 1));
    for (int64_t row = 0, first = 0, end = 0; row < sparse.dims()[0]; ++row, first = end) {
      CheckDeadline();
      while (end < sparse.size() && sparse.Index(end)[0] == row) ++end;
      Tensor indices = c.Temporary(DType::kInt64, {end - first, rank}), values = sparse.values();
      CopyRows(c.Input(0), {first * (rank + 1) + 1, rank + 1}, indices, {0, rank}, end - first, rank);
      values.Narrow(first, {end - first});
      WritePart(c, indices, output, 3 * row);
      WritePart(c, values, output, 3 * row + 1);
      WritePart(c, dims, output, 3 * row + 2);
      indices.Recycle(c.run().workspace);
    }
  };
}

// The axes of the input before its last come before those of the sparse tensors, whose largest sizes are taken.
void Stack(KernelContext& c, std::span<const Tensor> parts, const Shape& outer) {
  const auto sparse = [&](int64_t i) { return SparseInput(parts[3 * i], parts[3 * i + 1], parts[3 * i + 2]); };
  const int64_t inner_rank = sparse(0).rank(), rank = outer.rank() + inner_rank;
  const std::span<int64_t> dims = c.ZeroOutput(2, DType::kInt64, {rank}).MutableValues<int64_t>();
  std::ranges::copy(outer.dims(), dims.begin());
  int64_t count = 0;
  for (const int64_t i : Paced(outer.size())) {
    const SparseInput one = sparse(i);
    if (one.rank() != inner_rank)
      throw InvalidArgument("sparse tensor {}: expected rank {}, got {}", i, inner_rank, one.rank());
    for (int64_t axis = 0; axis < inner_rank; ++axis)
      dims[outer.rank() + axis] = std::max(dims[outer.rank() + axis], one.dims()[axis]);
    count += one.size();
    CountWork(inner_rank);
  }

  int64_t* index = c.Output<int64_t>(0, {count, rank}).data();
  Tensor& values = c.Output(1, parts[1].dtype(), {count});
  int64_t place[kMaxRank] = {};
  for (int64_t i = 0, at = 0; i < outer.size(); ++i) {
    const SparseInput one = sparse(i);
    CountWork(16);
    for (const int64_t k : Paced(one.size()))
      index = std::ranges::copy(one.Index(k), std::copy_n(place, outer.rank(), index)).out;
    CopyElements(one.values(), 0, values, std::exchange(at, at + one.size()), one.size());
    for (int axis = outer.rank() - 1; axis >= 0 && ++place[axis] == outer[axis]; --axis) place[axis] = 0;
  }
}

Kernel PrepareDeserialize(const Attrs& attrs) {
  return [dtype = attrs.Type("dtype"), many = attrs.op_name() == "DeserializeManySparse"](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    if (shape.rank() == 0 || shape.last() != 3 || shape.size() == 0 || (many && shape.rank() != 2)) {
      throw InvalidArgument("serialized_sparse: expected one or more triples, got shape {}", shape);
    }
    const std::span<Tensor> parts = c.ScratchTensors(shape.size());
    for (const int64_t i : Paced(shape.size())) {
      parts[i] = ReadPart(c, i);
      CountWork(parts[i].size());
      const DType wanted = i % 3 == 1 ? dtype : DType::kInt64;
      if (parts[i].dtype() != wanted)
        throw InvalidArgument("serialized_sparse[{}]: expected {}, got {}", i, wanted, parts[i].dtype());
    }
    Stack(c, parts, shape.Slice(0, shape.rank() - 1));
  };
}

constexpr OpDef kOps[] = {
    {"SerializeSparse",
     "sparse_indices: int64, sparse_values: T, sparse_shape: int64 -> serialized_sparse: out_type; out_type = string",
     PrepareSerialize},
    {"SerializeManySparse",
     "sparse_indices: int64, sparse_values: T, sparse_shape: int64 -> serialized_sparse: out_type; out_type = string",
     PrepareSerializeMany},
    {"DeserializeSparse",
     "serialized_sparse: Tserialized -> sparse_indices: int64, sparse_values: dtype, sparse_shape: int64; Tserialized "
     "= string",
     PrepareDeserialize},
    {"DeserializeManySparse",
     "serialized_sparse: string -> sparse_indices: int64, sparse_values: dtype, sparse_shape: int64",
     PrepareDeserialize},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
