#pragma once

#include <unistd.h>

#include <utility>

#include "base/error.h"

namespace plateau::core {

// Owns this process's end of a socket or a pipe to a child.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {
    if (number < 0) throw ResourceExhausted("no file descriptor is free for talking to another process");
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  int get() const { return number_; }

 private:
  int number_;
};

}  // namespace plateau::core
