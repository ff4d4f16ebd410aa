#include "python/native/bridge.h"

#include "memory/byte_size.h"

namespace plateau::python {
namespace {

PyObject* raise_status = nullptr;

}  // namespace

PyObject* ImportForGood(const char* module, const char* name) {
  return New(PyObject_GetAttrString, New(PyImport_ImportModule, module).get(), name).release();
}

void ImportErrors() { raise_status = ImportForGood("plateau_runtime.errors", "_raise_status"); }

void RaiseInPython() noexcept {
  try {
    try {
      throw;
    } catch (const PythonError&) {
      return;
    } catch (...) {
      const Error error = CurrentError();
      const std::string_view text = error.message();
      const Ref message = New(PyUnicode_DecodeUTF8, text.data(), std::ssize(text), "backslashreplace");
      New(PyObject_CallObject, raise_status, Tuple(CodeName(error.code()), Ref::Share(message.get())).get());
    }
  } catch (...) {
    if (PyErr_Occurred() == nullptr) WithoutThreadExit([] { PyErr_NoMemory(); });
  }
}

std::string TakePythonMessage() {
  PyObject *type = nullptr, *value = nullptr, *traceback = nullptr;
  WithoutThreadExit([&] {
    PyErr_Fetch(&type, &value, &traceback);
    PyErr_NormalizeException(&type, &value, &traceback);
  });
  const Ref owned[] = {Ref(type), Ref(value), Ref(traceback)};
  return ReadText(New(PyObject_Str, value).get());
}

std::string ReadText(PyObject* text) {
  if (!PyUnicode_Check(text))
    throw InvalidArgument("expected a str, got {}", ReadText(New(PyObject_Repr, text).get()).substr(0, 100));
  const Ref bytes = New(PyUnicode_AsEncodedString, text, "utf-8", "surrogateescape");
  return {PyBytes_AsString(bytes.get()), static_cast<size_t>(PyBytes_Size(bytes.get()))};
}

std::vector<std::string> ReadTexts(PyObject* texts) {
  std::vector<std::string> read;
  for (const Ref& text : ReadItems(texts)) read.push_back(ReadText(text.get()));
  return read;
}

int64_t ReadInteger(PyObject* number) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(New(PyNumber_Index, number).get(), &overflow);
  if (overflow != 0) throw InvalidArgument("expected a number that fits int64");
  return value;
}

size_t ReadLimit(PyObject* size) {
  return size == Py_None ? 0 : ParseByteSize(ReadText(New(PyObject_Str, size).get()));
}

std::vector<Ref> ReadItems(PyObject* iterable) {
  const Ref tuple = New(PySequence_Tuple, iterable);
  std::vector<Ref> items(PyTuple_Size(tuple.get()));
  for (Py_ssize_t i = 0; i < std::ssize(items); ++i) items[i] = Ref::Share(PyTuple_GetItem(tuple.get(), i));
  return items;
}

Ref ToPython(std::string_view text) {
  return New(PyUnicode_DecodeUTF8, text.data(), std::ssize(text), "surrogateescape");
}

}  // namespace plateau::python
