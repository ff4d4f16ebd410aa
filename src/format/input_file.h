#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "format/file.h"
#include "format/inflater.h"
#include "memory/charged_containers.h"

namespace plateau::core {

// A file read from start to end through a charged buffer, and decompressed on the way if need be.
// Compressed data that is damaged or cut short is DATA_LOSS. One thread uses it at a time.
class InputFile {
 public:
  // The data begins at `start`, after a header that is neither read nor counted.
  InputFile(std::string path, Compression compression, Account account, uint64_t start = 0);

  const std::string& path() const { return file_.path(); }
  // The bytes consumed so far, after decompression.
  uint64_t offset() const { return offset_; }

  // The next bytes, without consuming them. Empty only at the end, and valid until the next call that reads.
  std::string_view Peek() {
    if (unread_.empty()) Refill();
    return unread_;
  }
  // Consumes the first `size` bytes of what Peek returned.
  void Consume(size_t size) {
    unread_.remove_prefix(size);
    offset_ += size;
  }

  // Replaces `out` with the next `size` bytes. False when the file ends first, and `out` then has what there was.
  bool Read(uint64_t size, ChargedString& out);
  bool Skip(uint64_t size);
  // TensorFlow's datasets drop every carriage return, and its vocabularies only one that ends a line.
  enum class Drop { kEveryReturn, kLastReturn };
  // Replaces `line` with the next one. False at the end.
  bool ReadLine(ChargedString& line, Drop drop = Drop::kEveryReturn);

 private:
  void Refill();
  std::string_view ReadStored(ChargedVector<char>& buffer);
  size_t Inflate();

  const Account account_;
  const File file_;
  uint64_t file_offset_;
  uint64_t offset_ = 0;
  ChargedVector<char> buffer_;
  std::string_view unread_;  // Within `buffer_`.

  std::optional<Inflater> inflater_;
  ChargedVector<char> compressed_buffer_;
  std::string_view compressed_;  // Within `compressed_buffer_`.
};

}  // namespace plateau::core
