#pragma once

#include <deque>

#include "base/callback.h"
#include "io/batch.h"
#include "io/byte_stream.h"
#include "io/schema.h"

namespace plateau::core {

enum class InputFormat { kDetect, kJson, kCsv, kNpy, kNpz, kTfRecord };

// A file of requests in any format, plain or gzipped, which its first bytes tell. Errors and notes start with its name.
class RequestFile {
 public:
  // "-" is standard input. A byte-order mark overrides `encoding`, and without either the text is UTF-8.
  explicit RequestFile(const std::string& path, InputFormat format = InputFormat::kDetect, std::string encoding = "");

  const std::string& signature_name() const { return signature_name_; }  // The one that the file asks for, if any.
  const std::string& name() const { return name_; }
  // How much of it has been read, if that can be told.
  std::optional<double> progress() const;

  // Gives `take` each batch, until it returns false. When a pipe pauses, the rows so far make a batch, and `on_pause`
  // follows it. What these two throw passes through unchanged. Call it once.
  void Read(const Schema& schema, ReadOptions options, Callback<bool(Batch)> take, Callback<void()> on_pause);

 private:
  size_t ReadDescriptor(std::span<char> into, bool wait);
  void ReadTfRecords(class RowBatcher& rows) const;

  const Account account_{Budget::Process(), Use::kCallerTensors};
  const std::string path_, name_;
  InputFormat format_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_{nullptr, std::fclose};
  std::optional<uint64_t> size_;  // A pipe has none.
  uint64_t bytes_read_ = 0;
  bool has_ended_ = false, is_gzipped_ = false;
  std::function<void()> on_pause_ = [] {};
  std::deque<ByteStream> streams_;  // Each reads from the one before.
  std::string signature_name_;
};

}  // namespace plateau::core
