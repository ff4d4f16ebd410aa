#include "cli/monitor/report.h"

#include <cmath>

#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "io/json_writer.h"
#include "io/text.h"
#include "memory/byte_size.h"

namespace plateau::core {
namespace {

std::string PerHour(double bytes_a_second) { return SignedBytesToString(bytes_a_second * 3600); }

double Change(size_t from, size_t to) { return static_cast<double>(to) - static_cast<double>(from); }

std::string DescribeLimit(const MemoryLimit& limit) {
  const std::string bytes = BytesToString(limit.bytes);
  return limit.source == "given" ? bytes : fmt::format("{}, which the {} has room for", bytes, limit.source);
}

void WriteSample(JsonWriter& json, const Sample& sample) {
  json.BeginObject().Field("seconds", std::round(sample.seconds * 1000) / 1000).Field("bytes", sample.memory.total());
  for (int part = 0; part < kMemoryPartCount; ++part) json.Field(kMemoryPartNames[part].key, sample.memory.parts[part]);
  json.Field("threads", sample.memory.threads).Field("descriptors", sample.memory.descriptors).EndObject();
}

void WriteSubject(JsonWriter& json, const Subject& subject) {
  const Trend& trend = subject.trend;
  const auto fitted = [&](double value) { return trend.fitted ? value : NAN; };
  json.Field("name", subject.name).Field("pid", subject.pid).Field("verdict", VerdictName(trend.verdict));
  json.Field("seconds", subject.recording.last().seconds).Field("warm_up_seconds", fitted(trend.warm_up_seconds));
  json.Field("slope_bytes_per_second", fitted(trend.slope));
  json.List("slope_interval", std::array{fitted(trend.low), fitted(trend.high)})
      .Field("step_bytes", fitted(trend.step_bytes));
  json.Field("peak_bytes", subject.recording.peak_bytes()).Field("limit_bytes", subject.limit.bytes);
  json.Field("limit_source", subject.limit.source).Field("seconds_to_limit", subject.SecondsToLimit());
  if (!subject.ending.empty()) json.Field("ending", subject.ending);
  if (const std::optional<Traffic>& traffic = subject.traffic) {
    json.Field("requests", traffic->requests).Field("expected_errors", traffic->expected_errors);
    json.Field("unexpected_errors", traffic->unexpected_errors);
    if (traffic->unexpected_errors > 0) json.Field("first_unexpected_error", traffic->first_unexpected_error);
    json.Field("p50_us", traffic->latencies.Quantile(0.5) * 1e6)
        .Field("p99_us", traffic->latencies.Quantile(0.99) * 1e6);
  }
  WriteSample(json.Key("after_warm_up"), subject.warm_sample());
  WriteSample(json.Key("at_end"), subject.final_sample());
  json.Key("samples").BeginArray();
  for (const Sample& sample : subject.recording.samples()) WriteSample(json, sample);
  json.EndArray();
}

}  // namespace

std::string Headline(const Subject& subject) {
  const Trend& trend = subject.trend;
  const std::string held = BytesToString(subject.final_sample().memory.total());
  if (trend.verdict == Growth::kFlat) return fmt::format("Memory is flat, at {}.", held);
  if (trend.verdict == Growth::kGrowing) {
    const double left = subject.SecondsToLimit();
    return fmt::format("Memory is growing by {} an hour. From {}, {}.", PerHour(trend.slope).substr(1), held,
                       left > 0 ? "it reaches the limit in " + DurationToString(left) : "it is past the limit");
  }
  const std::string seconds = DurationToString(subject.recording.last().seconds);
  if (!trend.fitted) return fmt::format("A run of {} is too short to tell.", seconds);
  return fmt::format(
      "A run of {} is too short to tell: memory moved, but not far or steadily enough to call it a leak.", seconds);
}

TextRows Facts(const Subject& subject) {
  const Trend& trend = subject.trend;
  const double seconds = subject.recording.last().seconds;
  TextRows rows = {{"Followed for", DurationToString(seconds)}};
  if (trend.fitted) {
    rows[0][1] += fmt::format(", of which {} count as warm-up", DurationToString(trend.warm_up_seconds));
    rows.push_back({"Slope", fmt::format("{} an hour (95% interval: {} to {})", PerHour(trend.slope),
                                         PerHour(trend.low), PerHour(trend.high))});
  }
  if (std::abs(trend.step_bytes) >= 1024) {
    rows.push_back(
        {"One step", fmt::format("{} at about {}, not counted in the slope", SignedBytesToString(trend.step_bytes),
                                 DurationToString(trend.step_seconds))});
  }
  rows.push_back({"Peak", BytesToString(subject.recording.peak_bytes())});
  if (subject.limit.bytes > 0) rows.push_back({"Limit", DescribeLimit(subject.limit)});
  if (trend.verdict == Growth::kGrowing)
    rows.push_back({"Time to the limit", DurationToString(subject.SecondsToLimit())});
  if (const std::optional<Traffic>& traffic = subject.traffic) {
    const double rate = static_cast<double>(traffic->requests) / std::max(seconds, 1e-3);
    rows.push_back({"Requests", fmt::format("{} at {} a second; p50 {}, p99 {}", CountToString(traffic->requests),
                                            CountToString(rate), DurationToString(traffic->latencies.Quantile(0.5)),
                                            DurationToString(traffic->latencies.Quantile(0.99)))});
    if (trend.verdict == Growth::kGrowing && rate > 0)
      rows.push_back({"Each request", SignedBytesToString(trend.slope / rate)});
    if (traffic->expected_errors > 0) rows.push_back({"Failed on purpose", CountToString(traffic->expected_errors)});
    if (traffic->unexpected_errors > 0) {
      rows.push_back({"Failed", fmt::format("{}, first with {}", CountToString(traffic->unexpected_errors),
                                            traffic->first_unexpected_error)});
    }
  }
  if (!subject.ending.empty()) rows.push_back({"The process", subject.ending});
  if (!subject.final_sample().memory.detailed)
    rows.push_back({"Detail", "its mappings cannot be read; run as its user to see more"});
  return rows;
}

TextRows Breakdown(const Subject& subject) {
  const ProcessMemory &from = subject.warm_sample().memory, &to = subject.final_sample().memory;
  TextRows rows = {{"", subject.trend.fitted ? "After warm-up" : "At the start", "At the end", "Change"}};
  const auto add_bytes = [&](std::string_view label, size_t before, size_t after) {
    rows.push_back(
        {std::string(label), BytesToString(before), BytesToString(after), SignedBytesToString(Change(before, after))});
  };
  const auto add_count = [&](const std::string& label, int64_t before, int64_t after) {
    rows.push_back({label, std::to_string(before), std::to_string(after),
                    before == after ? "0" : fmt::format("{:+}", after - before)});
  };
  for (int part = to.detailed ? 0 : kOtherAnonymous; part < kMemoryPartCount; ++part) {
    add_bytes(kMemoryPartNames[part].label, from.parts[part], to.parts[part]);
  }
  add_bytes("Total", from.total(), to.total());
  add_count("Threads", from.threads, to.threads);
  if (to.detailed) add_count("Descriptors", from.descriptors, to.descriptors);
  return rows;
}

std::string TextReport(const std::string& title, std::span<const Subject> subjects) {
  std::string text = Visible(title) + "\n";
  for (const Subject& subject : subjects) {
    if (subjects.size() > 1) text += "\n" + Visible(subject.name);
    text += fmt::format("\n{}\n{}\n  {}\n", FormatTable(Breakdown(subject), "lrrr", "  "),
                        FormatTable(Facts(subject), "ll", "  "), Headline(subject));
  }
  return text + fmt::format("\nVerdict{}: {}\n", subjects.size() > 1 ? " on " + Visible(subjects[0].name) : "",
                            VerdictName(subjects[0].trend.verdict));
}

std::string JsonReport(const std::string& title, std::span<const Subject> subjects) {
  std::string text;
  JsonWriter json(text);
  WriteSubject(json.BeginObject().Field("title", title), subjects[0]);
  if (subjects.size() > 1) {
    WriteSubject(json.Key("beside").BeginObject(), subjects[1]);
    json.EndObject();
  }
  json.EndObject();
  return text + "\n";
}

}  // namespace plateau::core
