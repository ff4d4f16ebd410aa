#include "tests/fuzz/parts.h"

#include "base/text.h"
#include "ops/file_access.h"
#include "resource/container.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

constexpr std::string_view kSeparator = "\n-- next part --\n";

}  // namespace

std::string JoinParts(const std::vector<std::string>& parts) { return JoinTexts(parts, kSeparator); }

std::vector<std::string_view> SplitParts(std::string_view input, size_t count) {
  std::vector<std::string_view> parts(count);
  for (std::string_view& part : parts) {
    part = input.substr(0, input.find(kSeparator));
    input.remove_prefix(std::min(input.size(), part.size() + kSeparator.size()));
  }
  return parts;
}

void CallKernel(const Kernel& kernel, std::vector<Tensor> inputs, size_t outputs, const Account& account) {
  const Deadline deadline(kTimeoutMs, nullptr);
  const DeadlineScope scope(deadline);
  Workspace workspace(account.budget);
  ResourceContainer resources;
  const FileAccess files;
  core::Run run{workspace, resources, files};
  std::vector<Tensor> results(outputs);
  kernel.Call(run, inputs, results);
}

}  // namespace plateau::core::fuzz
