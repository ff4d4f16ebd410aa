#include "ops/kernel_context.h"

#include <algorithm>

#include "ops/dispatch.h"
#include "ops/scratch_scope.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

using AllIntegerTypes = Join<IntegerTypes, Types<int8_t, int16_t, uint8_t, uint16_t>>;

void ReadIntegers(const Tensor& tensor, int64_t* integers) {
  if (!IsInteger(tensor.dtype())) throw InvalidArgument("expected integers, got {}", tensor);
  VisitType(AllIntegerTypes(), tensor.dtype(),
            [&]<class T>() { PacedCopyN(tensor.Values<T>().data(), tensor.size(), integers); });
}

}  // namespace

int64_t KernelContext::Index(int i, std::string_view name) const {
  int64_t index = 0;
  ReadIntegers(Input(i, name, 0), &index);
  return index;
}

std::span<const int64_t> KernelContext::Indices(int i) {
  const Tensor& input = Input(i);
  if (input.dtype() == DType::kInt64) return input.Values<int64_t>();
  const std::span<int64_t> indices = Scratch<int64_t>(input.size());
  ReadIntegers(input, indices.data());
  return indices;
}

Shape KernelContext::ShapeInput(int i, std::string_view name) {
  const Tensor& input = Input(i, name, 1);
  if (input.size() > kMaxRank)
    throw InvalidArgument("{}: expected at most {} dimensions, got {}", name, kMaxRank, input.size());
  int64_t dims[kMaxRank];
  ReadIntegers(input, dims);
  return Shape(std::span<const int64_t>(dims, input.size()));
}

Tensor& KernelContext::ZeroOutput(int i, DType dtype, const Shape& shape) {
  Tensor& output = Output(i, dtype, shape);
  if (IsPlain(dtype)) FillZeros(output);
  return output;
}

Tensor& KernelContext::OutputCopyOf(int i, int input) {
  const Tensor& source = Input(input);
  return SetOutput(
      i, CanOverwrite(input, source.dtype(), source.size()) ? TakeInput(input) : Copy(run_.workspace, source));
}

void KernelContext::SetHandleOutput(int i, DType dtype, Handle object) {
  Output(i, dtype, {}).MutableValues<Handle>()[0] = std::move(object);
}

void KernelContext::SetIndexOutput(int i, DType dtype, const Shape& shape, std::span<const int64_t> values) {
  if (std::ssize(values) != shape.size()) throw Internal("{} values for an output of shape {}", values.size(), shape);
  VisitType(AllIntegerTypes(), dtype, [&]<class T>() {
    T* out = Output<T>(i, shape).data();
    InPieces(std::ssize(values), [&](int64_t begin, int64_t end) {
      std::transform(&values[begin], values.data() + end, out + begin,
                     [](int64_t value) { return static_cast<T>(value); });
    });
  });
}

std::span<Tensor> KernelContext::ScratchTensors(int64_t count) { return TakeScratchTensors(run_.workspace, count); }

std::byte* KernelContext::ScratchBytes(int64_t count, size_t element_size) {
  size_t bytes = 0;
  if (count < 0) throw InvalidArgument("a size cannot be negative, got {}", count);
  if (__builtin_mul_overflow(count, element_size, &bytes)) {
    throw ResourceExhausted("cannot allocate {} elements of {} bytes", count, element_size);
  }
  return run_.workspace.TakeScratch(bytes);
}

void KernelContext::ThrowWrongRank(int i, std::string_view name, int rank) const {
  throw InvalidArgument("{}: expected rank {}, got shape {}", name, rank, Input(i).shape());
}

}  // namespace plateau::core
