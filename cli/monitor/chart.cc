#include "cli/monitor/chart.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text.h"

namespace plateau::core {
namespace {

constexpr double kLeft = 78, kRight = 20, kTop = 10, kBottom = 26;

struct Unit {
  double size;
  std::string_view name;
};

// A range that ends on round ticks.
struct Axis {
  Axis(double least, double most, Unit in, double finest_step) : unit(in) {
    const double rough = std::max((most - least) / unit.size / 5, finest_step);
    const double power = std::pow(10, std::floor(std::log10(rough)));
    step = unit.size * power * (rough <= power ? 1 : rough <= 2 * power ? 2 : rough <= 5 * power ? 5 : 10);
    begin = std::floor(least / step) * step;
    ticks = std::max(1, static_cast<int>(std::ceil((most - begin) / step)));
  }

  double Tick(int index) const { return begin + index * step; }
  double Fraction(double value) const { return (value - begin) / (ticks * step); }
  std::string Label(int index) const { return fmt::format("{:g}{}", Tick(index) / unit.size, unit.name); }

  Unit unit;
  double step;
  double begin;
  int ticks;
};

Axis TimeAxis(const Chart& chart) {
  double end = 0;
  for (const Curve& curve : chart.curves) end = std::max(end, curve.points.empty() ? 0 : curve.points.back().seconds);
  // The last sample comes just after the planned end, and should not extend the axis by a whole tick.
  return {0, end * 0.99, end > 3 * 3600 ? Unit{3600, " h"} : end > 180 ? Unit{60, " min"} : Unit{1, " s"}, 0.1};
}

Axis ValueAxis(const Chart& chart) {
  constexpr double kMiB = 1 << 20;
  double least = chart.from_zero ? 0 : INFINITY, most = 0;
  for (const Curve& curve : chart.curves) {
    for (const Curve::Point& point : curve.points) {
      least = std::min(least, point.value);
      most = std::max(most, point.value);
    }
  }
  if (!chart.in_bytes) return {0, most + 1, {1, ""}, 1};
  // The axis spans at least a mebibyte, so that a change of a few pages does not look dramatic.
  return {std::max(std::min(least, most) - kMiB / 2, 0.0), most + kMiB / 2,
          most > 4096 * kMiB && chart.from_zero ? Unit{1024 * kMiB, " GiB"} : Unit{kMiB, " MiB"}, 0.1};
}

}  // namespace

std::string EscapeHtml(std::string_view text) {
  std::string escaped;
  for (const char c : Visible(text)) {
    if (c == '&' || c == '<' || c == '>' || c == '"' || c == '\'') {
      escaped += fmt::format("&#{};", static_cast<int>(c));
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string Chart::ToHtml() const {
  const Axis time = TimeAxis(*this), values = ValueAxis(*this);
  const double right = width - kRight, bottom = height - kBottom;
  const auto x = [&](double seconds) { return kLeft + time.Fraction(seconds) * (right - kLeft); };
  const auto y = [&](double value) { return bottom - values.Fraction(value) * (bottom - kTop); };

  std::string html =
      fmt::format(R"(<figure><figcaption>{0}</figcaption><svg viewBox="0 0 {1} {2}" role="img" aria-label="{0}">)",
                  EscapeHtml(caption), width, height);
  if (warm_up_seconds > 0) {
    html += fmt::format(
        R"(<rect class="warm" x="{}" y="{}" width="{:.1f}" height="{}"/><text x="{}" y="{}">warm-up</text>)", kLeft,
        kTop, x(warm_up_seconds) - kLeft, bottom - kTop, kLeft + 6, kTop + 15);
  }
  for (int i = 0; i <= values.ticks; ++i) {
    html += fmt::format(
        R"(<path class="grid" d="M{0} {1:.1f}H{2}"/><text x="{3}" y="{1:.1f}" dy="4" text-anchor="end">{4}</text>)",
        kLeft, y(values.Tick(i)), right, kLeft - 8, values.Label(i));
  }
  for (int i = 0; i <= time.ticks; ++i) {
    html += fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="middle">{}</text>)", x(time.Tick(i)), height - 6,
                        time.Label(i));
  }
  std::string legend;
  for (const Curve& curve : curves) {
    html += fmt::format(R"(<polyline class="{}" points=")", curve.style);
    for (const Curve::Point& point : curve.points)
      html += fmt::format("{:.1f},{:.1f} ", x(point.seconds), y(point.value));
    html += "\"/>\n";
    legend += fmt::format(R"(<li class="{}">{}</li>)", curve.style, EscapeHtml(curve.label));
  }
  return html + fmt::format("</svg><ul class=\"legend\">{}</ul></figure>\n", legend);
}

}  // namespace plateau::core
