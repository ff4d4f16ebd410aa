#include "python/native/results.h"

#include <algorithm>
#include <cstring>

#include "base/float8.h"
#include "python/native/numpy_api.h"

namespace plateau::python {
namespace {

// Up to this size, copying a result is faster and takes less memory than handing over its block.
constexpr size_t kMostBytesCopied = 4096;

struct HeldTensor {
  static constexpr const char* kCapsule = "plateau_runtime.tensor";

  Tensor tensor;
};

Ref NewArray(int type, const Shape& shape, void* data = nullptr) {
  return New(PyArray_NewFromDescr, ResultClass(), PyArray_DescrFromType(type), shape.rank(), shape.dims().data(),
             nullptr, data, data != nullptr ? NPY_ARRAY_CARRAY : 0, nullptr);
}

template <class From, class To, class Convert>
Ref Converted(const Tensor& tensor, int type, Convert convert) {
  Ref array = NewArray(type, tensor.shape());
  std::ranges::transform(tensor.Values<From>(), static_cast<To*>(PyArray_DATA(AsArray(array))), convert);
  return array;
}

// For the floats that NumPy lacks.
template <class T>
Ref Widened(const Tensor& tensor) {
  return Converted<T, float>(tensor, NPY_FLOAT32, [](T value) { return static_cast<float>(value); });
}

PyObject* ToBytes(const String& text) {
  PyObject* bytes = PyBytes_FromStringAndSize(text.view().data(), std::ssize(text.view()));
  if (bytes == nullptr) throw PythonError();
  return bytes;
}

}  // namespace

Ref ToArray(std::string_view key, Tensor tensor) {
  if (tensor.dtype() == DType::kString) return Converted<String, PyObject*>(tensor, NPY_OBJECT, ToBytes);
  if (tensor.dtype() == DType::kBFloat16) return Widened<BFloat16>(tensor);
  if (tensor.dtype() == DType::kFloat8E5M2) return Widened<Float8E5M2>(tensor);
  if (tensor.dtype() == DType::kFloat8E4M3FN) return Widened<Float8E4M3FN>(tensor);
  const int type = NumPyType(tensor.dtype());
  if (type == NPY_NOTYPE) throw Unimplemented("output '{}': a tensor of {} cannot go to Python", key, tensor.dtype());
  if (tensor.byte_size() <= kMostBytesCopied || !tensor.unique()) {
    Ref array = NewArray(type, tensor.shape());
    if (tensor.size() > 0) std::memcpy(PyArray_DATA(AsArray(array)), tensor.bytes(), tensor.byte_size());
    return array;
  }
  Ref array = NewArray(type, tensor.shape(), tensor.mutable_bytes());
  Ref owner = Wrap(std::make_unique<HeldTensor>(HeldTensor{std::move(tensor)}));
  if (PyArray_SetBaseObject(AsArray(array), owner.release()) != 0) throw PythonError();
  return array;
}

}  // namespace plateau::python
