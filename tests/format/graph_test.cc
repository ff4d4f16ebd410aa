#include <set>

#include "format/proto_writer.h"
#include "format/text_format.h"
#include "graph/import.h"
#include "tests/format/format_test.h"
#include "tests/support/graph_session.h"

namespace plateau::core {
namespace {

constexpr std::string_view kGraph = R"(
  node { name: "sum" op: "Add" input: ["x", "pair:1", "^x"] attr { key: "T" value { type: DT_FLOAT_REF } } }
  node { name: "x" op: "Placeholder" device: "/cpu:0" attr { key: "shape" value { shape {} } } }
  node { name: "pair" op: "Enter" attr { key: "frame_name" value { s: "loop" } } }
)";

class GraphTest : public FormatTest {
 protected:
  std::shared_ptr<const Graph> ImportBytes(std::string_view bytes, const Graph& base = {},
                                           const ImportOptions& options = {}) {
    const std::shared_ptr<const Blob> blob = Blob::Copy(account_, bytes);
    return ImportGraphDef(base, blob, blob->bytes(), account_, options);
  }
  std::shared_ptr<const Graph> Import(std::string_view text, const Graph& base = {},
                                      const ImportOptions& options = {}) {
    return ImportBytes(TextToBinary("GraphDef", text, account_), base, options);
  }
  // The inputs of a function's last node, as "node:output_name:output".
  std::vector<std::string> FunctionInputs(const std::string& inputs) {
    const auto graph = Import(R"(library { function {
        signature { name: "f" input_arg { name: "a" } input_arg { name: "b" } output_arg { name: "out" } }
        node_def { name: "first" op: "Op" }
        node_def { name: "last" op: "Op" input: [)" +
                              inputs + R"(] }
        ret { key: "out" value: "last:y:0" } control_ret { key: "c" value: "first" } } })");
    const FunctionDef function = graph->ParseFunction("f");
    EXPECT_EQ(function.returns.at(0).node, 1);
    EXPECT_THAT(function.control_returns, ElementsAre(0));
    std::vector<std::string> texts;
    for (const Edge& edge : function.nodes[1].inputs) {
      texts.push_back(fmt::format("{}:{}:{}", edge.node, edge.output_name, edge.output));
    }
    for (const int32_t control : function.nodes[1].control_inputs) texts.push_back(fmt::format("^{}", control));
    return texts;
  }
};

TEST_F(GraphTest, ResolvesNamesInAnyOrder) {
  const auto graph = Import(kGraph);
  const Node& sum = graph->node(0);
  EXPECT_EQ(graph->TensorName({sum.inputs[0].node, sum.inputs[0].output}), "x:0");
  EXPECT_EQ(graph->TensorName({sum.inputs[1].node, sum.inputs[1].output}), "pair:1");
  EXPECT_THAT(sum.control_inputs, ElementsAre(1));
  EXPECT_EQ(*sum.attrs.FindAs<DType>("T"), DType::kFloat32);
  EXPECT_EQ(graph->FindTensor("pair:3"), (Endpoint{2, 3}));
  EXPECT_TRUE(Throws(Code::kNotFound, "'pair:x'", [&] { graph->FindTensor("pair:x"); }));
  EXPECT_GT(account_.budget->usage(Use::kGraph).bytes, 3 * sizeof(Node));
}

TEST_F(GraphTest, AnOldPlaceholdersEmptyShapeIsUnknown) {
  for (const auto& [producer, rank] : {std::pair(21, -1), std::pair(22, 0)}) {
    const auto graph = Import(fmt::format("{} versions {{ producer: {} }}", kGraph, producer));
    EXPECT_EQ(graph->node(1).attrs.FindAs<PartialShape>("shape")->rank(), rank);
  }
}

TEST_F(GraphTest, RefusesBrokenGraphs) {
  const struct {
    const char *text, *message;
  } kCases[] = {
      {"node { name: 'a' op: 'A' } node { name: 'a' op: 'B' }", "two nodes are named 'a'"},
      {"node { name: 'a' op: 'A' input: 'b:1' }", "node 'a': its input 'b' does not exist"},
      {"node { name: 'a' op: 'A' input: '^b' }", "'b' does not exist"},
      {"node { name: 'a' op: 'A' input: 'a:-1' }", "'a:-1' does not exist"},
      {"node { name: 'a' }", "needs an op"},
      {"node { name: 'a' op: 'A' attr { key: 'k' value { list { i: 1 f: 1 } } } }", "attribute 'k'"},
  };
  for (const auto& c : kCases) EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Import(c.text); }));
}

TEST_F(GraphTest, ImportsIntoAGraph) {
  const auto base = Import(kGraph);
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "already has a node", [&] { Import(kGraph, *base); }));
  EXPECT_EQ(Import(kGraph, *Import(kGraph), {.uniquify_names = true})->node(3).name, "sum_1");
  EXPECT_EQ(Import(kGraph, *Import(kGraph), {.prefix = "x", .uniquify_prefix = true})->node(3).name, "x_1/sum");

  const auto both =
      Import(kGraph, *base,
             {.prefix = "p", .input_map = {{"x:0", {0, 0}}}, .control_map = {{"x", 2}}, .control_dependencies = {1}});
  EXPECT_EQ(base->size(), 3);
  EXPECT_EQ(base->FindNode("p/sum"), std::nullopt);
  EXPECT_EQ(both->FindNode("p/sum"), 3);
  EXPECT_EQ(both->node(3).inputs[0].node, 0);
  EXPECT_EQ(both->node(3).inputs[1].node, 5);
  EXPECT_THAT(both->node(3).control_inputs, ElementsAre(2));
  EXPECT_THAT(both->node(4).control_inputs, ElementsAre(1));

  const std::string serialized = SerializeGraphDef(*both);
  const auto again = ImportBytes(serialized);
  EXPECT_EQ(SerializeGraphDef(*again), serialized);
  EXPECT_EQ(again->node(4).device, "/cpu:0");
  EXPECT_EQ(*again->node(5).attrs.FindAs<std::string>("frame_name"), "p/loop");
}

TEST_F(GraphTest, FunctionsTakeEveryFormOfName) {
  EXPECT_THAT(FunctionInputs("'b', 'a:0', 'first:z:2', 'first:z', 'first', 'first:1', '^a', '^first'"),
              ElementsAre("-1::1", "-1::0", "0:z:2", "0:z:0", "0::0", "0::1", "^-1", "^0"));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "function 'f': node 'last': 'c'", [&] { FunctionInputs("'c'"); }));
  EXPECT_TRUE(Throws(Code::kNotFound, "'g'", [] { Graph().ParseFunction("g"); }));
}

TEST(AttrKey, DiffersWhenValuesDo) {
  const AttrValue values[] = {int64_t{0},
                              0.0F,
                              -0.0F,
                              false,
                              std::string(),
                              DType::kInvalid,
                              PartialShape(),
                              PartialShape(Shape()),
                              std::vector<std::string>{"ab", "c"},
                              std::vector<std::string>{"a", "bc"},
                              FunctionAttr{"f"},
                              PlaceholderAttr{"f"}};
  std::set<std::string> keys;
  for (const AttrValue& value : values) {
    AttrMap attrs;
    attrs.Set("a", value);
    std::string key, hinted;
    AppendKey(attrs, key);
    attrs.Set("_hint", true);
    AppendKey(attrs, hinted);
    EXPECT_EQ(key, hinted);
    EXPECT_TRUE(keys.insert(key).second) << AttrToString(value);
  }
}

TEST_F(GraphTest, NodesAreCountedBeforeTheyAreParsed) {
  if (!test::IsLongRun()) GTEST_SKIP() << "it needs a graph of 110 MB";
  ProtoWriter graph_def;
  for (int i = 0; i <= 10'000'000; ++i) graph_def.Bytes(1, ProtoWriter().Bytes(1, std::to_string(i)).bytes());
  const Account roomy{Budget::ForModel("roomy", size_t{2} << 30), Use::kGraph};
  const std::shared_ptr<const Blob> blob = Blob::Copy(roomy, graph_def.bytes());
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "more than 10000000 nodes",
                     [&] { ImportGraphDef({}, blob, blob->bytes(), roomy); }));
}

}  // namespace
}  // namespace plateau::core
