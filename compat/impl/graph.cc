#include "compat/impl/graph.h"

#include <algorithm>

#include "compat/impl/attr_values.h"

namespace plateau::compat {
namespace {

NodeView ViewIn(TF_Graph* graph, TF_Output output) {
  const Operations& operations = *Required(graph, "the graph").operations;
  return {*operations.graph(), operations.IdOf(output.oper)};
}

PartialShape ShapeOf(TF_Graph* graph, TF_Output output) { return ViewIn(graph, output).OutputShape(output.index); }

}  // namespace

void Operations::CatchUp() {
  const std::lock_guard lock(mutex_);
  for (auto id = static_cast<int32_t>(operations_.size()); id < graph_->size(); ++id)
    operations_.push_back({this, &graph_->node(id), id});
}

TF_Operation* Operations::at(size_t id) {
  const std::lock_guard lock(mutex_);
  return id < operations_.size() ? &operations_[id] : nullptr;
}

std::vector<Endpoint> Operations::EndpointsOf(std::span<const TF_Output> outputs) const {
  std::vector<Endpoint> endpoints;
  endpoints.reserve(outputs.size());
  for (const TF_Output output : outputs) endpoints.push_back(EndpointOf(output));
  return endpoints;
}

TF_Operation* Operations::Add(NodeBuilder& builder) {
  const int32_t id = builder.Finish();
  CatchUp();
  return at(id);
}

TF_Graph* TF_NewGraph() noexcept { return NewOrNull<TF_Graph>(); }

void TF_DeleteGraph(TF_Graph* graph) noexcept { delete graph; }

TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name) noexcept {
  if (graph == nullptr || name == nullptr) return nullptr;
  const std::optional<int32_t> id = graph->operations->graph()->FindNode(name);
  return id ? graph->operations->at(*id) : nullptr;
}

TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position) noexcept {
  TF_Operation* next = graph->operations->at(*position);
  if (next != nullptr) ++*position;
  return next;
}

int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] { return ShapeOf(graph, output).rank(); });
}

void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int rank, TF_Status* status) noexcept {
  Guard(status, [&] {
    const PartialShape shape = ShapeOf(graph, output);
    if (shape.rank() != rank) throw InvalidArgument("the tensor has rank {}, not {}", shape.rank(), rank);
    std::ranges::copy(shape.dims(), dims);
  });
}

void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int rank,
                            TF_Status* status) noexcept {
  Guard(status, [&] { ViewIn(graph, output).RefineOutputShape(output.index, ShapeValue(dims, rank)); });
}

// No shape is ever required.
void TF_SetRequireShapeInferenceFns(TF_Graph*, bool) noexcept {}

unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                     TF_Status* status) noexcept {
  return Guard<unsigned char>(status, 0, [&] {
    Required(result, "the place for the result") = nullptr;
    if (std::optional<Tensor> value = ViewIn(graph, output).ConstantOutput(output.index))
      *result = WrapResult(std::move(*value));
    return *result != nullptr;
  });
}

void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(graph_def, Required(graph, "the graph").operations->graph()->ToGraphDef()); });
}

void TF_GraphVersions(TF_Graph* graph, TF_Buffer* versions, TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(versions, Required(graph, "the graph").operations->graph()->ToVersionDef()); });
}

}  // namespace plateau::compat
