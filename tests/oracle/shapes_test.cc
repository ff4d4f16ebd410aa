// The ops' rules for shapes, against the shapes that TensorFlow's runs gave.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "compile/shape_inference.h"
#include "format/tensor_proto.h"
#include "graph/import.h"
#include "ops/registry.h"
#include "tests/oracle/recording.h"

namespace plateau::core::oracle {
namespace {

const Account kAccount{Budget::Process(), Use::kGraph};

struct Tally {
  int results = 0;
  int exact = 0;
};

// How much of a feed the copy of a graph is told.
enum class Told { kValue, kShape, kSomeOfShape };

// Makes a fed node a constant or a placeholder that says what is told of it.
void Tell(Told told, const RecordedTensor& feed, std::mt19937& random, Node& node) {
  node = {.name = node.name, .op = "Placeholder"};
  node.attrs.Set("dtype", feed.dtype);
  if (told == Told::kValue && (feed.dtype == DType::kInt32 || feed.dtype == DType::kInt64)) {
    const auto blob = Blob::Copy(kAccount, EncodeTensor(Tensor::Borrow(feed.dtype, feed.shape, feed.data.data())));
    node.op = "Const";
    return node.attrs.Set("value", TensorAttr{blob, blob->bytes()});
  }
  Dims dims(feed.shape.dims().begin(), feed.shape.dims().end());
  for (int64_t& dim : dims) dim = told == Told::kSomeOfShape && random() % 3 == 0 ? kUnknown : dim;
  node.attrs.Set("shape", told == Told::kSomeOfShape && random() % 5 == 0 ? PartialShape() : PartialShape(dims));
}

void CheckShapes(const RecordedCase& recorded, const RecordedRun& run, std::mt19937& random,
                 std::map<std::string, Tally>& tallies) {
  const auto blob = Blob::Copy(kAccount, recorded.graph_def);
  const std::shared_ptr<const Graph> original = ImportGraphDef(Graph(), blob, blob->bytes(), kAccount);
  for (const bool has_values : {true, false}) {
    for (const Told rest : {Told::kShape, Told::kSomeOfShape}) {
      std::shared_ptr<const Graph> graph = std::make_shared<Graph>();
      for (int32_t id = 0; id < original->size(); ++id) {
        Node node = original->node(id);
        for (size_t i = 0; i < run.feeds.size(); ++i) {
          const Endpoint fed = original->FindTensor(run.feed_names[i]);
          if (fed.node == id && !node.op.starts_with("Placeholder")) return;
          // With every value known, the kernel would answer in place of the rule.
          if (fed.node == id)
            Tell(has_values && (i > 0 || run.feeds[i].shape.rank() <= 1) ? Told::kValue : rest, run.feeds[i], random,
                 node);
        }
        graph = AddNode(*graph, node, kAccount);
      }
      ShapeInference inference(kAccount);
      for (size_t i = 0; i < run.results.size(); ++i) {
        const Endpoint fetch = graph->FindTensor(run.fetch_names[i]);
        const PartialShape& shape = inference.Of(*graph, fetch).shape;
        const std::string& op = graph->node(fetch.node).op;
        EXPECT_TRUE(shape.Admits(run.results[i].shape)) << fmt::format(
            "{}: {} of {} is {}, not {}", recorded.name, run.fetch_names[i], op, run.results[i].shape, shape);
        if (!has_values || rest != Told::kShape) continue;
        ++tallies[op].results;
        tallies[op].exact += shape.ToShape().has_value();
      }
    }
  }
}

TEST(OracleShapes, NoRuleContradictsARunAndTheUsualOnesAreExact) {
  std::mt19937 random(1);
  std::map<std::string, Tally> tallies;
  for (const std::filesystem::path& path : RecordingPaths()) {
    for (const RecordedCase& recorded : ReadRecording(path).cases) {
      if (recorded.runs.size() == 1 && recorded.runs[0].code == Code::kOk)
        CheckShapes(recorded, recorded.runs[0], random, tallies);
    }
  }
  for (const char* op :
       {"AddV2",  "AvgPool", "BatchMatMulV2", "ConcatV2", "Conv2D",       "Einsum", "ExpandDims", "GatherV2",
        "MatMul", "MaxPool", "Mean",          "OneHot",   "Pack",         "Pad",    "Reshape",    "ResizeBilinear",
        "Slice",  "Softmax", "Split",         "Squeeze",  "StridedSlice", "Tile",   "TopKV2",     "Transpose"}) {
    EXPECT_GT(tallies[op].exact, tallies[op].results * 3 / 4) << op;
  }
}

}  // namespace
}  // namespace plateau::core::oracle
