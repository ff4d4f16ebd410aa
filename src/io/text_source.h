#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/error.h"
#include "io/byte_source.h"
#include "memory/charged_containers.h"

namespace plateau::core {

struct Position {
  std::string ToString() const { return fmt::format("line {}, column {}", line, column); }

  int64_t line = 1;
  int64_t column = 1;  // In characters.
};

// Text as UTF-8, a byte at a time, with its position. It drops a byte-order mark and converts UTF-16. Lines may end in
// LF, CRLF or CR. It holds a small buffer, and more only during an excursion.
class TextSource {
  struct Cursor {
    uint64_t offset = 0;
    Position position;
    bool after_cr = false;
  };

 public:
  static constexpr int kEnd = -1;

  // For looking ahead: whatever is read while this lives will be read again.
  class Excursion {
   public:
    explicit Excursion(TextSource& source) : source_(source), start_(source.cursor_) {
      if (source_.excursions_++ == 0) source_.excursion_offset_ = start_.offset;
    }
    Excursion(const Excursion&) = delete;
    Excursion& operator=(const Excursion&) = delete;
    ~Excursion() {
      source_.cursor_ = start_;
      --source_.excursions_;
    }

    uint64_t length() const { return source_.cursor_.offset - start_.offset; }

   private:
    TextSource& source_;
    Cursor start_;
  };

  explicit TextSource(ByteSource& bytes, Account account = {Budget::Process(), Use::kCallerTensors})
      : account_(std::move(account)), bytes_(&bytes) {}
  explicit TextSource(std::string_view utf8) { buffer_ = utf8; }
  TextSource(const TextSource&) = delete;
  TextSource& operator=(const TextSource&) = delete;

  // For the buffer, and for the tokens that readers take from it.
  const Account& account() const { return account_; }

  int Peek() {
    if (cursor_.offset - buffer_offset_ == buffer_.size() && !Refill()) return kEnd;
    return static_cast<uint8_t>(buffer_[cursor_.offset - buffer_offset_]);
  }
  int Get() {
    const int c = Peek();
    if (c == kEnd) return c;
    ++cursor_.offset;
    if (c == '\r' || (c == '\n' && !cursor_.after_cr)) {
      cursor_.position = {cursor_.position.line + 1, 1};
    } else if (c != '\n' && (c & 0xC0) != 0x80) {
      ++cursor_.position.column;
    }
    cursor_.after_cr = c == '\r';
    return c;
  }
  bool Consume(char wanted) { return Peek() == wanted && Get() != kEnd; }

  // Appends the bytes that `wanted` admits, up to the first that it does not or until `text` has `most`. Faster than
  // Get, but only for ASCII other than line ends.
  template <class Predicate, class Text>
  void AppendWhile(const Predicate& wanted, size_t most, Text& text) {
    while (text.size() < most && wanted(Peek())) {
      const std::string_view rest = std::string_view{buffer_}.substr(cursor_.offset - buffer_offset_);
      size_t size = 1;
      while (size < rest.size() && wanted(static_cast<uint8_t>(rest[size]))) ++size;
      size = std::min(size, most - text.size());
      text.append(rest.data(), size);
      cursor_.offset += size;
      cursor_.position.column += static_cast<int64_t>(size);
      cursor_.after_cr = false;
    }
  }

  // Files that were joined end to end have one at the start of each part.
  void SkipByteOrderMark();

  Position position() const { return cursor_.position; }
  size_t buffered_bytes() const { return buffer_.size(); }
  // Whether only line ends are left of what has arrived, and the writer has paused.
  bool Stalled();

 private:
  enum class Encoding { kUndecided, kUtf8, kUtf16Little, kUtf16Big };

  bool Refill();
  void DecideEncoding();
  void DecodeUtf16();

  Account account_{Budget::Process(), Use::kCallerTensors};
  ByteSource* bytes_ = nullptr;  // Null once it has ended.
  Encoding encoding_ = Encoding::kUndecided;
  std::string undecoded_;
  ChargedString buffer_{account_};
  uint64_t buffer_offset_ = 0;
  Cursor cursor_;
  int excursions_ = 0;
  uint64_t excursion_offset_ = 0;  // Where the outermost began.
};

}  // namespace plateau::core
