// What Plateau refuses because it could not give TensorFlow's value. The oracle can hold only answers that agree.
#include <gmock/gmock.h>

#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using testing::ElementsAre;

// Adds 10 to the first element.
std::string AddInPlace(GraphText& g, const std::string& x) {
  return g.FloatOp("y", "InplaceAdd", {x, g.IntConstant("i", {1}, {0}), g.Constant("v", {1}, {10})});
}

TEST(InplaceOp, LeavesTheCallersFeedAlone) {
  GraphText g;
  g.FloatOp("later", "Neg", {"x", "^" + AddInPlace(g, g.Placeholder("x"))});
  GraphSession session(g);
  const GraphSession::Feeds feeds = {{"x", FloatTensor({2}, {1, 2})}};
  EXPECT_THAT(session.Fetch(feeds, "y"), ElementsAre(11, 2));
  EXPECT_THAT(session.Fetch(feeds, "later"), ElementsAre(-11, -2));
  EXPECT_THAT(FloatsOf(feeds[0].second), ElementsAre(1, 2));
}

TEST(InplaceOp, IsRefusedWhereItsChangeWouldLastOrRace) {
  const struct {
    const char* input;
    const char* also_fetched;
    const char* message;
  } kCases[] = {
      {"constant", "y", "it would change a constant"},
      {"folded", "y", "it would change a constant"},
      {"variable/read", "y", "it would change a variable"},
      {"fresh", "unordered", "'unordered' may read the same tensor"},
      {"fresh", "unordered_alias", "'unordered_alias' may read the same tensor"},
      {"view", "fresh", "something else holds the tensor"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.message);
    GraphText g;
    g.FloatOp("folded", "Neg", {g.Constant("constant", {2}, {1, 2})});
    g.Variable("variable", "constant");
    g.FloatOp("unordered", "Neg", {g.FloatOp("fresh", "Neg", {g.Placeholder("x")})});
    g.FloatOp("view", "Reshape", {"fresh", g.IntConstant("shape", {1}, {2})});
    AddInPlace(g, c.input);
    g.FloatOp("unordered_alias", "Neg", {g.FloatOp("alias", "Identity", {"fresh"})});
    GraphSession session(g);
    session.Run({}, {}, {"variable/assign"});
    EXPECT_TRUE(Throws(Code::kUnimplemented, c.message, [&] {
      session.Run({{"x", FloatTensor({2}, {1})}}, {"y", c.also_fetched});
    }));
  }
}

TEST(FusedPadConv2D, IsRefusedWhereTensorFlowDisagreesWithItsParts) {
  GraphText g;
  g.FloatOp("y", "FusedPadConv2D",
            {g.Placeholder("x"), g.IntConstant("paddings", {4, 2}, {0}), g.Constant("w", {1, 1, 1, 1}, {2})},
            Attr("mode", "s: 'REFLECT'") + Attr("padding", "s: 'VALID'") + Attr("strides", "list { i: [1, 4, 4, 1] }"));
  GraphSession session(g);
  const auto convolve = [&](const core::Shape& shape) { return session.Fetch({{"x", FloatTensor(shape, {3})}}, "y"); };
  EXPECT_THAT(convolve({1, 3, 3, 1}), ElementsAre(6));
  EXPECT_TRUE(Throws(Code::kUnimplemented, "refused 2 images", [&] { convolve({2, 3, 3, 1}); }));
  EXPECT_TRUE(Throws(Code::kUnimplemented, "shifts windows", [&] { convolve({1, 3, 4, 1}); }));
}

std::string ScalarElements() {
  return Attr("output_types", "list { type: DT_FLOAT }") + Attr("output_shapes", "list { shape {} }");
}

std::string TextConstant(GraphText& g, std::string name, std::string_view shape, std::string_view text) {
  const std::string tensor =
      fmt::format("tensor {{ dtype: DT_STRING tensor_shape {{ {} }} string_val: '{}' }}", shape, text);
  return g.Node(std::move(name), "Const", {}, Attr("dtype", "type: DT_STRING") + Attr("value", tensor));
}

// A session in which "y" is the one element of `stage`, whose input is a dataset of the feed "x".
GraphSession WithStage(std::string_view stage, std::string_view shape, std::string_view text) {
  GraphText g;
  g.Node("source", "TensorDataset", {g.Placeholder("x")},
         Attr("Toutput_types", "list { type: DT_FLOAT }") + Attr("output_shapes", "list { shape {} }"));
  g.Node("stage", stage, {"source", TextConstant(g, "text", shape, text)}, ScalarElements());
  g.Node("y", "DatasetToSingleElement", {"stage"}, ScalarElements());
  return GraphSession(g);
}

TEST(AssertionOfStages, IsRefused) {
  for (const char* op : {"AssertNextDataset", "ExperimentalAssertNextDataset", "AssertPrevDataset"}) {
    GraphSession session = WithStage(op, "dim { size: 1 }", "Map");
    EXPECT_TRUE(Throws(Code::kUnimplemented, "checks the stages", [&] {
      session.Fetch({{"x", FloatTensor({}, {1})}}, "y");
    }));
  }
}

TEST(Snapshot, OfOtherElementsUnderTheSamePathIsRefused) {
  GraphSession session = WithStage("SnapshotDataset", "", "folder");
  const auto pass = [&](float x) { return session.Fetch({{"x", FloatTensor({}, {x})}}, "y"); };
  EXPECT_THAT(pass(1), ElementsAre(1));
  EXPECT_THAT(pass(1), ElementsAre(1));
  EXPECT_TRUE(Throws(Code::kUnimplemented, "saved other elements", [&] { pass(2); }));
}

}  // namespace
}  // namespace plateau::test
