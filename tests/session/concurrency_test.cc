// What callers cost each other: first calls, working sets of plans, writes beside lookups, and closing.
#include <gmock/gmock.h>

#include <latch>
#include <thread>

#include "base/deadline.h"
#include "memory/janitor.h"
#include "memory/run_tally.h"
#include "resource/variable.h"
#include "tests/support/each_cpu.h"
#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Use;
using testing::Each;

void Together(int count, core::Callback<void(int)> body) {
  std::latch start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int i = 0; i < count; ++i) threads.emplace_back([&, i] { start.arrive_and_wait(), body(i); });
}

constexpr int64_t kWidth = 512;

// "y0" to "y7" each give their input back, by way of the same 8 MiB of weights.
GraphText Layers() {
  GraphText g;
  std::string last = g.Placeholder("x");
  for (int i = 0; i < 8; ++i) {
    const std::string n = std::to_string(i);
    const float scale = (i % 2 == 0 ? 1.0F * (2 << i) : 1.0F / (1 << i)) / kWidth;
    last = g.FloatOp("layer" + n, "MatMul", {last, g.Constant("w" + n, {kWidth, kWidth}, {scale})});
  }
  for (int i = 0; i < 8; ++i) g.FloatOp("y" + std::to_string(i), "Identity", {last});
  return g;
}

TEST(FirstCalls, PrepareTheWeightsOnceWhateverTheyFetch) {
  const auto peak_with = [](int threads) {
    GraphSession session(Layers());
    Together(threads, [&](int i) {
      EXPECT_THAT(session.Fetch({{"x", FloatTensor({1, kWidth}, {1})}}, "y" + std::to_string(i % 8)), Each(1));
    });
    return session.session().budget()->usage(Use::kWeights).peak_bytes;
  };
  EXPECT_EQ(peak_with(16), peak_with(1));
}

std::atomic<bool> interrupted;
std::atomic<int> checks_left;

// Cancels a run at one of its checks of the deadline, so that no test depends on time.
class CancelAtCheck {
 public:
  explicit CancelAtCheck(int check) {
    interrupted = false;
    checks_left = check;
    core::ObserveDeadlineChecks([] { interrupted = --checks_left <= 0; });
  }
  ~CancelAtCheck() { core::ObserveDeadlineChecks(nullptr); }

  const core::RunOptions options{.timeout_ms = 1'000'000, .cancelled = &interrupted};
};

TEST(FirstCalls, ThatAreCutShortLeaveTheirWorkToTheNext) {
  GraphSession session(Layers());
  size_t prepared = 0;
  for (int call = 0; call < 3; ++call) {
    const CancelAtCheck cancel(5);
    EXPECT_TRUE(Throws(Code::kCancelled, "", [&] {
      session.Run({{"x", FloatTensor({1, kWidth}, {1})}}, {"y0"}, {}, cancel.options);
    }));
    EXPECT_GT(session.Bytes(Use::kWeights), std::exchange(prepared, session.Bytes(Use::kWeights)));
  }
}

TEST(Deadline, EndsASortPartWay) {
  constexpr int kCount = 1 << 16;
  GraphText g;
  g.FloatOp("sorted", "TopKV2", {g.Placeholder("x"), g.IntConstant("k", {}, {kCount})});
  GraphSession session(g);
  const CancelAtCheck cancel(20);
  EXPECT_TRUE(Throws(Code::kCancelled, "TopKV2", [&] {
    session.Run({{"x", FloatTensor({kCount}, {1})}}, {"sorted"}, {}, cancel.options);
  }));
}

TEST(Closing, CanCancelTheRunsInProgress) {
  GraphText g;
  g.EndlessLoop("endless", g.Placeholder("x"));
  GraphSession session(g);
  const core::Callable callable = session.MakeCallable({"x"}, {"endless"});
  const std::jthread closer([&] {
    Eventually([&] { return session.Bytes(Use::kWorkspaces) > 0; });
    session.session().CancelAndClose();
  });
  const core::Tensor x = FloatTensor({1}, {1});
  const core::Tensor* feeds[] = {&x};
  core::Tensor results[1];
  EXPECT_TRUE(Throws(Code::kCancelled, "closed", [&] { callable.Run(feeds, results); }));
}

TEST(Plans, OfAWorkingSetStay) {
  GraphSession session(Layers(), {.plan_cache_bytes = 1});
  const auto compiles_in_a_round = [&] {
    int compiles = 0;
    for (int i = 0; i < 8; ++i) {
      const size_t before = session.Bytes(Use::kPlans);
      session.Fetch({{"x", FloatTensor({1, kWidth}, {1})}}, "y" + std::to_string(i));
      compiles += session.Bytes(Use::kPlans) != before;
    }
    return compiles;
  };
  compiles_in_a_round();
  compiles_in_a_round();
  EXPECT_EQ(compiles_in_a_round(), 0);
  GraphSession one(Layers());
  one.Fetch({{"x", FloatTensor({1, kWidth}, {1})}}, "y0");
  EXPECT_EQ(session.Bytes(Use::kPlans), 8 * one.Bytes(Use::kPlans));
}

class WritingARow : public testing::TestWithParam<const char*> {};

TEST_P(WritingARow, CopiesNoTableAndIsSeenWholeOrNotAtAll) {
  constexpr int64_t kRows = 4096, kColumns = 64;
  const std::string ints = Attr("Tindices", "type: DT_INT32"), gather = Floats("Tparams") + ints;
  const std::string shape =
      Attr("shape", fmt::format("shape {{ dim {{ size: {} }} dim {{ size: {} }} }}", kRows, kColumns));
  GraphText g;
  const std::string ids = g.Placeholder("ids", "DT_INT32"), row = g.Placeholder("row"),
                    zero = g.IntConstant("zero", {}, {0});
  const std::string first = g.Placeholder("first");
  g.Node("table", "VarHandleOp", {}, Floats("dtype") + shape + Attr("shared_name", "s: 'table'"));
  g.Node("init", "AssignVariableOp", {"table", first}, Floats("dtype"));
  g.Node("write", "ResourceScatterUpdate", {"table", ids, row}, Floats("dtype") + ints);
  g.Node("ref", "VariableV2", {}, Floats("dtype") + shape + Attr("shared_name", "s: 'table'"));
  const std::string read = g.Node("read", "ReadVariableOp", {"table"}, Floats("dtype"));
  g.Node("resource", "ResourceGather", {"table", ids}, Floats("dtype") + ints);
  g.Node("of_ref", "Gather", {g.FloatOp("ref/read", "Identity", {"ref"}), ids}, gather);
  g.Node("of_read", "GatherV2", {read, ids, zero}, gather + Attr("Taxis", "type: DT_INT32"));
  g.FloatOp("segments", "SparseSegmentMean", {read, ids, ids});
  g.FloatOp("joined", "ConcatV2", {"resource", "of_ref", g.IntConstant("one", {}, {1})}, Attr("N", "i: 2"));

  GraphSession session(g);
  session.Run({{first, FloatTensor({kRows, kColumns}, {0})}}, {}, {"init"});
  const int32_t id = 0;
  const core::Tensor index = core::Tensor::Borrow(DType::kInt32, {1}, &id);
  Together(3, [&](int thread) {
    for (int i = 1; i <= 300; ++i) {
      if (thread == 0) session.Run({{ids, index}, {row, FloatTensor({1, kColumns}, {1.0F * i})}}, {}, {"write"});
      const std::vector<float> values = session.Fetch({{ids, index}}, GetParam());
      ASSERT_THAT(std::span(values).first(kColumns), Each(thread == 0 ? 1.0F * i : values[0]));
    }
  });
  EXPECT_LT(session.session().budget()->usage(Use::kWeights).peak_bytes, 1.5 * kRows * kColumns * sizeof(float));
}

INSTANTIATE_TEST_SUITE_P(Lookups, WritingARow, testing::Values("resource", "of_ref", "of_read", "segments", "joined"));

TEST(ALongLookup, KeepsItsValueAndHoldsUpNoWrite) {
  core::Variable variable(core::Budget::Process(), "table", DType::kFloat32);
  variable.Assign(FloatTensor({4, 2}, {1}));
  const core::Variable::Loan loan(variable, /*rows=*/1 << 24);
  const core::Deadline patience(/*timeout_ms=*/10'000, nullptr);
  const core::DeadlineScope scope(patience);
  variable.Update([](core::Tensor& value) { value.MutableValues<float>()[0] = 2; });
  EXPECT_EQ(loan.value().Values<float>()[0], 1);
  EXPECT_EQ(variable.Read().Values<float>()[0], 2);
}

TEST(CallersOnEachCpu, SeeAWriteAndLeaveNothingThatALimitCannotFree) {
  GraphText g;
  g.Variable("v", g.Placeholder("value"));
  g.FloatOp("y", "Mul", {g.Placeholder("x"), g.FloatOp("negated", "Neg", {"v/read"})});
  GraphSession session(g);
  uint64_t runs = 0;
  for (const float value : {2.0F, 3.0F}) {
    session.Run({{"value", FloatTensor({}, {value})}}, {}, {"v/assign"});
    ++runs;
    OnEachCpu([&] {
      for (int i = 0; i < 3; ++i, ++runs) EXPECT_THAT(session.Fetch({{"x", FloatTensor({}, {1})}}, "y"), Each(-value));
    });
  }
  EXPECT_EQ(session.session().budget()->runs().Read().runs, runs);
  core::DropCaches(*session.session().budget());
  EXPECT_EQ(session.Bytes(Use::kPlans), 0);
  EXPECT_EQ(session.Bytes(Use::kWorkspaces), 0);
}

TEST(CallersOnEachCpu, ShareOneWorkspaceIfTheyTakeTurns) {
  GraphText g;
  g.FloatOp("y", "Neg", {g.Placeholder("x")});
  GraphSession session(g);
  const auto run = [&] { session.Fetch({{"x", FloatTensor({}, {1})}}, "y"); };
  run();
  const size_t one_workspace = session.Bytes(Use::kWorkspaces);
  OnEachCpu(run);
  EXPECT_EQ(session.Bytes(Use::kWorkspaces), one_workspace);
}

}  // namespace
}  // namespace plateau::test
