#include "format/output_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <utility>

#include "format/file.h"

namespace plateau::core {
namespace {

void MakeFoldersAbove(const std::string& path) {
  std::error_code ignored;  // If this fails, opening the file reports why.
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
}

std::string TemporarySuffix() {
  return fmt::format(".tempstate{}-{}", gettid(), std::chrono::system_clock::now().time_since_epoch().count());
}

}  // namespace

// Without O_NONBLOCK, opening a pipe would wait for a reader.
OutputFile::OutputFile(std::string path, IfExists if_exists) : path_(std::move(path)) {
  const int mode = if_exists == IfExists::kReplace ? O_TRUNC : if_exists == IfExists::kAppend ? O_APPEND : O_EXCL;
  MakeFoldersAbove(path_);
  descriptor_ = open(path_.c_str(), mode | O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0666);
  if (descriptor_ < 0) throw FileError(path_, errno);
}

OutputFile::~OutputFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void OutputFile::Write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor_, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) throw FileError(path_, errno);
    if (count <= 0) continue;
    bytes.remove_prefix(count);
    written_ += count;
  }
}

void OutputFile::Close() {
  if (close(std::exchange(descriptor_, -1)) != 0) throw FileError(path_, errno);
}

StagedFile::StagedFile(const std::string& path, PathResolver resolve)
    : OutputFile(resolve(resolve(path) + TemporarySuffix()), IfExists::kFail),
      destination_(this->path().substr(0, this->path().rfind('.'))) {}

StagedFile::~StagedFile() {
  if (!destination_.empty()) unlink(path().c_str());
}

void StagedFile::Commit() {
  Close();
  RenameFile(path(), destination_);
  destination_.clear();
}

void RenameFile(const std::string& from, const std::string& to) {
  MakeFoldersAbove(to);
  if (std::rename(from.c_str(), to.c_str()) != 0) throw FileError(to, errno);
}

}  // namespace plateau::core
