// Loading a model, and finding its signatures and its tables.
#include <algorithm>
#include <climits>

#include "python/native/functions.h"
#include "python/native/unlocked.h"

namespace plateau::python {
namespace {

Ref WrapSignature(PyObject* model, const Signature& signature, std::unique_ptr<const Signature> defined = nullptr) {
  auto handle = std::make_unique<SignatureHandle>(
      SignatureHandle{Unwrap<ModelHandle>(model).model, std::move(defined), signature});
  for (const TensorSpec& input : signature.definition().inputs) handle->input_keys.push_back(ToPython(input.key));
  for (const TensorSpec& output : signature.definition().outputs) handle->output_keys.push_back(ToPython(output.key));
  return Wrap(std::move(handle));
}

}  // namespace

Ref Load(PyObject* path, PyObject* tags, PyObject* threads, PyObject* memory_limit, PyObject* read_roots,
         PyObject* file_roots, PyObject* is_check) {
  const std::string location = ReadText(path);
  if (location.find('\0') != std::string::npos) throw InvalidArgument("the path holds a zero byte");
  ModelOptions options;
  if (tags != Py_None) options.tags = ReadTexts(tags);
  options.session = {.max_threads = static_cast<int>(std::min<int64_t>(ReadInteger(threads), INT_MAX)),
                     .memory_limit = ReadLimit(memory_limit),
                     .file_roots = ReadTexts(file_roots),
                     .read_roots = ReadTexts(read_roots)};
  options.is_quiet = options.survives_failure = is_check == Py_True;
  auto handle = std::make_unique<ModelHandle>();
  Interruptibly([&](const std::atomic<bool>* cancelled) {
    options.run.cancelled = cancelled;
    handle->model = std::make_shared<Model>(location, options);
  });
  return Wrap(std::move(handle));
}

Ref Close(PyObject* model) {
  Session& session = ModelOf(model).session();
  WithoutGil([&] { session.Close(); });
  return None();
}

Ref Tags(PyObject* model) { return List(ModelOf(model).tags(), std::identity()); }

Ref Signatures(PyObject* model) {
  return List(ModelOf(model).signatures(), [&](const Signature& each) { return WrapSignature(model, each); });
}

Ref FindSignature(PyObject* model, PyObject* key) {
  return ToPython(ModelOf(model).FindSignature(ReadText(key)).key());
}

Ref DefineSignature(PyObject* model, PyObject* feeds, PyObject* fetches) {
  const Model& loaded = ModelOf(model);
  const std::vector<std::string> feed_names = ReadTexts(feeds), fetch_names = ReadTexts(fetches);
  std::unique_ptr<const Signature> defined;
  WithoutGil([&] { defined = std::make_unique<Signature>(loaded.DefineSignature(feed_names, fetch_names)); });
  const Signature& signature = *defined;
  return WrapSignature(model, signature, std::move(defined));
}

Ref TableCounts(PyObject* model) {
  return List(ModelOf(model).session().ReadTableStatistics(), [](const TableStatistics& table) {
    return Tuple(table.name, table.keys_looked_up, table.unknown_keys, List(table.unknown_sample, std::identity()));
  });
}

Ref ResetTableCounts(PyObject* model) {
  ModelOf(model).session().ResetTableStatistics();
  return None();
}

}  // namespace plateau::python
