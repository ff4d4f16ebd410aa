#pragma once

#include <cstdint>

#include "base/step_report.h"

namespace plateau::core {

// What a run that is being profiled knows about the step in progress.
struct StepObserver {
  struct Notes {
    int64_t flops = 0;
    const char* slow_path = nullptr;
    int64_t inner_nanos = 0;  // Spent on the steps inside it, and on reporting them.
    int64_t reporting_nanos = 0;
  };

  const StepListener* listener;
  Notes notes = {};
};

}  // namespace plateau::core
