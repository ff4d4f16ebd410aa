// Deadlines, threads, damaged files, and pipelines that are too deep or that reach themselves.
#include <algorithm>
#include <atomic>
#include <numeric>
#include <thread>
#include <vector>

#include "tests/data/pipelines.h"
#include "tests/support/small_stack.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using test::OnSmallStack;
using test::Throws;

Request Within(int64_t timeout_ms) { return {.options = {.timeout_ms = timeout_ms}}; }

TEST_F(Pipelines, ADeadlineInterruptsAnEndlessFilter) {
  Do("endless/init", {1});
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, "", [&] { Number("endless/next", Within(20)); }));
  Do("endless/init", {0});
  EXPECT_EQ(Number("endless/next"), 0);
}

TEST_F(Pipelines, AStuckReaderHoldsUpNeitherDeadlinesNorInitialising) {
  Do("endless/init", {1});
  std::atomic<bool> cancelled = false;
  Code ending = Code::kOk;
  std::thread stuck([&] {
    try {
      Number("endless/next", {.options = {.cancelled = &cancelled}});
    } catch (const Error& error) {
      ending = error.code();
    }
  });
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, "", [&] { Number("endless/next", Within(100)); }));
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, "", [&] { Number("endless/next", Within(100)); }));
  Do("endless/init", {0});
  EXPECT_EQ(Number("endless/next"), 0);
  cancelled = true;
  stuck.join();
  EXPECT_EQ(ending, Code::kCancelled);
}

TEST_F(Pipelines, ThreadsShareTheElementsWithoutLossOrRepeat) {
  constexpr int kThreads = 4, kEach = 500;
  Do("counting/init", {int64_t{kThreads} * kEach});
  std::vector<int64_t> got(size_t{kThreads} * kEach), want(got.size());
  {
    std::vector<std::jthread> threads(kThreads);
    for (int t = 0; t < kThreads; ++t) {
      threads[t] = std::jthread([&, t] {
        for (int i = 0; i < kEach; ++i) got[t * kEach + i] = Number("counting/next");
      });
    }
  }
  std::ranges::sort(got);
  std::iota(want.begin(), want.end(), 0);
  EXPECT_EQ(got, want);
}

TEST_F(Pipelines, InitialisingAndClosingAreSafeWhileOthersRead) {
  Do("scoring/init", {0});
  std::atomic<int> read = 0;
  const auto read_until_closed = [&] {
    for (;;) {
      try {
        EXPECT_EQ(Number("scoring/next") % 4, 2);
        ++read;
      } catch (const Error& error) {
        if (error.code() == Code::kOutOfRange) continue;
        EXPECT_TRUE(error.message().ends_with("the session has been closed")) << error.message();
        return;
      }
    }
  };
  const std::jthread first(read_until_closed), second(read_until_closed);
  for (int64_t n = 0; n < 1000 || read < 1000; ++n) Do("scoring/init", {n});
  session_->Close();
}

TEST_F(Pipelines, APipelineThatReachesItsOwnIteratorFails) {
  const auto read = [&](std::string_view node) {
    EXPECT_TRUE(Throws(Code::kFailedPrecondition, "its own pipeline", [&] { Number(node, Within(60'000)); }));
  };
  for (const char* init : {"left/init", "right/init"}) Do(init, {30'000});
  read("left/next");
  const std::jthread other([&] { read("right/next"); });
  read("left/next");
}

TEST_F(Pipelines, ChainsBuiltInALoopCannotOverflowTheStack) {
#if defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "ThreadSanitizer takes most of a small stack, and cannot follow a thread that holds over 64 locks";
#endif
  const struct {
    const char* node;
    int64_t fine;
    Code code;
    const char* message;
  } kCases[] = {
      {"chain/stages", 500, Code::kInvalidArgument, "stages deep"},
      {"chain/optionals", 100, Code::kResourceExhausted, "nest"},
      {"chain/iterators", 50, Code::kResourceExhausted, "nest"},
  };
  for (const auto& c : kCases) {
    OnSmallStack([&] {
      SCOPED_TRACE(c.node);
      EXPECT_EQ(Number(c.node, {c.fine}), 3);
      EXPECT_TRUE(Throws(c.code, c.message, [&] { Number(c.node, {20'000}); }));
      EXPECT_EQ(usage(Use::kIterators).count, 0);
    });
  }
}

TEST_F(Pipelines, FilesAreCheckedAndConfined) {
  const WorkingFolder folder;
  const std::string_view empty_record("\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xd8\xea\x82\xa2", 16);
  folder.Write("records", std::string(empty_record) + "these bytes are no record");
  const std::string path = folder.path() + "/records";
  Do("records/init", {0, path});
  EXPECT_TRUE(Throws(Code::kPermissionDenied, "records", [&] { Number("records/next"); }));

  SessionOptions options;
  options.file_roots = {folder.path()};
  Open(options);
  Do("records/init", {0, path});
  EXPECT_EQ(Number("records/next"), 1);
  EXPECT_TRUE(Throws(Code::kDataLoss, "records: the record at offset 16", [&] { Number("records/next"); }));

  // TensorFlow would try a missing file for ever.
  Do("missing/init", {0, path + ".missing"});
  EXPECT_TRUE(Throws(Code::kOutOfRange, "End of sequence", [&] { Number("missing/next", Within(60'000)); }));
}

}  // namespace
}  // namespace plateau::core
