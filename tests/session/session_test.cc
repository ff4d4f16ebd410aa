#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "memory/janitor.h"
#include "ops/run.h"
#include "tests/support/graph_session.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using core::Use;
using testing::ElementsAre;

// Outputs y0 to y39, each the input times its own number, and optional inputs o0 to o39 that add up to "total".
GraphText Fan() {
  GraphText g;
  g.Placeholder("x");
  std::vector<std::string> optional;
  for (int i = 0; i < 40; ++i) {
    const std::string number = std::to_string(i);
    g.FloatOp("y" + number, "Mul", {"x", g.Constant("c" + number, {}, {static_cast<float>(i)})});
    optional.push_back(
        g.Node("o" + number, "PlaceholderWithDefault", {"c" + number}, Floats("dtype") + Attr("shape", "shape {}")));
  }
  g.FloatOp("total", "AddN", optional, Attr("N", "i: 40"));
  g.EndlessLoop("endless", "x");
  return g;
}

TEST(Session, OnePlanServesEveryOrderAndEverySubsetOfOptionalInputs) {
  GraphSession session(Fan());
  std::mt19937 random(1);
  GraphSession::Feeds all;
  for (int i = 0; i < 40; ++i) all.emplace_back("o" + std::to_string(i), FloatTensor({}, {i + 1.0F}));
  size_t one_plan = 0;
  for (int round = 1; round < 40; ++round) {
    std::ranges::shuffle(all, random);
    GraphSession::Feeds feeds(all.begin(), all.begin() + round);
    feeds.insert(feeds.begin() + round / 2, {"x", FloatTensor({}, {2})});
    const bool is_swapped = round % 2 == 0;
    const auto results =
        session.Run(feeds, is_swapped ? GraphSession::Names{"y3", "total"} : GraphSession::Names{"total", "y3"});
    EXPECT_EQ(FloatsOf(results[is_swapped])[0], 780 + round);
    EXPECT_EQ(FloatsOf(results[!is_swapped])[0], 6);
    if (round == 1) one_plan = session.Bytes(Use::kPlans);
    EXPECT_EQ(session.Bytes(Use::kPlans), one_plan);
  }
}

TEST(Session, FetchSetsThatNeverRepeatStayWithinTheCachesBound) {
  constexpr size_t kBound = 64 << 10;
  GraphSession session(Fan(), {.plan_cache_bytes = kBound});
  for (int a = 0; a < 40; ++a) {
    for (int b = 0; b < a; ++b) {
      const auto results =
          session.Run({{"x", FloatTensor({}, {1})}}, {"y" + std::to_string(a), "y" + std::to_string(b)});
      ASSERT_EQ(FloatsOf(results[1])[0], b);
      ASSERT_LE(session.Bytes(Use::kPlans), kBound);
    }
  }
}

TEST(Session, ReleasingACallableFreesWhatOnlyItUsed) {
  GraphText g;
  g.Constant("large", {1 << 18}, {1});
  g.FloatOp("sum", "AddV2", {g.Placeholder("x"), "large"});
  g.FloatOp("product", "Mul", {"x", "large"});
  GraphSession session(g);
  core::Callable sum = session.MakeCallable({"x"}, {"sum"}), product = session.MakeCallable({"x"}, {"product"});
  EXPECT_NEAR(session.Bytes(Use::kWeights), 1 << 20, 1000);
  sum = {};
  EXPECT_NEAR(session.Bytes(Use::kWeights), 1 << 20, 1000);
  product = {};
  EXPECT_EQ(session.Bytes(Use::kWeights) + session.Bytes(Use::kPlans), 0);
}

TEST(Session, ResultsAndVariablesShareNothingWithTheCaller) {
  GraphText g;
  g.Variable("v", g.Placeholder("x"));
  GraphSession session(g);
  core::Tensor x = FloatTensor({2}, {1, 2});
  auto results = session.Run({{"x", x}}, {"x", "x"}, {"v/assign"});
  x.MutableValues<float>()[0] = 7;
  results[0].MutableValues<float>()[1] = 8;
  session.Run({}, {"v/read"})[0].MutableValues<float>()[1] = 9;
  EXPECT_THAT(FloatsOf(results[1]), ElementsAre(1, 2));
  EXPECT_THAT(session.Fetch({}, "v/read"), ElementsAre(1, 2));
}

TEST(Session, TimeoutsComeFromEitherProto) {
  core::SessionOptions config;
  config.MergeConfigProto(core::ProtoWriter().Int(2, 8).Int(5, 8).Bytes(6, "").Int(11, 20).bytes());
  const GraphSession::Feeds feeds = {{"x", FloatTensor({}, {1})}};
  GraphSession session(Fan(), config);
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, "20 ms", [&] { session.Run(feeds, {"endless"}); }));
  core::RunOptions options;
  options.MergeProto(core::ProtoWriter().Int(1, 3).Int(2, 5).bytes());
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, " 5 ms", [&] { session.Run(feeds, {"endless"}, {}, options); }));
}

TEST(Session, CloseWaitsForARunAndThenRefuses) {
  struct Starter final : core::StepObserver {
    void OnStep(std::string_view, std::string_view, int64_t) override { has_started = true; }
    std::atomic<bool> has_started{false};
  } starter;
  GraphText g = Fan();
  g.EndlessLoop("later", "y2");
  GraphSession session(g);
  const core::Callable callable = session.MakeCallable({}, {"total"});
  std::atomic<bool> cancelled{false}, is_closed{false};
  std::jthread runner([&] {
    EXPECT_TRUE(Throws(Code::kCancelled, "the run was cancelled", [&] {
      session.Run({{"x", FloatTensor({}, {1})}}, {"later"}, {}, {.cancelled = &cancelled, .observer = &starter});
    }));
  });
  ASSERT_TRUE(Eventually([&] { return starter.has_started.load(); }));
  std::jthread closer([&] {
    session.session().Close();
    is_closed = true;
  });
  core::Tensor result[1];
  EXPECT_TRUE(Eventually(
      [&] { return static_cast<bool>(Throws(Code::kCancelled, "closed", [&] { callable.Run({}, result); })); }));
  EXPECT_FALSE(is_closed);
  cancelled = true;
  closer.join();
  runner.join();
  result[0] = {};
  EXPECT_EQ(session.session().budget()->used(), 0);
}

TEST(Model, LoadLeavesOnlyResourcesAndTheSignaturesPlans) {
  const core::Model model("tests/models/tf1_legacy_init_op", std::nullopt, {});
  const core::Budget& budget = *model.session().budget();
  const size_t plans = budget.usage(Use::kPlans).bytes;
  SampleRequest(model.FindSignature(""), 2).Run();
  EXPECT_EQ(budget.usage(Use::kPlans).bytes, plans) << "the first request had to compile";
  DropCaches(budget);
  EXPECT_EQ(budget.usage(Use::kPlans).bytes, plans) << "restore or init was still cached";
}

TEST(Model, WithoutItsCheckpointLoadsAndSaysSo) {
  const std::filesystem::path source = std::filesystem::absolute("tests/models/tf1_partitioned");
  EXPECT_FALSE(core::Model(source, std::nullopt, {}).missing_checkpoint());
  const core::WorkingFolder folder;
  std::filesystem::copy(source / "saved_model.pb", ".");
  const core::Model model(".", std::nullopt, {});
  EXPECT_THAT(model.missing_checkpoint().value().what(), testing::HasSubstr("partly copied"));
  EXPECT_TRUE(Throws(Code::kFailedPrecondition, "copy the model again",
                     [&] { SampleRequest(model.FindSignature(""), 1).Run(); }));
}

TEST(Model, IsNamedWhenItsGraphIsDamaged) {
  const core::WorkingFolder folder;
  folder.Write("frozen.pbtxt", R"(node { name: "y" op: "Neg" input: "x" })");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'frozen.pbtxt': node 'y': its input 'x' does not exist",
                     [] { const core::Model model("frozen.pbtxt", std::nullopt, {}); }));
}

TEST(Model, FollowsLinksOnlyToWhereItsGraphLies) {
  namespace fs = std::filesystem;
  const fs::path source = fs::absolute("tests/models/tf1_legacy_init_op");
  const core::WorkingFolder folder;
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(source)) {
    const fs::path link = "links" / fs::relative(file, source);
    fs::create_directories(link.parent_path());
    if (file.is_regular_file()) fs::create_symlink(file, link);
  }
  EXPECT_EQ(SampleRequest(core::Model("links", std::nullopt, {}).FindSignature(""), 2).Run()[0].dim(0), 2);

  fs::copy(source, "copy", fs::copy_options::recursive);
  fs::remove_all("copy/assets");
  fs::create_directory_symlink(source / "assets", "copy/assets");
  EXPECT_TRUE(
      Throws(Code::kPermissionDenied, "PLATEAU_FILE_ROOTS", [] { const core::Model model("copy", std::nullopt, {}); }));
  EXPECT_NO_THROW(core::Model("copy", std::nullopt, {.file_roots = {source}}));
}

// In place and at the same length, as `cp` over a file does, so that a mapping of the file would show it.
void OverwriteFilesIn(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    std::fstream(entry.path(), std::ios::in | std::ios::out) << std::string(entry.file_size(), 'x');
  }
}

std::vector<std::string> Answers(const core::Signature& signature) {
  std::vector<std::string> answers;
  for (const core::Tensor& result : SampleRequest(signature, 3).Run()) answers.push_back(core::EncodeTensor(result));
  return answers;
}

// Among these are a graph that is large enough to be mapped, sliced variables, and tables filled from assets.
TEST(Model, OverwritingOrDeletingItsFolderChangesNoAnswer) {
  namespace fs = std::filesystem;
  for (const fs::directory_entry& entry : fs::directory_iterator(fs::absolute("tests/models"))) {
    if (!entry.is_directory()) continue;
    const core::Model twin(entry.path(), std::nullopt, {});
    for (const bool deletes : {false, true}) {
      SCOPED_TRACE(entry.path().filename().native() + (deletes ? ", deleted" : ", overwritten"));
      const core::WorkingFolder folder;
      fs::copy(entry.path(), "model", fs::copy_options::recursive);
      const core::Model model("model", std::nullopt, {});
      OverwriteFilesIn("model");
      if (deletes) fs::remove_all("model");
      for (const core::Signature& signature : model.signatures()) {
        EXPECT_EQ(Answers(signature), Answers(twin.FindSignature(signature.definition().key)));
        // A set of fetches that has never been compiled.
        core::SignatureDef other = signature.definition();
        other.outputs = {other.outputs.back(), other.inputs.front()};
        EXPECT_EQ(Answers({model.session(), other}), Answers({twin.session(), other}));
      }
    }
  }
}

}  // namespace
}  // namespace plateau::test
