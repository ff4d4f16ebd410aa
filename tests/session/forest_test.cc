// What a model with a decision forest or protobuf descriptors may read, what it holds, and what its verdict is.
#include <gmock/gmock.h>

#include <filesystem>

#include "format/proto_writer.h"
#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using core::Obstacle;
using core::ProtoWriter;
using testing::ElementsAre;

auto Is(Obstacle::Kind kind, const std::string& part) {
  return testing::AllOf(testing::Field(&Obstacle::kind, kind),
                        testing::Field(&Obstacle::explanation, testing::HasSubstr(part)));
}

std::string Record(const ProtoWriter& node) {
  const auto size = static_cast<uint32_t>(node.bytes().size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof(size)) + node.bytes();
}

// One tree, a chain in which each split has a leaf on its failing side. It rounds a number down into [0, depth].
std::string Staircase(int depth) {
  const auto leaf = [](int value) {
    return Record(ProtoWriter().Bytes(2, ProtoWriter().Fixed(1, static_cast<float>(value)).bytes()));
  };
  std::string nodes("BS\0\0\0\0\0\0", 8);
  for (int step = 0; step < depth; ++step) {
    const std::string at_least =
        ProtoWriter().Bytes(2, ProtoWriter().Fixed(1, static_cast<float>(step + 1)).bytes()).Take();
    nodes += Record(ProtoWriter().Bytes(3, ProtoWriter().Int(2, 0).Bytes(3, at_least).bytes())) + leaf(step);
  }
  return nodes + leaf(depth);
}

class Forests : public testing::Test {
 protected:
  Forests() {
    const auto empty = [&](const std::string& name, std::string_view dtype, std::string_view dims) {
      return g.Node(name, "Const", {},
                    Attr("dtype", fmt::format("type: {}", dtype)) +
                        Attr("value", fmt::format("tensor {{ dtype: {} tensor_shape {{ {} }} }}", dtype, dims)));
    };
    const std::string vector = "dim {}", matrix = "dim {} dim {}", splits = empty("splits", "DT_INT64", vector);
    g.Node("y", "SimpleMLInferenceOpWithHandle",
           {g.Placeholder("x"), empty("booleans", "DT_FLOAT", matrix), empty("categories", "DT_INT32", matrix),
            empty("items", "DT_INT32", vector), splits, splits, g.Node("forest", "SimpleMLCreateModelResource", {})},
           Attr("dense_output_dim", "i: 1"));
    g.Signature("serving_default", {"x"}, {"y"});
  }

  void LoadForestFrom(const std::string& place, const std::string& nodes) {
    folder.Write(place + "/header.pb", ProtoWriter().Bytes(1, "RANDOM_FOREST").Int(2, 2).Int(5, 0).bytes());
    folder.Write(place + "/data_spec.pb", ProtoWriter().Bytes(1, ProtoWriter().Int(1, 1).bytes()).bytes());
    folder.Write(place + "/random_forest_header.pb",
                 ProtoWriter().Int(1, 1).Int(2, 1).Bytes(7, "BLOB_SEQUENCE").bytes());
    folder.Write(place + "/nodes-00000-of-00001", nodes);
    g.InitOp(g.Node("load", "SimpleMLLoadModelFromPathWithHandle", {"forest", g.Text("path", place)}));
  }
  const core::Signature& Load(std::string_view key = "serving_default") {
    g.Save("model");
    return model.emplace("model", core::ModelOptions{.is_quiet = true, .survives_failure = true}).FindSignature(key);
  }

  core::WorkingFolder folder;
  ModelText g;
  std::optional<core::Model> model;
};

TEST_F(Forests, OfAnyDepthAreChargedAsWeightsAndOutliveTheirFiles) {
  constexpr int kDepth = 50'000;
  LoadForestFrom("model/assets", Staircase(kDepth));
  const core::Signature& signature = Load();
  EXPECT_TRUE(signature.verdict().runs());
  std::filesystem::remove_all("model");

  for (const int64_t rows : {3, 70}) {
    const core::Tensor x = FloatTensor({rows, 1}, {-1, 1e9, 777.5}), *input = &x;
    core::Tensor y;
    signature.Run({&input, 1}, {&y, 1});
    EXPECT_EQ(FloatsOf(y), FloatsOf(FloatTensor({rows, 1}, {0, kDepth, 777})));
  }
  const std::shared_ptr<core::Budget> budget = model->session().budget();
  const size_t nodes = 2 * kDepth + 1, weights = budget->usage(core::Use::kWeights).bytes;
  EXPECT_GT(weights, 16 * nodes);
  EXPECT_LT(weights, 20 * nodes);
  model.reset();
  EXPECT_EQ(budget->usage(core::Use::kWeights).bytes, 0);
}

TEST_F(Forests, WhoseLabelHasMoreCategoriesThanNamesAreRefused) {
  LoadForestFrom("model/assets", Staircase(1));
  const std::string categories = ProtoWriter().Int(2, 100'000).Entry(7, "<OOD>", "").Take();
  folder.Write("model/assets/header.pb", ProtoWriter().Bytes(1, "RANDOM_FOREST").Int(2, 1).Int(5, 0).bytes());
  folder.Write("model/assets/data_spec.pb",
               ProtoWriter().Bytes(1, ProtoWriter().Int(1, 4).Bytes(6, categories).bytes()).bytes());
  Load();
  EXPECT_THAT(
      model->load_verdict().obstacles,
      ElementsAre(testing::Field(&Obstacle::explanation, testing::HasSubstr("100000 categories, and names 1"))));
}

TEST_F(Forests, ThatNothingLoadsCannotRun) {
  EXPECT_THAT(Load().verdict().obstacles, ElementsAre(Is(Obstacle::Kind::kState, "the decision forest 'forest'")));
}

TEST_F(Forests, ThatGoByNameAreFollowedToo) {
  LoadForestFrom("model/assets", Staircase(3));
  const auto named = [](const std::string& name) { return Attr("model_identifier", "s: '" + name + "'"); };
  g.Node("load_by_name", "SimpleMLLoadModelFromPath", {"path"}, named("a"));
  g.Signature("by_name", {"x"},
              {g.Node("z", "SimpleMLInferenceOp", {"x", "booleans", "categories", "items", "splits", "splits"},
                      named("a") + Attr("dense_output_dim", "i: 1"))});
  const core::Signature& signature = Load("by_name");
  EXPECT_THAT(signature.verdict().obstacles, ElementsAre(Is(Obstacle::Kind::kState, "serving:a'")));
  const std::string load = "load_by_name";
  model->session().Run(model->session().graph()->FindCall({}, {}, {&load, 1}).spec(), {}, {});
  EXPECT_TRUE(signature.verdict().runs());
}

TEST_F(Forests, ThatAreCutShortNameTheFile) {
  LoadForestFrom("model/assets", Staircase(3).substr(0, 50));
  Load();
  EXPECT_THAT(model->load_verdict().obstacles,
              ElementsAre(Is(Obstacle::Kind::kFile, "nodes-00000-of-00001: a node is cut")));
}

TEST_F(Forests, AreNotReadFromOutsideTheModel) {
  LoadForestFrom("elsewhere", Staircase(3));
  Load();
  EXPECT_THAT(model->load_verdict().obstacles, ElementsAre(Is(Obstacle::Kind::kFile, "may not read")));
}

TEST_F(Forests, NorAreDescriptors) {
  folder.Write("types.pb", "");
  g.Signature("decode", {"messages"},
              {g.Node("sizes", "DecodeProtoV2", {g.Placeholder("messages", "DT_STRING")},
                      Attr("message_type", "s: 'Test'") + Attr("descriptor_source", "s: 'types.pb'") +
                          Attr("field_names", "list { s: 'a' }") + Attr("output_types", "list { type: DT_FLOAT }"))});
  EXPECT_THAT(Load("decode").verdict().obstacles, ElementsAre(Is(Obstacle::Kind::kGraph, "may not read")));
}

}  // namespace
}  // namespace plateau::test
