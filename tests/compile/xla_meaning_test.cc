// What the oracle cannot show of functions with `jit_compile=True`.
#include <gmock/gmock.h>

#include "session/model.h"
#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

// Adds a node "y" that calls a function from int32 `a` and `b` to `result`, whose body is one node "n".
void CallOneNode(GraphText& g, const std::vector<std::string>& inputs, std::string_view node, std::string_view result,
                 bool is_compiled) {
  g.Node("y", "PartitionedCall", inputs,
         Attr("Tin", "list { type: [DT_INT32, DT_INT32] }") + Attr("Tout", "list { type: DT_INT32 }") +
             Attr("f", "func { name: 'F' }") + Attr("_XlaMustCompile", is_compiled ? "b: true" : "b: false"));
  g.Append(fmt::format(R"(library {{ function {{
    signature {{ name: 'F' input_arg {{ name: 'a' type: DT_INT32 }} input_arg {{ name: 'b' type: DT_INT32 }}
                 output_arg {{ name: 'c' type: DT_INT32 }} }}
    node_def {{ name: 'n' {} }}
    ret {{ key: 'c' value: 'n:{}:0' }} }} }})",
                       node, result));
}

std::string Int32Attr(std::string_view name) { return Attr(name, "type: DT_INT32"); }

TEST(XlaMeaning, RefusesASamplerOnlyInACompiledFunction) {
  for (const bool is_compiled : {false, true}) {
    GraphText g;
    CallOneNode(g, {g.IntConstant("x", {3}, {4}), g.IntConstant("seed", {2}, {1, 2})},
                "op: 'StatelessRandomPoisson' input: ['a', 'b', 'a']" + Int32Attr("T") + Int32Attr("Tseed") +
                    Int32Attr("Rtype") + Int32Attr("dtype"),
                "output", is_compiled);
    const auto compile = [&] { GraphSession(g).MakeCallable({"x"}, {"y"}); };
    if (is_compiled) {
      EXPECT_TRUE(Throws(Code::kUnimplemented, "StatelessRandomPoisson with jit_compile=True", compile));
    } else {
      EXPECT_NO_THROW(compile());
    }
  }
}

TEST(XlaMeaning, KeepsTheAnalysisOfRows) {
  const core::WorkingFolder folder;
  ModelText g;
  g.Node("x", "Placeholder", {}, Int32Attr("dtype") + Attr("shape", "shape { dim { size: -1 } dim { size: 2 } }"));
  g.Node("ids", "Transpose", {"x", g.IntConstant("order", {2}, {1, 0})}, Int32Attr("T"));
  CallOneNode(g, {g.IntConstant("table", {5}, {1}), "ids"},
              "op: 'Gather' input: ['a', 'b']" + Int32Attr("Tparams") + Int32Attr("Tindices"), "output", true);
  g.Signature("gathered", {"x"}, {"y"});
  g.Save("model");
  const core::Model model("model");
  EXPECT_NO_THROW(model.FindSignature("gathered").RequireRunnable());
  EXPECT_FALSE(model.FindSignature("gathered").definition().outputs[0].has_rows);
}

}  // namespace
}  // namespace plateau::test
