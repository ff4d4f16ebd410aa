#include "memory/headroom.h"

#include <algorithm>
#include <cstdint>

#include "base/cgroup.h"

namespace plateau::core {
namespace {

struct CgroupFiles {
  const char* limit;
  const char* throttle;  // Past it the kernel stalls the process, which a service survives no better than a kill.
  const char* usage;
  const char* cache_keys[2];
};
constexpr CgroupFiles kVersions[] = {
    {"/memory.max", "/memory.high", "/memory.current", {"active_file ", "inactive_file "}},
    {"/memory.limit_in_bytes", nullptr, "/memory.usage_in_bytes", {"total_active_file ", "total_inactive_file "}},
};

// Version 1 writes "no limit" as a number close to 2^63.
constexpr int64_t kNoLimit = int64_t{1} << 60;

Headroom MachineHeadroom() {
  const std::string info = ReadKernelFile("/proc/meminfo");
  const auto total = NumberAfter(info, "MemTotal:"), available = NumberAfter(info, "MemAvailable:");
  if (!total || !available) return {.limit = kNoLimit};
  return {.limit = static_cast<size_t>(*total) << 10,
          .used = static_cast<size_t>(std::max<int64_t>(*total - *available, 0)) << 10};
}

int64_t AsLimit(std::optional<int64_t> number) {
  return number && *number > 0 ? std::min(*number, kNoLimit) : kNoLimit;
}

std::optional<Headroom> CgroupHeadroom(const std::string& folder, const CgroupFiles& files) {
  const std::string own_limit = ReadKernelFile(folder + files.limit);
  int64_t limit = AsLimit(LeadingNumber(own_limit));
  if (files.throttle != nullptr)
    limit = std::min(limit, AsLimit(LeadingNumber(ReadKernelFile(folder + files.throttle))));
  // Only version 1 shows the limit of an ancestor that is out of sight.
  const bool may_inherit = files.throttle == nullptr && !own_limit.empty();
  if (limit == kNoLimit && !may_inherit) return std::nullopt;
  const std::string statistics = ReadKernelFile(folder + "/memory.stat");
  limit = std::min(limit, AsLimit(NumberAfter(statistics, "hierarchical_memory_limit ")));
  if (limit == kNoLimit) return std::nullopt;
  int64_t used = LeadingNumber(ReadKernelFile(folder + files.usage)).value_or(0);
  for (const char* key : files.cache_keys) used -= NumberAfter(statistics, key).value_or(0);
  return Headroom{true, static_cast<size_t>(limit), static_cast<size_t>(std::max<int64_t>(used, 0))};
}

}  // namespace

Headroom ReadHeadroom(const std::vector<std::string>& cgroup_folders) {
  Headroom tightest = MachineHeadroom();
  for (const std::string& folder : cgroup_folders) {
    for (const CgroupFiles& files : kVersions) {
      const std::optional<Headroom> headroom = CgroupHeadroom(folder, files);
      if (headroom && headroom->available() < tightest.available()) tightest = *headroom;
    }
  }
  return tightest;
}

Headroom ReadHeadroom() {
  static const auto& folders = *new std::vector<std::string>(CgroupFolders("memory"));
  return ReadHeadroom(folders);
}

}  // namespace plateau::core
