#include "cli/model/profile.h"

#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "base/deadline.h"

namespace plateau::core {

void StepProfile::Add(const StepReport& report) {
  Samples*& samples = by_step_[report.step];
  if (samples == nullptr) {
    samples = &steps_.emplace_back();
    samples->cost.op = report.op_name;
    samples->cost.node = report.node_name;
  }
  // A step's own time includes one more reading of the clock for each step inside it.
  const auto depth = static_cast<size_t>(report.depth);
  if (ended_at_depth_.size() < depth + 2) ended_at_depth_.resize(depth + 2);
  const int64_t readings = 1 + std::exchange(ended_at_depth_[depth + 1], 0);
  ++ended_at_depth_[depth];

  samples->nanos.resize(requests_ + 1);
  samples->flops.resize(requests_ + 1);
  samples->nanos.back() +=
      static_cast<float>(static_cast<double>(report.own_nanos) - static_cast<double>(readings) * clock_nanos_);
  samples->flops.back() += static_cast<float>(report.flops);
  ++samples->cost.calls;
  if (report.slow_path != nullptr && samples->cost.slow_path.empty()) samples->cost.slow_path = report.slow_path;
}

std::vector<StepCost> StepProfile::Steps() const {
  const auto requests = static_cast<double>(requests_);
  std::vector<StepCost> steps;
  for (const Samples& samples : steps_) {
    StepCost& step = steps.emplace_back(samples.cost);
    step.seconds = 1e-9 * std::max(Median(samples.nanos, requests_), 0.0);
    step.mean_seconds =
        1e-9 * std::max(std::accumulate(samples.nanos.begin(), samples.nanos.end(), 0.0), 0.0) / requests;
    step.flops = Median(samples.flops, requests_);
    step.calls /= requests;
  }
  std::ranges::stable_sort(steps, std::greater(), &StepCost::seconds);
  return steps;
}

std::vector<StepCost> StepProfile::Ops() const {
  std::map<std::string, StepCost> by_op;
  for (const StepCost& step : Steps()) {
    StepCost& total = by_op[step.op];
    total.op = step.op;
    total.seconds += step.seconds;
    total.mean_seconds += step.mean_seconds;
    total.calls += step.calls;
    total.flops += step.flops;
    if (total.slow_path.empty()) total.slow_path = step.slow_path;
  }
  std::vector<StepCost> ops;
  ops.reserve(by_op.size());
  for (auto& [op, total] : by_op) ops.push_back(std::move(total));
  std::ranges::stable_sort(ops, std::greater(), &StepCost::seconds);
  return ops;
}

double Median(std::vector<float> values, size_t count) {
  if (count == 0) return 0;
  values.resize(count);
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

// A clock may tick less often than it can be read, so each sample is of several readings.
double MeasureClockNanos() {
  constexpr int kReadings = 100;
  std::vector<float> samples(51);
  for (float& sample : samples) {
    const int64_t start = MonotonicNanos();
    for (int i = 1; i < kReadings; ++i) MonotonicNanos();
    sample = static_cast<float>(MonotonicNanos() - start) / kReadings;
  }
  return Median(samples, samples.size());
}

}  // namespace plateau::core
