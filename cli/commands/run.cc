#include <algorithm>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/scoring/result_file.h"
#include "cli/scoring/scorer.h"
#include "cli/scoring/unknown_keys.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "io/text.h"
#include "session/process.h"

namespace plateau::core {
namespace {

std::string DescribeProgress(int64_t rows, double seconds, std::optional<double> fraction) {
  constexpr size_t kBarWidth = 20;
  const std::string text =
      fmt::format("{}, {} a second", CountOf(rows, "row"), CountToString(static_cast<double>(rows) / seconds));
  if (fraction.value_or(0) <= 0) return text;
  const double done = std::min(*fraction, 1.0);
  return fmt::format("[{:<{}}] {:.0f}%, {}, {} left", std::string(static_cast<size_t>(done * kBarWidth), '#'),
                     kBarWidth, done * 100, text, DurationToString(seconds / done - seconds));
}

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return is_regular_file(a, ignored) && equivalent(a, b, ignored);
}

void RequireDistinctFiles(const std::string& input, const std::string& output, const std::string& bad_rows) {
  const auto written = [](const std::string& path) { return path == "-" ? "/dev/stdout" : path; };
  for (const std::string& path : {output, bad_rows}) {
    if (IsSameFile(input == "-" ? "/dev/stdin" : input, written(path)))
      throw InvalidArgument("{} is the input, and writing to it would destroy it",
                            path == "-" ? "standard output" : path);
  }
  std::error_code ignored;
  const auto resolved = [&](const std::string& path) {
    return weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
  };
  const bool is_new_and_same = !std::filesystem::exists(bad_rows, ignored) && resolved(bad_rows) == resolved(output);
  if (!bad_rows.empty() && (is_new_and_same || IsSameFile(written(output), written(bad_rows))))
    throw InvalidArgument("the results and the bad rows need a file each");
}

void ScoreAll(Requests& source, Scorer& scorer) {
  const Schema& schema = source.model().schema();
  if (source.made_up()) {
    if (std::ranges::any_of(schema.inputs(), &Field::required) || !source.reading().kept.empty())
      throw InvalidArgument("the model takes {}; give them with --input FILE, or --input - for standard input",
                            schema.ListFields());
    return scorer.Add({.inputs = std::vector<Tensor>(schema.inputs().size())});
  }
  // If reading the file fails, the batches that were already read are still scored and written. If one of those fails
  // too, its error is the one reported.
  bool is_reading = true;
  const auto score = [&](Callback<void()> action) {
    is_reading = false;
    action();
    return is_reading = true;
  };
  try {
    source.Read([&](Batch batch) { return score([&] { scorer.Add(std::move(batch)); }); },
                [&] { score([&] { scorer.FinishAll(); }); });
  } catch (const Error&) {
    if (is_reading) scorer.FinishAll();
    throw;
  }
  scorer.FinishAll();
}

}  // namespace

ExitStatus RunCommand::Run() const {
  RequireDistinctFiles(requests.path, output, bad_rows);
  const OutputFormat named_format = FormatOfName(output), bad_rows_format = FormatOfName(bad_rows);
  Requests source(model, requests);
  const ChosenModel& chosen = source.model();
  ReadOptions& reading = source.reading();
  reading.skips_bad_rows = !bad_rows.empty();
  // Finding the bad row of a batch runs the others again, which a model that keeps state must not see.
  if (whole_outputs || (reading.skips_bad_rows && chosen.signature().depends_on_order())) reading.batch_size = 1;

  ResultWriter writer(format.value_or(named_format), chosen.definition(), whole_outputs, reading.kept);
  ResultFile results(output);
  std::optional<ResultFile> rejects;
  if (reading.skips_bad_rows) rejects.emplace(bad_rows);
  int64_t rows = 0, bad_count = 0;
  {
    ProgressLine progress;
    const double start = Now();
    const auto deliver = [&](const Scored& scored) {
      results.Write(scored.text);
      rows += scored.lines;
      for (const BadRow& row : scored.bad_rows) {
        std::string text;
        WriteBadRow(bad_rows_format, row, scored.place_unit, /*is_first=*/bad_count++ == 0, text);
        rejects->Write(text);
      }
      if (progress.due() && !results.is_terminal())
        progress.Show(DescribeProgress(rows, Now() - start, source.progress()));
    };
    const int threads =
        std::min(UsableThreads(), model.session.max_threads > 0 ? model.session.max_threads : INT32_MAX);
    Scorer scorer(chosen, writer, {source.made_up() ? "" : source.source(), threads, reading.skips_bad_rows}, deliver);
    ScoreAll(source, scorer);
  }
  results.Close();
  if (rejects) rejects->Close();
  if (rejects) rejects->Commit();
  results.Commit();

  ReportUnknownKeys(chosen.model());
  if (rows + bad_count == 0) Note(fmt::format("{} holds no rows", source.source()));
  if (bad_count == 0) return ExitStatus::kOk;
  Report("incomplete", fmt::format("{} scored, and {} left out; {} has each with its reason", CountOf(rows, "row"),
                                   CountOf(bad_count, "bad row"), bad_rows));
  return ExitStatus::kFinding;
}

}  // namespace plateau::core
