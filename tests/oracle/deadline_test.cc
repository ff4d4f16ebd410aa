// Runs each op of the oracle on large inputs, and finds the longest that it goes without checking its deadline. That is
// measured in CPU time, and takes minutes, so it is among the slow checks. PLATEAU_ORACLE_CASE chooses ops by a regular
// expression.
#include "base/deadline.h"

#include <gtest/gtest.h>
#include <time.h>

#include <map>
#include <regex>

#include "graph/import.h"
#include "memory/blob.h"
#include "session/session.h"
#include "tests/oracle/enlarge.h"
#include "tests/support/graph_session.h"

namespace plateau::core::oracle {
namespace {

constexpr int64_t kMostMillis = 50, kTimeoutMillis = 400;
// The cases that docs/memory.md lists as slower to stop, by their names, and what they are held to instead.
constexpr int64_t kMostMillisOfExceptions = 300;
constexpr const char* kExceptions =
    "^(lists?_\\w+|loops|products_in_loops|variants):|: Deserialize"  // Millions of tensors are made or freed.
    "|MatMul|Einsum|^dense:|: Conv|ExtractVolumePatches"              // One tile of a product, or of a strided copy.
    "|^regex(_split)?:"                                               // One match.
    "|: SparseConcat|: SparseAddGrad";                                // Comparisons of indices of a huge rank.
// A write to a table is never interrupted.
constexpr const char* kWrites = "^(anonymous|sharing|static_initializers):|^dense: \\w+ like";
constexpr int64_t kSizes[] = {1 << 12, 1 << 15, 1 << 18, 1 << 21, 1 << 24};

int64_t last_check_ns = 0, longest_gap_ns = 0;

void NoteCheck() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  const int64_t now = time.tv_sec * 1'000'000'000 + time.tv_nsec;
  if (last_check_ns != 0) longest_gap_ns = std::max(longest_gap_ns, now - last_check_ns);
  last_check_ns = now;
}

struct Gap {
  double millis;
  bool was_refused;
};

Gap MeasureGap(const RecordedCase& recorded, const std::vector<Tensor>& feeds) {
  const SessionOptions options{.max_threads = 1, .timeout_ms = kTimeoutMillis, .memory_limit = size_t{1} << 30};
  const Account account{MakeModelBudget("oracle", options), Use::kGraph};
  const std::shared_ptr<const Blob> blob = Blob::Copy(account, recorded.graph_def);
  Session session(std::make_shared<SharedGraph>(ImportGraphDef(Graph(), blob, blob->bytes(), account), account.budget),
                  options);
  const RecordedRun& run = recorded.runs[0];
  const CallLists call = session.graph()->FindCall(run.feed_names, run.fetch_names, run.targets);
  std::vector<const Tensor*> values;
  for (const Tensor& feed : feeds) values.push_back(&feed);
  std::vector<Tensor> results(run.fetch_names.size());

  bool was_refused = false;
  last_check_ns = longest_gap_ns = 0;
  ObserveDeadlineChecks(NoteCheck);
  try {
    session.Run(call.spec(), values, results);
  } catch (const Error& error) {
    was_refused = error.code() != Code::kDeadlineExceeded;
  }
  ObserveDeadlineChecks(nullptr);
  NoteCheck();
  return {static_cast<double>(longest_gap_ns) / 1e6, was_refused};
}

// Sizes rise in steps, since an op that never checks could take hours on the largest.
std::optional<std::string> FindLongGap(const RecordedCase& recorded, const Enlargement& way) {
  const int64_t most =
      std::regex_search(recorded.name, std::regex(kExceptions)) ? kMostMillisOfExceptions : kMostMillis;
  for (const int64_t size : kSizes) {
    const int64_t factor = way.FactorFor(recorded.runs[0], size);
    const std::vector<Tensor> feeds = way.Apply(recorded.runs[0], factor);
    Gap gap = MeasureGap(recorded, feeds);
    if (gap.millis > most && gap.millis < 2 * most) gap = MeasureGap(recorded, feeds);
    if (gap.millis > most)
      return fmt::format("{:.0f} ms with {}, {} times, in {}", gap.millis, way.ToString(), factor, recorded.name);
    // The last step is the dearest, and is spared where even twelve times this gap would do.
    if (gap.was_refused || (size == std::end(kSizes)[-2] && 12 * gap.millis < kMostMillis)) break;
  }
  return std::nullopt;
}

int64_t CountElements(const RecordedCase& recorded) {
  int64_t count = 0;
  for (const RecordedTensor& feed : recorded.runs[0].feeds) count += feed.shape.size();
  return count;
}

// For each op, its first case and its largest.
std::map<std::string, std::vector<const RecordedCase*>> ChooseCases(const Recording& recording) {
  const char* filter = std::getenv("PLATEAU_ORACLE_CASE");
  const std::regex wanted(filter != nullptr ? filter : ""), writes(kWrites);
  std::map<std::string, std::vector<const RecordedCase*>> chosen;
  for (const RecordedCase& recorded : recording.cases) {
    if (recorded.needs_folder || recorded.runs[0].code != Code::kOk || CountElements(recorded) == 0) continue;
    if (std::regex_search(recorded.name, writes)) continue;
    const size_t start = recorded.name.find(": ") + 2;
    const std::string op = recorded.name.substr(start, recorded.name.find('(') - start);
    if (!std::regex_search(op, wanted)) continue;
    std::vector<const RecordedCase*>& cases = chosen[op];
    if (!cases.empty() && CountElements(recorded) <= CountElements(*cases.back())) continue;
    cases.resize(cases.empty() ? 1 : 2);
    cases.back() = &recorded;
  }
  return chosen;
}

class Deadlines : public testing::TestWithParam<std::filesystem::path> {};

TEST_P(Deadlines, AreCheckedOftenInEveryOp) {
  if (!test::IsLongRun()) GTEST_SKIP();
  const Recording recording = ReadRecording(GetParam());
  for (const auto& [op, cases] : ChooseCases(recording)) {
    std::optional<std::string> problem;
    for (const RecordedCase* recorded : cases) {
      for (const Enlargement& way : Enlargement::AllFor(recorded->runs[0])) {
        if (!problem) problem = FindLongGap(*recorded, way);
      }
    }
    if (problem) ADD_FAILURE() << *problem;
  }
}

INSTANTIATE_TEST_SUITE_P(Oracle, Deadlines, testing::ValuesIn(RecordingPaths()),
                         [](const auto& info) { return info.param.stem().stem().string(); });

}  // namespace
}  // namespace plateau::core::oracle
