#include "server/api/dispatcher.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "server/api/grpc_messages.h"
#include "server/api/rest_messages.h"
#include "session/process.h"

namespace plateau::core {

Dispatcher::Dispatcher(const Catalog& catalog, const Limits& limits)
    : catalog_(catalog),
      limits_(limits),
      account_{Budget::ForModel("requests", limits.request_memory), Use::kCallerTensors},
      worker_count_(limits.workers > 0 ? limits.workers : UsableThreads()),
      metrics_(catalog) {
  try {
    while (workers_.size() < worker_count_) workers_.emplace_back([this] { Work(); });
  } catch (...) {
    Stop();
    throw;
  }
}

Dispatcher::~Dispatcher() { Stop(); }

void Dispatcher::Stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_work_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Dispatcher::Submit(std::shared_ptr<Call> call) {
  call->arrival_ns = MonotonicNanos();
  // Probes ask for the status, and a server that is only busy must not fail them.
  if (call->method == Method::kStatus) return Finish(*call, Answer(*call));
  std::unique_lock lock(mutex_);
  const std::optional<Error> overload = OverloadLocked();
  if (!overload) return queue_.push_back(std::move(call));
  lock.unlock();
  Refuse(*call, *overload);
}

void Dispatcher::Wake() {
  std::unique_lock lock(mutex_);
  const size_t wanted = std::min(queue_.size(), worker_count_ - running_);
  lock.unlock();
  for (size_t i = 0; i < wanted; ++i) has_work_.notify_one();
}

std::optional<Error> Dispatcher::Overload() {
  const std::lock_guard lock(mutex_);
  return OverloadLocked();
}

std::optional<Error> Dispatcher::OverloadLocked() const {
  if (running_ + queue_.size() < capacity()) return std::nullopt;
  return ResourceExhausted("the server is overloaded: its queue of {} is full", limits_.queue_length);
}

void Dispatcher::Withdraw(const Call& call) {
  std::unique_lock lock(mutex_);
  const auto waiting = std::ranges::find(queue_, &call, &std::shared_ptr<Call>::get);
  if (waiting == queue_.end()) return;
  const std::shared_ptr<Call> withdrawn = std::move(*waiting);
  queue_.erase(waiting);
  lock.unlock();
  Finish(*withdrawn, Answer(*withdrawn));
}

void Dispatcher::Refuse(Call& call, const Error& error) { Finish(call, Reply::Of(error)); }

std::string Dispatcher::RenderMetrics() {
  std::unique_lock lock(mutex_);
  const Activity activity{queue_.size(), running_, account_.budget->used()};
  lock.unlock();
  return metrics_.Render(activity);
}

void Dispatcher::Work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    has_work_.wait(lock, [this] { return stopping_ || !queue_.empty(); });
    if (queue_.empty()) return;
    const std::shared_ptr<Call> call = std::move(queue_.front());
    queue_.pop_front();
    ++running_;
    lock.unlock();
    Reply reply = Answer(*call);
    // The place is free before the reply goes, so a client that sends one request at a time is never refused.
    lock.lock();
    --running_;
    lock.unlock();
    Finish(*call, std::move(reply));
  }
}

Reply Dispatcher::Answer(const Call& call) const {
  try {
    call.RunOptionsNow();  // Spares even the parsing of a call that nobody waits for.
    Reply reply =
        call.protocol == Protocol::kRest ? AnswerRest(catalog_, call, limits_.body_bytes) : AnswerGrpc(catalog_, call);
    if (call.method != Method::kStatus) reply.charge.Resize(reply.body.size());
    return reply;
  } catch (...) {
    return Reply::Of(CurrentError());
  }
}

void Dispatcher::Finish(Call& call, Reply reply) {
  metrics_.Record(call, reply.code);
  ChargedString(account_).swap(call.body);
  std::exchange(call.finish, nullptr)(std::move(reply));
}

}  // namespace plateau::core
