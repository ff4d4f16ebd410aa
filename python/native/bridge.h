// References, errors and plain values, between Python and C++. All of it needs the GIL.
#pragma once

#include <Python.h>

#include <concepts>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "python/native/thread_exit.h"

namespace plateau::python {

using namespace core;

// Thrown when Python's own exception is set.
struct PythonError {};

class Ref {
 public:
  Ref() = default;
  // Takes over the reference.
  explicit Ref(PyObject* object) : object_(object) {}
  static Ref Share(PyObject* object) { return Ref(Py_XNewRef(object)); }

  Ref(Ref&& other) noexcept : object_(other.release()) {}
  Ref& operator=(Ref&& other) noexcept {
    std::swap(object_, other.object_);
    return *this;
  }
  ~Ref() {
    if (object_ == nullptr) return;
    const auto drop = [this] { Py_DECREF(object_); };
    Py_REFCNT(object_) > 1 ? drop() : WithoutThreadExit(drop);
  }

  PyObject* get() const { return object_; }
  PyObject* release() { return std::exchange(object_, nullptr); }

 private:
  PyObject* object_ = nullptr;
};

// Calls a function of Python's C API that gives a new reference.
template <class Function, class... Args>
Ref New(Function function, Args... args) {
  PyObject* made = nullptr;
  WithoutThreadExit([&] { made = function(args...); });
  if (made == nullptr) throw PythonError();
  return Ref(made);
}

// Keeps `name` of one of the package's Python modules, for the life of the process.
PyObject* ImportForGood(const char* module, const char* name);
void ImportErrors();
// Turns the C++ exception that is being handled into a Python exception.
void RaiseInPython() noexcept;
// Clears Python's exception, and gives its message.
std::string TakePythonMessage();

// Python's `str` and the core's names, which may hold any bytes. Those that are not UTF-8 survive the round trip.
std::string ReadText(PyObject* text);
std::vector<std::string> ReadTexts(PyObject* texts);
int64_t ReadInteger(PyObject* number);
// Bytes, from a number or a size such as "512M". None gives 0.
size_t ReadLimit(PyObject* size);
// The items of any iterable, as they are now.
std::vector<Ref> ReadItems(PyObject* iterable);

inline Ref None() { return Ref::Share(Py_None); }
inline Ref ToPython(Ref object) { return object; }
Ref ToPython(std::string_view text);
template <std::integral Integer>
Ref ToPython(Integer value) {
  return std::same_as<Integer, bool> ? New(PyBool_FromLong, value) : New(PyLong_FromLongLong, value);
}

template <class... Items>
Ref Tuple(Items&&... items) {
  return New(PyTuple_Pack, static_cast<Py_ssize_t>(sizeof...(items)), ToPython(std::forward<Items>(items)).get()...);
}

inline void Append(const Ref& list, const Ref& item) {
  if (PyList_Append(list.get(), item.get()) != 0) throw PythonError();
}

template <class Range, class Convert>
Ref List(const Range& items, Convert convert) {
  Ref list = New(PyList_New, 0);
  for (const auto& item : items) Append(list, ToPython(convert(item)));
  return list;
}

// A C++ object that Python owns. Its type has the name `kCapsule`.
template <class T>
Ref Wrap(std::unique_ptr<T> object) {
  const PyCapsule_Destructor destroy = [](PyObject* capsule) {
    delete static_cast<T*>(PyCapsule_GetPointer(capsule, T::kCapsule));
  };
  Ref capsule = New(PyCapsule_New, object.get(), T::kCapsule, destroy);
  static_cast<void>(object.release());
  return capsule;
}

template <class T>
T& Unwrap(PyObject* capsule) {
  void* object = PyCapsule_GetPointer(capsule, T::kCapsule);
  if (object == nullptr) throw PythonError();
  return *static_cast<T*>(object);
}

}  // namespace plateau::python
