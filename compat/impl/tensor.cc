#include "compat/impl/tensor.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "format/tensor_proto.h"
#include "memory/spare_inputs.h"
#include "tensor/copy.h"

// Memory that the caller supplied, or that stands in for a block that the budget refused.
struct TF_Tensor::Foreign {
  ~Foreign() {
    if (deallocator != nullptr) deallocator(data, length, argument);
  }

  void* data;
  size_t length;
  TF_Deallocator deallocator;
  void* argument;
  bool is_callers;  // Then its deallocator answers for its strings too.
  plateau::core::Charge charge;
};

namespace plateau::compat {
namespace {

constexpr size_t kHeaderSize = (sizeof(TF_Tensor) + Block::kAlignment - 1) / Block::kAlignment * Block::kAlignment;

Account CallerAccount() { return {Budget::Process(), Use::kCallerTensors}; }

void FreeHeapStrings(TF_Tensor& tensor) {
  if (tensor.value.dtype() != DType::kString || (tensor.foreign && tensor.foreign->is_callers)) return;
  for (String& text : tensor.value.MutableValues<String>()) TF_StringDealloc(reinterpret_cast<TF_TString*>(&text));
}

// What a caller asks for. Too many dimensions leave a flat shape and a problem.
struct Request {
  Request(TF_DataType type, const int64_t* dims, int rank) : dtype(DTypeFromProto(type)) {
    if (ElementSize(dtype) == 0 || IsHandle(dtype) || rank < 0) throw InvalidArgument("no such tensor can be made");
    if (rank <= kMaxRank) {
      for (int axis = 0; axis < rank; ++axis) shape.Append(dims[axis]);
    } else {
      int64_t size = 1;
      for (int axis = 0; axis < rank; ++axis) size = Shape{size, dims[axis]}.size();
      shape.Append(size);
      problem =
          std::make_unique<Error>(InvalidArgument("a tensor can have at most {} dimensions, got {}", kMaxRank, rank));
    }
    if (__builtin_mul_overflow(shape.size(), ElementSize(dtype), &bytes)) throw InvalidArgument("the size overflows");
  }

  DType dtype;
  Shape shape;
  size_t bytes = 0;
  std::unique_ptr<Error> problem;
};

TF_Tensor* Finish(TF_Tensor* tensor, Request& request, void* data, size_t length) noexcept {
  tensor->spare_bytes = length - request.bytes;
  // In place of the empty tensor. An assignment would copy the shape twice, and the second copy stalls on the first.
  new (&tensor->value) Tensor(Tensor::Borrow(request.dtype, request.shape, data));
  tensor->problem = std::move(request.problem);
  if (LeakReportEnabled()) Guard(nullptr, [&] { tensor->record.ListInput(tensor->value); });
  return tensor;
}

// Outside the budget, but never computed on: the caller can fill it, and then gets the refusal from the run.
TF_Tensor* AllocateRefused(Request& request, size_t length) {
  auto tensor = std::make_unique<TF_Tensor>();
  tensor->foreign = std::make_unique<TF_Tensor::Foreign>();
  void* data = std::calloc(std::max<size_t>(length, 1), 1);
  if (data == nullptr) return nullptr;
  tensor->foreign->data = data;
  tensor->foreign->deallocator = [](void* memory, size_t, void*) { std::free(memory); };
  return Finish(tensor.release(), request, data, length);
}

TF_Tensor* Allocate(Request& request, size_t length) {
  length = std::max(length, request.bytes);
  Block* home = nullptr;
  try {
    home = TakeInputBlock(std::max(length, length + kHeaderSize));
  } catch (const Error& refusal) {
    request.problem = std::make_unique<Error>(refusal);
    return AllocateRefused(request, length);
  }
  auto* tensor = new (home->data()) TF_Tensor;
  tensor->home = home;
  if (request.dtype == DType::kString) std::memset(home->data() + kHeaderSize, 0, request.bytes);
  return Finish(tensor, request, home->data() + kHeaderSize, length);
}

void Replace(TF_Tensor& tensor, Tensor value) {
  FreeHeapStrings(tensor);
  tensor.value = std::move(value);
  if (tensor.borrowers == 0) tensor.foreign.reset();
  tensor.spare_bytes = 0;
  tensor.problem.reset();
}

}  // namespace

const Tensor& ValueOf(const TF_Tensor* tensor) {
  if (Required(tensor, "the tensor").problem) throw Error(*tensor->problem);
  return tensor->value;
}

std::shared_ptr<TF_Tensor> Borrow(const TF_Tensor* tensor) {
  ++tensor->borrowers;
  return {const_cast<TF_Tensor*>(tensor), TF_DeleteTensor};
}

TF_Tensor* WrapResult(Tensor value) {
  if (IsHandle(value.dtype()))
    throw Unimplemented("a tensor of {} stays inside the model, and cannot be fetched", value.dtype());
  auto* tensor = new TF_Tensor;
  tensor->value = std::move(value);
  return tensor;
}

size_t TF_DataTypeSize(TF_DataType type) noexcept {
  const DType dtype = DTypeFromProto(type);
  return IsPlain(dtype) ? ElementSize(dtype) : 0;
}

size_t TF_TensorDefaultAlignment() noexcept { return Block::kAlignment; }

TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int rank, void* data, size_t length,
                        TF_Deallocator deallocator, void* argument) noexcept {
  TF_Tensor::Foreign given{data, length, deallocator, argument, true};  // Deallocates, unless it is handed on.
  return Guard<TF_Tensor*>(nullptr, nullptr, [&]() -> TF_Tensor* {
    Request request(type, dims, rank);
    if (length < request.bytes) return nullptr;
    // TensorFlow copies these, so their callers may reuse the buffer at once.
    if (IsPlain(request.dtype) && reinterpret_cast<uintptr_t>(data) % Block::kAlignment != 0) {
      TF_Tensor* copy = Allocate(request, length);
      if (copy != nullptr) std::memcpy(copy->value.mutable_bytes(), data, length);
      return copy;
    }
    auto tensor = std::make_unique<TF_Tensor>();
    tensor->foreign = std::make_unique<TF_Tensor::Foreign>();
    try {
      tensor->foreign->charge = Charge(CallerAccount(), length);
    } catch (const Error& refusal) {
      request.problem = std::make_unique<Error>(refusal);
    }
    TF_Tensor::Foreign& foreign = *tensor->foreign;
    foreign.data = data;
    foreign.length = length;
    foreign.deallocator = std::exchange(given.deallocator, nullptr);
    foreign.argument = argument;
    foreign.is_callers = true;
    return Finish(tensor.release(), request, data, length);
  });
}

TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int rank, size_t length) noexcept {
  return Guard<TF_Tensor*>(nullptr, nullptr, [&] {
    Request request(type, dims, rank);
    return IsPlain(request.dtype) && length < request.bytes ? nullptr : Allocate(request, length);
  });
}

TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor) noexcept {
  // With an eager handle.
  const bool is_shared = tensor->borrowers > 0 || (tensor->value.block() != nullptr && !tensor->value.unique());
  return tensor->foreign || is_shared ? nullptr : tensor;
}

void TF_DeleteTensor(TF_Tensor* tensor) noexcept {
  if (tensor == nullptr || (tensor->borrowers > 0 && tensor->borrowers-- > 0)) return;
  if (Block* home = tensor->home) {
    tensor->~TF_Tensor();
    ReturnInputBlock(home);
  } else {
    delete tensor;
  }
}

TF_DataType TF_TensorType(const TF_Tensor* tensor) noexcept { return static_cast<TF_DataType>(tensor->value.dtype()); }

void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int rank) noexcept {
  Guard(nullptr, [&] {
    try {
      tensor->value.Reshape(Shape(std::span(dims, std::max(rank, 0))));
    } catch (const Error& error) {
      tensor->problem = std::make_unique<Error>(error);
    }
  });
}

int TF_NumDims(const TF_Tensor* tensor) noexcept { return tensor->value.rank(); }

int64_t TF_Dim(const TF_Tensor* tensor, int axis) noexcept {
  return axis >= 0 && axis < tensor->value.rank() ? tensor->value.dim(axis) : -1;
}

size_t TF_TensorByteSize(const TF_Tensor* tensor) noexcept { return tensor->value.byte_size() + tensor->spare_bytes; }

void* TF_TensorData(const TF_Tensor* tensor) noexcept { return const_cast<std::byte*>(tensor->value.bytes()); }

int64_t TF_TensorElementCount(const TF_Tensor* tensor) noexcept { return tensor->value.size(); }

bool TF_TensorIsAligned(const TF_Tensor* tensor) noexcept {
  return reinterpret_cast<uintptr_t>(tensor->value.bytes()) % Block::kAlignment == 0;
}

// `to` gets a copy of the bytes, where TensorFlow would share them.
void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to, const int64_t* dims, int rank,
                          TF_Status* status) noexcept {
  Guard(status, [&] {
    Tensor copy = Copy(CallerAccount(), from->value);
    copy.Bitcast(DTypeFromProto(type), Shape(std::span(dims, std::max(rank, 0))));
    Replace(*to, std::move(copy));
  });
}

void TF_TensorFromProto(const TF_Buffer* proto, TF_Tensor* to, TF_Status* status) noexcept {
  Guard(status, [&] { Replace(Required(to, "the tensor"), DecodeTensor(BytesOf(proto), CallerAccount())); });
}

}  // namespace plateau::compat

TF_Tensor::~TF_Tensor() { plateau::compat::FreeHeapStrings(*this); }
