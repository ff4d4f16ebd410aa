// The messages between `plateau` and `plateau-peer`. Both are built together, so the format has no version.
//
//   request:  kLoad, folder, tags, GraphDef (for a frozen graph, else empty)
//           | kRun, on a new thread?, timeout in ms, results wanted?, feeds, their tensors, fetches, targets
//           | kExtend, GraphDef, the tensors of the graph that it reads
//   reply:    status code, message, nanoseconds, then the library's version or the tensors
//   tensor:   dtype, rank, dimensions, then its bytes or each of its strings
#pragma once

#include <sys/socket.h>

#include <cerrno>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace plateau::peer {

// The peer finds its sockets, one for each caller, from this descriptor on.
inline constexpr int kFirstSocket = 3;

enum Request : int64_t { kLoad, kRun, kExtend };

class Message {
 public:
  Message& Put(int64_t number) {
    bytes_.append(reinterpret_cast<const char*>(&number), sizeof(number));
    return *this;
  }
  Message& PutText(std::string_view text) {
    Put(std::ssize(text)).bytes_ += text;
    return *this;
  }
  Message& PutTexts(const std::vector<std::string>& texts) {
    Put(std::ssize(texts));
    for (const std::string& text : texts) PutText(text);
    return *this;
  }

  int64_t Take() {
    int64_t number = 0;
    std::memcpy(&number, TakeBytes(sizeof(number)).data(), sizeof(number));
    return number;
  }
  std::string_view TakeText() { return TakeBytes(Take()); }
  std::vector<std::string> TakeTexts() {
    std::vector<std::string> texts(Take());
    for (std::string& text : texts) text = TakeText();
    return texts;
  }

  // Both give false once the other side has gone.
  bool Send(int socket) const {
    const uint64_t size = bytes_.size();
    return Transfer(send, socket, reinterpret_cast<const char*>(&size), sizeof(size)) &&
           Transfer(send, socket, bytes_.data(), size);
  }
  bool Receive(int socket) {
    uint64_t size = 0;
    if (!Transfer(recv, socket, reinterpret_cast<char*>(&size), sizeof(size))) return false;
    bytes_.resize(size);
    taken_ = 0;
    return Transfer(recv, socket, bytes_.data(), size);
  }

 private:
  std::string_view TakeBytes(size_t size) {
    if (size > bytes_.size() - taken_) throw std::runtime_error("a message from the other process is cut short");
    taken_ += size;
    return std::string_view{bytes_}.substr(taken_ - size, size);
  }

  template <class Call, class Byte>
  static bool Transfer(Call call, int socket, Byte* bytes, size_t size) {
    for (size_t done = 0; done < size;) {
      const ssize_t count = call(socket, bytes + done, size - done, MSG_NOSIGNAL);
      if (count == 0 || (count < 0 && errno != EINTR)) return false;
      if (count > 0) done += count;
    }
    return true;
  }

  std::string bytes_;
  size_t taken_ = 0;
};

}  // namespace plateau::peer
