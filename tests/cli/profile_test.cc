#include "cli/model/profile.h"

#include <gtest/gtest.h>

namespace plateau::core {
namespace {

TEST(StepProfile, GivesMediansWithoutTheClockOrInnerSteps) {
  const int loop = 0, first = 0, second = 0;
  StepProfile profile(/*clock_nanos=*/10);
  for (const int64_t interruption : {0, 90'000, 0}) {
    for (int round = 0; round < 2; ++round) {
      profile.Add({"first", "MatMul", &first, 1, 0, 510 + interruption, 300});
      profile.Add({"second", "MatMul", &second, 1, 0, 210, 100, interruption > 0 ? "odd shape" : nullptr});
    }
    profile.Add({"loop", "While", &loop, 0, 0, 150});
    profile.EndRequest();
  }
  const std::vector<StepCost> steps = profile.Steps(), ops = profile.Ops();
  ASSERT_EQ(steps.size(), 3);
  EXPECT_EQ(steps[0].node, "first");
  EXPECT_DOUBLE_EQ(steps[0].seconds, 1000e-9);
  EXPECT_DOUBLE_EQ(steps[0].mean_seconds, 61'000e-9);
  EXPECT_EQ(steps[0].slow_path, "");
  EXPECT_EQ(steps[1].slow_path, "odd shape");
  EXPECT_DOUBLE_EQ(steps[2].seconds, 100e-9);
  ASSERT_EQ(ops.size(), 2);
  EXPECT_DOUBLE_EQ(ops[0].seconds, 1400e-9);
  EXPECT_EQ(ops[0].calls, 4);
  EXPECT_EQ(ops[0].flops, 800);
}

TEST(StepProfile, CountsAStepAsFreeInRequestsThatSkipIt) {
  const int rare = 0;
  StepProfile profile(0);
  profile.Add({"rare", "Neg", &rare, 1, 0, 300});
  for (int i = 0; i < 3; ++i) profile.EndRequest();
  EXPECT_EQ(profile.Steps()[0].seconds, 0);
  EXPECT_DOUBLE_EQ(profile.Steps()[0].mean_seconds, 100e-9);
}

}  // namespace
}  // namespace plateau::core
