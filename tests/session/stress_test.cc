#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <random>
#include <thread>

#include "memory/janitor.h"
#include "tests/support/graph_session.h"

namespace plateau::test {
namespace {

constexpr int64_t kSide = 96;

// Every write gives all weights one value, so a run that saw half of a write would give unequal outputs.
GraphText SharedWeights() {
  GraphText g;
  g.Variable("w", g.Placeholder("new_w"));
  g.Node("w/add", "AssignAddVariableOp", {"w", "new_w"}, Floats("dtype"));
  g.FloatOp("y", "MatMul", {g.Placeholder("x"), "w/read"});
  for (int i = 0; i < 12; ++i)
    g.FloatOp("y" + std::to_string(i), "AddV2",
              {"y", g.Constant("c" + std::to_string(i), {kSide * 8, 1, 1}, {1.0F * i})});
  g.EndlessLoop("endless", "x");
  return g;
}

std::shared_ptr<GraphSession> NewSession() {
  auto session = std::make_shared<GraphSession>(SharedWeights(),
                                                core::SessionOptions{.memory_limit = 8 << 20, .plan_cache_bytes = 1});
  session->Run({{"new_w", FloatTensor({kSide, kSide}, {1})}}, {}, {"w/assign"});
  return session;
}

void ExpectUniform(const core::Tensor& tensor) {
  const std::vector<float> values = FloatsOf(tensor);
  EXPECT_EQ(std::ranges::count(values, values[0]), std::ssize(values));
}

class Stress {
 public:
  void Act(std::mt19937& random) {
    const std::shared_ptr<GraphSession> session = Current();
    const core::Tensor x = FloatTensor({random() % 8 == 0 ? 80 : 1, kSide}, {1});
    const std::string output = "y" + std::to_string(random() % 12);
    switch (random() % 12) {
      case 0:
        session->Run({{"new_w", FloatTensor({kSide, kSide}, {1.0F * (random() % 5)})}}, {}, {"w/assign"});
        break;
      case 1:
        session->Run({{"new_w", FloatTensor({kSide, kSide}, {1})}}, {}, {"w/add"});
        break;
      case 2:
        ExpectUniform(session->Run({}, {"w/read"})[0]);
        break;
      case 3: {
        const core::Tensor* feeds[] = {&x};
        core::Tensor results[1];
        session->MakeCallable({"x"}, {output}).Run(feeds, results);
        ExpectUniform(results[0]);
        break;
      }
      case 4:
        session->Run({{"x", x}}, {"endless"}, {}, {.timeout_ms = 2, .cancelled = &cancelled_});
        break;
      case 5:
        cancelled_ = random() % 2 == 0;
        break;
      case 6:
        core::DropCaches(*core::Budget::Process());
        break;
      case 7:
        random() % 4 == 0 ? Replace(NewSession())->session().Close() : LoadAndRun();
        break;
      default:
        ExpectUniform(session->Run({{"x", x}}, {random() % 2 == 0 ? "y" : output})[0]);
        ++answers;
    }
  }

  std::atomic<int> answers{0};

 private:
  static void LoadAndRun() {
    const core::Model model("corpus/tf1/tf1_legacy_init_op/model");
    EXPECT_EQ(SampleRequest(model.FindSignature(""), 2).Run()[0].dim(0), 2);
  }

  std::shared_ptr<GraphSession> Current() {
    const std::lock_guard lock(mutex_);
    return session_;
  }
  std::shared_ptr<GraphSession> Replace(std::shared_ptr<GraphSession> session) {
    const std::lock_guard lock(mutex_);
    return std::exchange(session_, std::move(session));
  }

  std::mutex mutex_;
  std::shared_ptr<GraphSession> session_ = NewSession();
  std::atomic<bool> cancelled_{false};
};

TEST(Stress, ManyThreadsLoadRunWriteCancelAndClose) {
  const size_t before = core::Budget::Process()->used();
  {
    Stress stress;
    const auto work = [&](uint32_t seed) {
      std::mt19937 random(seed);
      for (int i = 0; i < (IsLongRun() ? 3000 : 200); ++i) {
        try {
          stress.Act(random);
        } catch (const Error& error) {
          const Code code = error.code();
          EXPECT_TRUE(code == Code::kCancelled || code == Code::kDeadlineExceeded || code == Code::kResourceExhausted)
              << error.what();
        }
      }
    };
    std::vector<std::jthread> threads;
    for (uint32_t seed = 0; seed < 6; ++seed) threads.emplace_back(work, seed);
    threads.clear();
    EXPECT_GT(stress.answers, 100);
  }
  EXPECT_EQ(core::Budget::Process()->used(), before);
}

TEST(Fork, AChildCanRunAndItsMemoryIsStillReturned) {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  GTEST_SKIP() << "the sanitizers' own runtimes can deadlock in the child of a process with threads";
#endif
  const std::shared_ptr<GraphSession> session = NewSession();
  const GraphSession::Feeds feeds = {{"x", FloatTensor({4000, kSide}, {1})}};
  const auto run = [&] {
    return FloatsOf(session->Run({{"x", FloatTensor({8, kSide}, {1})}}, {"y1", "y"})[1])[0] == kSide &&
           session->Fetch(feeds, "y").back() == kSide;
  };
  ASSERT_TRUE(run());
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    std::_Exit(run() && Eventually([&] { return session->Bytes(core::Use::kWorkspaces) < 512 << 10; }) ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace plateau::test
