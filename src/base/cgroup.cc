#include "base/cgroup.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/environment.h"
#include "base/text.h"

namespace plateau::core {

std::vector<std::string> CgroupFolders(std::string_view controller, const std::string& process) {
  const std::string_view configured = Environment("PLATEAU_CGROUP_ROOT");
  const std::string root(configured.empty() ? "/sys/fs/cgroup" : configured);
  std::vector<std::string> folders;
  // A container sees its own group at the mount point, under whatever path it is listed, so every ancestor counts.
  const auto add_with_ancestors = [&](const std::string& mount, std::string_view path) {
    while (true) {
      std::string folder = mount + std::string(path == "/" ? "" : path);
      if (access(folder.c_str(), F_OK) == 0 && std::ranges::count(folders, folder) == 0) folders.push_back(folder);
      if (path.find('/') == std::string_view::npos) return;
      path = path.substr(0, path.rfind('/'));
    }
  };
  const std::string version1_mount = root + "/" + std::string(controller);
  const std::string membership = ReadKernelFile("/proc/" + process + "/cgroup");
  for (const std::string_view line : SplitText(membership, '\n')) {
    const std::vector<std::string_view> fields = SplitText(line, ':');  // "id:controllers:path"
    if (fields.size() < 3) continue;
    const std::string_view path(fields[2].data(), line.end());  // It may hold colons.
    if (fields[1].empty()) add_with_ancestors(root, path);
    if (std::ranges::count(SplitText(fields[1], ','), controller) > 0) add_with_ancestors(version1_mount, path);
  }
  add_with_ancestors(root, "");
  add_with_ancestors(version1_mount, "");
  return folders;
}

std::string ReadKernelFile(const std::string& path) {
  char text[8192];
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const ssize_t size = read(file, text, sizeof(text));
  close(file);
  return {text, static_cast<size_t>(std::max<ssize_t>(size, 0))};
}

std::optional<int64_t> LeadingNumber(std::string_view text) {
  text = TrimSpaces(text);
  int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc()) return std::nullopt;
  return number;
}

std::optional<int64_t> NumberAfter(std::string_view text, std::string_view key) {
  for (const std::string_view line : SplitText(text, '\n')) {
    if (line.starts_with(key)) return LeadingNumber(line.substr(key.size()));
  }
  return std::nullopt;
}

}  // namespace plateau::core
