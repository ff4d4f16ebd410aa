#define PLATEAU_DEFINES_NUMPY_API
#include "python/native/numpy_api.h"

namespace plateau::python {
namespace {

constexpr std::pair<DType, int> kTypes[] = {{DType::kFloat32, NPY_FLOAT32},     {DType::kInt64, NPY_INT64},
                                            {DType::kFloat64, NPY_FLOAT64},     {DType::kInt32, NPY_INT32},
                                            {DType::kBool, NPY_BOOL},           {DType::kUInt8, NPY_UINT8},
                                            {DType::kInt8, NPY_INT8},           {DType::kInt16, NPY_INT16},
                                            {DType::kUInt16, NPY_UINT16},       {DType::kUInt32, NPY_UINT32},
                                            {DType::kUInt64, NPY_UINT64},       {DType::kFloat16, NPY_FLOAT16},
                                            {DType::kComplex64, NPY_COMPLEX64}, {DType::kInt64, NPY_LONGLONG},
                                            {DType::kUInt64, NPY_ULONGLONG},    {DType::kComplex128, NPY_COMPLEX128},
                                            {DType::kQInt8, NPY_INT8},          {DType::kQUInt8, NPY_UINT8},
                                            {DType::kQInt16, NPY_INT16},        {DType::kQUInt16, NPY_UINT16},
                                            {DType::kQInt32, NPY_INT32}};

PyObject* result_class = nullptr;
PyObject* to_array = nullptr;

}  // namespace

void ImportNumPy() {
  if (_import_array() != 0) throw PythonError();
  result_class = ImportForGood("plateau_runtime._arrays", "Array");
  to_array = ImportForGood("plateau_runtime._arrays", "to_array");
}

int NumPyType(DType dtype) {
  for (const auto& [ours, theirs] : kTypes) {
    if (ours == dtype) return theirs;
  }
  return NPY_NOTYPE;
}

DType DTypeOfArray(PyArrayObject* array) {
  for (const auto& [ours, theirs] : kTypes) {
    if (theirs == PyArray_TYPE(array)) return ours;
  }
  return DType::kInvalid;
}

PyTypeObject* ResultClass() { return reinterpret_cast<PyTypeObject*>(result_class); }

Ref ConvertToArray(PyObject* value) {
  Ref array = New(PyObject_CallFunctionObjArgs, to_array, value, nullptr);
  if (!PyArray_Check(array.get())) throw Internal("to_array gave no array");
  return array;
}

}  // namespace plateau::python
