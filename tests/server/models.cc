#include "tests/server/models.h"

#include <utility>
#include <vector>

#include "format/crc32c.h"
#include "format/proto_writer.h"
#include "format/text_format.h"
#include "tests/support/graph_text.h"

namespace plateau::core {
namespace {

using test::Attr;
using Ports = std::vector<std::pair<std::string, std::string>>;  // Keys, and the tensors that they name.

std::string Binary(std::string_view message, std::string_view text) {
  const Account account{Budget::Process()};
  return std::string(TextToBinary(message, text, account));
}

std::string SignatureEntry(std::string_view key, const Ports& inputs, const Ports& outputs,
                           std::string_view more = "") {
  std::string text = "method_name: 'tensorflow/serving/predict'";
  for (const auto& [field, ports] : {std::pair("inputs", &inputs), std::pair("outputs", &outputs)}) {
    for (const auto& [name, tensor] : *ports) {
      text += fmt::format(
          " {} {{ key: '{}' value {{ name: '{}' dtype: DT_FLOAT tensor_shape {{ unknown_rank: true }} }} }}", field,
          name, tensor);
    }
  }
  return ProtoWriter().Entry(5, key, Binary("SignatureDef", text).append(more)).Take();
}

std::string SavedModel(const test::GraphText& graph, std::string_view signatures) {
  const std::string text = fmt::format("meta_info_def {{ tags: 'serve' }} graph_def {{ {} }}", graph.text());
  return ProtoWriter().Bytes(2, Binary("MetaGraphDef", text).append(signatures)).Take();
}

std::string Strings(test::GraphText& graph, const std::string& name, std::string_view shape_and_values) {
  return graph.Node(name, "Const", {},
                    Attr("dtype", "type: DT_STRING") +
                        Attr("value", fmt::format("tensor {{ dtype: DT_STRING {} }}", shape_and_values)));
}

// Gives the scalar 0 if that is the largest element of a vector, and otherwise never ends.
std::string LoopWhileNotZero(test::GraphText& graph, const std::string& vector) {
  graph.FloatOp("largest", "Max", {vector, graph.IntConstant("first_axis", {}, {0})});
  graph.FloatOp("enter", "Enter", {"largest"}, Attr("frame_name", "s: 'stall'"));
  graph.FloatOp("merge", "Merge", {"enter", "next"}, Attr("N", "i: 2"));
  graph.Node("goes_on", "Cast", {"merge"}, Attr("SrcT", "type: DT_FLOAT") + Attr("DstT", "type: DT_BOOL"));
  graph.FloatOp("switch", "Switch", {"merge", "goes_on"});
  graph.FloatOp("next", "NextIteration", {graph.FloatOp("negated", "Neg", {"switch:1"})});
  return graph.FloatOp("exit", "Exit", {"switch"});
}

}  // namespace

std::string ScalingModel(int factor) {
  test::GraphText graph;
  graph.Constant("factor", {}, {static_cast<float>(factor)});
  graph.FloatOp("y", "Mul", {graph.Placeholder("x"), "factor"});
  graph.Node("echo", "Identity", {graph.Placeholder("tag", "DT_STRING")}, Attr("T", "type: DT_STRING"));
  graph.FloatOp("sum", "AddV2", {"x", graph.Placeholder("offset")});
  graph.FloatOp("count", "Size", {"x"});
  graph.Node("parsed", "ParseExample",
             {graph.Placeholder("examples", "DT_STRING"), Strings(graph, "names", "tensor_shape { dim { size: 0 } }"),
              Strings(graph, "x_key", "tensor_shape {} string_val: 'x'"),
              Strings(graph, "name_key", "tensor_shape {} string_val: 'name'"), graph.Constant("required", {0}, {}),
              Strings(graph, "nameless", "tensor_shape { dim { size: 1 } } string_val: '?'")},
             Attr("Nsparse", "i: 0") + Attr("sparse_types", "list {}") + Attr("Ndense", "i: 2") +
                 Attr("Tdense", "list { type: [DT_FLOAT, DT_STRING] }") +
                 Attr("dense_shapes", "list { shape { dim { size: 1 } } shape { dim { size: 1 } } }"));
  graph.FloatOp("score", "Mul", {"parsed:0", "factor"});
  graph.FloatOp("filled", "Fill", {graph.Placeholder("dims", "DT_INT64"), "factor"},
                Attr("index_type", "type: DT_INT64"));
  graph.Node("example_count", "Shape", {"examples"}, Attr("T", "type: DT_STRING"));
  const auto integers = [&](const std::string& name, std::string_view tensor) {
    return graph.Node(
        name, "Const", {},
        Attr("dtype", "type: DT_INT32") + Attr("value", fmt::format("tensor {{ dtype: DT_INT32 {} }}", tensor)));
  };
  graph.Node("score_dims", "ConcatV2",
             {"example_count", integers("classes", "tensor_shape { dim { size: 1 } } int_val: 4096"),
              integers("axis", "tensor_shape {} int_val: 0")},
             Attr("T", "type: DT_INT32") + Attr("N", "i: 2"));
  graph.FloatOp("scores", "Fill", {"score_dims", "factor"});
  graph.EndlessLoop("never", "x");
  graph.FloatOp("stall", "AddV2", {"x", LoopWhileNotZero(graph, "x")});
  graph.FloatOp("stateful", "Identity", {"x", "^" + graph.Variable("last", "x") + "/assign"});
  graph.Node("exotic", "Frobnicate", {"x"});

  const std::string default_offset =
      ProtoWriter().Entry(4, "offset", Binary("TensorProto", "dtype: DT_FLOAT float_val: 100")).Take();
  const Ports x = {{"x", "x:0"}}, examples = {{"inputs", "examples:0"}};
  return SavedModel(
      graph, SignatureEntry("serving_default", x, {{"y", "y:0"}}) +
                 SignatureEntry("pair", {{"x", "x:0"}, {"tag", "tag:0"}},
                                {{"y", "y:0"}, {"tag", "echo:0"}, {"tag_bytes", "echo:0"}}) +
                 SignatureEntry("offset", {{"x", "x:0"}, {"offset", "offset:0"}}, {{"sum", "sum:0"}}, default_offset) +
                 SignatureEntry("count", x, {{"count", "count:0"}}) +
                 SignatureEntry("fill", {{"dims", "dims:0"}}, {{"y", "filled:0"}}) +
                 SignatureEntry("regress", examples, {{"outputs", "score:0"}}) +
                 SignatureEntry("classify", examples, {{"classes", "parsed:1"}, {"scores", "score:0"}}) +
                 SignatureEntry("thousands", examples, {{"scores", "scores:0"}}) +
                 SignatureEntry("endless", x, {{"y", "y:0"}, {"never", "never:0"}}) +
                 SignatureEntry("stall", x, {{"y", "stall:0"}}) + SignatureEntry("stateful", x, {{"y", "stateful:0"}}) +
                 SignatureEntry("exotic", x, {{"y", "exotic:0"}}));
}

std::string SoftmaxOfFourModel() {
  test::GraphText graph;
  graph.FloatOp("y", "Softmax", {graph.Placeholder("x")});
  const std::string signature = Binary("SignatureDef", R"(
      inputs { key: 'x' value { name: 'x:0' dtype: DT_FLOAT tensor_shape { dim { size: 4 } } } }
      outputs { key: 'y' value { name: 'y:0' dtype: DT_FLOAT tensor_shape { dim { size: 4 } } } })");
  return SavedModel(graph, ProtoWriter().Entry(5, "serving_default", signature).bytes());
}

std::string UnrunnableModel() {
  test::GraphText graph;
  graph.Node("y", "Frobnicate", {graph.Placeholder("x")});
  return SavedModel(graph, SignatureEntry("serving_default", {{"x", "x:0"}}, {{"y", "y:0"}}) +
                               SignatureEntry("echo", {{"x", "x:0"}}, {{"x", "x:0"}}));
}

std::string TfRecord(const std::string& record) {
  const auto bytes_of = [](auto number) { return std::string(reinterpret_cast<const char*>(&number), sizeof(number)); };
  const std::string length = bytes_of(uint64_t{record.size()});
  return length + bytes_of(MaskCrc(Crc32c(length))) + record + bytes_of(MaskCrc(Crc32c(record)));
}

}  // namespace plateau::core
