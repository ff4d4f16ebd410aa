#include "cli/monitor/monitor.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>
#include <ctime>

#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "memory/byte_size.h"
#include "session/process.h"

namespace plateau::core {
namespace {

constexpr double kLogSeconds = 30;
// Reading a large process's mappings is slow, and holds up its own calls to mmap.
constexpr double kPausePerReading = 5;

std::atomic<bool> interrupted = false;

// While this object exists, the first SIGINT or SIGTERM ends the monitoring instead of killing the process.
class InterruptGuard {
 public:
  InterruptGuard() {
    struct sigaction action {};
    action.sa_handler = [](int) { interrupted = true; };
    action.sa_flags = SA_RESETHAND | SA_RESTART;
    sigaction(SIGINT, &action, &old_interrupt_);
    sigaction(SIGTERM, &action, &old_terminate_);
  }
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;
  ~InterruptGuard() {
    sigaction(SIGINT, &old_interrupt_, nullptr);
    sigaction(SIGTERM, &old_terminate_, nullptr);
  }

 private:
  struct sigaction old_interrupt_ {};
  struct sigaction old_terminate_ {};
};

double ThreadCpuSeconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) * 1e-9;
}

bool TakeSample(Subject& subject, double seconds) {
  std::optional<ProcessMemory> memory = ReadProcessMemory(subject.pid);
  if (!memory) return false;
  if (subject.with_descendants) {
    for (const pid_t pid : Descendants(subject.pid)) *memory += ReadProcessMemory(pid).value_or(ProcessMemory());
  }
  subject.recording.Add({seconds, *memory});
  return true;
}

// Returns how many more bytes the subject may use before it reaches its limit.
size_t UpdateLimit(Subject& subject, std::optional<size_t> limit_bytes) {
  const Headroom headroom = ReadHeadroomOf(subject.pid);
  const size_t held = subject.recording.last().memory.total();
  if (limit_bytes) {
    subject.limit = {*limit_bytes, "given"};
  } else {
    subject.limit = {held + headroom.limit - std::min(headroom.used, headroom.limit),
                     headroom.is_cgroup ? "cgroup" : "machine"};
  }
  return std::min(headroom.available(), subject.limit.bytes - std::min(held, subject.limit.bytes));
}

std::string DescribeProgress(std::span<const Subject> subjects, double elapsed, double seconds) {
  std::string text = DurationToString(elapsed) + (std::isfinite(seconds) ? " of " + DurationToString(seconds) : "");
  for (const Subject& subject : subjects) {
    const Trend trend = subject.recording.Judge();
    text += fmt::format(" | {}{}", subjects.size() > 1 ? subject.name + " " : "",
                        BytesToString(subject.recording.last().memory.total()));
    if (trend.fitted) text += fmt::format(", {}/h", SignedBytesToString(trend.slope * 3600));
    if (trend.verdict != Growth::kTooShort) text += fmt::format(", {}", VerdictName(trend.verdict));
  }
  return text;
}

}  // namespace

double Subject::SecondsToLimit() const {
  if (trend.verdict != Growth::kGrowing) return INFINITY;
  return std::max(0.0, static_cast<double>(limit.bytes) - static_cast<double>(final_sample().memory.total())) /
         trend.slope;
}

const Sample& Subject::warm_sample() const {
  const std::span<const Sample> samples = recording.samples();
  const auto warm = std::ranges::lower_bound(samples, trend.warm_up_seconds, {}, &Sample::seconds);
  return warm != samples.end() ? *warm : recording.last();
}

const Sample& Subject::final_sample() const {
  const std::span<const Sample> samples = recording.samples();
  // The last samples may have been taken while the process was exiting and freeing its memory.
  return ending.empty() || samples.size() < 3 ? recording.last() : samples[samples.size() - 3];
}

void Monitor(std::span<Subject> subjects, const MonitorOptions& options, Callback<bool()> go_on,
             Callback<std::string()> describe_progress) {
  const InterruptGuard guard;
  ProgressLine progress(kLogSeconds);
  const double start = Now(), end = start + options.seconds;
  for (bool running = true; running;) {
    const double now = Now(), cpu_before = ThreadCpuSeconds();
    for (Subject& subject : subjects) {
      if (!TakeSample(subject, now - start)) {
        subject.ending = "ended";
        running = false;
      } else if (UpdateLimit(subject, options.limit_bytes) == 0 && options.stop_at_limit) {
        Note(fmt::format("stopping early, since {} has no more room", subject.name));
        running = false;
      }
    }
    // The trend is computed from the start even if it is not shown, so that the memory this computation touches counts
    // as warm-up and not as growth.
    const std::string status = DescribeProgress(subjects, now - start, options.seconds) + describe_progress();
    if (progress.due()) progress.Show(status);
    running = running && now < end && go_on() && !interrupted;
    const double pause =
        std::max(subjects[0].recording.interval(), (ThreadCpuSeconds() - cpu_before) * kPausePerReading);
    if (running) SleepUntil(std::min(now + pause, end));
  }
  for (Subject& subject : subjects) subject.trend = subject.recording.Judge();
}

}  // namespace plateau::core
