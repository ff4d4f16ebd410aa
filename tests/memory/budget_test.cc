#include "memory/budget.h"

#include <gtest/gtest.h>

#include "base/cgroup.h"
#include "memory/byte_size.h"
#include "memory/charged_containers.h"
#include "memory/headroom.h"
#include "memory/janitor.h"
#include "memory/ledger.h"
#include "memory/pages.h"
#include "memory/untouched_pages.h"
#include "tests/support/each_cpu.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using test::Throws;

TEST(Budget, TakesAllOrNothingAtEveryLevel) {
  const auto model = Budget::ForModel("ranker", 1000);
  const size_t before = Budget::Process()->used();
  {
    const Charge weights({model, Use::kWeights}, 600);
    EXPECT_EQ(Budget::Process()->used(), before + 600);
    EXPECT_TRUE(Throws(
        Code::kResourceExhausted,
        "cannot allocate 401 B: model 'ranker' holds 600 B of its limit of 1000 B. Largest holders: weights 600 B",
        [&] {
          const Charge refused({model, Use::kTables}, 401);
        }));
    const Charge rest({model, Use::kTables}, 400);
  }
  EXPECT_EQ(model->used(), 0);
  EXPECT_EQ(model->peak(), 1000);
  EXPECT_EQ(Budget::Process()->used(), before);
}

TEST(Budget, TheProcessLimitNamesTheModelsThatHoldMost) {
  const auto large = Budget::ForModel("large"), small = Budget::ForModel("small");
  const Charge table({large, Use::kTables}, 4096);
  Budget::Process()->set_limit(Budget::Process()->used() + 10);
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "tables of 'large' 4.0 KiB", [&] {
    const Charge refused({small, Use::kWeights}, 11);
  }));
  Budget::Process()->set_limit(Budget::kUnlimited);
  EXPECT_EQ(small->used(), 0);
}

TEST(Budget, DropsCachesBeforeItRefuses) {
  struct OneCharge : Cache {
    void Drop() noexcept override { charge = Charge(); }
    Charge charge;
  };
  const auto model = Budget::ForModel("model", 100), other = Budget::ForModel("other");
  OneCharge own, others;
  own.charge = Charge({model, Use::kPlans}, 90);
  others.charge = Charge({other, Use::kPlans}, 90);
  const CacheRegistration first(own, *model), second(others, *other);
  const Charge request({model, Use::kWorkspaces}, 50);
  EXPECT_EQ(model->used(), 50);
  EXPECT_EQ(other->used(), 90);
}

TEST(Budget, IsExactWhicheverCpusTakeAndReturn) {
  const auto model = Budget::ForModel("model", 1000);
  Charge held;
  test::OnEachCpu([&] {
    held = Charge();
    EXPECT_EQ(model->used(), 0);
    EXPECT_NO_THROW(Charge({model, Use::kTables}, 1000));
    EXPECT_THROW(Charge({model, Use::kTables}, 1001), Error);
    held = Charge({model, Use::kTables}, 700);
    EXPECT_EQ(model->usage(Use::kTables).bytes, 700);
  });
  EXPECT_EQ(model->peak(), 1000);
  EXPECT_EQ(model->usage(Use::kTables).peak_count, 1);
}

TEST(Budget, CountsContainers) {
  const Account account{Budget::ForModel("model", 1 << 20), Use::kTables};
  {
    ChargedVector<int64_t> values(1000, account);
    EXPECT_EQ(account.budget->used(), 8000);
    EXPECT_TRUE(Throws(Code::kResourceExhausted, "limit", [&] { values.resize(1 << 20); }));
  }
  EXPECT_EQ(account.budget->used(), 0);
}

TEST(Ledger, EscapesNamesInJson) {
  const auto model = Budget::ForModel("a\"b\n");
  const Charge charge({model, Use::kWeights}, 7);
  EXPECT_NE(ReadLedger().ToJson().find(R"({"name":"a\"b\n","bytes":7,"peak_bytes":7,"limit":null)"), std::string::npos);
}

TEST(ByteSize, ReadsSizesAsPeopleWriteThem) {
  const struct {
    const char* text;
    size_t bytes;
  } kCases[] = {
      {"4096", 4096}, {"512M", 512 << 20}, {"2GiB", size_t{2} << 30}, {" 1.5 gb ", size_t{3} << 29}, {"64Ki", 64 << 10},
      {"9B", 9}};
  for (const auto& c : kCases) EXPECT_EQ(ParseByteSize(c.text), c.bytes) << c.text;
  for (const char* text : {"", "lots", "-1M", "0", "5X", "1MM", "nan", "1e30"}) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "such as 512M", [&] { ParseByteSize(text); })) << text;
  }
}

TEST(Headroom, LeavesOutThePageCacheAndTakesTheTightestFolder) {
  const WorkingFolder root;
  root.Write("v2/memory.max", "2000\n");
  root.Write("v2/memory.current", "1900\n");
  root.Write("v2/memory.stat", "anon 1400\ninactive_file 300\nactive_file 200\n");
  root.Write("v2/child/memory.max", "max\n");
  root.Write("v1/memory.limit_in_bytes", "1000\n");
  root.Write("v1/memory.usage_in_bytes", "750\n");
  root.Write("v1/memory.stat", "inactive_file 1\ntotal_inactive_file 50\n");
  EXPECT_EQ(ReadHeadroom({"v2/child", "v2"}).available(), 500);
  EXPECT_EQ(ReadHeadroom({"v2", "v1"}).available(), 250);
  EXPECT_FALSE(ReadHeadroom({"v2/child"}).is_cgroup);
}

TEST(Headroom, HeedsAHiddenParentAndTheThrottle) {
  const WorkingFolder root;
  root.Write("v1/memory.limit_in_bytes", "9223372036854771712\n");
  root.Write("v1/memory.stat", "hierarchical_memory_limit 3000\nhierarchical_memsw_limit 1\n");
  root.Write("v2/memory.max", "max\n");
  root.Write("v2/memory.high", "2000\n");
  EXPECT_EQ(ReadHeadroom({"v1"}).limit, 3000);
  EXPECT_EQ(ReadHeadroom({"v2"}).limit, 2000);
}

TEST(Headroom, KeepsAtMost256MiBFree) {
  constexpr size_t kMiB = 1 << 20;
  EXPECT_EQ((Headroom{.limit = 1000 * kMiB, .used = 900 * kMiB}.available()), 50 * kMiB);
  EXPECT_EQ((Headroom{.limit = 16000 * kMiB, .used = 15000 * kMiB}.available()), 744 * kMiB);
}

TEST(Headroom, FindsAGroupWithColonsInItsPath) {
  const WorkingFolder root;
  root.Write("cgroup", "0::/pod.slice:cri-containerd:4f\n");
  root.Write("mount/pod.slice:cri-containerd:4f/memory.max", "2000\n");
  setenv("PLATEAU_CGROUP_ROOT", "mount", /*overwrite=*/1);
  const std::vector<std::string> folders = CgroupFolders("memory", "self/cwd");
  unsetenv("PLATEAU_CGROUP_ROOT");
  EXPECT_EQ(ReadHeadroom(folders).limit, 2000);
}

TEST(UntouchedPages, CountUntilTheyAreResidentAndTheKernelsFigureHasMoved) {
  if (kUnderAddressSanitizer) GTEST_SKIP() << "nothing is mapped";
  constexpr size_t kSize = 64 << 20, kHugePage = 2 << 20;
  const size_t before = CountMappedBytes(1).untouched;
  auto* data = static_cast<char*>(AllocateRaw(kSize));
  std::fill_n(data, kSize / 4, 1);
  DiscountResidentPages();
  EXPECT_GE(CountMappedBytes(2).untouched, kSize);
  DiscountResidentPages();
  EXPECT_NEAR(CountMappedBytes(2).untouched, 0.75 * kSize, kHugePage + before);
  FreeRaw(data, kSize);
  EXPECT_LE(CountMappedBytes(3).untouched, before);
}

}  // namespace
}  // namespace plateau::core
