#include "cli/scoring/result_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <optional>

#include "cli/terminal/output.h"
#include "io/text.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

// The temporary files that the signal handler removes: one for the results and one for the bad rows.
std::atomic<const char*> hidden_files[2];

void ReplaceHiddenFile(const char* before, const char* after) {
  for (std::atomic<const char*>& file : hidden_files) {
    if (const char* expected = before; file.compare_exchange_strong(expected, after)) return;
  }
}

void RemoveHiddenFilesAndEnd(int number) {
  for (const std::atomic<const char*>& file : hidden_files) {
    if (const char* path = file) unlink(path);
  }
  std::signal(number, SIG_DFL);
  std::raise(number);
}

// /dev/stdout counts as a stream even if it leads to a plain file, because the shell has already opened that file.
bool IsStream(const std::string& path) {
  std::error_code ignored;
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/") ||
         (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

// Returns the descriptor for a path such as /dev/stdout. Opening that path again would truncate the file that the shell
// opened, and overwrite other output to it.
std::optional<int> OwnDescriptor(std::string_view path) {
  constexpr std::string_view kFolder = "/dev/fd/";
  if (path == "-" || path == "/dev/stdout") return STDOUT_FILENO;
  if (path == "/dev/stderr") return STDERR_FILENO;
  int number = 0;
  const char* end = path.data() + path.size();
  if (!path.starts_with(kFolder) || path == kFolder ||
      std::from_chars(path.data() + kFolder.size(), end, number).ptr != end)
    return std::nullopt;
  return number;
}

}  // namespace

ResultFile::ResultFile(std::string path) : path_(std::move(path)) {
  const std::optional<int> own = OwnDescriptor(path_);
  descriptor_ = own ? dup(*own) : IsStream(path_) ? open(path_.c_str(), O_WRONLY | O_TRUNC | O_CLOEXEC) : OpenHidden();
  if (descriptor_ < 0) throw WriteError(path_);
  is_terminal_ = isatty(descriptor_) != 0;
  file_ = gzdopen(dup(descriptor_), AsciiLower(path_).ends_with(".gz") ? "w1" : "wT");
  if (file_ != nullptr) return;
  Discard();
  throw ResourceExhausted("cannot open {}: no memory or no file descriptor is left", path_);
}

ResultFile::~ResultFile() { Discard(); }

// If the path is a link, its target is replaced and the link is kept. A replaced file keeps its permissions.
int ResultFile::OpenHidden() {
  constexpr int kMostLinks = 40;
  fs::path destination = path_;
  std::error_code ignored;
  for (int i = 0; i < kMostLinks && fs::is_symlink(destination, ignored); ++i)
    destination = destination.parent_path() / fs::read_symlink(destination, ignored);
  struct stat before {};
  const bool exists = stat(destination.c_str(), &before) == 0;
  if (exists ? access(destination.c_str(), W_OK) != 0 : errno != ENOENT || !destination.has_filename()) return -1;
  for (const int number : {SIGHUP, SIGINT, SIGPIPE, SIGTERM, SIGXFSZ}) {
    if (std::signal(number, RemoveHiddenFilesAndEnd) == SIG_IGN) std::signal(number, SIG_IGN);
  }
  std::string hidden = destination.parent_path() / ".plateau-XXXXXX";
  const int descriptor = mkostemp(hidden.data(), O_CLOEXEC);
  if (descriptor < 0) return -1;
  destination_ = destination;
  hidden_ = std::move(hidden);
  ReplaceHiddenFile(nullptr, hidden_.c_str());
  const mode_t mask = umask(0);
  umask(mask);
  // Only root can give a file away, and some file systems have neither owners nor modes.
  if (exists) std::ignore = fchown(descriptor, before.st_uid, before.st_gid);
  fchmod(descriptor, exists ? before.st_mode & 0777 : 0666 & ~mask);
  return descriptor;
}

void ResultFile::Write(std::string_view text) {
  if (text.empty()) return;
  if (gzfwrite(text.data(), 1, text.size(), file_) != text.size() ||
      (hidden_.empty() && gzflush(file_, Z_SYNC_FLUSH) != Z_OK))
    throw WriteError(path_);
}

void ResultFile::Close() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK || (!hidden_.empty() && fsync(descriptor_) != 0))
    throw WriteError(path_);
}

void ResultFile::Commit() {
  if (hidden_.empty()) return;
  if (std::rename(hidden_.c_str(), destination_.c_str()) != 0) throw WriteError(path_);
  ReplaceHiddenFile(hidden_.c_str(), nullptr);
  hidden_.clear();
}

void ResultFile::Discard() {
  if (file_ != nullptr) gzclose(file_);
  close(descriptor_);
  if (hidden_.empty()) return;
  unlink(hidden_.c_str());
  ReplaceHiddenFile(hidden_.c_str(), nullptr);
}

}  // namespace plateau::core
