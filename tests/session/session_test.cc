#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <thread>

#include "format/proto_writer.h"
#include "memory/janitor.h"
#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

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
  std::atomic<bool> has_started{false};
  const core::StepListener starter = [&](const core::StepReport&) { has_started = true; };
  GraphText g = Fan();
  g.EndlessLoop("later", "y2");
  GraphSession session(g);
  const core::Callable callable = session.MakeCallable({}, {"total"});
  std::atomic<bool> cancelled{false}, is_closed{false};
  std::jthread runner([&] {
    EXPECT_TRUE(Throws(Code::kCancelled, "the run was cancelled", [&] {
      session.Run({{"x", FloatTensor({}, {1})}}, {"later"}, {}, {.cancelled = &cancelled, .on_step = &starter});
    }));
  });
  ASSERT_TRUE(Eventually([&] { return has_started.load(); }));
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

}  // namespace
}  // namespace plateau::test
