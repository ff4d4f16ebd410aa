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
  std::string body;  // Or the error's message.
  Charge charge;     // For the body, until the client has taken it.
};

struct Call {
  static constexpr int64_t kNoDeadline = INT64_MAX;

  // The account must outlive the call.
  Call(Protocol by, const Account& account) : protocol(by), body(account) {}

  const Account& account() const { return body.get_allocator().account(); }
  // For a run that starts now. Throws DEADLINE_EXCEEDED or CANCELLED if nobody waits for it any more.
  RunOptions RunOptionsNow() const;

  const Protocol protocol;
  Method method = Method::kPredict;
  ModelSpec model;
  ChargedString body;
  bool gzipped = false;

  int64_t arrival_ns = 0;  // When all of it had come.
  int64_t deadline_ns = kNoDeadline;
  int64_t run_timeout_ms = 0;           // If it has no deadline.
  std::atomic<bool> cancelled = false;  // The only member that its transport may change once it is submitted.
  std::function<void(Reply)> finish;    // Called once, on any thread.

  // For the metrics.
  bool is_for_listed_model = false;
  std::optional<int64_t> version;
  std::optional<int64_t> run_ns;
  int64_t examples = 0;
};

}  // namespace plateau::core
