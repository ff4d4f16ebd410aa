#include "memory/spare_mappings.h"

#include <gtest/gtest.h>

#include <cstring>
#include <thread>
#include <vector>

#include "memory/block.h"
#include "memory/ledger.h"
#include "memory/pages.h"
#include "tests/support/graph_session.h"

namespace plateau::core {
namespace {

constexpr size_t kLargeBlock = 3 << 20;

class SpareMappings : public testing::Test {
 protected:
  void SetUp() override {
    if (kUnderAddressSanitizer) GTEST_SKIP() << "nothing is mapped";
    DropSpareMappings();
  }

  static size_t Spares() { return Budget::Process()->usage(Use::kWorkspaces).count; }

  // Returns the mark that the block had, which is zero in fresh pages.
  int MarkAndFree(size_t size, int mark, Use use = Use::kCallerTensors) const {
    Block* block = Block::Allocate({model_, use}, size);
    const int found = static_cast<int>(std::exchange(block->data()[0], static_cast<std::byte>(mark)));
    block->Release();
    return found;
  }

  const std::shared_ptr<Budget> model_ = Budget::ForModel("model");
};

TEST_F(SpareMappings, ServeBlocksOfAboutTheirSize) {
  EXPECT_EQ(MarkAndFree(kLargeBlock, 1), 0);
  EXPECT_EQ(model_->used(), 0);
  EXPECT_EQ(MarkAndFree(kLargeBlock, 2, Use::kWorkspaces), 1);
  EXPECT_EQ(MarkAndFree(kLargeBlock * 3 / 4, 3), 2);
  EXPECT_EQ(MarkAndFree(kLargeBlock / 4, 4), 0);
  EXPECT_EQ(Spares(), 2);
}

TEST_F(SpareMappings, DoNotPileUpAsSizesGrow) {
  for (size_t size = kLargeBlock; size < 4 * kLargeBlock; size += 100'000) MarkAndFree(size, 1);
  EXPECT_EQ(Spares(), 1);
}

TEST_F(SpareMappings, NeverHoldWeights) {
  MarkAndFree(kLargeBlock, 1, Use::kWeights);
  EXPECT_EQ(Spares(), 0);
}

TEST_F(SpareMappings, AreBoundedChargedAndGoOnceUnused) {
  const size_t before = Budget::Process()->used();
  std::vector<Block*> blocks(200);
  for (Block*& block : blocks) block = Block::Allocate({model_, Use::kCallerTensors}, kSmallestMapping);
  for (Block* block : blocks) block->Release();
  EXPECT_EQ(Spares(), 64);
  EXPECT_GE(Budget::Process()->used(), before + 64 * kSmallestMapping);
  EXPECT_TRUE(test::Eventually([] { return Spares() == 0; }));
}

TEST_F(SpareMappings, NeverShowInTheLedger) {
  const size_t before = ReadLedger().process.bytes;
  MarkAndFree(kLargeBlock, 1);
  EXPECT_EQ(ReadLedger().process.bytes, before);
}

TEST_F(SpareMappings, GiveWayToTheLimitOfTheProcess) {
  Budget& process = *Budget::Process();
  process.set_limit(process.used() + kLargeBlock + 4096);
  MarkAndFree(kLargeBlock, 1);
  EXPECT_EQ(MarkAndFree(kLargeBlock, 2), 1);
  EXPECT_NO_THROW(Charge({model_, Use::kWeights}, kLargeBlock));
  process.set_limit(Budget::kUnlimited);
}

TEST_F(SpareMappings, KeepToTheLimitOfAModel) {
  MarkAndFree(kLargeBlock, 1);
  model_->set_limit(kLargeBlock - 1);
  EXPECT_NO_THROW(MarkAndFree(kLargeBlock * 3 / 4, 2));
  model_->set_limit(Budget::kUnlimited);
  MarkAndFree(kLargeBlock, 1);
  model_->set_limit(kLargeBlock - 1);
  EXPECT_THROW(MarkAndFree(kLargeBlock, 3), Error);
}

TEST_F(SpareMappings, HaveOneOwnerAtATime) {
  const auto use = [&](int mark) {
    for (int i = 0; i < 3000; ++i) {
      Block* block = Block::Allocate({model_, Use::kCallerTensors}, kSmallestMapping + i % 7 * 10'000);
      std::memset(block->data(), mark, 200);
      if (i % 100 == 0) DropSpareMappings();
      ASSERT_EQ(static_cast<int>(block->data()[0]), mark);
      block->Release();
    }
  };
  { const std::jthread threads[] = {std::jthread(use, 1), std::jthread(use, 2), std::jthread(use, 3)}; }
  EXPECT_EQ(model_->used(), 0);
  DropSpareMappings();
  EXPECT_EQ(Spares(), 0);
}

}  // namespace
}  // namespace plateau::core
