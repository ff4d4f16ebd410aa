#include "server/models/version_folders.h"

#include <sys/stat.h>

#include <charconv>
#include <filesystem>

#include "format/file.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

uint64_t StampFile(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  // A link's target is part of the stamp, because reproducible archives give every file the same modification time.
  std::error_code ignored;
  return std::hash<std::string>()(fmt::format("{} {} {} {} {}", path, fs::canonical(path, ignored).native(),
                                              status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

bool HasSavedModel(const std::string& folder) {
  return IsFile(folder + "/saved_model.pb") || IsFile(folder + "/saved_model.pbtxt");
}

}  // namespace

Error NotASavedModel(const std::string& path) {
  return FailedPrecondition(
      "{} is not a SavedModel. If it is a frozen graph, it has no signature to name its inputs and outputs for "
      "requests: import it in TensorFlow, and export it with tf.compat.v1.saved_model.simple_save",
      path);
}

void RefuseFrozenGraph(const std::string& path) {
  if (HasSavedModel(path)) return;
  const auto refuse = [](const fs::path& file) {
    if (file.extension() != ".pb" || !IsFile(file)) return;
    const std::string name = file.filename();
    if (name == "saved_model.pb" || name == "fingerprint.pb" || name == "keras_metadata.pb") return;
    throw NotASavedModel(file);
  };
  refuse(path);
  std::error_code error;
  for (fs::directory_iterator entry(path, error); !error && entry != fs::directory_iterator(); entry.increment(error))
    refuse(entry->path());
}

VersionFolders ListVersionFolders(const std::string& base_path) {
  VersionFolders folders;
  std::error_code error;
  for (fs::directory_iterator entry(base_path, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    int64_t version = 0;
    const auto [end, fault] = std::from_chars(name.data(), name.data() + name.size(), version);
    if (fault == std::errc() && end == name.data() + name.size() && version >= 0 && IsFolder(entry->path())) {
      // Of "7" and "007", the same one must win on every poll.
      folders[version] = std::max(folders[version], entry->path().native());
    }
  }
  if (folders.empty()) RefuseFrozenGraph(base_path);
  if (error) throw FileError(base_path, error.value());
  if (folders.empty() && HasSavedModel(base_path)) folders[1] = base_path;
  return folders;
}

// A sum, because folders list their files in no fixed order.
uint64_t StampFolder(const std::string& path) {
  uint64_t stamp = StampFile(path + "/saved_model.pb") + StampFile(path + "/saved_model.pbtxt") +
                   StampFile(path + "/batching_params.pbtxt");
  for (const char* part : {"/variables", "/assets", "/assets.extra"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path + part, error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
      stamp += StampFile(entry->path());
    }
  }
  return stamp;
}

}  // namespace plateau::core
