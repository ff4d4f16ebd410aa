#include <fmt/core.h>

#include "cli/monitor/chart.h"
#include "cli/monitor/report.h"

namespace plateau::core {
namespace {

constexpr std::string_view kCurveStyles[] = {"c0", "c1", "c2", "c3", "c4"};

// The curves' colours are Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::string_view kStyle = R"(
:root { color-scheme: light dark; --text: #1c2128; --soft: #59636e; --rule: #d8dee4; --shade: #f3f5f7; --page: #fff }
@media (prefers-color-scheme: dark) {
  :root { --text: #e6edf3; --soft: #9aa4af; --rule: #333b45; --shade: #1a2029; --page: #0f141a }
}
body { margin: 0 auto; max-width: 880px; padding: 24px 16px; font: 15px/1.5 system-ui, sans-serif;
       color: var(--text); background: var(--page); overflow-wrap: anywhere }
h1 { font-size: 20px; margin: 0 0 16px }
h2 { font-size: 18px; margin: 36px 0 8px; padding-top: 16px; border-top: 1px solid var(--rule) }
.verdict { margin: 8px 0; padding: 10px 14px; background: var(--shade); border-left: 4px solid var(--c) }
.flat { --c: #009e73 } .growing { --c: #d55e00 } .unsure { --c: #e69f00 }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(300px, 1fr)); gap: 0 24px }
figure { margin: 20px 0 } figcaption { font-weight: 600 } svg { width: 100%; height: auto; display: block }
svg text { font-size: 12px; fill: var(--soft) } .grid { stroke: var(--rule) } .warm { fill: var(--shade) }
polyline { fill: none; stroke: var(--c); stroke-width: 2; stroke-linejoin: round }
.c0 { --c: #0072b2 } .c1 { --c: #e69f00 } .c2 { --c: #009e73 } .c3 { --c: #cc79a7 } .c4 { --c: #56b4e9 }
.fit { --c: var(--text) } polyline.fit { stroke-width: 1.5; stroke-dasharray: 6 5 }
.legend { display: flex; flex-wrap: wrap; gap: 0 18px; margin: 4px 0; padding: 0; list-style: none; font-size: 13px }
.legend li::before { content: ""; display: inline-block; width: 16px; margin-right: 6px; vertical-align: middle;
                     border-top: 3px solid var(--c) }
.legend .fit::before { border-top: 2px dashed var(--c) }
table { border-collapse: collapse; margin: 16px 0 }
th, td { padding: 3px 20px 3px 0; text-align: left; vertical-align: top }
th { font-weight: 400; color: var(--soft); white-space: nowrap }
.numbers { width: 100%; font-variant-numeric: tabular-nums } .numbers tr { border-bottom: 1px solid var(--rule) }
.numbers tr > * + * { text-align: right; padding: 3px 0 3px 8px }
footer { margin-top: 32px; color: var(--soft); font-size: 13px }
)";

template <class Value>
Curve CurveOf(const Subject& subject, std::string_view label, int style, const Value& value) {
  Curve curve{std::string(label), kCurveStyles[style]};
  for (const Sample& sample : subject.recording.samples()) {
    curve.points.push_back({sample.seconds, static_cast<double>(value(sample.memory))});
  }
  return curve;
}

size_t Total(const ProcessMemory& memory) { return memory.total(); }

Curve FittedFloor(const Trend& trend, double end) {
  const auto at = [&](double seconds, double step) {
    return Curve::Point{seconds, trend.intercept + trend.slope * seconds + step};
  };
  Curve curve{"Fitted floor", "fit", {at(trend.warm_up_seconds, 0)}};
  if (trend.step_seconds > 0)
    curve.points.insert(curve.points.end(), {at(trend.step_seconds, 0), at(trend.step_seconds, trend.step_bytes)});
  curve.points.push_back(at(end, trend.step_bytes));
  return curve;
}

std::string Table(const TextRows& rows, bool of_numbers) {
  std::string html = of_numbers ? R"(<table class="numbers">)" : "<table>";
  for (size_t row = 0; row < rows.size(); ++row) {
    html += "<tr>";
    for (size_t column = 0; column < rows[row].size(); ++column) {
      html += fmt::format("<{0}>{1}</{0}>", column == 0 || (of_numbers && row == 0) ? "th" : "td",
                          EscapeHtml(rows[row][column]));
    }
    html += "</tr>\n";
  }
  return html + "</table>\n";
}

std::string VerdictBox(const Subject& subject, bool named) {
  const Growth verdict = subject.trend.verdict;
  return fmt::format("<p class=\"verdict {}\"><strong>{}: {}.</strong> {}</p>\n",
                     verdict == Growth::kTooShort ? "unsure" : VerdictName(verdict),
                     named ? EscapeHtml(subject.name) : "Verdict", VerdictName(verdict), EscapeHtml(Headline(subject)));
}

std::string Section(const Subject& subject, int style) {
  const Trend& trend = subject.trend;
  Chart total{"Memory", {CurveOf(subject, "Resident or swapped", style, Total)}, true, false, trend.warm_up_seconds};
  if (trend.fitted) total.curves.push_back(FittedFloor(trend, subject.recording.last().seconds));

  Chart parts{.caption = "Where it is", .width = 430, .height = 220};
  for (int part = 0; part < kMemoryPartCount; ++part) {
    parts.curves.push_back(
        CurveOf(subject, kMemoryPartNames[part].label, part, [&](const ProcessMemory& m) { return m.parts[part]; }));
  }
  const Chart counts{
      .caption = "Threads and descriptors",
      .curves = {CurveOf(subject, "Threads", 0, [](const ProcessMemory& m) { return m.threads; }),
                 CurveOf(subject, "Descriptors", 1, [](const ProcessMemory& m) { return m.descriptors; })},
      .in_bytes = false,
      .width = 430,
      .height = 220};
  return fmt::format("{}{}<div class=\"pair\">{}{}</div>\n{}", total.ToHtml(), Table(Facts(subject), false),
                     parts.ToHtml(), counts.ToHtml(), Table(Breakdown(subject), true));
}

}  // namespace

std::string HtmlReport(const std::string& title, std::span<const Subject> subjects) {
  std::string html = fmt::format(R"(<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>{0}</title><style>{1}</style></head><body>
<h1>{0}</h1>
)",
                                 EscapeHtml(title), kStyle);
  const bool several = subjects.size() > 1;
  Chart together{.caption = "Both, under the same calls"};
  for (int i = 0; i < std::ssize(subjects); ++i) {
    html += VerdictBox(subjects[i], several);
    together.curves.push_back(CurveOf(subjects[i], subjects[i].name, i, Total));
  }
  if (several) html += together.ToHtml();
  for (int i = 0; i < std::ssize(subjects); ++i) {
    if (several) html += fmt::format("<h2>{}</h2>\n", EscapeHtml(subjects[i].name));
    html += Section(subjects[i], i);
  }
  return html +
         "<footer>The slope is that of the curve's lowest points after warm-up, so a sawtooth or a single step "
         "does not count as a leak.</footer>\n</body></html>\n";
}

}  // namespace plateau::core
