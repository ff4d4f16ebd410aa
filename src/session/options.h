#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/step_report.h"

namespace plateau::core {

struct SessionOptions {
  // Takes what applies from a serialised ConfigProto, and ignores the rest.
  void MergeConfigProto(std::string_view proto);
  // How many a run may use: `max_threads`, or else TF_NUM_INTRAOP_THREADS, and never more than the process may.
  int Threads() const;
  bool Optimizes() const;

  int max_threads = 0;                        // For one run, the caller's included. 0 is no limit of its own.
  int64_t timeout_ms = 0;                     // For each run that sets none of its own. 0 is none.
  bool optimize = true;                       // PLATEAU_OPTIMIZE=0 also turns it off.
  size_t memory_limit = 0;                    // 0 is PLATEAU_MODEL_MEMORY_LIMIT, or else none.
  size_t plan_cache_bytes = size_t{1} << 20;  // For calls that have not been seen to recur.
  // Folders that the model may read and write, besides those in PLATEAU_FILE_ROOTS.
  std::vector<std::string> file_roots;
  // Folders that it may only read, besides those in PLATEAU_READ_ROOTS.
  std::vector<std::string> read_roots;
};

struct RunOptions {
  // Takes what applies from a serialised RunOptions, and ignores the rest.
  void MergeProto(std::string_view proto);

  int64_t timeout_ms = 0;
  const std::atomic<bool>* cancelled = nullptr;
  const StepListener* on_step = nullptr;
};

}  // namespace plateau::core
