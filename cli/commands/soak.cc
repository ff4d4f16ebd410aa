#include <algorithm>
#include <atomic>
#include <future>

#include "cli/commands/verdict_output.h"
#include "cli/runtime/workload.h"
#include "cli/terminal/units.h"

namespace plateau::core {
namespace {

// Threads that call one runtime at a steady rate, from construction to Stop.
class Callers {
 public:
  Callers(Runtime& runtime, const Workload& workload, const SoakCommand& command) : traffic_(command.threads) {
    const double interval = command.qps > 0 ? command.threads / command.qps : 0;
    for (int caller = 0; caller < command.threads; ++caller) {
      const double first = Now() + interval * caller / command.threads;
      threads_.push_back(std::async(std::launch::async, &Callers::Call, this, std::ref(runtime), std::cref(workload),
                                    caller, command.requests.seed + caller, first, interval));
    }
  }
  Callers(const Callers&) = delete;
  Callers& operator=(const Callers&) = delete;
  ~Callers() { stopped_ = true; }

  bool running() const { return !stopped_; }
  int64_t requests() const { return requests_; }

  // Returns the error that ended the runtime, such as a crash of its process, if there was one.
  std::optional<Error> Stop(Traffic& total) {
    stopped_ = true;
    std::optional<Error> loss;
    for (size_t caller = 0; caller < threads_.size(); ++caller) {
      if (std::optional<Error> error = threads_[caller].get()) loss = error;
      const Traffic& traffic = traffic_[caller];
      total.requests += traffic.requests;
      total.expected_errors += traffic.expected_errors;
      total.unexpected_errors += traffic.unexpected_errors;
      if (total.first_unexpected_error.empty()) total.first_unexpected_error = traffic.first_unexpected_error;
      total.latencies.Merge(traffic.latencies);
    }
    return loss;
  }

 private:
  std::optional<Error> Call(Runtime& runtime, const Workload& workload, int caller, uint64_t seed, double next,
                            double interval) {
    constexpr double kLongestSleep = 0.1, kLongestBacklog = 1;
    std::mt19937_64 random(seed);
    try {
      while (!stopped_) {
        if (Now() < next) {
          SleepUntil(std::min(next, Now() + kLongestSleep));
          continue;
        }
        workload.Step(runtime, caller, random, traffic_[caller]);
        ++requests_;
        next = std::max(next + interval, Now() - kLongestBacklog);
      }
      return std::nullopt;
    } catch (...) {
      stopped_ = true;
      return CurrentError();
    }
  }

  std::atomic<bool> stopped_ = false;
  std::atomic<int64_t> requests_ = 0;
  std::vector<Traffic> traffic_;
  // Declared last, so that the threads end before the members that they use are destroyed.
  std::vector<std::future<std::optional<Error>>> threads_;
};

// Fills the runtime's bounded caches by calling at full speed. At the soak's own rate they could go on filling for the
// whole of a short run, which would look like a leak.
void WarmUp(Runtime& runtime, const Workload& workload, const SoakCommand& command) {
  constexpr int64_t kMostRequests = 2000;
  constexpr double kMostSeconds = 2;
  std::mt19937_64 random(~command.requests.seed);
  Traffic traffic;
  const double end = Now() + std::min(command.monitor.seconds / 5, kMostSeconds);
  while (traffic.requests < kMostRequests && Now() < end) workload.Step(runtime, 0, random, traffic);
}

}  // namespace

ExitStatus SoakCommand::Run() const {
  Requests source(model, requests);
  if (!initializers.empty() && source.made_up() && !source.model().schema().inputs().empty()) {
    throw InvalidArgument("requests cannot be made up for a model that needs an initializer; give them with --input");
  }
  const Workload workload(source.model(), source.TakePool(), patterns, initializers);
  VerdictOutput output(monitor);

  std::vector<std::unique_ptr<Runtime>> runtimes;
  if (!library.empty()) runtimes.push_back(StartLibrary(library, source.model().model(), threads));
  source.model().model().session().Close();  // Otherwise this copy of the model would count as watched memory.
  runtimes.push_back(StartPlateau(model));
  std::vector<Subject> subjects;
  for (const std::unique_ptr<Runtime>& runtime : runtimes) {
    workload.Prepare(*runtime);
    WarmUp(*runtime, workload, *this);
    subjects.push_back({.name = runtime->name(), .pid = runtime->pid()});
  }

  std::vector<std::unique_ptr<Callers>> callers;
  for (const std::unique_ptr<Runtime>& runtime : runtimes)
    callers.push_back(std::make_unique<Callers>(*runtime, workload, *this));
  Monitor(
      subjects, {monitor.seconds, monitor.limit_bytes, /*stop_at_limit=*/true},
      [&] { return std::ranges::all_of(callers, &Callers::running); },
      [&] { return " | " + CountOf(callers[0]->requests(), "request"); });
  std::optional<Error> loss;
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (const std::optional<Error> error = callers[i]->Stop(subjects[i].traffic.emplace())) {
      subjects[i].ending = fmt::format("was lost: {}", error->message());
      loss = error;
    }
  }

  const ExitStatus status = output.Write(fmt::format("Soak of {}: {}", model.path, workload.PatternNames()), subjects);
  // If the process grew until the kernel killed it, "growing" is the result. Any other crash is an error.
  if (loss && status != ExitStatus::kFinding) throw Error(*loss);
  return status;
}

}  // namespace plateau::core
