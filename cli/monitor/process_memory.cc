#include "cli/monitor/process_memory.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <utility>

#include "base/cgroup.h"
#include "base/text.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

// glibc reserves an aligned block of this size for each heap of an arena, and makes it accessible from the start
// onwards.
constexpr uint64_t kArenaSize = 64 << 20;
constexpr uint64_t kLargestStackGuard = 64 << 10;

struct Mapping {
  bool is_anonymous() const { return name.empty() || name.starts_with("[anon:"); }
  bool is_reserve() const { return is_anonymous() && permissions.starts_with("---"); }

  uint64_t begin = 0;
  uint64_t end = 0;
  std::string permissions;
  std::string name;
  size_t bytes = 0;
};

// "begin-end permissions offset device inode name"
std::optional<Mapping> ParseMappingLine(std::string_view line) {
  Mapping mapping;
  const char* last = line.data() + line.size();
  const auto [dash, error] = std::from_chars(line.data(), last, mapping.begin, 16);
  if (error != std::errc() || dash == last || *dash != '-') return std::nullopt;
  std::from_chars(dash + 1, last, mapping.end, 16);
  for (int field = 0; field < 5; ++field) {
    const size_t space = std::min(line.find(' '), line.size());
    if (field == 1) mapping.permissions = line.substr(0, space);
    line = TrimSpaces(line.substr(space));
  }
  mapping.name = line;
  return mapping;
}

MemoryPart Classify(const Mapping& before, const Mapping& mapping, const Mapping& after) {
  if (mapping.name == "[heap]") return kHeap;
  if (mapping.name.starts_with("[stack")) return kThreadStacks;
  if (!mapping.is_anonymous()) return kFiles;
  if (!mapping.permissions.starts_with("rw")) return kOtherAnonymous;
  // An arena's heap is recognised by the inaccessible reserve that follows it, and adjacent full heaps appear as one
  // mapping with it. Any aligned block of exactly a heap's size is assumed to be a full heap.
  const bool opens_a_reserve = after.is_reserve() && after.begin == mapping.end && after.end % kArenaSize == 0 &&
                               after.end - after.begin < kArenaSize;
  if (mapping.begin % kArenaSize == 0 && (opens_a_reserve || mapping.end - mapping.begin == kArenaSize))
    return kMallocArenas;
  const bool has_guard =
      before.is_reserve() && before.end == mapping.begin && before.end - before.begin <= kLargestStackGuard;
  return has_guard && mapping.end - mapping.begin < kArenaSize ? kThreadStacks : kOtherAnonymous;
}

size_t Kibibytes(std::string_view text, std::string_view key) { return NumberAfter(text, key).value_or(0) << 10; }

std::vector<std::string> ListFolder(const std::string& path) {
  std::vector<std::string> names;
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error)) {
    names.push_back(entry->path().filename());
  }
  return names;
}

}  // namespace

size_t ProcessMemory::total() const { return std::accumulate(parts.begin(), parts.end(), size_t{0}); }

ProcessMemory& ProcessMemory::operator+=(const ProcessMemory& other) {
  for (int part = 0; part < kMemoryPartCount; ++part) parts[part] += other.parts[part];
  threads += other.threads;
  descriptors += other.descriptors;
  detailed &= other.detailed;
  return *this;
}

std::array<size_t, kMemoryPartCount> SplitMappings(std::istream& smaps) {
  std::vector<Mapping> mappings(1);  // With an empty one at each end, so that all have two neighbours.
  for (std::string line; std::getline(smaps, line);) {
    if (line.starts_with("Rss:") || line.starts_with("Swap:")) {
      mappings.back().bytes += LeadingNumber(std::string_view{line}.substr(line.find(':') + 1)).value_or(0) << 10;
    } else if (std::optional<Mapping> mapping = ParseMappingLine(line)) {
      // The kernel lists a mapping again, whole, if it has grown between two reads of the file.
      while (mappings.back().end > mapping->begin) mappings.pop_back();
      mappings.push_back(std::move(*mapping));
    }
  }
  mappings.emplace_back();

  std::array<size_t, kMemoryPartCount> parts = {};
  for (size_t i = 1; i + 1 < mappings.size(); ++i)
    parts[Classify(mappings[i - 1], mappings[i], mappings[i + 1])] += mappings[i].bytes;
  return parts;
}

std::optional<ProcessMemory> ReadProcessMemory(pid_t pid) {
  const std::string folder = fmt::format("/proc/{}/", pid);
  ProcessMemory memory;
  std::ifstream smaps(folder + "smaps");
  memory.parts = SplitMappings(smaps);
  memory.descriptors = std::ssize(ListFolder(folder + "fd"));
  // The status is read last. If the process exited while its mappings were being read, they are incomplete, and the
  // missing VmRSS line shows that.
  const std::string status = ReadKernelFile(folder + "status");
  if (Kibibytes(status, "VmRSS:") == 0) return std::nullopt;
  memory.threads = NumberAfter(status, "Threads:").value_or(0);
  if (memory.total() == 0) {
    memory.detailed = false;
    memory.parts[kFiles] = Kibibytes(status, "RssFile:") + Kibibytes(status, "RssShmem:");
    memory.parts[kOtherAnonymous] = Kibibytes(status, "RssAnon:") + Kibibytes(status, "VmSwap:");
  }
  return memory;
}

std::vector<pid_t> Descendants(pid_t pid) {
  std::multimap<pid_t, pid_t> children;
  for (const std::string& name : ListFolder("/proc")) {
    const std::optional<int64_t> child = LeadingNumber(name);
    // "pid (name) state parent ...", where the name may hold anything.
    const std::string stat = child ? ReadKernelFile("/proc/" + name + "/stat") : "";
    const size_t name_end = stat.rfind(") ");
    if (name_end == std::string::npos || name_end + 4 > stat.size()) continue;
    children.emplace(LeadingNumber(std::string_view{stat}.substr(name_end + 4)).value_or(0), *child);
  }
  std::vector<pid_t> family = {pid};
  for (size_t i = 0; i < family.size(); ++i) {
    while (const auto child = children.extract(family[i])) family.push_back(child.mapped());
  }
  return {family.begin() + 1, family.end()};
}

std::string ReadCommandLine(pid_t pid) {
  std::string line = ReadKernelFile(fmt::format("/proc/{}/cmdline", pid));
  std::ranges::replace(line, '\0', ' ');
  return std::string(TrimSpaces(line));
}

}  // namespace plateau::core
