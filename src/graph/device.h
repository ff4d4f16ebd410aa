#pragma once

#include <string_view>

namespace plateau::core {

inline constexpr std::string_view kCpuDevice = "/job:localhost/replica:0/task:0/device:CPU:0";

// Any device of this process will do, and stands for the CPU. One of another process, or a name that is no device's, is
// INVALID_ARGUMENT.
void RequireLocalDevice(std::string_view device);

}  // namespace plateau::core
