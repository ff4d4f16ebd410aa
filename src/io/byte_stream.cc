#include "io/byte_stream.h"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "format/inflater.h"
#include "io/text.h"

namespace plateau::core {

bool ByteStream::ReadMore(bool wait) {
  constexpr size_t kLeastRoom = 16 << 10;
  if (!fill_) return false;
  const size_t size = buffered_.size();
  if (size > 0 && buffered_.data() != buffer_.data()) std::memmove(buffer_.data(), buffered_.data(), size);
  buffered_ = {buffer_.data(), size};
  if (buffer_.size() < size + kLeastRoom) buffer_.resize(size + 2 * kLeastRoom);
  buffered_ = {buffer_.data(), size};
  buffered_ = {buffer_.data(), size + fill_(std::span(buffer_).subspan(size), wait)};
  return buffered_.size() > size;
}

std::string_view ByteStream::Peek(size_t size, bool wait) {
  while (buffered_.size() < size && ReadMore(wait)) continue;
  return buffered_.substr(0, size);
}

void ByteStream::SkipByteOrderMark() {
  if (Peek(1) == "\xEF" && Peek(3) == "\xEF\xBB\xBF") Consume(3);
}

size_t LineEnd(ByteStream& text, size_t offset) {
  do {
    const std::string_view held = text.buffered();
    offset =
        std::find_if(held.begin() + offset, held.end(), [](char c) { return c == '\n' || c == '\r'; }) - held.begin();
    if (offset > kMaxRowBytes)
      throw ResourceExhausted("a row may have at most {} bytes; is a quote left open?", kMaxRowBytes);
    if (offset < held.size()) return offset + (held[offset] == '\r' && text.Peek(offset + 2).ends_with("\r\n") ? 2 : 1);
  } while (text.ReadMore());
  return offset;
}

ByteStream::Fill Gunzip(ByteStream& source) {
  const auto inflater = std::make_shared<Inflater>(Compression::kGzip, source.account());
  return [&source, inflater](std::span<char> into, bool wait) {
    for (;;) {
      std::string_view rest = source.buffered();
      const size_t count = inflater->Inflate(rest, into);
      source.Consume(source.buffered().size() - rest.size());
      if (count == 0 && (!rest.empty() || source.ReadMore(wait))) continue;
      if (count == 0 && wait && !inflater->complete()) throw DataLoss("the gzipped file is cut short");
      return count;
    }
  };
}

ByteStream::Fill DecodeToUtf8(ByteStream& source, const std::string& encoding) {
  iconv_t opened = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<intptr_t>(opened) == -1)
    throw InvalidArgument("there is no encoding {}; `iconv --list` names them", Excerpt(encoding));
  const std::shared_ptr<void> converter(opened, iconv_close);
  return [&source, converter, encoding, line = int64_t{1}](std::span<char> into, bool wait) mutable {
    for (;;) {
      char *from = const_cast<char*>(source.Peek(1, wait).data()), *to = into.data();
      size_t left = source.buffered().size(), room = into.size();
      // With no input, this gives a last character that iconv has held back to see if an accent follows.
      const bool is_flush = left == 0;
      if (is_flush && !wait) return size_t{0};
      const bool is_bad =
          iconv(converter.get(), is_flush ? nullptr : &from, &left, &to, &room) == SIZE_MAX && errno == EILSEQ;
      source.Consume(source.buffered().size() - left);
      line += std::count(into.data(), to, '\n');
      if (room < into.size() || is_flush) return into.size() - room;
      if (!is_bad && source.ReadMore(wait)) continue;
      if (!is_bad && (left == 0 || !wait)) return size_t{0};
      throw DataLoss("line {}: the text is not {}; name its encoding with --encoding", line, encoding);
    }
  };
}

}  // namespace plateau::core
