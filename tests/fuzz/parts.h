// For a target whose input is several files or messages, and for one that calls a kernel.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ops/kernel.h"

namespace plateau::core::fuzz {

// A separator stands between the parts, so that a mutation can change the length of one.
std::string JoinParts(const std::vector<std::string>& parts);
// Parts that are absent are empty.
std::vector<std::string_view> SplitParts(std::string_view input, size_t count);

// Calls the kernel under the fuzzers' deadline.
void CallKernel(const Kernel& kernel, std::vector<Tensor> inputs, size_t outputs, const Account& account);

}  // namespace plateau::core::fuzz
