#include "cli/monitor/trend.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

namespace plateau::core {
namespace {

using Points = std::span<const MemoryPoint>;

constexpr double kKiB = 1024;
constexpr double kShortestSeconds = 2;  // After warm-up.
constexpr size_t kFewestPoints = 16;
// Thresholds for how much the floor rises over the judged time. A rise below `kNegligibleBytes` is ignored, and a
// steady rise above `kLeakBytes` is a leak. Without a steady rise, the curve is flat if the confidence interval rules
// out a rise of `kFlatBytes`.
constexpr double kNegligibleBytes = 64 * kKiB, kLeakBytes = 256 * kKiB, kFlatBytes = 1024 * kKiB;
// A garbage collector makes the curve a sawtooth, and samples miss its exact low points. So each threshold is raised by
// this fraction of the sawtooth's height.
constexpr double kSwingAllowance = 0.25;

// Student's t for a two-sided 99%, to within 1%. The narrowest of six such intervals is taken, which leaves about 95%.
double CriticalT(int freedom) {
  constexpr double kFirst[] = {63.657, 9.925, 5.841, 4.604, 4.032};
  return freedom <= 5 ? kFirst[freedom - 1] : 2.576 + 4.92 / freedom + 11 / std::pow(freedom, 2);
}

Points Window(Points points, size_t index, size_t count) {
  const size_t begin = points.size() * index / count;
  return points.subspan(begin, points.size() * (index + 1) / count - begin);
}

std::vector<MemoryPoint> Floors(Points points, size_t count) {
  std::vector<MemoryPoint> floors;
  for (size_t i = 0; i < count; ++i)
    floors.push_back(std::ranges::min(Window(points, i, count), {}, &MemoryPoint::bytes));
  return floors;
}

MemoryPoint Mean(Points points) {
  MemoryPoint sum = {0, 0};
  for (const MemoryPoint& point : points) sum = {sum.seconds + point.seconds, sum.bytes + point.bytes};
  return {sum.seconds / static_cast<double>(points.size()), sum.bytes / static_cast<double>(points.size())};
}

// Fits a line by least squares. `before` and `after` share one slope, and each has its own level. `after` may be empty.
Trend FitLine(Points before, Points after) {
  double xx = 0, xy = 0, yy = 0;
  int freedom = -1;
  for (const Points group : {before, after}) {
    if (group.empty()) continue;
    const MemoryPoint mean = Mean(group);
    for (const MemoryPoint& point : group) {
      const double x = point.seconds - mean.seconds, y = point.bytes - mean.bytes;
      xx += x * x;
      xy += x * y;
      yy += y * y;
    }
    freedom += static_cast<int>(group.size()) - 1;
  }
  const double slope = xy / xx;
  const double margin = CriticalT(freedom) * std::sqrt(std::max(yy - slope * xy, 0.0) / freedom / xx);
  const auto level = [&](Points group) { return Mean(group).bytes - slope * Mean(group).seconds; };
  Trend trend{
      .fitted = true, .slope = slope, .low = slope - margin, .high = slope + margin, .intercept = level(before)};
  if (!after.empty()) {
    trend.step_seconds = (before.back().seconds + after.front().seconds) / 2;
    trend.step_bytes = level(after) - trend.intercept;
  }
  return trend;
}

// Fits a line with one step, placed at the largest jump up or down. The window that contains the jump is left out.
Trend FitLineWithStep(Points floors) {
  const auto jump = [&](size_t i) { return std::abs(floors[i + 1].bytes - floors[i - 1].bytes); };
  size_t step = 1;
  for (size_t i = 2; i + 2 < floors.size(); ++i) {
    if (jump(i) > jump(step)) step = i;
  }
  return FitLine(floors.first(step), floors.subspan(step + 1));
}

// The typical distance between the curve's low and high points, once the slope is removed.
double Swing(Points points, double slope) {
  constexpr size_t kWindows = 5;
  std::vector<double> heights;
  for (size_t i = 0; i < kWindows; ++i) {
    const auto level = [&](const MemoryPoint& point) { return point.bytes - slope * point.seconds; };
    const auto [lowest, highest] = std::ranges::minmax(Window(points, i, kWindows), {}, level);
    heights.push_back(level(highest) - level(lowest));
  }
  std::ranges::sort(heights);
  return heights[kWindows / 2];
}

// Whether the floor rose in both of the last two thirds: a warm-up levels off, and a step happens once.
bool KeepsRising(Points floors, double slope) {
  const auto rose = [&](size_t third) {
    const MemoryPoint from = floors[(floors.size() - 1) * third / 3],
                      to = floors[(floors.size() - 1) * (third + 1) / 3];
    return to.bytes - from.bytes > 0.25 * slope * (to.seconds - from.seconds);
  };
  return rose(1) && rose(2);
}

Trend Judge(Points points, bool allow_step) {
  if (points.size() < kFewestPoints) return {};
  const double seconds = points.back().seconds - points.front().seconds;
  if (seconds < kShortestSeconds) return {};

  // Tries several window lengths and keeps the tightest fit. Short windows follow the curve closely, but only long ones
  // contain a low point of a slow sawtooth.
  Trend best;
  std::vector<MemoryPoint> best_floors;
  for (const size_t count : {24, 12, 6, 4}) {
    if (count > points.size()) continue;
    const std::vector<MemoryPoint> floors = Floors(points, count);
    const auto consider = [&](const Trend& trend, double advantage) {
      if (best.fitted && (trend.high - trend.low) * advantage >= best.high - best.low) return;
      best = trend;
      best_floors = floors;
    };
    consider(FitLine(floors, {}), 1);
    // Even pure noise has a largest jump, so a fit with a step wins only if it halves the confidence interval.
    if (allow_step && count >= 12) consider(FitLineWithStep(floors), 2);
  }

  best.warm_up_seconds = points.front().seconds;
  const double allowance = kSwingAllowance * Swing(points, best.slope), gain = best.slope * seconds;
  if (best.low > 0 && KeepsRising(best_floors, best.slope) && gain > kNegligibleBytes + allowance) {
    best.verdict = gain > kLeakBytes + allowance ? Growth::kGrowing : Growth::kTooShort;
  } else if (best.high * seconds <= kFlatBytes + allowance) {
    best.verdict = Growth::kFlat;
  }
  return best;
}

}  // namespace

std::string_view VerdictName(Growth verdict) {
  return verdict == Growth::kFlat ? "flat" : verdict == Growth::kGrowing ? "growing" : "too short to tell";
}

Trend JudgeTrend(Points points) {
  // Drops the last samples, because a process that is exiting frees its memory.
  points = points.first(points.size() - std::min(points.size(), 2 + points.size() / 50));
  const size_t quarter = points.size() / 4;
  const Trend trend = Judge(points.subspan(quarter), /*allow_step=*/true);
  if (trend.verdict != Growth::kTooShort || !trend.fitted) return trend;

  // Warm-up may have taken longer, so judge the second half alone. A rise there could be just one slow cycle of a
  // garbage collector, so it counts as growth only if the floor has climbed above the peak of the second quarter.
  const Trend later = Judge(points.subspan(2 * quarter), /*allow_step=*/false);
  const double earlier_peak = std::ranges::max(points.subspan(quarter, quarter), {}, &MemoryPoint::bytes).bytes;
  const bool tops_it = later.intercept + later.slope * points[3 * quarter].seconds > earlier_peak;
  return later.verdict == Growth::kFlat || (later.verdict == Growth::kGrowing && tops_it) ? later : trend;
}

}  // namespace plateau::core
