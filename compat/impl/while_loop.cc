// A loop whose condition and body the host builds in graphs of their own. They become the functions of a While.
#include "compat/impl/graph.h"
#include "session/function_definition.h"

namespace plateau::compat {
namespace {

// TF_WhileParams points into it, and has no room for anything else. So the condition's graph is the loop itself.
struct Loop : TF_Graph {
  std::shared_ptr<Operations> outer;
  std::vector<Endpoint> inputs;
  TF_Graph body;
  std::vector<TF_Output> condition_inputs, body_inputs, body_outputs;
};

std::unique_ptr<Loop> TakeLoop(const TF_WhileParams* parameters) {
  return std::unique_ptr<Loop>(parameters == nullptr ? nullptr : static_cast<Loop*>(parameters->cond_graph));
}

TF_Output AddPlaceholder(TF_Graph& graph, std::string name, DType dtype) {
  NodeBuilder builder(graph.operations->graph(), "Placeholder", std::move(name));
  builder.SetAttr("dtype", dtype);
  return {graph.operations->Add(builder), 0};
}

FunctionAttr AddAsFunction(const TF_Graph& part, std::string name, std::span<const TF_Output> inputs,
                           std::span<const TF_Output> outputs, SharedGraph& outer) {
  const Operations& operations = *part.operations;
  const FunctionDefinition function =
      FunctionDefinition::FromGraph(*operations.graph(), {.name = std::move(name),
                                                          .appends_hash = true,
                                                          .arguments = operations.EndpointsOf(inputs),
                                                          .results = operations.EndpointsOf(outputs)});
  for (const FunctionDefinition& called : operations.graph()->Functions()) outer.AddFunction(called);
  outer.AddFunction(function);
  return {function.name()};
}

}  // namespace

TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status) noexcept {
  Loop* loop = Guard<Loop*>(status, nullptr, [&] {
    if (ListOf(inputs, count, "inputs").empty()) throw InvalidArgument("a loop needs at least one input");
    auto made = std::make_unique<Loop>();
    made->outer = Required(graph, "the graph").operations;
    made->inputs = made->outer->EndpointsOf({inputs, inputs + count});
    for (int i = 0; i < count; ++i) {
      const DType dtype = DTypeFromProto(TF_OperationOutputType(inputs[i]));
      made->condition_inputs.push_back(AddPlaceholder(*made, fmt::format("cond_input{}", i), dtype));
      made->body_inputs.push_back(AddPlaceholder(made->body, fmt::format("body_input{}", i), dtype));
    }
    made->body_outputs.resize(count, {nullptr, -1});
    return made.release();
  });
  if (loop == nullptr) return {};
  return {count,
          loop,
          loop->condition_inputs.data(),
          {nullptr, -1},
          &loop->body,
          loop->body_inputs.data(),
          loop->body_outputs.data(),
          nullptr};
}

void TF_FinishWhile(const TF_WhileParams* parameters, TF_Status* status, TF_Output* outputs) noexcept {
  const std::unique_ptr<Loop> loop = TakeLoop(parameters);
  Guard(status, [&] {
    const std::shared_ptr<SharedGraph>& graph = Required(loop.get(), "the loop").outer->graph();
    const std::string name(TextOf(parameters->name, "the loop's name"));
    Required(parameters->cond_output.oper, "the loop's cond_output");
    for (const TF_Output output : loop->body_outputs) Required(output.oper, "one of the loop's body_outputs");
    Required(outputs, "the place for the outputs");

    NodeBuilder builder(graph, "While", name + "/While");
    builder.AddInputList(loop->inputs);
    builder.SetAttr("cond",
                    AddAsFunction(*loop, "while_cond", loop->condition_inputs, {&parameters->cond_output, 1}, *graph));
    builder.SetAttr("body", AddAsFunction(loop->body, "while_body", loop->body_inputs, loop->body_outputs, *graph));
    TF_Operation* operation = loop->outer->Add(builder);
    for (int i = 0; i < std::ssize(loop->inputs); ++i) outputs[i] = {operation, i};
  });
}

void TF_AbortWhile(const TF_WhileParams* parameters) noexcept { TakeLoop(parameters); }

}  // namespace plateau::compat
