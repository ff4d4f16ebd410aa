// Bytes that are read once, from the front, through a buffer that holds whatever has not been consumed.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "memory/charged_containers.h"

namespace plateau::core {

class ByteStream {
 public:
  // Writes the next bytes and returns their number. That is 0 at the end and, without `wait`, while a pipe pauses.
  using Fill = std::function<size_t(std::span<char> into, bool wait)>;

  // Both borrow: the bytes or the account must outlive the stream.
  ByteStream(std::string_view bytes, const Account& account) : buffer_(account), buffered_(bytes) {}
  ByteStream(Fill fill, const Account& account) : fill_(std::move(fill)), buffer_(account) {}
  ByteStream(const ByteStream&) = delete;
  ByteStream& operator=(const ByteStream&) = delete;

  const Account& account() const { return buffer_.get_allocator().account(); }
  // Valid until more is read.
  std::string_view buffered() const { return buffered_; }
  bool ReadMore(bool wait = true);
  // The next `size` bytes, or fewer where a Fill gives no more.
  std::string_view Peek(size_t size, bool wait = true);
  void Consume(size_t size) { buffered_.remove_prefix(size); }
  // Files that were joined end to end have one at the start of each part.
  void SkipByteOrderMark();

 private:
  Fill fill_;
  ChargedVector<char> buffer_;
  std::string_view buffered_;
};

// Reads the line that starts `offset` bytes into `text`, and returns where the next starts. Lines end in LF, CRLF or
// CR. One that would end after `kMaxRowBytes` is RESOURCE_EXHAUSTED.
inline constexpr size_t kMaxRowBytes = size_t{64} << 20;
size_t LineEnd(ByteStream& text, size_t offset);

// Each reads from `source`, which must outlive the result.
ByteStream::Fill Gunzip(ByteStream& source);
ByteStream::Fill DecodeToUtf8(ByteStream& source, const std::string& encoding);

}  // namespace plateau::core
