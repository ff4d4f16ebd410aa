// What the process really allocates, as opposed to what the budgets say. It replaces malloc to count the calls, so it
// is a program of its own, and is not built with sanitizers.
#include <gtest/gtest.h>
#include <malloc.h>

#include <atomic>

#include "tests/support/graph_session.h"
#include "tests/support/model_text.h"
#include "tests/support/working_folder.h"

namespace {
std::atomic<int64_t> malloc_calls{0};
}

extern "C" void* __libc_malloc(size_t size);

extern "C" __attribute__((visibility("default"))) void* malloc(size_t size) noexcept {
  malloc_calls.fetch_add(1, std::memory_order_relaxed);
  return __libc_malloc(size);
}

namespace plateau::test {
namespace {

constexpr size_t kMiB = 1 << 20;

TEST(Allocation, AWarmRunCallsMallocOnlyForItsOutputs) {
  const core::Model model("corpus/keras2/multi_task_ranker/model");
  for (const int64_t rows : {1, 16}) {
    const SampleRequest request(model.FindSignature(""), rows);
    core::Tensor results[2];
    for (int i = 0; i < 5; ++i) request.Run(results);
    const int64_t before = malloc_calls;
    for (int i = 0; i < 10; ++i) request.Run(results);
    EXPECT_EQ(malloc_calls - before, 10 * std::ssize(results)) << rows << " rows";
  }
}

TEST(Allocation, ResidentMemoryStaysWithinOneMebibyte) {
  const int64_t total = IsLongRun() ? 10'000'000 : 50'000;
  const core::Model model("corpus/keras2/multi_task_ranker/model");
  const auto serve = [&](int64_t requests) {
    for (int64_t i = 0; i < requests; ++i) SampleRequest(model.FindSignature(""), 1).Run();
  };
  serve(total / 100);
  const size_t warm = ResidentBytes();
  serve(total - total / 100);
  std::printf("RSS after %ld requests: %zu KiB; after %ld: %zu KiB\n", total / 100, warm >> 10, total,
              ResidentBytes() >> 10);
  EXPECT_LT(ResidentBytes(), warm + kMiB);
}

TEST(Allocation, TheLedgerExplainsALargeModelAndClosingReturnsIt) {
  ModelText g;
  std::string last = g.Placeholder("x");
  std::vector<std::string> assigns;
  for (int i = 0; i < 14; ++i) {
    const std::string name = "w" + std::to_string(i);
    assigns.push_back("^" + g.Variable(name, g.Constant(name + "/start", {1024, 1024}, {0.001F})) + "/assign");
    last = g.FloatOp(name + "/product", "MatMul", {last, name + "/read"});
  }
  g.InitOp(g.Node("init", "NoOp", assigns));
  const core::WorkingFolder folder;
  g.Save(".");
  malloc_trim(0);
  const size_t before = ResidentBytes();
  const core::Model model(".");
  const core::Signature signature = model.DefineSignature({}, {&last, 1});
  signature.Call(std::vector{FloatTensor({8, 1024}, {1})});

  const size_t growth = ResidentBytes() - before, charged = model.session().budget()->used();
  std::printf("RSS grew by %zu KiB, and the ledger holds %zu KiB\n", growth >> 10, charged >> 10);
  EXPECT_GT(charged, growth * 9 / 10);
  EXPECT_LT(charged, 58 * kMiB) << "weights are held twice";
  model.session().Close();
  EXPECT_LT(ResidentBytes(), before + 4 * kMiB);
}

}  // namespace
}  // namespace plateau::test
