#include "server/api/call.h"

#include "base/error.h"

namespace plateau::core {

Reply Reply::Of(const Error& error) {
  // A message may quote the request, and gRPC's clients refuse a status of over 8 KiB once it is percent-encoded.
  constexpr size_t kLongest = 2000;
  const std::string_view message = error.message();
  if (message.size() <= kLongest) return {error.code(), std::string(message)};
  size_t size = kLongest;
  while (size > 0 && (message[size] & 0xC0) == 0x80) --size;
  return {error.code(), fmt::format("{}...", message.substr(0, size))};
}

RunOptions Call::RunOptionsNow() const {
  RunOptions options{.timeout_ms = run_timeout_ms, .cancelled = &cancelled};
  if (deadline_ns != kNoDeadline) {
    const int64_t left_ns = deadline_ns - MonotonicNanos();
    if (left_ns <= 0) throw DeadlineExceeded("the deadline passed before the model could run");
    options.timeout_ms = left_ns / 1'000'000 + 1;
  }
  if (cancelled) throw Cancelled("the caller left before the model could run");
  return options;
}

}  // namespace plateau::core
