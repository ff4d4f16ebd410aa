#include "compat/impl/function.h"

#include <algorithm>

#include "compat/impl/graph.h"

namespace plateau::compat {
namespace {

std::vector<int32_t> IdsOf(const Operations& graph, const TF_Operation* const* operations, int count) {
  std::vector<int32_t> ids;
  for (const TF_Operation* operation : ListOf(operations, count, "operations")) ids.push_back(graph.IdOf(operation));
  return ids;
}

std::vector<std::string> OptionalNames(const char* const* names, int count) {
  std::vector<std::string> texts;
  for (int i = 0; names != nullptr && i < count; ++i) texts.emplace_back(TextOf(names[i], "an output's name"));
  return texts;
}

SharedGraph& GraphOf(TF_Graph* graph) { return *Required(graph, "the graph").operations->graph(); }

}  // namespace

TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph* graph, const char* name, unsigned char append_hash,
                                                  int body_count, const TF_Operation* const* body, int input_count,
                                                  const TF_Output* inputs, int output_count, const TF_Output* outputs,
                                                  const char* const* output_names, int control_output_count,
                                                  const TF_Operation* const* control_outputs,
                                                  const char* const* control_output_names, const TF_FunctionOptions*,
                                                  const char* description, TF_Status* status) noexcept {
  return Guard<TF_Function*>(status, nullptr, [&] {
    const Operations& operations = *Required(graph, "the graph").operations;
    const FunctionRequest request{
        .name = std::string(TextOf(name, "the function's name")),
        .appends_hash = append_hash != 0,
        .description = description != nullptr ? description : "",
        .body = body_count == -1 ? std::nullopt : std::optional(IdsOf(operations, body, body_count)),
        .arguments = operations.EndpointsOf(ListOf(inputs, input_count, "inputs")),
        .results = operations.EndpointsOf(ListOf(outputs, output_count, "outputs")),
        .control_results = IdsOf(operations, control_outputs, control_output_count),
        .result_names = OptionalNames(output_names, output_count),
        .control_result_names = OptionalNames(control_output_names, control_output_count)};
    return new TF_Function{FunctionDefinition::FromGraph(*operations.graph(), request)};
  });
}

TF_Function* TF_GraphToFunction(const TF_Graph* graph, const char* name, unsigned char append_hash, int body_count,
                                const TF_Operation* const* body, int input_count, const TF_Output* inputs,
                                int output_count, const TF_Output* outputs, const char* const* output_names,
                                const TF_FunctionOptions* options, const char* description,
                                TF_Status* status) noexcept {
  return TF_GraphToFunctionWithControlOutputs(graph, name, append_hash, body_count, body, input_count, inputs,
                                              output_count, outputs, output_names, 0, nullptr, nullptr, options,
                                              description, status);
}

TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status) noexcept {
  return Guard<TF_Function*>(status, nullptr,
                             [&] { return new TF_Function{FunctionDefinition::Parse(BytesOf(proto, length))}; });
}

void TF_DeleteFunction(TF_Function* function) noexcept { delete function; }

const char* TF_FunctionName(TF_Function* function) noexcept { return function->definition.name().c_str(); }

void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(function_def, Required(function, "the function").definition.stored().proto); });
}

void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto, size_t length,
                                  TF_Status* status) noexcept {
  Guard(status, [&] {
    Required(function, "the function").definition.SetAttr(TextOf(name, "the attribute's name"), BytesOf(proto, length));
  });
}

void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* proto,
                                  TF_Status* status) noexcept {
  Guard(status, [&] {
    FillBuffer(proto, Required(function, "the function").definition.Attr(TextOf(name, "the attribute's name")));
  });
}

// `gradient` is added as a function like any other.
void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                          TF_Status* status) noexcept {
  Guard(status, [&] {
    GraphOf(graph).AddFunction(Required(function, "the function").definition);
    if (gradient != nullptr) GraphOf(graph).AddFunction(gradient->definition);
  });
}

int TF_GraphNumFunctions(TF_Graph* graph) noexcept {
  return Guard<int>(nullptr, 0, [&] { return static_cast<int>(GraphOf(graph).Functions().size()); });
}

int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int capacity, TF_Status* status) noexcept {
  return Guard<int>(status, 0, [&] {
    const size_t room = ListOf(functions, capacity, "places for functions").size();
    std::vector<std::unique_ptr<TF_Function>> made;
    for (FunctionDefinition& function : GraphOf(graph).Functions()) {
      if (made.size() < room) made.push_back(std::make_unique<TF_Function>(std::move(function)));
    }
    for (std::unique_ptr<TF_Function>& function : made) *functions++ = function.release();
    return static_cast<int>(made.size());
  });
}

}  // namespace plateau::compat
