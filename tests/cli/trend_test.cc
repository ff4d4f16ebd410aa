#include "cli/monitor/trend.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

#include "cli/monitor/recording.h"

namespace plateau::core {
namespace {

constexpr double kMebibyte = 1 << 20;

// Ten minutes of a process that holds 200 MiB and `more(seconds)` MiB, give or take `noise` MiB.
Trend Judge(const std::function<double(double)>& more, double noise, uint64_t seed, double seconds = 600) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> unit(0, 1);
  std::vector<MemoryPoint> points;
  for (double t = 0; t < seconds; t += std::max(seconds / 700, 0.05) * (0.8 + 0.4 * unit(random))) {
    points.push_back({t, (200 + more(t) + noise * unit(random)) * kMebibyte});
  }
  return JudgeTrend(points);
}

double Tooth(double t, double period) { return std::fmod(t, period) / period; }

TEST(Trend, TellsLeaksFromWhatOnlyLooksLikeThem) {
  const struct {
    const char* name;
    std::function<double(double)> more;
    Growth want;
  } kCases[] = {
      {"constant", [](double) { return 0; }, Growth::kFlat},
      {"shrinking", [](double t) { return -t / 60; }, Growth::kFlat},
      {"warm-up", [](double t) { return 80 * (1 - std::exp(-t / 20)); }, Growth::kFlat},
      {"long warm-up", [](double t) { return std::min(t, 270.0); }, Growth::kFlat},
      {"one step", [](double t) { return t > 400 ? 64 : 0; }, Growth::kFlat},
      {"one step down", [](double t) { return t > 400 ? -64 : 0; }, Growth::kFlat},
      {"one burst", [](double t) { return t > 500 && t < 505 ? 900 : 0; }, Growth::kFlat},
      {"sawtooth", [](double t) { return 100 * Tooth(t, 13); }, Growth::kFlat},
      {"wide sawtooth", [](double t) { return 100 * Tooth(t, 70); }, Growth::kFlat},
      {"sawtooth and a step", [](double t) { return 50 * Tooth(t, 13) + (t > 400 ? 64 : 0); }, Growth::kFlat},
      {"leak", [](double t) { return t; }, Growth::kGrowing},
      {"slow leak", [](double t) { return t / 300; }, Growth::kGrowing},
      {"leak in stairs", [](double t) { return 8 * std::floor(t / 70); }, Growth::kGrowing},
      {"leak that starts late", [](double t) { return std::max(t - 330, 0.0); }, Growth::kGrowing},
      {"leak and a step", [](double t) { return t / 60 + (t > 400 ? 64 : 0); }, Growth::kGrowing},
      {"leak under a sawtooth", [](double t) { return t / 6 + 100 * Tooth(t, 13); }, Growth::kGrowing},
      {"two teeth", [](double t) { return 100 * Tooth(t + 20, 320); }, Growth::kTooShort},
      {"levelling off late", [](double t) { return std::min(t, 420.0); }, Growth::kTooShort},
  };
  for (const auto& c : kCases) {
    for (uint64_t seed = 0; seed < 20; ++seed) {
      EXPECT_EQ(VerdictName(Judge(c.more, seed % 2 == 0 ? 0 : 0.3, seed).verdict), VerdictName(c.want))
          << c.name << ", seed " << seed;
    }
  }
}

TEST(Trend, TheIntervalHoldsTheTrueSlope) {
  int held = 0;
  for (uint64_t seed = 0; seed < 200; ++seed) {
    const Trend trend = Judge([](double t) { return t / 100; }, 5, seed);
    held += trend.low <= kMebibyte / 100 && kMebibyte / 100 <= trend.high;
    EXPECT_NEAR(trend.slope, kMebibyte / 100, kMebibyte / 250);
  }
  EXPECT_GE(held, 180);
}

TEST(Trend, AShortRunIsNotJudged) {
  for (const double seconds : {0.0, 0.1, 2.0}) {
    const Trend trend = Judge([](double t) { return t; }, 0, 1, seconds);
    EXPECT_EQ(trend.verdict, Growth::kTooShort);
    EXPECT_FALSE(trend.fitted);
  }
}

TEST(Recording, StaysBoundedAndKeepsTheFloorAndThePeak) {
  Recording recording;
  for (int second = 0; second < 200'000; ++second) {
    recording.Add(
        {static_cast<double>(second), {.parts = {static_cast<size_t>(100 * second + (second % 7) * kMebibyte)}}});
  }
  EXPECT_LE(recording.samples().size(), Recording::kMaxSamples);
  EXPECT_GT(recording.samples().size(), Recording::kMaxSamples / 2 - 2);
  EXPECT_GT(recording.peak_bytes(), 100 * 199'990 + 6 * kMebibyte);
  EXPECT_NEAR(recording.Judge().slope, 100, 0.1);
}

}  // namespace
}  // namespace plateau::core
