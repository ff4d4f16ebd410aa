#include "format/input_file.h"

#include <algorithm>

namespace plateau::core {
namespace {

constexpr uint64_t kBufferSize = 64 << 10;

}  // namespace

InputFile::InputFile(std::string path, Compression compression, Account account, uint64_t start)
    : account_(std::move(account)),
      file_(std::move(path)),
      file_offset_(start),
      buffer_(account_),
      compressed_buffer_(account_) {
  const size_t stored_size = std::clamp<uint64_t>(file_.size(), 256, kBufferSize);
  buffer_.resize(compression == Compression::kNone ? stored_size : kBufferSize);
  if (compression == Compression::kNone) return;
  compressed_buffer_.resize(stored_size);
  inflater_.emplace(compression, account_);
}

bool InputFile::Read(uint64_t size, ChargedString& out) {
  out.clear();
  while (out.size() < size && !Peek().empty()) {
    const std::string_view piece = unread_.substr(0, size - out.size());
    out.append(piece);
    Consume(piece.size());
  }
  return out.size() == size;
}

bool InputFile::Skip(uint64_t size) {
  while (size > 0 && !Peek().empty()) {
    const size_t step = std::min<uint64_t>(size, unread_.size());
    Consume(step);
    size -= step;
  }
  return size == 0;
}

bool InputFile::ReadLine(ChargedString& line, Drop drop) {
  line.clear();
  bool ended = false;
  while (!ended && !Peek().empty()) {
    const std::string_view piece = unread_.substr(0, unread_.find('\n'));
    ended = piece.size() < unread_.size();
    line.append(piece);
    Consume(piece.size() + ended);
  }
  if (drop == Drop::kEveryReturn) std::erase(line, '\r');
  if (line.ends_with('\r')) line.pop_back();
  return ended || !line.empty();
}

void InputFile::Refill() { unread_ = inflater_ ? std::string_view(buffer_.data(), Inflate()) : ReadStored(buffer_); }

std::string_view InputFile::ReadStored(ChargedVector<char>& buffer) {
  const size_t size = file_.ReadSome(file_offset_, buffer.data(), buffer.size());
  file_offset_ += size;
  return {buffer.data(), size};
}

size_t InputFile::Inflate() {
  for (;;) {
    if (compressed_.empty()) compressed_ = ReadStored(compressed_buffer_);
    const bool at_end = compressed_.empty();
    try {
      if (const size_t size = inflater_->Inflate(compressed_, buffer_)) return size;
      if (at_end && !inflater_->complete()) throw DataLoss("the compressed data is cut short");
    } catch (Error& error) {
      error.Prepend(fmt::format("{}: at offset {}", path(), file_offset_ - compressed_.size()));
      throw;
    }
    if (at_end) return 0;
  }
}

}  // namespace plateau::core
