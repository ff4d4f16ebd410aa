// What a signature says of itself before it runs: whether it can, which inputs have defaults, and which outputs have
// rows.
#include <gmock/gmock.h>

#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using core::Obstacle;
using testing::AllOf;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

auto Is(Obstacle::Kind kind, const std::string& part) {
  return AllOf(Field(&Obstacle::kind, kind), Field(&Obstacle::explanation, HasSubstr(part)));
}

class Verdicts : public testing::Test {
 protected:
  const core::Model& Load(const core::ModelOptions& options = {.is_quiet = true}) {
    g.Save("model");
    return model.emplace("model", options);
  }
  std::vector<Obstacle> Obstacles(std::string_view key) const { return model->FindSignature(key).verdict().obstacles; }
  void RunTarget(const std::string& node) const {
    model->session().Run(model->session().graph()->FindCall({}, {}, {&node, 1}).spec(), {}, {});
  }

  core::WorkingFolder folder;
  ModelText g;
  std::optional<core::Model> model;
};

TEST_F(Verdicts, FollowOnlyWhatEachSignatureReaches) {
  const std::string x = g.Placeholder("x");
  g.Signature("plain", {x}, {g.FloatOp("negated", "Neg", {x})});
  g.Signature("variable", {x}, {g.FloatOp("sum", "AddV2", {x, g.Variable("bias", x) + "/read"})});
  g.Signature("table", {"words"}, {g.Vocabulary("ids", g.Text("path", "none"), g.Placeholder("words", "DT_STRING"))});
  g.Signature("placeholder", {x}, {g.FloatOp("dropped", "Mul", {x, g.Placeholder("keep_prob")})});
  g.Signature("op", {x},
              {g.Node("tokens", "TFText>FastWordpieceTokenize", {g.Node("trees", "SimpleMLInferenceOp", {x})})});
  Load();
  EXPECT_THAT(Obstacles("plain"), IsEmpty());
  EXPECT_THAT(Obstacles("variable"), ElementsAre(Is(Obstacle::Kind::kState, "the variable 'bias'")));
  EXPECT_THAT(Obstacles("table"), ElementsAre(Is(Obstacle::Kind::kState, "tables_initializer")));
  EXPECT_THAT(Obstacles("placeholder"), ElementsAre(Is(Obstacle::Kind::kGraph, "'keep_prob'")));
  EXPECT_THAT(Obstacles("op"), testing::UnorderedElementsAre(Is(Obstacle::Kind::kOp, "tensorflow-text"),
                                                             Is(Obstacle::Kind::kOp, "tensorflow-decision-forests")));
}

TEST_F(Verdicts, ChangeWhenTheHostRunsAnInitializer) {
  g.Signature("serving_default", {}, {g.Variable("bias", g.Constant("one", {1}, {1})) + "/read"});
  EXPECT_TRUE(Throws(Code::kFailedPrecondition, "'bias'", [&] { Load().RequireServable(); }));
  RunTarget("bias/assign");
  EXPECT_THAT(Obstacles(""), IsEmpty());
}

TEST_F(Verdicts, AdviseModelExportWhereAnObjectsVariableWasNotSaved) {
  g.Signature("serving_default", {}, {g.Variable("seed_state", g.Constant("one", {1}, {1})) + "/read"});
  g.AddObjectGraph();
  Load();
  EXPECT_THAT(Obstacles(""), ElementsAre(Is(Obstacle::Kind::kState, "model.export")));
}

TEST_F(Verdicts, AllowASignatureToFillWhatItReads) {
  g.Variable("last", g.Placeholder("x"));
  g.Signature("serving_default", {"x"}, {g.Node("again", "ReadVariableOp", {"last", "^last/assign"}, Floats("dtype"))});
  EXPECT_THAT(FloatsOf(Load().FindSignature("").Call(std::vector{FloatTensor({1}, {3})})[0].tensor), ElementsAre(3));
  EXPECT_THAT(Load().FindSignature("").verdict().obstacles, IsEmpty());
}

TEST_F(Verdicts, PassOverABranchThatAConstantRulesOut) {
  g.Node("never", "Const", {},
         Attr("dtype", "type: DT_BOOL") + Attr("value", "tensor { dtype: DT_BOOL bool_val: false }"));
  g.FloatOp("switch", "Switch", {g.Placeholder("x"), "never"});
  g.Variable("moving_mean", "x");
  g.Node("read", "ReadVariableOp", {"moving_mean", "^" + g.FloatOp("training", "Identity", {"switch:1"})},
         Floats("dtype"));
  g.Signature("serving_default", {"x"}, {g.FloatOp("y", "Merge", {"switch:0", "read"}, Attr("N", "i: 2"))});
  EXPECT_THAT(Load().FindSignature("").verdict().obstacles, IsEmpty());
}

TEST_F(Verdicts, NameAnAssetThatOnlyARunReads) {
  const std::string strings = Attr("dtype", "type: DT_STRING");
  g.Node("path", "VarHandleOp", {}, strings + Attr("shape", "shape {}") + Attr("shared_name", "s: 'path'"));
  g.InitOp(g.Node("init", "AssignVariableOp", {"path", g.Asset("prices.csv")}, strings));
  g.Signature("prices", {}, {g.Node("text", "ReadFile", {g.Node("read", "ReadVariableOp", {"path"}, strings)})});
  g.Signature("serving_default", {g.Placeholder("x")}, {"x"});
  EXPECT_TRUE(Throws(Code::kNotFound, "assets/prices.csv is missing", [&] { Load().RequireServable(); }));
  EXPECT_THAT(Obstacles(""), IsEmpty());
  folder.Write("model/assets/prices.csv", "1");
  EXPECT_NO_THROW(Load().RequireServable());
}

TEST_F(Verdicts, StillJudgeTheOpsOfAModelThatCannotInitialise) {
  const std::string ids = g.Vocabulary("ids", g.Asset("words.txt"), g.Placeholder("words", "DT_STRING"));
  g.InitOp("ids/fill");
  g.Signature("serving_default", {"words"}, {g.Node("y", "Frobnicate", {ids})});
  EXPECT_TRUE(Throws(Code::kNotFound, "words.txt", [&] { Load(); }));
  EXPECT_THAT(Load({.is_quiet = true, .survives_failure = true}).load_verdict().obstacles,
              ElementsAre(Is(Obstacle::Kind::kFile, "words.txt")));
  EXPECT_THAT(Obstacles(""), ElementsAre(Is(Obstacle::Kind::kOp, "Frobnicate")));
}

TEST_F(Verdicts, AnInputHasADefaultFromTheSignatureOrFromTheGraph) {
  g.Node("in_graph", "PlaceholderWithDefault", {g.Constant("ten", {1}, {10})},
         Floats("dtype") + Attr("shape", "shape { unknown_rank: true }"));
  g.FloatOp("sum", "AddN", {"in_graph", g.Placeholder("in_signature"), g.Placeholder("needed")}, Attr("N", "i: 3"));
  g.Signature(
      "serving_default", {"in_graph", "in_signature", "needed"}, {"sum"},
      "defaults { key: 'in_signature' value { dtype: DT_FLOAT tensor_shape { dim { size: 1 } } float_val: 200 } }");
  const core::Signature& signature = Load().FindSignature("");
  const auto has_default = [](bool has) { return Field(&core::TensorSpec::has_default, has); };
  EXPECT_THAT(signature.definition().inputs, ElementsAre(has_default(true), has_default(true), has_default(false)));
  std::vector<core::Tensor> inputs(3);
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "input 'needed' is missing", [&] { signature.Call(inputs); }));
  inputs[2] = FloatTensor({1}, {3});
  EXPECT_THAT(FloatsOf(signature.Call(inputs)[0].tensor), ElementsAre(213));
}

TEST_F(Verdicts, AnOutputHasNoRowsIfItsLengthFollowsFromValues) {
  g.FloatOp("distinct", "Unique", {g.Placeholder("x")});
  g.Signature(
      "serving_default", {"x"},
      {g.FloatOp("a_each", "Neg", {"x"}), g.FloatOp("b_distinct", "Neg", {"distinct"}),
       g.Node("c_places", "Identity", {"distinct:1"}, Attr("T", "type: DT_INT32")), g.Constant("d_classes", {3}, {1})});
  const auto has_rows = [](bool has) { return Field(&core::TensorSpec::has_rows, has); };
  EXPECT_THAT(Load().FindSignature("").definition().outputs,
              ElementsAre(has_rows(true), has_rows(false), has_rows(true), has_rows(false)));
}

}  // namespace
}  // namespace plateau::test
