// A plan grows in step with its graph.
#include <gmock/gmock.h>

#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

GraphText WideSplit(int size) {
  GraphText g;
  g.FloatOp("parts", "Split", {g.IntConstant("axis", {}, {1}), g.Placeholder("x")},
            Attr("num_split", fmt::format("i: {}", size)));
  std::vector<std::string> parts;
  for (int i = 0; i < size; ++i) {
    const std::string n = std::to_string(i);
    parts.push_back(g.FloatOp("square" + n, "Square", {g.FloatOp("negated" + n, "Neg", {"parts:" + n})}));
  }
  parts.emplace_back("axis");
  g.FloatOp("y", "ConcatV2", parts, Attr("N", fmt::format("i: {}", size)));
  return g;
}

// "y" is x on the branch that the constant `is_taken` chooses, and depends on that only by control edges.
GraphText ChainOfControls(int size, bool is_taken = true) {
  GraphText g;
  g.FloatOp("choice", is_taken ? "Equal" : "NotEqual",
            {g.FloatOp("size", "Sum", {g.Placeholder("x"), g.IntConstant("axes", {2}, {0, 1})}), "size"});
  std::string last = g.FloatOp("branch", "Switch", {"x", "choice"}) + ":1", guard = "^branch";
  for (int i = 0; i < size; ++i) {
    last = g.FloatOp("step" + std::to_string(i), "Abs", {last, guard});
    guard = "^" + g.Node("guard" + std::to_string(i), "NoOp", {"^" + last, guard});
  }
  g.FloatOp("y", "Identity", {"x", guard});
  return g;
}

size_t PlanBytes(const GraphText& graph, int size) {
  GraphSession session(graph);
  EXPECT_THAT(session.Fetch({{"x", FloatTensor({1, size}, {1})}}, "y"), testing::Each(1));
  return session.Bytes(core::Use::kPlans);
}

TEST(Scaling, OfAWideSplit) { EXPECT_LT(PlanBytes(WideSplit(800), 800), 5 * PlanBytes(WideSplit(200), 200)); }

TEST(Scaling, OfAChainOfControlEdges) {
  EXPECT_LT(PlanBytes(ChainOfControls(800), 1), 5 * PlanBytes(ChainOfControls(200), 1));
  GraphSession not_taken(ChainOfControls(50, /*is_taken=*/false));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "not taken", [&] {
    not_taken.Fetch({{"x", FloatTensor({1, 1}, {1})}}, "y");
  }));
}

}  // namespace
}  // namespace plateau::test
