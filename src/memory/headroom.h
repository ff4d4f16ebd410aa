// How much more memory the process can take before the kernel kills it. The host shares that with Plateau.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

namespace plateau::core {

struct Headroom {
  // What is left to the host and the kernel, which take memory without asking.
  size_t reserve() const { return std::min(limit / 20, size_t{256} << 20); }
  // What may still be taken.
  size_t available() const {
    const size_t usable = limit - reserve();
    return usable > used ? usable - used : 0;
  }

  bool is_cgroup = false;  // Otherwise it is the machine's.
  size_t limit = 0;
  size_t used = 0;  // Without the page cache, which the kernel can drop.
};

// The tightest among these cgroup folders (version 1 or 2) and the machine.
Headroom ReadHeadroom(const std::vector<std::string>& cgroup_folders);
// The same for this process's folders.
Headroom ReadHeadroom();

}  // namespace plateau::core
