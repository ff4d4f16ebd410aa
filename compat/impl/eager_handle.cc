// The tensors of eager execution.
#include <cstring>

#include "compat/impl/eager.h"
#include "compat/impl/tensor.h"
#include "graph/device.h"
#include "tensor/copy.h"

struct TFE_TensorDebugInfo {
  plateau::core::Shape shape;
};

namespace plateau::compat {
namespace {

// Strings are never shared, since a caller may free those of its TF_Tensor.
Tensor ShareOrCopy(const Tensor& tensor) {
  const bool can_share = tensor.block() != nullptr && tensor.dtype() != DType::kString;
  return can_share ? tensor : Copy(eager::ValueAccount(), tensor);
}

template <class T>
T About(TFE_TensorHandle* handle, TF_Status* status, T on_failure, Callback<T(const Tensor&)> answer) noexcept {
  return Guard<T>(status, on_failure, [&] { return answer(Required(handle, "the handle").value.tensor()); });
}

}  // namespace

TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status) noexcept {
  return Guard<TFE_TensorHandle*>(status, nullptr, [&] {
    const Tensor& value = ValueOf(tensor);
    if (value.block() != nullptr || !IsPlain(value.dtype()))
      return new TFE_TensorHandle{.value = eager::Value(ShareOrCopy(value))};
    return new TFE_TensorHandle{.lender = Borrow(tensor), .value = eager::Value(value)};
  });
}

TFE_TensorHandle* TFE_NewTensorHandleFromTensor(TFE_Context*, TF_Tensor* tensor, TF_Status* status) noexcept {
  return TFE_NewTensorHandle(tensor, status);
}

TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType type, void* data, size_t length,
                                                TF_Status* status) noexcept {
  return Guard<TFE_TensorHandle*>(status, nullptr, [&] {
    if (length == 0 || length != TF_DataTypeSize(type))
      throw InvalidArgument("{} bytes are not one number of {}", length, DTypeFromProto(type));
    Tensor scalar = Tensor::Allocate(eager::ValueAccount(), DTypeFromProto(type), {});
    std::memcpy(scalar.mutable_bytes(), BytesOf(data, length).data(), length);
    return new TFE_TensorHandle{.value = eager::Value(std::move(scalar))};
  });
}

TF_Tensor* TFE_AllocateHostTensor(TFE_Context*, TF_DataType type, const int64_t* dims, int rank,
                                  TF_Status* status) noexcept {
  return Guard<TF_Tensor*>(status, nullptr, [&] {
    const DType dtype = DTypeFromProto(type);
    if (ElementSize(dtype) == 0) throw InvalidArgument("no tensor of {} can be made", dtype);
    return WrapResult(Tensor::Allocate(eager::ValueAccount(), dtype, Shape(ListOf(dims, rank, "dimensions"))));
  });
}

TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return Guard<TFE_TensorHandle*>(status, nullptr,
                                  [&] { return new TFE_TensorHandle(Required(handle, "the handle")); });
}

TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context*, const char* device,
                                               TF_Status* status) noexcept {
  return Guard<TFE_TensorHandle*>(status, nullptr, [&] {
    RequireLocalDevice(TextOf(device, "the device"));
    return new TFE_TensorHandle(Required(handle, "the handle"));
  });
}

void TFE_DeleteTensorHandle(TFE_TensorHandle* handle) noexcept { delete handle; }

TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<TF_Tensor*>(handle, status, nullptr,
                           [](const Tensor& tensor) { return WrapResult(ShareOrCopy(tensor)); });
}

TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle) noexcept {
  return About<TF_DataType>(handle, nullptr, {},
                            [](const Tensor& tensor) { return static_cast<TF_DataType>(tensor.dtype()); });
}

int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<int>(handle, status, -1, [](const Tensor& tensor) { return tensor.rank(); });
}

int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status) noexcept {
  return About<int64_t>(handle, status, -1, [&](const Tensor& tensor) { return tensor.dim(axis); });
}

int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<int64_t>(handle, status, -1, [](const Tensor& tensor) { return tensor.size(); });
}

void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<void*>(handle, status, nullptr,
                      [](const Tensor& tensor) { return const_cast<std::byte*>(tensor.bytes()); });
}

size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<size_t>(handle, status, 0, [](const Tensor& tensor) { return tensor.byte_size(); });
}

const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<const char*>(handle, status, nullptr, [](const Tensor&) { return kCpuDevice.data(); });
}

const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return TFE_TensorHandleDeviceName(handle, status);
}

const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<const char*>(handle, status, nullptr, [](const Tensor&) { return "CPU"; });
}

int TFE_TensorHandleDeviceID(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<int>(handle, status, -1, [](const Tensor&) { return 0; });
}

void TFE_TensorHandleGetStatus(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  Guard(status, [&] { Required(handle, "the handle"); });
}

TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle* handle, TF_Status* status) noexcept {
  return About<TFE_TensorDebugInfo*>(handle, status, nullptr,
                                     [](const Tensor& tensor) { return new TFE_TensorDebugInfo{tensor.shape()}; });
}

void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo* info) noexcept { delete info; }

int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo* info) noexcept { return info->shape.rank(); }

int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo* info, int axis) noexcept {
  return Guard<int64_t>(nullptr, -1, [&] { return info->shape[axis]; });
}

}  // namespace plateau::compat
