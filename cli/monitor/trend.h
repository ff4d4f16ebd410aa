// Decides whether a curve of memory grows.
//
// The decision uses the curve's floor, which is the lowest point in each window of time, so a garbage collector's
// sawtooth does not count as growth. A line is fitted to the floor after warm-up. The line may have one step, such as a
// cache that fills once.
#pragma once

#include <span>
#include <string_view>

namespace plateau::core {

struct MemoryPoint {
  double seconds;
  double bytes;
};

enum class Growth { kFlat, kGrowing, kTooShort };

std::string_view VerdictName(Growth verdict);  // "too short to tell"

struct Trend {
  Growth verdict = Growth::kTooShort;
  bool fitted = false;  // False when there are too few points; the rest then means nothing.
  double warm_up_seconds = 0;
  // In bytes a second, with an interval of about 95% confidence.
  double slope = 0;
  double low = 0;
  double high = 0;
  // The fitted floor is `intercept + slope * seconds`, and `step_bytes` more from `step_seconds` on.
  double intercept = 0;
  double step_seconds = 0;
  double step_bytes = 0;
};

// The points are in order of time, and about evenly spaced.
Trend JudgeTrend(std::span<const MemoryPoint> points);

}  // namespace plateau::core
