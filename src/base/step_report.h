#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

namespace plateau::core {

// One execution of one step, for profiles. The names last only as long as the listener's call.
struct StepReport {
  std::string_view node_name;
  std::string_view op_name;
  const void* step = nullptr;       // The same for each execution of the step, for as long as its plan lives.
  int depth = 0;                    // How many loops, branches and fallbacks the step lies in.
  int64_t nanos = 0;                // With the steps inside it.
  int64_t own_nanos = 0;            // Without them.
  int64_t flops = 0;                // Of its own products and convolutions. A multiply-add is two.
  const char* slow_path = nullptr;  // Why it missed its fast path, if it did.
};

// Told of each step when it ends, so the steps inside a loop or a branch come before the step that holds them.
using StepListener = std::function<void(const StepReport&)>;

}  // namespace plateau::core
