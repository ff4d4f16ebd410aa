#include <algorithm>
#include <map>

#include "compat/impl/graph.h"

struct TF_ImportGraphDefOptions {
  using TensorName = std::pair<std::string, int>;

  plateau::core::ImportRequest request;  // But for what follows, which must first be checked against the graph.
  std::map<TensorName, TF_Output> input_map;
  std::map<std::string, TF_Operation*> control_map;
  std::vector<TF_Operation*> control_dependencies;
};

struct TF_ImportGraphDefResults {
  std::vector<TF_Output> outputs;
  std::vector<TF_Operation*> operations;
  std::deque<std::string> missing_names;
  std::vector<const char*> missing_name_pointers;
  std::vector<int> missing_indexes;
};

namespace plateau::compat {
namespace {

using Options = TF_ImportGraphDefOptions;

ImportRequest Resolve(const Operations& operations, const Options& options) {
  ImportRequest request = options.request;
  ImportOptions& resolved = request.options;
  for (const auto& [name, output] : options.input_map)
    resolved.input_map.emplace_back(fmt::format("{}:{}", name.first, name.second), operations.EndpointOf(output));
  for (const auto& [name, operation] : options.control_map)
    resolved.control_map.emplace_back(name, operations.IdOf(operation));
  for (const TF_Operation* operation : options.control_dependencies)
    resolved.control_dependencies.push_back(operations.IdOf(operation));
  return request;
}

std::unique_ptr<TF_ImportGraphDefResults> Import(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options) {
  Operations& operations = *Required(graph, "the graph").operations;
  const Imported imported =
      operations.graph()->Import(BytesOf(graph_def), Resolve(operations, Required(options, "the options")));
  operations.CatchUp();

  auto results = std::make_unique<TF_ImportGraphDefResults>();
  for (const Endpoint tensor : imported.tensors)
    results->outputs.push_back({operations.at(tensor.node), tensor.output});
  for (const int32_t node : imported.nodes) results->operations.push_back(operations.at(node));
  for (const size_t unused : imported.unused_mappings) {
    const auto& [name, index] = std::next(options->input_map.begin(), static_cast<ptrdiff_t>(unused))->first;
    results->missing_name_pointers.push_back(results->missing_names.emplace_back(name).c_str());
    results->missing_indexes.push_back(index);
  }
  return results;
}

}  // namespace

Options* TF_NewImportGraphDefOptions() noexcept { return NewOrNull<Options>(); }

void TF_DeleteImportGraphDefOptions(Options* options) noexcept { delete options; }

void TF_ImportGraphDefOptionsSetPrefix(Options* options, const char* prefix) noexcept {
  Guard(nullptr, [&] { options->request.options.prefix = prefix; });
}

// There is only one device.
void TF_ImportGraphDefOptionsSetDefaultDevice(Options*, const char*) noexcept {}

void TF_ImportGraphDefOptionsSetValidateColocationConstraints(Options*, unsigned char) noexcept {}

void TF_ImportGraphDefOptionsSetUniquifyNames(Options* options, unsigned char uniquify) noexcept {
  options->request.options.uniquify_names = uniquify != 0;
}

void TF_ImportGraphDefOptionsSetUniquifyPrefix(Options* options, unsigned char uniquify) noexcept {
  options->request.options.uniquify_prefix = uniquify != 0;
}

void TF_ImportGraphDefOptionsAddInputMapping(Options* options, const char* name, int index,
                                             TF_Output replacement) noexcept {
  Guard(nullptr, [&] { options->input_map[{name, index}] = replacement; });
}

void TF_ImportGraphDefOptionsRemapControlDependency(Options* options, const char* name,
                                                    TF_Operation* replacement) noexcept {
  Guard(nullptr, [&] { options->control_map[name] = replacement; });
}

void TF_ImportGraphDefOptionsAddControlDependency(Options* options, TF_Operation* operation) noexcept {
  Guard(nullptr, [&] { options->control_dependencies.push_back(operation); });
}

void TF_ImportGraphDefOptionsAddReturnOutput(Options* options, const char* name, int index) noexcept {
  Guard(nullptr, [&] { options->request.tensors.push_back(fmt::format("{}:{}", name, index)); });
}

int TF_ImportGraphDefOptionsNumReturnOutputs(const Options* options) noexcept {
  return static_cast<int>(options->request.tensors.size());
}

void TF_ImportGraphDefOptionsAddReturnOperation(Options* options, const char* name) noexcept {
  Guard(nullptr, [&] { options->request.nodes.emplace_back(name); });
}

int TF_ImportGraphDefOptionsNumReturnOperations(const Options* options) noexcept {
  return static_cast<int>(options->request.nodes.size());
}

void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                           TF_Output** outputs) noexcept {
  *count = static_cast<int>(results->outputs.size());
  *outputs = results->outputs.data();
}

void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                              TF_Operation*** operations) noexcept {
  *count = static_cast<int>(results->operations.size());
  *operations = results->operations.data();
}

void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results, int* count,
                                                        const char*** names, int** indexes) noexcept {
  *count = static_cast<int>(results->missing_indexes.size());
  *names = results->missing_name_pointers.data();
  *indexes = results->missing_indexes.data();
}

void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results) noexcept { delete results; }

void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options,
                            TF_Status* status) noexcept {
  Guard(status, [&] { Import(graph, graph_def, options); });
}

TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph, const TF_Buffer* graph_def,
                                                            const Options* options, TF_Status* status) noexcept {
  return Guard<TF_ImportGraphDefResults*>(status, nullptr, [&] { return Import(graph, graph_def, options).release(); });
}

void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def, const Options* options,
                                             TF_Output* outputs, int count, TF_Status* status) noexcept {
  Guard(status, [&] {
    const size_t wanted = Required(options, "the options").request.tensors.size();
    if (count != wanted || (count > 0 && outputs == nullptr))
      throw InvalidArgument("the options ask for {} outputs, but there is room for {}", wanted, count);
    std::ranges::copy(Import(graph, graph_def, options)->outputs, outputs);
  });
}

}  // namespace plateau::compat
