#include "cli/commands/verdict_output.h"

#include "cli/monitor/report.h"

namespace plateau::core {

VerdictOutput::VerdictOutput(const MonitorChoice& choice) : json_(choice.json) {
  if (!choice.report_path.empty()) page_.emplace(choice.report_path);
}

ExitStatus VerdictOutput::Write(const std::string& title, std::span<const Subject> subjects) {
  Print("{}", json_ ? JsonReport(title, subjects) : TextReport(title, subjects));
  if (page_) page_->Write(HtmlReport(title, subjects));
  const Growth verdict = subjects[0].trend.verdict;
  return verdict == Growth::kFlat      ? ExitStatus::kOk
         : verdict == Growth::kGrowing ? ExitStatus::kFinding
                                       : ExitStatus::kUndecided;
}

}  // namespace plateau::core
