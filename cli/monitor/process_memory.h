// What /proc tells of a process's memory.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace plateau::core {

enum MemoryPart { kHeap, kMallocArenas, kThreadStacks, kOtherAnonymous, kFiles, kMemoryPartCount };

struct MemoryPartName {
  std::string_view key;
  std::string_view label;
};
inline constexpr MemoryPartName kMemoryPartNames[kMemoryPartCount] = {{"heap", "Heap"},
                                                                      {"malloc_arenas", "Malloc arenas"},
                                                                      {"thread_stacks", "Thread stacks"},
                                                                      {"other_anonymous", "Other anonymous"},
                                                                      {"files", "Files"}};

struct ProcessMemory {
  size_t total() const;
  ProcessMemory& operator+=(const ProcessMemory& other);

  // Resident or swapped out. A JVM's heap and malloc's large blocks are among the other anonymous memory.
  std::array<size_t, kMemoryPartCount> parts = {};
  int64_t threads = 0;
  int64_t descriptors = 0;
  // False for another user's process, of which only files and anonymous memory can be told apart.
  bool detailed = true;
};

// Sorts the mappings of a /proc/PID/smaps into parts.
std::array<size_t, kMemoryPartCount> SplitMappings(std::istream& smaps);

// Returns nothing if the process has ended.
std::optional<ProcessMemory> ReadProcessMemory(pid_t pid);
// Returns the process's children, their children, and so on.
std::vector<pid_t> Descendants(pid_t pid);
std::string ReadCommandLine(pid_t pid);

}  // namespace plateau::core
