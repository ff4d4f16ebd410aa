// Where the time of a request goes.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/step_report.h"

namespace plateau::core {

// What a step, or all steps of one op, cost in one request.
struct StepCost {
  std::string op;
  std::string node;    // Empty for the total of an op.
  double seconds = 0;  // The median. The steps inside a loop or a branch count apart from it.
  double mean_seconds = 0;
  double calls = 0;       // On average.
  double flops = 0;       // The median.
  std::string slow_path;  // Why it missed its fast path, if it ever did.
};

// Gathers the reports of steps, request by request. Its memory grows with the number of requests.
class StepProfile {
 public:
  // `clock_nanos` is what reading the clock adds to the time of each step.
  explicit StepProfile(double clock_nanos) : clock_nanos_(clock_nanos) {}

  void Add(const StepReport& report);
  void EndRequest() { ++requests_; }
  size_t requests() const { return requests_; }

  // Both give the slowest first.
  std::vector<StepCost> Steps() const;
  std::vector<StepCost> Ops() const;

 private:
  struct Samples {
    StepCost cost;
    std::vector<float> nanos;  // For each request, up to the last that ran the step.
    std::vector<float> flops;
  };

  const double clock_nanos_;
  size_t requests_ = 0;
  std::deque<Samples> steps_;  // In the order in which they first ended.
  std::unordered_map<const void*, Samples*> by_step_;
  std::vector<int64_t> ended_at_depth_;  // Since the last step that ended further out.
};

// The median of `count` values, of which those missing from `values` are zero.
double Median(std::vector<float> values, size_t count);

// The usual time between two readings of the clock that times steps.
double MeasureClockNanos();

}  // namespace plateau::core
