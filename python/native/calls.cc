// The two ways to run: by a signature's keys, and by the names of tensors.
#include "python/native/functions.h"
#include "python/native/inputs.h"
#include "python/native/results.h"
#include "python/native/unlocked.h"
#include "session/node_view.h"

namespace plateau::python {
namespace {

// If Plateau lacks a node's op, its output dtype is unknown, so it is taken from the nodes that read that output.
DType FeedType(Session& session, const CallLists& call, size_t index, const NodeView& node) {
  const std::vector<NodeView::Port> outputs = node.Outputs();
  const int32_t output = call.feeds[index].output;
  if (output < std::ssize(outputs) && outputs[output].dtype != DType::kInvalid) return outputs[output].dtype;
  DType dtype = DType::kInvalid;
  WithoutGil([&] { dtype = session.MakeCallable(call.spec()).feed_types()[index]; });
  return dtype;
}

}  // namespace

Ref Call(PyObject* signature, PyObject* inputs, PyObject* outputs, PyObject* timeout_ms) {
  const SignatureHandle& handle = Unwrap<SignatureHandle>(signature);
  const SignatureDef& definition = handle.signature.definition();
  handle.signature.RequireCompiled();
  Inputs given(definition.inputs.size());
  for (size_t i = 0; i < definition.inputs.size(); ++i) {
    const TensorSpec& spec = definition.inputs[i];
    const Ref value = Ref::Share(PyDict_GetItem(inputs, handle.input_keys[i].get()));
    if (value.get() != nullptr) given.Set(i, spec.key, value.get(), spec.dtype, spec.shape);
  }
  const std::vector<std::string> keys = outputs == Py_None ? std::vector<std::string>() : ReadTexts(outputs);
  const std::vector<std::string_view> wanted(keys.begin(), keys.end());
  const int64_t timeout = ReadInteger(timeout_ms);

  std::vector<Output> results;
  Interruptibly([&](const std::atomic<bool>* cancelled) {
    results = handle.signature.Call(given.tensors(), wanted, {timeout, cancelled});
  });

  Ref named = New(PyDict_New);
  for (auto& [spec, tensor] : results) {
    const Ref& key = handle.output_keys[&spec - definition.outputs.data()];
    if (PyDict_SetItem(named.get(), key.get(), ToArray(spec.key, std::move(tensor)).get()) != 0) throw PythonError();
  }
  return named;
}

Ref Run(PyObject* model, PyObject* feeds, PyObject* values, PyObject* fetches, PyObject* targets,
        PyObject* timeout_ms) {
  Session& session = ModelOf(model).session();
  const std::shared_ptr<SharedGraph> graph = session.graph();
  const std::vector<std::string> feed_names = ReadTexts(feeds), fetch_names = ReadTexts(fetches);
  const CallLists call = graph->FindCall(feed_names, fetch_names, ReadTexts(targets));
  const std::vector<Ref> feed_values = ReadItems(values);
  Inputs given(call.feeds.size());
  std::vector<const Tensor*> tensors;
  for (size_t i = 0; i < call.feeds.size(); ++i) {
    const NodeView node(*graph, call.feeds[i].node);
    const DType dtype = FeedType(session, call, i, node);
    given.Set(i, feed_names[i], feed_values.at(i).get(), dtype, node.OutputShape(call.feeds[i].output));
    tensors.push_back(&given.tensors()[i]);
  }
  const int64_t timeout = ReadInteger(timeout_ms);

  std::vector<Tensor> results(call.fetches.size());
  Interruptibly([&](const std::atomic<bool>* cancelled) {
    session.Run(call.spec(), tensors, results, {timeout, cancelled});
  });

  Ref arrays = New(PyList_New, 0);
  for (size_t i = 0; i < results.size(); ++i) Append(arrays, ToArray(fetch_names[i], std::move(results[i])));
  return arrays;
}

}  // namespace plateau::python
