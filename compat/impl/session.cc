#include "compat/impl/session.h"

#include <algorithm>

#include "compat/impl/run_metadata.h"
#include "compat/impl/small_array.h"
#include "compat/impl/tensor.h"

struct TF_SessionOptions {
  plateau::core::SessionOptions options;
  std::string target;
};

namespace plateau::compat {
namespace {

constexpr size_t kUsualFeeds = 512;
constexpr size_t kUsualFetches = 32;

core::SessionOptions OptionsOf(const TF_SessionOptions* options) {
  if (options == nullptr) return {};
  if (!options->target.empty())
    throw Unimplemented("the target '{}' is remote, and Plateau runs only in its own process", options->target);
  return options->options;
}

core::RunOptions OptionsOf(const TF_Buffer* proto) {
  core::RunOptions options;
  options.MergeProto(BytesOf(proto));
  return options;
}

Model Load(const char* folder, const ModelOptions& options) {
  try {
    return Model(folder, options);
  } catch (Error& error) {
    // Callers look for TensorFlow's first words.
    if (error.code() == Code::kNotFound) error.Prepend("Could not find SavedModel, or a part of it");
    throw;
  }
}

// Gives the caller all of the results, or none.
void HandOver(const TF_Session& session, std::span<const TF_Output> fetches, std::span<core::Tensor> results,
              std::span<TF_Tensor*> outputs) {
  try {
    for (size_t i = 0; i < results.size(); ++i) {
      outputs[i] = WrapResult(std::move(results[i]));
      if (!LeakReportEnabled()) continue;
      const std::string fetch = fmt::format("{}:{}", fetches[i].oper->node->name, fetches[i].index);
      outputs[i]->record.ListOutput(outputs[i]->value, session.model.session().budget()->name(), fetch);
    }
  } catch (...) {
    for (TF_Tensor*& output : outputs) TF_DeleteTensor(std::exchange(output, nullptr));
    throw;
  }
}

}  // namespace

TF_SessionOptions* TF_NewSessionOptions() noexcept { return NewOrNull<TF_SessionOptions>(); }

void TF_DeleteSessionOptions(TF_SessionOptions* options) noexcept { delete options; }

void TF_SetTarget(TF_SessionOptions* options, const char* target) noexcept {
  Guard(nullptr, [&] { options->target = target; });
}

void TF_SetConfig(TF_SessionOptions* options, const void* proto, size_t length, TF_Status* status) noexcept {
  Guard(status, [&] {
    core::SessionOptions parsed;
    parsed.MergeConfigProto({static_cast<const char*>(proto), length});
    Required(options, "the options").options = parsed;
  });
}

TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status) noexcept {
  return Guard<TF_Session*>(status, nullptr, [&] {
    const std::shared_ptr<Operations>& operations = Required(graph, "the graph").operations;
    return new TF_Session{operations, Model(operations->graph(), OptionsOf(options))};
  });
}

TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options, const TF_Buffer* run_options,
                                         const char* folder, const char* const* tags, int tag_count, TF_Graph* graph,
                                         TF_Buffer* meta_graph_def, TF_Status* status) noexcept {
  return Guard<TF_Session*>(status, nullptr, [&] {
    const std::shared_ptr<Operations>& operations = Required(graph, "the graph").operations;
    ModelOptions load{ModelOptions::Tags(), OptionsOf(options), OptionsOf(run_options), operations->graph()};
    for (const char* tag : ListOf(tags, tag_count, "tags")) load.tags->emplace_back(&Required(tag, "a tag"));
    std::unique_ptr<TF_Session> session(new TF_Session{operations, Load(&Required(folder, "the model's path"), load)});
    operations->CatchUp();
    if (meta_graph_def != nullptr)
      session->model.ReadMetaGraphDef([&](std::string_view proto) { FillBuffer(meta_graph_def, proto); });
    return session.release();
  });
}

void TF_CloseSession(TF_Session* session, TF_Status* status) noexcept {
  Guard(status, [&] { Required(session, "the session").model.session().CancelAndClose(); });
}

// A session follows its graph by itself.
void TF_ExtendSession(TF_Session* session, TF_Status* status) noexcept {
  Guard(status, [&] { Required(session, "the session"); });
}

void TF_DeleteSession(TF_Session* session, TF_Status* status) noexcept {
  Guard(status, [&] { delete session; });
}

void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* inputs,
                   TF_Tensor* const* input_values, int input_count, const TF_Output* outputs, TF_Tensor** output_values,
                   int output_count, const TF_Operation* const* target_operations, int target_count,
                   TF_Buffer* run_metadata, TF_Status* status) noexcept {
  Guard(status, [&] {
    std::ranges::fill(ListOf(output_values, output_count, "places for outputs"), nullptr);
    const Operations& graph = *Required(session, "the session").operations;

    SmallArray<Endpoint, kUsualFeeds> feeds(ListOf(inputs, input_count, "inputs").size());
    SmallArray<const core::Tensor*, kUsualFeeds> values(ListOf(input_values, input_count, "input tensors").size());
    for (int i = 0; i < input_count; ++i) {
      feeds[i] = graph.EndpointOf(inputs[i]);
      if (input_values[i] != nullptr && input_values[i]->problem) {
        const Error& problem = *input_values[i]->problem;
        throw Error(problem.code(), fmt::format("input '{}': {}", inputs[i].oper->node->name, problem.message()));
      }
      values[i] = input_values[i] == nullptr ? nullptr : &input_values[i]->value;
    }
    SmallArray<Endpoint, kUsualFeeds> fetches(ListOf(outputs, output_count, "outputs").size());
    for (int i = 0; i < output_count; ++i) fetches[i] = graph.EndpointOf(outputs[i]);
    SmallArray<int32_t, kUsualFetches> targets(ListOf(target_operations, target_count, "targets").size());
    for (int i = 0; i < target_count; ++i) targets[i] = graph.IdOf(target_operations[i]);

    const CallSpec spec{feeds.span(), fetches.span(), targets.span()};
    SmallArray<core::Tensor, kUsualFetches> results(output_count);
    core::RunOptions options = OptionsOf(run_options);
    const auto run = [&] { session->model.session().Run(spec, values.span(), results.span(), options); };
    if (run_metadata != nullptr && AsksForTrace(BytesOf(run_options))) {
      FillBuffer(run_metadata, Trace(options, run));
    } else {
      run();
    }
    HandOver(*session, {outputs, spec.fetches.size()}, results.span(), {output_values, spec.fetches.size()});
  });
}

}  // namespace plateau::compat
