// What the oracle cannot see of tables: their memory, and their behaviour under churn and threads.
#include "resource/table.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <thread>

#include "tests/support/throws.h"

namespace plateau::core {
namespace {

class TableTest : public testing::Test {
 protected:
  Tensor Text(std::string_view text) const {
    Tensor tensor = Tensor::Allocate(caller_, DType::kString, {});
    tensor.SetString(0, text);
    return tensor;
  }
  std::string Find(const Table& table, std::string_view key) const {
    Workspace workspace(caller_.budget);
    KeyTally tally;
    Misses misses(tally, nullptr);
    return std::string(table.Find(Text(key), Text("none"), misses, workspace).Values<String>()[0].view());
  }
  void TearDown() override { EXPECT_EQ(budget_->used(), 0); }

  const TableType type_{DType::kString, DType::kString};
  const std::shared_ptr<Budget> budget_ = Budget::ForModel("table");
  const Account caller_{Budget::ForModel("caller"), Use::kCallerTensors};
};

TEST_F(TableTest, AgreesWithAMapAndStaysSmallUnderChurn) {
  MutableTable table(budget_, type_);
  std::map<std::string, std::string> want;
  std::mt19937 random(1);
  for (int step = 0; step < 30'000; ++step) {
    const std::string key = std::to_string(random() % 200), value(random() % 40, static_cast<char>('a' + step % 26));
    ASSERT_EQ(Find(table, key), want.contains(key) ? want[key] : "none");
    if (random() % 3 == 0) {
      table.Remove(Text(key));
      want.erase(key);
    } else {
      table.Insert(Text(key), Text(value));
      want[key] = value;
    }
    ASSERT_EQ(table.size(), want.size());
  }
  EXPECT_LT(budget_->peak(), 32 << 10);
  for (const auto& [key, value] : want) table.Remove(Text(key));
  EXPECT_LT(budget_->used(), 2 << 10);
}

TEST_F(TableTest, KeepsItsEntriesWhenTheBudgetRefuses) {
  MutableTable table(budget_, type_);
  table.Insert(Text("old"), Text("kept"));
  budget_->set_limit(4096);
  for (const char* key : {"old", "new"}) {
    EXPECT_TRUE(
        test::Throws(Code::kResourceExhausted, "", [&] { table.Insert(Text(key), Text(std::string(5000, 'x'))); }));
  }
  table.Insert(Text("next"), Text("fits"));
  EXPECT_EQ(Find(table, "old") + Find(table, "new") + Find(table, "next"), "keptnonefits");
}

TEST_F(TableTest, AVocabularyTakesLittleMoreThanItsText) {
  constexpr int64_t kWords = 10'000;
  Tensor words = Tensor::Allocate(caller_, DType::kString, {kWords}),
         ids = Tensor::Allocate(caller_, DType::kInt64, {kWords});
  for (int64_t i = 0; i < kWords; ++i) {
    words.SetString(i, fmt::format("{:08}", i));
    ids.MutableValues<int64_t>()[i] = i;
  }
  StaticTable table(budget_, {DType::kString, DType::kInt64});
  table.Import(words, ids);
  EXPECT_LT(budget_->usage(Use::kTables).bytes, kWords * (8 + 34));
  EXPECT_EQ(budget_->usage(Use::kTables).bytes, budget_->used());
}

TEST_F(TableTest, ReadersSeeWholeValuesWhileAWriterWorks) {
  MutableTable table(budget_, type_);
  const std::string values[] = {std::string(50, 'a'), std::string(90, 'b')};
  table.Insert(Text("key"), Text(values[0]));
  const std::jthread writer([&] {
    for (int i = 0; i < 5000; ++i) table.Insert(Text("key"), Text(values[i % 2]));
  });
  for (int i = 0; i < 5000; ++i) {
    const std::string found = Find(table, "key");
    ASSERT_TRUE(found == values[0] || found == values[1]) << found;
  }
}

}  // namespace
}  // namespace plateau::core
