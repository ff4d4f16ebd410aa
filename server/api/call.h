// One request, from its arrival to its reply, whichever protocol brought it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/deadline.h"
#include "memory/charged_containers.h"
#include "server/models/catalog.h"
#include "session/options.h"

namespace plateau::core {

enum class Protocol : uint8_t { kRest, kGrpc };
enum class Method : uint8_t { kPredict, kClassify, kRegress, kMultiInference, kMetadata, kStatus, kReloadConfig };

struct Reply {
  static Reply Of(const Error& error);

  Code code = Code::kOk;
  std::string body;  // The reply, or the message of the error.
  Charge charge;     // For the body, until the client has taken it.
};

struct Call {
  static constexpr int64_t kNoDeadline = INT64_MAX;

  // The account must outlive the call.
  Call(Protocol by, const Account& account) : protocol(by), body(account) {}

  const Account& account() const { return body.get_allocator().account(); }
  // Returns the options for a run that starts now. Throws DEADLINE_EXCEEDED or CANCELLED if the caller is no longer
  // waiting.
  RunOptions RunOptionsNow() const;

  const Protocol protocol;
  Method method = Method::kPredict;
  ModelSpec model;
  ChargedString body;
  bool gzipped = false;

  int64_t arrival_ns = 0;  // When the last byte of the request arrived.
  int64_t deadline_ns = kNoDeadline;
  int64_t run_timeout_ms = 0;           // Applies only if the call has no deadline.
  std::atomic<bool> cancelled = false;  // The only member that its transport may change once it is submitted.
  std::function<void(Reply)> finish;    // Called once, on any thread.

  // For the metrics.
  bool is_for_listed_model = false;
  std::optional<int64_t> version;
  std::optional<int64_t> run_ns;
  int64_t examples = 0;
};

}  // namespace plateau::core
