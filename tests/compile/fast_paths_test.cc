// That the passes which exist for speed apply. The oracle's `fused_kernels` checks their answers.
#include <gmock/gmock.h>

#include "tests/compile/same_outcome.h"

namespace plateau::test {
namespace {

using testing::ElementsAre;

GraphSession::Names StepsOfY(const GraphText& g, const core::Shape& x) {
  return GraphSession(g).Steps({{"x", Integers(x, 1)}}, {"y"});
}

std::string CastNode(GraphText& g, const std::string& value, const std::string& from, const std::string& to) {
  return g.Node(value + "/" + to, "Cast", {value}, Attr("SrcT", "type: " + from) + Attr("DstT", "type: " + to));
}

TEST(FastPaths, AFrozenLayerIsOneStep) {
  GraphText g;
  const std::string weights = g.FloatOp("read", "Identity", {g.Constant("w", {300, 300}, {1})});
  g.FloatOp("product", "MatMul", {g.Placeholder("x"), weights});
  g.Node("reads", "NoOp", {"^read", "^product"});
  g.FloatOp("y", "Identity", {g.FloatOp("active", "Relu", {"product"}), "^reads", "^w"});
  EXPECT_THAT(StepsOfY(g, {2, 300}), ElementsAre("_Dense"));
}

TEST(FastPaths, ALayerOfHalvesIsFusedAndKeepsEveryRounding) {
  for (const std::string half : {"DT_HALF", "DT_BFLOAT16"}) {
    GraphText g;
    const std::string dtype = Attr("T", "type: " + half);
    const auto narrow = [&](const std::string& value) { return CastNode(g, value, "DT_FLOAT", half); };
    g.Node("product", "MatMul", {narrow(g.Placeholder("x")), narrow(g.Constant("w", {1, 1}, {1}))}, dtype);
    g.Node("biased", "BiasAdd", {"product", narrow(g.Constant("b", {1}, {0x1p-13F}))}, dtype);
    g.FloatOp("y", "Identity", {CastNode(g, g.Node("active", "Relu", {"biased"}, dtype), half, "DT_FLOAT")});
    EXPECT_THAT(StepsOfY(g, {2, 1}), ElementsAre(testing::StartsWith("_RoundTo"), "_Dense", "_Formula"));
    EXPECT_THAT(GraphSession(g).Fetch({{"x", FloatTensor({1, 1}, {1 + 0x1p-12F})}}, "y"), ElementsAre(1));
    EXPECT_TRUE(ExpectSame(g, {{"x", FloatTensor({4, 1}, {0.1F, 1e-4F, -3, 7e4F})}}, "y", 0));
  }
}

TEST(FastPaths, GeluJoinsTheProductBeforeIt) {
  GraphText g;
  const std::string x = g.FloatOp("product", "MatMul", {g.Placeholder("x"), g.Constant("w", {3, 5}, {0.5})});
  g.FloatOp("erf", "Erf", {g.FloatOp("scaled", "RealDiv", {x, g.Constant("root", {}, {1.41421356F})})});
  g.FloatOp("y", "Mul",
            {g.FloatOp("halved", "Mul", {g.Constant("half", {}, {0.5}), x}),
             g.FloatOp("sum", "AddV2", {g.Constant("one", {}, {1}), "erf"})});
  EXPECT_THAT(StepsOfY(g, {2, 3}), ElementsAre("_Dense"));
}

TEST(FastPaths, ABiasJoinsItsProductAcrossAReshape) {
  GraphText g;
  g.FloatOp("product", "MatMul", {g.Placeholder("x"), g.Constant("w", {3, 5}, {0.5})});
  g.FloatOp("unfolded", "Reshape", {"product", g.IntConstant("sizes", {3}, {-1, 2, 5})});
  g.FloatOp("y", "BiasAdd", {"unfolded", g.Constant("b", {5}, {1})});
  EXPECT_THAT(StepsOfY(g, {6, 3}), ElementsAre("_Dense"));
}

TEST(FastPaths, AConvolutionInOneDimensionKeepsItsEpilogue) {
  GraphText g;
  g.FloatOp("sums", "Conv2D", {g.Placeholder("x"), g.Constant("w", {1, 3, 2, 5}, {1})},
            Attr("strides", "list { i: [1, 1, 1, 1] }") + Attr("padding", "s: 'SAME'"));
  g.FloatOp("y", "Relu", {g.FloatOp("squeezed", "Squeeze", {"sums"}, Attr("squeeze_dims", "list { i: [-3] }"))});
  EXPECT_THAT(StepsOfY(g, {2, 1, 9, 2}), ElementsAre("_Conv2D"));
}

TEST(FastPaths, BytesAreMultipliedAsBytes) {
  GraphText g;
  const std::string bytes = CastNode(g, g.Placeholder("x"), "DT_FLOAT", "DT_INT8");
  g.Node("y", "BatchMatMulV3", {bytes, bytes},
         Attr("Ta", "type: DT_INT8") + Attr("Tb", "type: DT_INT8") + Attr("Tout", "type: DT_INT32"));
  EXPECT_THAT(StepsOfY(g, {3, 3}), ElementsAre("Cast", "_ByteMatMul"));
}

TEST(FastPaths, ALoopGetsItsWeightsPacked) {
  GraphText g;
  const std::string frame = Attr("frame_name", "s: 'loop'"), constant = frame + Attr("is_constant", "b: true");
  g.FloatOp("weights", "Enter", {g.Constant("w", {1, 1}, {2})}, constant);
  g.FloatOp("limit", "Enter", {g.Constant("hundred", {}, {100})}, constant);
  g.FloatOp("state", "Merge", {g.FloatOp("start", "Enter", {g.Placeholder("x")}, frame), "next"}, Attr("N", "i: 2"));
  g.FloatOp("scalar", "Squeeze", {"state"});
  g.FloatOp("switch", "Switch",
            {"state", g.Node("goes_on", "LoopCond", {g.FloatOp("less", "Less", {"scalar", "limit"})})});
  g.FloatOp("next", "NextIteration", {g.FloatOp("product", "MatMul", {"switch:1", "weights"})});
  g.FloatOp("y", "Exit", {"switch"});
  const GraphSession::Feeds feeds = {{"x", FloatTensor({1, 1}, {3})}};
  GraphSession session(g);
  EXPECT_THAT(session.Fetch(feeds, "y"), ElementsAre(192));
  EXPECT_GT(session.Bytes(core::Use::kWeights), 0) << "only packed weights count as such here";
}

}  // namespace
}  // namespace plateau::test
