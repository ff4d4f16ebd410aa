#include "python/native/inputs.h"

#include <cmath>

#include "io/schema.h"
#include "io/text.h"
#include "python/native/numpy_api.h"

namespace plateau::python {
namespace {

bool IsBuiltIn(PyObject* value) {
  return PyList_Check(value) || PyTuple_Check(value) || PyUnicode_Check(value) || PyBytes_Check(value) ||
         PyLong_Check(value) || PyFloat_CheckExact(value);
}

// Converts a value to an array of a numeric dtype that Plateau has, or else to an array of objects.
Ref ArrayOf(PyObject* value) {
  if (Py_IS_TYPE(value, &PyArray_Type) || Py_IS_TYPE(value, ResultClass())) {
    Ref array = Ref::Share(value);
    const int type = PyArray_TYPE(AsArray(array));
    const bool is_text = type == NPY_UNICODE || type == NPY_STRING;
    const bool is_objects = type == NPY_OBJECT && PyArray_NDIM(AsArray(array)) > 0;
    if (is_text || is_objects || DTypeOfArray(AsArray(array)) != DType::kInvalid) return array;
  }
  return ConvertToArray(value);
}

Shape ShapeOf(const Ref& array) {
  return Shape(std::span<const int64_t>(PyArray_DIMS(AsArray(array)), PyArray_NDIM(AsArray(array))));
}

const std::byte* BytesOf(const Ref& array) { return static_cast<const std::byte*>(PyArray_DATA(AsArray(array))); }

// The array itself if it has this type, in row-major order, aligned and in the machine's byte order.
Ref Contiguous(Ref array, int type) {
  if (PyArray_TYPE(AsArray(array)) == type && PyArray_ISCARRAY_RO(AsArray(array))) return array;
  return New(PyArray_FromArray, AsArray(array), PyArray_DescrFromType(type), NPY_ARRAY_CARRAY_RO);
}

// Converts NumPy's default float64 to float32, which most models take. The result has no value if a number overflows.
Tensor RoundToFloats(const Ref& doubles) {
  Tensor floats = Tensor::Allocate(InputAccount(), DType::kFloat32, ShapeOf(doubles));
  const auto* from = reinterpret_cast<const double*>(BytesOf(doubles));
  bool overflows = false;
  for (float& to : floats.MutableValues<float>()) {
    to = static_cast<float>(*from);
    overflows |= std::isinf(to) && !std::isinf(*from);
    ++from;
  }
  return overflows ? Tensor() : floats;
}

class Flattener {
 public:
  explicit Flattener(ValueList& elements) : elements_(elements) {}

  const Shape& shape() const { return shape_; }

  // `calls` stops the recursion if an object array contains itself. The limit on rank stops it for such a list.
  void Add(PyObject* value, int axis, int calls) {
    if (calls > 4 * kMaxRank) throw InvalidArgument("the value is nested too deeply");
    if (PyList_Check(value)) return AddItems(value, PyList_Size(value), PyList_GetItem, axis, calls);
    if (PyTuple_Check(value)) return AddItems(value, PyTuple_Size(value), PyTuple_GetItem, axis, calls);
    if (!IsBuiltIn(value)) return AddArray(ArrayOf(value), axis, calls);
    NoteRank(axis);
    PyUnicode_Check(value) || PyBytes_Check(value) ? AddText(value) : AddNumber(value);
  }

 private:
  void AddItems(PyObject* items, Py_ssize_t count, PyObject* (*item_at)(PyObject*, Py_ssize_t), int axis, int calls) {
    NoteDim(axis, count);
    if (count == 0) NoteRank(axis + 1);
    for (Py_ssize_t i = 0; i < count; ++i) {
      const Ref item = Ref::Share(item_at(items, i));  // Another thread may have shortened the list.
      if (item.get() == nullptr) throw PythonError();
      Add(item.get(), axis + 1, calls + 1);
    }
  }

  void AddArray(Ref array, int axis, int calls) {
    const Shape shape = ShapeOf(array);
    const DType dtype = DTypeOfArray(AsArray(array));
    if (dtype == DType::kInvalid && shape.size() > 0)
      return Add(New(PyArray_ToList, AsArray(array)).get(), axis, calls + 1);
    for (const int64_t dim : shape.dims()) NoteDim(axis++, dim);
    NoteRank(axis);
    if (shape.size() == 0) return;
    elements_.AppendNumbers(dtype, BytesOf(Contiguous(std::move(array), NumPyType(dtype))), shape.size());
  }

  void AddText(PyObject* value) {
    Py_ssize_t size = PyBytes_Check(value) ? PyBytes_Size(value) : 0;
    const char* text = PyBytes_Check(value) ? PyBytes_AsString(value) : PyUnicode_AsUTF8AndSize(value, &size);
    if (text == nullptr) throw PythonError();
    const std::string_view view(text, size);
    if (elements_.dtype() != DType::kString)
      throw InvalidArgument("expected {}, got the text {}", elements_.dtype(), Excerpt(view));
    elements_.AppendText(view);
  }

  void AddNumber(PyObject* value) {
    if (!PyLong_Check(value)) return Append(PyFloat_AsDouble(value));
    int overflow = 0;
    const int64_t number = PyLong_AsLongLongAndOverflow(value, &overflow);
    if (overflow == 0) return Append(number);
    if (elements_.dtype() == DType::kString) throw InvalidArgument("expected string, got a number");
    elements_.AppendText(ReadText(New(PyNumber_ToBase, value, 10).get()));
  }

  template <class T>
  void Append(T number) {
    elements_.AppendNumbers(kDTypeOf<T>, reinterpret_cast<const std::byte*>(&number), 1);
  }

  void NoteDim(int axis, int64_t dim) {
    if (!has_rank_ && axis == shape_.rank()) return shape_.Append(dim);
    if (axis >= shape_.rank()) throw Uneven();
    if (shape_[axis] != dim)
      throw InvalidArgument("expected lists of one length, got {} and {} on axis {}", shape_[axis], dim, axis);
  }

  void NoteRank(int rank) {
    if (rank != shape_.rank()) throw Uneven();
    has_rank_ = true;
  }

  static Error Uneven() { return InvalidArgument("expected lists of one depth, got both values and lists in one"); }

  ValueList& elements_;
  Shape shape_;
  bool has_rank_ = false;
};

}  // namespace

const Account& InputAccount() {
  // Never destroyed, since daemon threads outlive the statics.
  static const auto* const account = new Account{Budget::Process(), Use::kCallerTensors};
  return *account;
}

Shape AppendElements(PyObject* value, ValueList& elements) {
  Flattener flattener(elements);
  flattener.Add(value, 0, 0);
  return flattener.shape();
}

void Blame(Callback<std::string()> subject, Callback<void()> convert) {
  try {
    convert();
  } catch (Error& error) {
    error.Prepend(subject());
    throw;
  } catch (const PythonError&) {
    if (!PyErr_ExceptionMatches(PyExc_TypeError) && !PyErr_ExceptionMatches(PyExc_ValueError)) throw;
    throw InvalidArgument("{}: {}", subject(), TakePythonMessage());
  }
}

void Inputs::Set(size_t index, std::string_view key, PyObject* value, DType dtype, const PartialShape& declared) {
  Tensor& tensor = tensors_[index];
  const auto convert = [&] {
    if (IsHandle(dtype) || ElementSize(dtype) == 0)
      throw Unimplemented("a tensor of {} cannot come from Python", dtype);
    ValueList elements(InputAccount(), dtype);
    if (IsBuiltIn(value)) {
      tensor = elements.Take(WithDeclaredTail(AppendElements(value, elements), declared));
      return;
    }
    Ref& array = lenders_[index] = ArrayOf(value);
    const int from = NumPyType(DTypeOfArray(AsArray(array))), to = NumPyType(dtype);
    if (from != NPY_NOTYPE && to != NPY_NOTYPE && (from == to || PyArray_CanCastSafely(from, to))) {
      array = Contiguous(std::move(array), to);
      tensor = Tensor::Borrow(dtype, ShapeOf(array), BytesOf(array));
    } else if (from == NPY_FLOAT64 && to == NPY_FLOAT32) {
      array = Contiguous(std::move(array), from);
      tensor = RoundToFloats(array);
    }
    if (!tensor.has_value()) tensor = elements.Take(AppendElements(array.get(), elements));
  };
  Blame([&] { return fmt::format("input '{}'", key); }, convert);
}

}  // namespace plateau::python
