#include "io/text_source.h"

#include "io/text.h"

namespace plateau::core {

bool TextSource::Stalled() {
  return bytes_ != nullptr && buffer_.find_first_not_of("\r\n", cursor_.offset - buffer_offset_) == std::string::npos &&
         bytes_->Stalled();
}

void TextSource::SkipByteOrderMark() {
  constexpr std::string_view kMark = "\xEF\xBB\xBF";
  const auto at_mark = [&] {
    const Excursion excursion(*this);
    return std::ranges::all_of(kMark, [&](char byte) { return Get() == static_cast<uint8_t>(byte); });
  };
  if (Peek() == 0xEF && at_mark()) cursor_.offset += kMark.size();
}

bool TextSource::Refill() {
  const uint64_t keep_from = excursions_ > 0 ? excursion_offset_ : cursor_.offset;
  buffer_.erase(0, keep_from - buffer_offset_);
  buffer_offset_ = keep_from;
  const size_t size_before = buffer_.size();
  while (bytes_ != nullptr && buffer_.size() == size_before) {
    char piece[16 << 10];
    const size_t count = bytes_->Read(piece, sizeof(piece));
    undecoded_.append(piece, count);
    if (count == 0) bytes_ = nullptr;
    if (encoding_ == Encoding::kUndecided) DecideEncoding();
    if (encoding_ == Encoding::kUtf8) {
      buffer_ += undecoded_;
      undecoded_.clear();
    } else if (encoding_ != Encoding::kUndecided) {
      DecodeUtf16();
    }
  }
  if (buffer_.size() > size_before) return true;
  if (!undecoded_.empty()) throw InvalidArgument("{}: the file ends within a UTF-16 character", position());
  return false;
}

void TextSource::DecideEncoding() {
  using std::string_view_literals::operator""sv;
  const std::string_view start = undecoded_;
  if (start.size() < 4 && bytes_ != nullptr && !start.ends_with('\n')) return;
  if (start.starts_with("\xFF\xFE\0\0"sv) || start.starts_with("\0\0\xFE\xFF"sv)) {
    throw InvalidArgument("the file is UTF-32; save it as UTF-8");
  }
  // Without a mark, UTF-16 shows in the zero half of its first character.
  const bool two = start.size() >= 2;
  encoding_ = start.starts_with("\xFF\xFE") || (two && start[1] == 0)   ? Encoding::kUtf16Little
              : start.starts_with("\xFE\xFF") || (two && start[0] == 0) ? Encoding::kUtf16Big
                                                                        : Encoding::kUtf8;
  for (const std::string_view mark : {"\xEF\xBB\xBF", "\xFF\xFE", "\xFE\xFF"}) {
    if (undecoded_.starts_with(mark)) undecoded_.erase(0, mark.size());
  }
}

void TextSource::DecodeUtf16() {
  const size_t high_byte = encoding_ == Encoding::kUtf16Little ? 1 : 0;
  const auto unit = [&](size_t at) -> char32_t {
    return static_cast<uint8_t>(undecoded_[at + high_byte]) << 8 | static_cast<uint8_t>(undecoded_[at + 1 - high_byte]);
  };
  size_t at = 0;
  for (; at + 2 <= undecoded_.size(); at += 2) {
    char32_t code_point = unit(at);
    if (IsHighSurrogate(code_point)) {
      if (at + 4 > undecoded_.size()) break;
      if (IsLowSurrogate(unit(at + 2))) {
        at += 2;
        code_point = JoinSurrogates(code_point, unit(at));
      }
    }
    // A lone surrogate becomes bytes that are not UTF-8, which the reader reports with their position.
    buffer_ += ToUtf8(code_point);
  }
  undecoded_.erase(0, at);
}

}  // namespace plateau::core
