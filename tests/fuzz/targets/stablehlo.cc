// The bytecode of a StableHLO module, which is read, lowered, and run on inputs that are all zero.
#include <algorithm>

#include "format/proto_writer.h"
#include "graph/import.h"
#include "ops/file_access.h"
#include "session/session.h"
#include "stablehlo/module.h"
#include "tensor/copy.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

// Fields of GraphDef, NodeDef and AttrValue.
constexpr int kNode = 1, kName = 1, kOp = 2, kInput = 3, kAttr = 5, kList = 1, kText = 2, kInteger = 3, kType = 6;

// Of the arguments and the results of `main`, but for tokens.
struct MainTypes {
  std::vector<const stablehlo::Type*> inputs, outputs;
};

MainTypes TypesOfMain(const stablehlo::Module& module) {
  const auto main = std::ranges::find_if(module.operations, [](const stablehlo::Operation& op) {
    return op.Find("sym_name") != nullptr && op.Find("sym_name")->bytes == "main" && !op.regions.empty();
  });
  if (main == module.operations.end() || main->regions[0].operations.empty()) throw InvalidArgument("it has no main");
  const stablehlo::Region& body = main->regions[0];
  MainTypes types;
  std::map<int32_t, const stablehlo::Type*> defined;
  for (const auto& [value, type] : body.arguments) types.inputs.push_back(defined[value] = type);
  for (const stablehlo::Operation& op : body.operations) {
    for (const auto& [value, type] : op.results) defined[value] = type;
  }
  for (const int32_t value : body.operations.back().operands) types.outputs.push_back(defined[value]);
  for (auto* list : {&types.inputs, &types.outputs})
    std::erase_if(*list,
                  [](const auto* type) { return type == nullptr || type->kind != stablehlo::Type::Kind::kTensor; });
  return types;
}

std::string DTypeList(const std::vector<const stablehlo::Type*>& types) {
  ProtoWriter list;
  for (const stablehlo::Type* type : types) list.Int(kType, static_cast<int64_t>(type->dtype));
  return ProtoWriter().Bytes(kList, list.bytes()).Take();
}

// The placeholders, and then the call.
std::string GraphOfCall(std::string_view module, const MainTypes& types) {
  ProtoWriter graph, call;
  call.Bytes(kName, "call").Bytes(kOp, "XlaCallModule");
  for (size_t i = 0; i < types.inputs.size(); ++i) {
    const std::string name = fmt::format("x{}", i);
    const std::string dtype = ProtoWriter().Int(kType, static_cast<int64_t>(types.inputs[i]->dtype)).Take();
    graph.Bytes(kNode, ProtoWriter().Bytes(kName, name).Bytes(kOp, "Placeholder").Entry(kAttr, "dtype", dtype).bytes());
    call.Bytes(kInput, name);
  }
  call.Entry(kAttr, "Tin", DTypeList(types.inputs)).Entry(kAttr, "Tout", DTypeList(types.outputs));
  call.Entry(kAttr, "version", ProtoWriter().Int(kInteger, 9).bytes());
  call.Entry(kAttr, "module", ProtoWriter().Bytes(kText, module).bytes());
  return graph.Bytes(kNode, call.bytes()).Take();
}

void RunModule(std::string_view input, const Account& account) {
  Charge charge(account, 0);
  const stablehlo::Module module =
      stablehlo::ReadModule(input, [&](size_t bytes) { charge.Resize(charge.bytes() + bytes); });
  const MainTypes types = TypesOfMain(module);
  const std::shared_ptr<const Blob> blob = Blob::Copy(account, GraphOfCall(input, types));
  Session session(std::make_shared<SharedGraph>(ImportGraphDef(Graph(), blob, blob->bytes(), account), account.budget),
                  {.max_threads = 1, .timeout_ms = kTimeoutMs, .optimize = input.size() % 2 == 0}, FileAccess());
  std::vector<Endpoint> feeds, fetches;
  std::vector<Tensor> values, results(types.outputs.size());
  std::vector<const Tensor*> pointers;
  values.reserve(types.inputs.size());
  for (const stablehlo::Type* type : types.inputs) {
    Shape shape;
    for (const int64_t dim : type->dims) shape.Append(dim == stablehlo::kDynamic ? 2 : dim);
    feeds.push_back({static_cast<int32_t>(feeds.size()), 0});
    FillZeros(values.emplace_back(Tensor::Allocate(account, type->dtype, shape)));
    pointers.push_back(&values.back());
  }
  for (int32_t i = 0; i < std::ssize(results); ++i) fetches.push_back({static_cast<int32_t>(feeds.size()), i});
  session.Run({feeds, fetches, {}}, pointers, results);
}

std::vector<std::string> RecordedModules() {
  std::vector<std::string> seeds;
  const Account account{Budget::Process(), Use::kGraph};
  for (const oracle::RecordedCase& recorded : RecordedCases("stablehlo")) {
    const auto blob = Blob::Copy(account, recorded.graph_def);
    const auto graph = ImportGraphDef(Graph(), blob, blob->bytes(), account);
    for (int32_t id = 0; id < graph->size(); ++id) {
      if (const auto* module = graph->node(id).attrs.FindAs<std::string>("module")) seeds.push_back(*module);
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("stablehlo", {RunModule, RecordedModules});

}  // namespace
}  // namespace plateau::core::fuzz
