#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace plateau::core {

// A program that this one started. Destruction kills it if it still runs.
class ChildProcess {
 public:
  // Looks the program up in PATH. For each pair in `descriptors`, the parent's descriptor `first` becomes the child's
  // descriptor `second`.
  explicit ChildProcess(const std::vector<std::string>& command,
                        const std::vector<std::pair<int, int>>& descriptors = {});
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  pid_t pid() const { return pid_; }

  // Waits up to `seconds` for it to end.
  bool HasEnded(double seconds = 0);
  // Call these only after the child has ended. As in a shell, a fatal signal gives a status of 128 plus its number.
  int exit_status() const;
  std::string DescribeEnd() const;  // "exited with status 1"

 private:
  pid_t pid_ = 0;
  std::optional<int> wait_status_;
};

}  // namespace plateau::core
