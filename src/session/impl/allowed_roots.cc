#include "session/impl/allowed_roots.h"

#include "base/environment.h"
#include "base/text.h"

namespace plateau::core {
namespace {

std::vector<std::string> WithRootsFrom(const char* variable, std::vector<std::string> roots) {
  for (const std::string_view root : SplitText(Environment(variable), ':')) {
    if (!root.empty()) roots.emplace_back(root);
  }
  return roots;
}

}  // namespace

FileAccess WithAllowedRoots(FileAccess files, const SessionOptions& options) {
  for (const std::string& root : WithRootsFrom("PLATEAU_FILE_ROOTS", options.file_roots))
    files.AllowReadingAndWriting(root);
  for (const std::string& root : WithRootsFrom("PLATEAU_READ_ROOTS", options.read_roots)) files.AllowReading(root);
  return files;
}

}  // namespace plateau::core
