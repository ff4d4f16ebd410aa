// The functions of the module. _native.pyi gives their types.
#pragma once

#include <memory>

#include "python/native/bridge.h"
#include "session/model.h"

namespace plateau::python {

struct ModelHandle {
  static constexpr const char* kCapsule = "plateau_runtime.model";

  std::shared_ptr<const Model> model;
};

struct SignatureHandle {
  static constexpr const char* kCapsule = "plateau_runtime.signature";

  std::shared_ptr<const Model> model;
  std::unique_ptr<const Signature> defined;  // Null for one of the model's own.
  const Signature& signature;
  std::vector<Ref> input_keys;
  std::vector<Ref> output_keys;
};

inline const Model& ModelOf(PyObject* model) { return *Unwrap<ModelHandle>(model).model; }
inline const Signature& SignatureOf(PyObject* signature) { return Unwrap<SignatureHandle>(signature).signature; }

// model.cc
Ref Load(PyObject* path, PyObject* tags, PyObject* threads, PyObject* memory_limit, PyObject* read_roots,
         PyObject* file_roots, PyObject* is_check);
Ref Close(PyObject* model);
Ref Tags(PyObject* model);
Ref Signatures(PyObject* model);
Ref FindSignature(PyObject* model, PyObject* key);
Ref DefineSignature(PyObject* model, PyObject* feeds, PyObject* fetches);
Ref TableCounts(PyObject* model);
Ref ResetTableCounts(PyObject* model);

// descriptions.cc
Ref Describe(PyObject* signature);
Ref Composites(PyObject* model);
Ref Features(PyObject* signature);
Ref Obstacles(PyObject* signature);
Ref ModelObstacles(PyObject* model);

// calls.cc
Ref Call(PyObject* signature, PyObject* inputs, PyObject* outputs, PyObject* timeout_ms);
Ref Run(PyObject* model, PyObject* feeds, PyObject* values, PyObject* fetches, PyObject* targets, PyObject* timeout_ms);

// arguments.cc
Ref ArgumentNames(PyObject* signature);

// names.cc
Ref Resemblances(PyObject* columns, PyObject* keys);

// examples.cc
Ref SerializeExamples(PyObject* features, PyObject* rows);

}  // namespace plateau::python
