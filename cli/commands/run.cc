#include <algorithm>
#include <filesystem>

#include "cli/commands/commands.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "io/text.h"

namespace plateau::core {
namespace {

std::string DescribeProgress(int64_t rows, double seconds, std::optional<double> fraction) {
  const std::string text =
      fmt::format("{}, {} a second", CountOf(rows, "row"), CountToString(static_cast<double>(rows) / seconds));
  if (fraction.value_or(0) <= 0) return text;
  return fmt::format("{}, {:.0f}%, {} left", text, *fraction * 100, DurationToString(seconds / *fraction - seconds));
}

bool IsSameFile(const std::filesystem::path& a, const std::filesystem::path& b) {
  std::error_code ignored;
  return is_regular_file(a, ignored) && equivalent(a, b, ignored);
}

}  // namespace

ExitStatus RunCommand::Run() const {
  if (IsSameFile(requests.path == "-" ? "/dev/stdin" : requests.path, output == "-" ? "/dev/stdout" : output)) {
    throw InvalidArgument("{} is the input, and writing to it would destroy it",
                          output == "-" ? "standard output" : output);
  }
  RequestChoice choice = requests;
  if (whole_outputs) choice.batch_size = 1;
  Requests source(model, choice);
  const ChosenModel& chosen = source.model();
  std::optional<Batch> batch;
  if (!source.made_up()) {
    batch = source.Next();
    if (!batch) Note(fmt::format("{} holds no rows", source.source()));
  } else if (std::ranges::any_of(chosen.schema().inputs(), &Field::required)) {
    throw InvalidArgument("the model takes {}; give them with --input FILE, or --input - for standard input",
                          chosen.schema().ListFields());
  } else {
    batch = Batch{.inputs = std::vector<Tensor>(chosen.schema().inputs().size())};
  }

  const bool named_csv = AsciiLower(output).ends_with(".csv");
  ResultWriter writer(format.value_or(named_csv ? OutputFormat::kCsv : OutputFormat::kJsonLines), chosen.definition(),
                      whole_outputs);
  Destination file(output);
  ProgressLine progress;
  const double start = Now();
  int64_t rows = 0;
  for (std::string text; batch; batch = source.made_up() ? std::nullopt : source.Next()) {
    text.clear();
    rows += writer.Write(*batch, RunBatch(chosen.signature(), *batch, source.made_up() ? "" : source.source()), text);
    file.Write(text);
    if (progress.due() && !file.is_terminal()) progress.Show(DescribeProgress(rows, Now() - start, source.progress()));
  }
  return ExitStatus::kOk;
}

}  // namespace plateau::core
