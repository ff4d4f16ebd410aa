// Ops and dtypes for which the oracle has no answer of TensorFlow's, or not the one that Plateau gives.
#include <gmock/gmock.h>

#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using testing::ElementsAre;

std::string Parts(std::string_view list) { return Attr("fused_ops", fmt::format("list {{ s: [{}] }}", list)); }

TEST(ForeignFusion, OfADenseLayerIsOneStepAgain) {
  GraphText g;
  g.FloatOp("y", "_FusedMatMul",
            {g.Placeholder("x"), g.Constant("w", {2, 2}, {1, 2, 3, 4}), g.Constant("b", {2}, {1, -100})},
            Attr("num_args", "i: 1") + Parts("'BiasAdd', 'Relu'"));
  GraphSession session(g);
  const GraphSession::Feeds feeds = {{"x", FloatTensor({1, 2}, {1, 1})}};
  EXPECT_THAT(session.Steps(feeds, {"y"}), ElementsAre("_Dense"));
  EXPECT_THAT(session.Fetch(feeds, "y"), ElementsAre(5, 0));
}

TEST(ForeignFusion, OfADepthwiseConvolution) {
  GraphText g;
  g.FloatOp("y", "_FusedDepthwiseConv2dNative",
            {g.Placeholder("x"), g.Constant("w", {1, 2, 2, 1}, {1, 2, 3, 4}), g.Constant("b", {2}, {1, 0})},
            Attr("num_args", "i: 1") + Parts("'BiasAdd', 'Relu6'") + Attr("padding", "s: 'VALID'") +
                Attr("strides", "list { i: [1, 1, 1, 1] }"));
  EXPECT_THAT(GraphSession(g).Fetch({{"x", FloatTensor({1, 1, 2, 2}, {1, 2, 1})}}, "y"), ElementsAre(5, 6));
}

TEST(ForeignFusion, OfABatchNormWithASideInput) {
  GraphText g;
  g.FloatOp("y", "_FusedBatchNormEx",
            {g.Placeholder("x"), g.Constant("scale", {2}, {4}), g.Constant("offset", {2}, {1}),
             g.Constant("mean", {2}, {2, 9}), g.Constant("variance", {2}, {3}), "x"},
            Floats("U") + Attr("num_side_inputs", "i: 1") + Attr("activation_mode", "s: 'Relu'") +
                Attr("is_training", "b: false") + Attr("epsilon", "f: 1"));
  GraphSession session(g);
  const GraphSession::Feeds feeds = {{"x", FloatTensor({1, 1, 1, 2}, {5})}};
  EXPECT_THAT(session.Fetch(feeds, "y"), ElementsAre(testing::FloatEq(12), 0));
  EXPECT_THAT(session.Fetch(feeds, "y:1"), ElementsAre(2, 9));
}

TEST(ForeignFusion, WithAnUnknownPartOrTooFewInputsIsRefused) {
  GraphText g;
  g.Placeholder("x");
  g.FloatOp("unknown", "_FusedMatMul", {"x", "x", "x"}, Attr("num_args", "i: 1") + Parts("'BiasAdd', 'Novel'"));
  g.FloatOp("short", "_FusedMatMul", {"x", "x"}, Attr("num_args", "i: 0") + Parts("'BiasAdd'"));
  GraphSession session(g);
  EXPECT_TRUE(Throws(Code::kUnimplemented, "[BiasAdd, Novel]", [&] { session.MakeCallable({"x"}, {"unknown"}); }));
  EXPECT_TRUE(Throws(Code::kUnimplemented, "[BiasAdd]", [&] { session.MakeCallable({"x"}, {"short"}); }));
}

TEST(PrivateOp, IsRefusedInAModel) {
  GraphText g;
  g.Node("y", "_PackMatrix", {g.Placeholder("x")});
  EXPECT_TRUE(Throws(Code::kUnimplemented, "_PackMatrix: the op is not supported",
                     [&] { GraphSession(g).MakeCallable({"x"}, {"y"}); }));
}

TEST(LackedDType, IsRefusedByNameWhenCompiling) {
  GraphText g;
  g.Node("narrow", "Cast", {g.Placeholder("x")}, Floats("SrcT") + Attr("DstT", "type: DT_INT4"));
  g.Node("bits", "Bitcast", {"x"}, Floats() + Attr("type", "type: DT_INT4"));
  GraphSession session(g);
  EXPECT_TRUE(Throws(Code::kUnimplemented, "int4", [&] { session.MakeCallable({"x"}, {"narrow"}); }));
  EXPECT_TRUE(Throws(Code::kUnimplemented, "dtype int4", [&] { session.MakeCallable({"x"}, {"bits"}); }));
}

TEST(RestoredIterator, FailsOnlyWhenRead) {
  const std::string spec = Attr("output_types", "list { type: DT_FLOAT }") + Attr("output_shapes", "list { shape {} }");
  GraphText g;
  g.Node("iterator", "IteratorV2", {}, spec + Attr("shared_name", "s: ''") + Attr("container", "s: ''"));
  g.Node("restore", "DeserializeIterator", {"iterator", g.Node("state", "OptionalNone", {})});
  g.Node("next", "IteratorGetNext", {"iterator"}, spec);
  GraphSession session(g);
  session.Run({}, {}, {"restore"});
  EXPECT_TRUE(Throws(Code::kUnimplemented, "saved in a checkpoint", [&] { session.Fetch({}, "next"); }));
}

}  // namespace
}  // namespace plateau::test
