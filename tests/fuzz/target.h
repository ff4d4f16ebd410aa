// A fuzz target: a function that any bytes may be given to. libFuzzer drives it, and the tests replay its findings.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "base/error.h"
#include "memory/budget.h"

namespace plateau::core::fuzz {

// libFuzzer's own changes to bytes, which draw on the comparisons that it has seen.
using ByteMutator = void (*)(std::string& bytes);

struct Target {
  // Charges what it can to `account`. An Error is a fine outcome; any other exception is a finding.
  void (*run)(std::string_view input, const Account& account);
  // Inputs to start from. The working folder is the root of the checkout.
  std::vector<std::string> (*seeds)();

  // For a target whose input is a protobuf message, which is then changed field by field: its name in "message.h".
  // Such a target takes the text format too.
  std::string_view message = {};
};

// By name. Each file in targets/ adds its own.
std::map<std::string_view, Target>& Targets();
bool Register(std::string_view name, const Target& target);

// Runs the target under a small memory limit, and returns whether it took the input without an Error. Throws
// std::logic_error if it leaves bytes charged.
bool Run(const Target& target, std::string_view input);

// For a target that goes on after a refusal. Returns whether there was none.
bool Attempt(Callback<void()> action);

inline constexpr size_t kMemoryLimit = 2 << 20;
inline constexpr int64_t kTimeoutMs = 30;

}  // namespace plateau::core::fuzz
