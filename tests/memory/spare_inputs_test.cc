#include "memory/spare_inputs.h"

#include <gtest/gtest.h>

#include <cstring>
#include <thread>
#include <vector>

#include "memory/ledger.h"
#include "memory/pages.h"
#include "tests/support/graph_session.h"

namespace plateau::core {
namespace {

size_t Charges() { return Budget::Process()->usage(Use::kCallerTensors).count; }

void TakeAndReturn(size_t count) {
  std::vector<Block*> blocks(count);
  for (Block*& block : blocks) block = TakeInputBlock(200);
  for (Block* block : blocks) ReturnInputBlock(block);
}

TEST(SpareInputs, AreBoundedAndGoOnceUnused) {
  const size_t before = Charges();
  TakeAndReturn(50'000);
  EXPECT_EQ(Charges() > before, !kUnderAddressSanitizer);
  EXPECT_LT(Charges(), before + 5'000);
  EXPECT_TRUE(test::Eventually([&] { return Charges() == before; }));
}

TEST(SpareInputs, NeverShowInTheLedger) {
  const auto listed = [] { return ReadLedger().process.uses[static_cast<int>(Use::kCallerTensors)].count; };
  const size_t before = listed();
  Block* held = TakeInputBlock(200);
  TakeAndReturn(10);
  EXPECT_EQ(listed(), before + 1);
  ReturnInputBlock(held);
  EXPECT_EQ(listed(), before);
}

TEST(SpareInputs, HaveOneOwnerAtATime) {
  const size_t before = Charges();
  const auto use = [](int mark) {
    for (int i = 0; i < 100'000; ++i) {
      Block* block = TakeInputBlock(200);
      std::memset(block->data(), mark, 200);
      if (i % 1000 == 0) DropSpareInputs();
      ASSERT_EQ(static_cast<int>(block->data()[0]), mark);
      ReturnInputBlock(block);
    }
  };
  { const std::jthread threads[] = {std::jthread(use, 1), std::jthread(use, 2), std::jthread(use, 3)}; }
  EXPECT_TRUE(test::Eventually([&] { return Charges() == before; }));
}

TEST(SpareInputs, GiveWayToALimit) {
  Budget& process = *Budget::Process();
  const size_t limit = process.limit();
  process.set_limit(process.used() + 100'000);
  TakeAndReturn(150);
  EXPECT_NO_THROW(Charge({Budget::Process(), Use::kWeights}, 100'000));
  process.set_limit(limit);
}

}  // namespace
}  // namespace plateau::core
