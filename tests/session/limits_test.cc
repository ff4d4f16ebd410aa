#include <gtest/gtest.h>

#include <cstdlib>

#include "memory/fault_injection.h"
#include "memory/pages.h"
#include "tests/support/graph_session.h"
#include "tests/support/sizes.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Budget;
using core::Use;

// "peak" is the largest element of two matrices of n by n, which are alive together.
GraphText Squares() {
  GraphText g;
  g.Placeholder("row");
  g.FloatOp("column", "ExpandDims", {"row", g.IntConstant("last", {}, {-1})});
  g.FloatOp("both", "ConcatV2",
            {g.FloatOp("sum", "AddV2", {"column", "row"}), g.FloatOp("product", "Mul", {"column", "row"}), "last"},
            Attr("N", "i: 2"));
  g.FloatOp("peak", "Max", {"both", g.IntConstant("axes", {2}, {0, 1})});
  g.EndlessLoop("endless", "both");
  return g;
}

GraphSession::Feeds Row(int64_t n) { return {{"row", FloatTensor({n}, {3})}}; }

TEST(Limits, OneCallFailsAndTheNextSucceeds) {
  GraphSession session(Squares(), {.memory_limit = 20 * kMiB});
  EXPECT_EQ(session.Fetch(Row(1024), "peak")[0], 9);
  EXPECT_TRUE(Throws(
      Code::kResourceExhausted,
      "cannot allocate 16.0 MiB: model 'test' holds 16.0 MiB of its limit of 20.0 MiB. Largest holders: workspaces",
      [&] { session.Fetch(Row(2048), "peak"); }));
  EXPECT_EQ(session.Fetch(Row(1024), "peak")[0], 9);
}

// The environment is read once, so these run in a new process.
void ExpectRefusalInNewProcess(const char* variable, const std::string& value, const char* message) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv(variable, value.c_str(), 0);
  const auto run = [&] {
    GraphSession session(Squares());
    const testing::AssertionResult refused =
        Throws(Code::kResourceExhausted, message, [&] { session.Fetch(Row(1500), "peak"); });
    std::fputs(refused.message(), stderr);
    std::_Exit(refused && session.Fetch(Row(500), "peak")[0] == 9 ? 0 : 1);
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
  unsetenv(variable);
}

TEST(Limits, OfTheProcessComeFromTheEnvironment) {
  ExpectRefusalInNewProcess("PLATEAU_MEMORY_LIMIT", "24M", "limit of 24.0 MiB");
}

TEST(Limits, OfAModelComeFromTheEnvironment) {
  ExpectRefusalInNewProcess("PLATEAU_MODEL_MEMORY_LIMIT", "20MiB", "model 'test' holds");
}

// The host holds 70 of 100 MiB. Each of the request's tensors fits in what is left, but not all of them together.
TEST(Limits, AreTheHeadroomOfAVersion2Cgroup) {
  ExpectRefusalInNewProcess("PLATEAU_CGROUP_ROOT", "tests/session/cgroup_v2",
                            "of its limit of 100.0 MiB, and 5.0 MiB are kept free");
}

TEST(Limits, AreTheHeadroomOfAVersion1Cgroup) {
  ExpectRefusalInNewProcess("PLATEAU_CGROUP_ROOT", "tests/session/cgroup_v1", "the cgroup uses");
}

TEST(Janitor, ReturnsABurstAndATimedOutRunInAProcessThatThenIdles) {
  GraphSession session(Squares());
  session.Fetch(Row(4), "peak");
  const size_t resident = ResidentBytes();
  session.Fetch(Row(2048), "peak");
  EXPECT_TRUE(
      Throws(Code::kDeadlineExceeded, "", [&] { session.Run(Row(1024), {"endless"}, {}, {.timeout_ms = 50}); }));
  const auto spare_pages = [] { return core::Budget::Process()->usage(Use::kWorkspaces).bytes; };
  EXPECT_TRUE(Eventually([&] { return session.Bytes(Use::kWorkspaces) + spare_pages() < kMiB; }));
#if !defined(__SANITIZE_THREAD__)
  EXPECT_TRUE(core::kUnderAddressSanitizer || ResidentBytes() < resident + 4 * kMiB);
#else
  static_cast<void>(resident);
#endif
}

class EveryAllocationFails : public testing::TestWithParam<const char*> {};

TEST_P(EveryAllocationFails, CleanlyAndLeavesNothingCharged) {
  const size_t before = Budget::Process()->used();
  int failures = 0;
  // Past the first ones, an ordinary run tries only a sample, to stay quick.
  for (int64_t allowed = 0;; allowed += IsLongRun() || allowed < 100 ? 1 : allowed / 40) {
    core::RefuseChargeAfter(allowed);
    try {
      const core::Model model(GetParam());
      SampleRequest(model.FindSignature(""), 2).Run();
    } catch (const Error& error) {
      ASSERT_EQ(error.code(), Code::kResourceExhausted) << "after " << allowed << ": " << error.what();
      ++failures;
    }
    const bool had_room_for_all = core::RefuseChargeAfter(-1);
    ASSERT_EQ(Budget::Process()->used(), before) << "after " << allowed;
    if (had_room_for_all) break;
  }
  EXPECT_GT(failures, 20);
}

INSTANTIATE_TEST_SUITE_P(Models, EveryAllocationFails,
                         testing::Values("examples/ranker/model", "corpus/keras3/keras3_sequence/model",
                                         "corpus/tf1/tf1_dynamic_rnn/model", "corpus/tf1/tf1_legacy_init_op/model",
                                         "corpus/tf1/tf1_partitioned/model"));

}  // namespace
}  // namespace plateau::test
