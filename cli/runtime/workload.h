// The ways of calling a model that make runtimes leak.
#pragma once

#include <cstdint>
#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "cli/monitor/monitor.h"
#include "cli/runtime/runtime.h"

namespace plateau::core {

enum class Pattern {
  kSteady,
  kFeedOrder,
  kFeedSubsets,
  kFetchSubsets,
  kThreadChurn,
  kBatchSizes,
  kStrings,
  kFailingRuns,
  kTimeouts,
  kBurst,
  kReload,
  kIteratorReinit,
};

struct PatternInfo {
  Pattern pattern;
  std::string_view name;
  std::string_view summary;
};
std::span<const PatternInfo> AllPatterns();

// Immutable, so any number of callers can share one.
class Workload {
 public:
  // `patterns` are names, or "all" for each that suits the model. Naming one that does not is INVALID_ARGUMENT.
  // `initializers` are the nodes that "iterator-reinit" runs.
  Workload(const ChosenModel& model, std::vector<Batch> pool, const std::vector<std::string>& patterns,
           std::vector<std::string> initializers);

  std::string PatternNames() const;

  // Runs the initialisers and a first request, and throws if the model does not answer.
  void Prepare(Runtime& runtime) const;
  // Makes one request, in one of the patterns.
  void Step(Runtime& runtime, int caller, std::mt19937_64& random, Traffic& traffic) const;

 private:
  std::string_view UnmetNeed(Pattern pattern) const;
  Call MakeCall(Pattern pattern, std::mt19937_64& random) const;
  Answer Initialize(Runtime& runtime, int caller, Call call) const;

  const Signature& signature_;
  const Schema& schema_;
  std::vector<Batch> pool_;
  std::vector<std::string> initializers_;
  std::vector<Pattern> patterns_;
};

}  // namespace plateau::core
