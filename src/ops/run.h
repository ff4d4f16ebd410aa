#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "base/callback.h"
#include "base/deadline.h"
#include "memory/workspace.h"

namespace plateau::core {

class FileAccess;
class ResourceContainer;
struct StepObserver;

// What one run lends to its kernels. It belongs to the calling thread.
struct Run {
  // Calls `body` on ranges that cover [0, count), sharing them with the worker pool when there is enough to do.
  // `cost` is about the number of simple arithmetic operations for one item. The deadline is checked between ranges.
  // `body` may run on another thread, so it must not allocate from the workspace or write strings.
  void ParallelFor(int64_t count, int64_t cost, Callback<void(int64_t begin, int64_t end)> body) const;
  // The same for a body that needs scratch: `worker` is below `threads`, and never in use twice at once.
  void ParallelForWorkers(int64_t count, int64_t cost,
                          Callback<void(int worker, int64_t begin, int64_t end)> body) const;

  // For profiles, on the run's own thread: see KernelContext.
  void CountFlops(int64_t flops) const {
    if (observer != nullptr) [[unlikely]]
      Observe(flops, nullptr);
  }
  void NoteSlowPath(const char* reason) const {
    if (observer != nullptr) [[unlikely]]
      Observe(0, reason);
  }
  void Observe(int64_t flops, const char* slow_path) const;

  // For charged containers that end with the kernel call.
  const Account& account() const { return workspace.account(); }
  // For what outlives the run.
  Account AccountFor(Use use) const { return {workspace.account().budget, use}; }

  Workspace& workspace;
  ResourceContainer& resources;
  const FileAccess& files;
  int threads = 1;
  StepObserver* observer = nullptr;
  int call_depth = 0;
  bool is_in_prelude = false;
};

}  // namespace plateau::core
