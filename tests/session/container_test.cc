// Threads, large requests, loads, closes, cancels and forks, all at once in a mock container.
#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

#include "base/cgroup.h"
#include "tests/support/graph_session.h"
#include "tests/support/sizes.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
// Their shadow memory is resident too, and their runtimes can deadlock in the child of a process with threads.
constexpr bool kIsSanitized = true;
#else
constexpr bool kIsSanitized = false;
#endif

constexpr size_t kLimit = 256 * kMiB;

// A cgroup of version 2 whose usage follows this process. A thread copies it, which is late where the kernel never is,
// so it reports a little more than there is.
class MockContainer {
 public:
  MockContainer() {
    folder_.Write("memory.max", std::to_string(kLimit));
    folder_.Write("memory.current", "0");
    setenv("PLATEAU_CGROUP_ROOT", std::string(folder_.path()).c_str(), /*overwrite=*/1);
    follower_ = std::jthread([file = open("memory.current", O_WRONLY)](const std::stop_token& stop) {
      for (; !stop.stop_requested(); usleep(200)) {
        const size_t used = kIsSanitized ? core::Budget::Process()->used() : ResidentBytes();
        const std::string text = fmt::format("{:<20}", used + 32 * kMiB);
        if (pwrite(file, text.data(), text.size(), 0) < 0) std::abort();
      }
      close(file);
    });
  }

  static size_t Peak() {
    if (kIsSanitized) return core::Budget::Process()->peak();
    return core::NumberAfter(core::ReadKernelFile("/proc/self/status"), "VmHWM:").value() << 10;
  }

 private:
  core::WorkingFolder folder_;
  std::jthread follower_;
};

// "sum" is 3 times the first element of "row", by way of a square matrix of its length and a variable.
std::shared_ptr<GraphSession> Load() {
  GraphText g;
  g.Variable("one", g.Constant("start", {}, {1}));
  g.FloatOp("column", "ExpandDims", {g.Placeholder("row"), g.IntConstant("last", {}, {-1})});
  g.FloatOp("square", "AddV2", {"column", "row"});
  g.FloatOp("twice", "Max", {"square", g.IntConstant("axes", {2}, {0, 1})});
  g.FloatOp("sum", "AddV2", {"twice", g.FloatOp("once", "Mul", {"row", "one/read"})});
  g.EndlessLoop("endless", "square");
  auto session = std::make_shared<GraphSession>(g);
  session->Run({}, {}, {"one/assign"});
  return session;
}

bool Answers(GraphSession& session, int64_t side, float value) {
  const std::vector<float> sums = session.Fetch({{"row", FloatTensor({side}, {value})}}, "sum");
  return std::ranges::count(sums, 3 * value) == side;
}

class Crowd {
 public:
  void Act(std::mt19937& random) {
    const std::shared_ptr<GraphSession> session = Swap(nullptr);
    const auto value = static_cast<float>(random() % 100);
    switch (random() % 10) {
      case 0:
        Swap(Load())->session().CancelAndClose();
        break;
      case 1:
        session->Run({{"row", FloatTensor({2000}, {value})}}, {"endless"}, {},
                     {.timeout_ms = 20, .cancelled = &cancelled_});
        break;
      case 2:
        cancelled_ = random() % 2 == 0;
        session->Run({}, {}, {"one/assign"});
        break;
      case 3:
        if (!kIsSanitized) Fork(*session);
        break;
      default:
        // Up to 122 MiB, so each fits alone.
        ++(Answers(*session, random() % 2 == 0 ? 8 : 2000 + random() % 3650, value) ? answers : faults);
    }
  }

  std::atomic<int> answers{0}, faults{0};

 private:
  // The child's model may have been closed, and the container may be full. Otherwise the child must get its answer.
  void Fork(GraphSession& session) {
    const pid_t child = fork();
    if (child == 0) {
      alarm(120);
      try {
        const bool is_right = Answers(session, 300, 5);
        session.session().Close();
        std::_Exit(is_right && Answers(*Load(), 8, 7) ? 0 : 1);
      } catch (const Error& error) {
        std::_Exit(error.code() == Code::kCancelled || error.code() == Code::kResourceExhausted ? 0 : 1);
      }
    }
    int status = -1;
    faults += waitpid(child, &status, 0) != child || status != 0;
  }

  // Returns the present session, and puts `next` in its place unless that is null.
  std::shared_ptr<GraphSession> Swap(std::shared_ptr<GraphSession> next) {
    const std::lock_guard lock(mutex_);
    return next ? std::exchange(session_, std::move(next)) : session_;
  }

  std::mutex mutex_;
  std::shared_ptr<GraphSession> session_ = Load();
  std::atomic<bool> cancelled_{false};
};

bool CrowdStaysRightAndWithinTheLimit() {
  const MockContainer container;
  Crowd crowd;
  std::atomic<int> refusals = 0;
  const auto work = [&](uint32_t seed) {
    setpriority(PRIO_PROCESS, gettid(), 19);  // Only this thread, so that it does not hold up the container's.
    std::mt19937 random(seed);
    for (int i = 0; i < (IsLongRun() ? 3000 : kIsSanitized ? 15 : 100); ++i) {
      try {
        crowd.Act(random);
      } catch (const Error& error) {
        const Code code = error.code();
        refusals += code == Code::kResourceExhausted;
        crowd.faults += code != Code::kCancelled && code != Code::kDeadlineExceeded && code != Code::kResourceExhausted;
      }
    }
  };
  std::vector<std::jthread> threads;
  for (uint32_t seed = 0; seed < 8; ++seed) threads.emplace_back(work, seed);
  threads.clear();
  const bool recovers = Eventually([] {
    try {
      return Answers(*Load(), 5000, 1);
    } catch (const Error&) {
      return false;
    }
  });
  fmt::print(stderr, "{} answers, {} refusals, {} faults, a peak of {} MiB\n", crowd.answers.load(), refusals.load(),
             crowd.faults.load(), MockContainer::Peak() / kMiB);
  return recovers && crowd.answers > 10 && refusals > 0 && crowd.faults == 0 && MockContainer::Peak() < kLimit;
}

TEST(Container, HoldsACrowd) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // A new process, since the cgroup is looked for once.
  EXPECT_EXIT(std::_Exit(CrowdStaysRightAndWithinTheLimit() ? 0 : 1), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace plateau::test
