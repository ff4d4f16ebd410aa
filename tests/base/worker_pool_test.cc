#include "base/worker_pool.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/help_balance.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

TEST(WorkerPool, RunsEachChunkOnceForManyCallersAtOnce) {
  constexpr int kThreads = 3, kChunks = 37;
  const auto call = [] {
    for (int round = 0; round < 300; ++round) {
      std::vector<int> runs(kChunks);
      std::atomic<bool> busy[kThreads] = {};
      RunChunks(kChunks, kThreads, [&](int worker, int64_t index) {
        EXPECT_FALSE(busy[worker].exchange(true));
        ++runs[index];
        busy[worker] = false;
      });
      ASSERT_EQ(runs, std::vector<int>(kChunks, 1));
    }
  };
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) caller = std::jthread(call);
}

TEST(WorkerPool, PassesAWorkersExceptionToTheCaller) {
  if (AvailableThreads() < 2) GTEST_SKIP() << "there is no second CPU";
  std::atomic<bool> worker_came{false};
  EXPECT_TRUE(test::Throws(Code::kDataLoss, "from a worker", [&] {
    RunChunks(2, 2, [&](int worker, int64_t) {
      while (worker == 0 && !worker_came) std::this_thread::yield();
      if (worker == 0) return;
      worker_came = true;
      throw DataLoss("from a worker");
    });
  }));
}

TEST(WorkerPool, LeavesACpuToEachBusyCaller) {
  if (AvailableThreads() < 2) GTEST_SKIP() << "there is no second CPU";
  const BusyCaller this_caller;
  while (ThreadsWorthUsing(2) < 2) std::this_thread::yield();  // Until the losses of earlier tests are made up for.
  const std::vector<BusyCaller> others(AvailableThreads() - 1);
  EXPECT_EQ(ThreadsWorthUsing(2), 1);
}

constexpr int64_t kMicrosecond = 1000, kMillisecond = 1'000'000;

TEST(HelpBalance, RidesOutOneLossButNotARunOfThem) {
  HelpBalance balance;
  const auto add = [&](int64_t took, int64_t alone) { balance.AddLoop(-took, 0, alone, /*was_helped=*/true); };
  add(kMillisecond, 1000 * kMillisecond);
  add(4 * kMillisecond, kMillisecond);
  EXPECT_TRUE(balance.IsHelpWanted(0));
  add(4 * kMillisecond, kMillisecond);
  EXPECT_TRUE(balance.IsCpuLacking(49 * kMillisecond));
  EXPECT_TRUE(balance.IsHelpWanted(50 * kMillisecond));
  add(60'000 * kMillisecond, 0);
  EXPECT_TRUE(balance.IsHelpWanted(500 * kMillisecond));
}

TEST(HelpBalance, KeepsNoWholeRunAloneForSmallLosses) {
  HelpBalance balance;
  for (int i = 0; i < 1000; ++i) balance.AddLoop(-40 * kMicrosecond, 0, 30 * kMicrosecond, /*was_helped=*/false);
  EXPECT_FALSE(balance.IsHelpWanted(0));
  EXPECT_FALSE(balance.IsCpuLacking(0));
}

TEST(HelpBalance, ForgetsCrowdingOnceItHasPassed) {
  HelpBalance balance;
  balance.AddCrowding(MonotonicNanos() + 3'600'000 * kMillisecond);
  EXPECT_TRUE(balance.IsCpuLackingNow());
  balance.AddCrowding(MonotonicNanos() - 1000 * kMillisecond);
  EXPECT_FALSE(balance.IsCpuLackingNow());
}

TEST(HelpBalance, NoticesWorkersThatNeverCome) {
  HelpBalance balance;
  const auto add = [&](bool was_helped) { balance.AddLoop(-kMillisecond, 0, kMillisecond, was_helped); };
  for (const bool was_helped : {false, false, true, false, false}) add(was_helped);
  EXPECT_FALSE(balance.IsCpuLacking(0));
  add(false);
  EXPECT_TRUE(balance.IsCpuLacking(0));
}

}  // namespace
}  // namespace plateau::core
