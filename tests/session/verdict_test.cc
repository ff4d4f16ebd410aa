// What a signature says of itself before it runs: whether it can, which inputs have defaults, and which outputs have
// rows.
#include <gmock/gmock.h>

#include <filesystem>
#include <map>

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

auto IsObstacle(Obstacle::Kind kind, const std::string& part) {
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
              {g.Node("tokens", "Addons>SkipGramGenerateCandidates", {g.Node("trees", "SimpleMLModelTrainer", {x})})});
  Load();
  EXPECT_THAT(Obstacles("plain"), IsEmpty());
  EXPECT_THAT(Obstacles("variable"), ElementsAre(IsObstacle(Obstacle::Kind::kState, "the variable 'bias'")));
  EXPECT_THAT(Obstacles("table"), ElementsAre(IsObstacle(Obstacle::Kind::kState, "tables_initializer")));
  EXPECT_THAT(Obstacles("placeholder"), ElementsAre(IsObstacle(Obstacle::Kind::kGraph, "'keep_prob'")));
  EXPECT_THAT(Obstacles("op"),
              testing::UnorderedElementsAre(IsObstacle(Obstacle::Kind::kOp, "tensorflow-addons"),
                                            IsObstacle(Obstacle::Kind::kOp, "tensorflow-decision-forests")));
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
  EXPECT_THAT(Obstacles(""), ElementsAre(IsObstacle(Obstacle::Kind::kState, "model.export")));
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

TEST_F(Verdicts, PassOverABranchThatTheDefaultOfAnInputDoesNotTake) {
  const std::string bools = Attr("dtype", "type: DT_BOOL");
  g.Variable("steps", g.Placeholder("x"));
  const auto sign = [&](const std::string& key, const std::string& flag, const std::string& defaults = "") {
    const std::string branch = g.FloatOp(key + "/switch", "Switch", {"x", flag});
    const std::string training = g.FloatOp(key + "/training", "Identity", {branch + ":1"});
    const std::string read = g.Node(key + "/read", "ReadVariableOp", {"steps", "^" + training}, Floats("dtype"));
    g.Signature(key, {flag, "x"}, {g.FloatOp(key + "/y", "Merge", {branch, read}, Attr("N", "i: 2"))}, defaults);
  };
  for (const std::string value : {"false", "true"}) {
    g.Node(value, "Const", {}, bools + Attr("value", "tensor { dtype: DT_BOOL bool_val: " + value + " }"));
    sign("graph_" + value, g.Node("or_" + value, "PlaceholderWithDefault", {value}, bools + Attr("shape", "shape {}")));
    sign("signature_" + value, g.Placeholder("flag_" + value, "DT_BOOL"),
         "defaults { key: 'flag_" + value + "' value { dtype: DT_BOOL bool_val: " + value + " } }");
  }
  sign("required", "flag_false");
  Load();
  for (const char* key : {"graph_false", "signature_false"}) {
    EXPECT_THAT(Obstacles(key), IsEmpty());
    const std::vector inputs = {core::Tensor(), FloatTensor({1}, {3})};
    EXPECT_THAT(FloatsOf(model->FindSignature(key).Call(inputs)[0].tensor), ElementsAre(3));
  }
  for (const char* key : {"graph_true", "signature_true", "required"})
    EXPECT_THAT(Obstacles(key),
                ElementsAre(IsObstacle(Obstacle::Kind::kState, "'steps'. Export the model with a saver")));
}

class IteratorVerdicts : public Verdicts {
 protected:
  IteratorVerdicts() {
    const std::string shapes = Attr("output_shapes", "list { shape { unknown_rank: true } }");
    const std::string spec = Attr("output_types", "list { type: DT_FLOAT }") + shapes;
    g.Node("rows", "IteratorV2", {}, spec + Attr("shared_name", "s: ''") + Attr("container", "s: ''"));
    g.Node("data", "TensorDataset", {g.Constant("one", {1}, {1})},
           Attr("Toutput_types", "list { type: DT_FLOAT }") + shapes);
    g.Node("start", "MakeIterator", {"data", "rows"});
    g.Signature("serving_default", {}, {g.Node("next", "IteratorGetNext", {"rows"}, spec)});
  }
};

TEST_F(IteratorVerdicts, WaitForTheHostToStartIt) {
  Load();
  EXPECT_THAT(Obstacles(""), ElementsAre(IsObstacle(Obstacle::Kind::kState, "the iterator 'rows'")));
  RunTarget("start");
  EXPECT_THAT(Obstacles(""), IsEmpty());
  EXPECT_THAT(FloatsOf(model->FindSignature("").Call({})[0].tensor), ElementsAre(1));
}

TEST_F(IteratorVerdicts, LetTheInitOpStartIt) {
  g.InitOp("start");
  EXPECT_NO_THROW(Load().RequireServable());
}

TEST_F(IteratorVerdicts, LetAnotherSignatureStartIt) {
  g.Signature("rewind", {}, {g.FloatOp("done", "Identity", {"one", "^start"})});
  EXPECT_NO_THROW(Load().RequireServable());
}

// Adds the table "prices", made by `op`, and one key for it. Returns the attributes of the ops that use them.
std::string AddPricesAndKeys(ModelText& g, const std::string& op) {
  g.Node("prices", op, {}, Attr("key_dtype", "type: DT_STRING") + Floats("value_dtype"));
  g.Node("keys", "Const", {},
         Attr("dtype", "type: DT_STRING") +
             Attr("value", "tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: 'a' }"));
  return Floats("Tout") + Attr("Tin", "type: DT_STRING");
}

TEST_F(Verdicts, CountOnlyWhatTheSameRunPutsInAnAnonymousTable) {
  const std::string types = AddPricesAndKeys(g, "AnonymousHashTable");
  g.InitOp(g.Node("fill", "LookupTableImportV2", {"prices", "keys", g.Constant("five", {1}, {5})}, types));
  g.Constant("none", {}, {-1});
  g.Signature("unfilled", {}, {g.Node("a", "LookupTableFindV2", {"prices", "keys", "none"}, types)});
  g.Signature("filled", {}, {g.Node("b", "LookupTableFindV2", {"prices", "keys", "none", "^fill"}, types)});
  Load();
  EXPECT_THAT(Obstacles("unfilled"), ElementsAre(IsObstacle(Obstacle::Kind::kState, "experimental_is_anonymous")));
  EXPECT_THAT(Obstacles("filled"), IsEmpty());
  EXPECT_THAT(FloatsOf(model->FindSignature("filled").Call({})[0].tensor), ElementsAre(5));
}

TEST_F(Verdicts, NameACheckpointWhoseShapesTheGraphDoesNotAdmit) {
  const auto texts = [&](const std::string& name, const std::string& value) {
    return g.Node(
        name, "Const", {},
        Attr("dtype", "type: DT_STRING") +
            Attr("value", "tensor { dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: '" + value + "' }"));
  };
  const std::string dtypes = Attr("dtypes", "list { type: DT_FLOAT }");
  g.Node("save", "SaveV2",
         {g.Text("prefix", "model/variables/variables"), texts("names", "w"), texts("slices", ""),
          g.Constant("weights", {4, 2}, {1})},
         dtypes);
  g.Node("saved", "RestoreV2", {"prefix", "names", "slices"}, dtypes);
  const std::string three_by_two = "dim { size: 3 } dim { size: 2 }";
  std::vector<std::string> assignments;
  for (const auto& [name, shape] : std::map<std::string, std::string>{{"other", three_by_two},
                                                                      {"same", "dim { size: 4 } dim { size: 2 }"},
                                                                      {"partial", "dim { size: -1 } dim { size: 2 }"},
                                                                      {"unknown", "unknown_rank: true"}}) {
    g.Node(name, "VarHandleOp", {}, Floats("dtype") + Attr("shape", "shape { " + shape + " }"));
    assignments.push_back("^" + g.Node(name + "/assign", "AssignVariableOp", {name, "saved"}, Floats("dtype")));
    g.Signature(name, {}, {g.Node(name + "/read", "ReadVariableOp", {name}, Floats("dtype"))});
  }
  g.Node("resizable", "VariableV2", {}, Floats("dtype") + Attr("shape", "shape { " + three_by_two + " }"));
  assignments.push_back("^" +
                        g.FloatOp("resize", "Assign", {"resizable", "saved"}, Attr("validate_shape", "b: false")));
  g.Signature("resizable", {}, {g.FloatOp("negated", "Neg", {"resizable"})});
  g.RestoreOp(g.Node("restore", "NoOp", assignments), "prefix");
  std::filesystem::create_directories("model/variables");
  Load({.session = {.file_roots = {std::filesystem::current_path()}}, .is_quiet = true});
  RunTarget("save");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'other' the shape [4, 2]", [&] { Load().RequireServable(); }));
  for (const char* key : {"same", "partial", "unknown", "resizable"}) EXPECT_THAT(Obstacles(key), IsEmpty()) << key;
}

// A run by feeds and fetches, as through the C API, has no signature to ask.
TEST_F(Verdicts, HoldBackATableThatLacksItsCheckpointUntilTheHostFillsIt) {
  const std::string types = AddPricesAndKeys(g, "MutableHashTableV2");
  g.Node("insert", "LookupTableInsertV2", {"prices", "keys", g.Constant("five", {1}, {5})}, types);
  g.RestoreOp(g.Node("restore", "LookupTableImportV2", {"prices", "keys", "five"}, types), g.Text("prefix", ""));
  const std::string price =
      g.Node("price", "LookupTableFindV2", {"prices", "keys", g.Constant("none", {}, {-1})}, types);
  const auto look_up = [&] {
    core::Tensor result;
    model->session().Run(model->session().graph()->FindCall({}, {&price, 1}, {}).spec(), {}, {&result, 1});
    return FloatsOf(result);
  };
  for (const bool init_op_opens_it : {false, true}) {
    if (init_op_opens_it) g.InitOp(price);
    for (const char* target : {"restore", "insert"}) {
      Load();
      EXPECT_TRUE(Throws(Code::kFailedPrecondition, "without its checkpoint", [&] { look_up(); }));
      RunTarget(target);
      EXPECT_THAT(look_up(), ElementsAre(5));
    }
  }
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
              ElementsAre(IsObstacle(Obstacle::Kind::kFile, "words.txt")));
  EXPECT_THAT(Obstacles(""), ElementsAre(IsObstacle(Obstacle::Kind::kOp, "Frobnicate")));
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
