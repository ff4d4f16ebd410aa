// The module `plateau_runtime._native`, and what it tells of the process as a whole.
#include "python/native/functions.h"
#include "python/native/numpy_api.h"
#include "python/native/unlocked.h"
#include "session/process.h"

namespace plateau::python {
namespace {

Ref Version() { return ToPython(PLATEAU_VERSION); }

Ref LedgerJson() { return ToPython(ReadLedger().ToJson()); }

Ref LimitMemory(PyObject* size) {
  const size_t bytes = ReadLimit(size);
  WithoutGil([&] { SetMemoryLimit(bytes); });
  return None();
}

template <class Body>
PyObject* Guard(const Body& body) noexcept {
  try {
    return body().release();
  } catch (...) {
    RaiseInPython();
    return nullptr;
  }
}

template <class... Parameters>
Ref Apply(Ref (*function)(Parameters...), std::span<PyObject* const> arguments) {
  if (arguments.size() != sizeof...(Parameters))
    throw InvalidArgument("expected {} arguments, got {}", sizeof...(Parameters), arguments.size());
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return function(arguments[kIndex]...);
  }(std::index_sequence_for<Parameters...>());
}

template <auto kFunction>
PyMethodDef Method(const char* name) {
  const auto enter = +[](PyObject*, PyObject* const* arguments, Py_ssize_t count) {
    return Guard([&] { return Apply(kFunction, {arguments, static_cast<size_t>(count)}); });
  };
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(enter)), METH_FASTCALL};
}

PyMethodDef methods[] = {Method<Version>("version"),
                         Method<LedgerJson>("ledger_json"),
                         Method<LimitMemory>("limit_memory"),
                         Method<Load>("load"),
                         Method<Close>("close"),
                         Method<Tags>("tags"),
                         Method<Signatures>("signatures"),
                         Method<FindSignature>("find_signature"),
                         Method<DefineSignature>("define_signature"),
                         Method<TableCounts>("table_counts"),
                         Method<ResetTableCounts>("reset_table_counts"),
                         Method<Describe>("describe"),
                         Method<Composites>("composites"),
                         Method<ArgumentNames>("argument_names"),
                         Method<Features>("features"),
                         Method<Obstacles>("obstacles"),
                         Method<ModelObstacles>("model_obstacles"),
                         Method<Resemblances>("resemblances"),
                         Method<Call>("call"),
                         Method<Run>("run"),
                         Method<SerializeExamples>("serialize_examples"),
                         {}};

PyModuleDef definition = {PyModuleDef_HEAD_INIT, "plateau_runtime._native", nullptr, -1, methods};

}  // namespace
}  // namespace plateau::python

PyMODINIT_FUNC PyInit__native() {
  using namespace plateau::python;
  return Guard([] {
    ImportErrors();
    ImportSignals();
    ImportNumPy();
    return New(PyModule_Create2, &definition, PYTHON_ABI_VERSION);
  });
}
