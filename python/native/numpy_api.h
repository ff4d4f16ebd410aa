// NumPy's C API, limited to what both NumPy 1 and NumPy 2 provide, and the mapping between its dtypes and Plateau's.
#pragma once

#include "base/dtype.h"
#include "python/native/bridge.h"

#define NPY_NO_DEPRECATED_API NPY_1_21_API_VERSION
#define NPY_TARGET_VERSION NPY_1_21_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL plateau_numpy_api
#ifndef PLATEAU_DEFINES_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>

namespace plateau::python {

void ImportNumPy();

inline PyArrayObject* AsArray(const Ref& array) { return reinterpret_cast<PyArrayObject*>(array.get()); }

// The type whose elements have the bytes of this dtype's, or NPY_NOTYPE. A quantised dtype is its integer.
int NumPyType(DType dtype);
// The dtype of an array of numbers, or kInvalid.
DType DTypeOfArray(PyArrayObject* array);

// The class of results, and the function that makes an array of any other object. Both are in _arrays.py.
PyTypeObject* ResultClass();
Ref ConvertToArray(PyObject* value);

}  // namespace plateau::python
