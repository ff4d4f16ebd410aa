#pragma once

#include <zlib.h>

#include <string>
#include <string_view>

namespace plateau::core {

// A file that appears whole or not at all: it is written under a hidden name, which an error or a signal removes.
// Standard output, a pipe or a device gets each piece at once. A name that ends in ".gz" is gzipped.
class ResultFile {
 public:
  explicit ResultFile(std::string path);  // "-" is standard output.
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  ~ResultFile();

  bool is_terminal() const { return is_terminal_; }
  void Write(std::string_view text);
  // Puts all of it on the disk. Some failures to write show only here.
  void Close();
  // Gives the closed file its name.
  void Commit();

 private:
  int OpenHidden();
  void Discard();

  const std::string path_;
  std::string destination_, hidden_;  // Both are empty if the file is written in place.
  int descriptor_ = -1;
  gzFile file_ = nullptr;
  bool is_terminal_ = false;
};

}  // namespace plateau::core
