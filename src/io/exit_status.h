// How the command line and the server end.
#pragma once

namespace plateau::core {

enum class ExitStatus {
  kOk = 0,
  kFinding = 1,    // The command worked and the answer is bad: ops are missing, results differ, memory grows.
  kUndecided = 2,  // Too short to tell.
  kError = 3,
  kUsage = 64,
};

}  // namespace plateau::core
