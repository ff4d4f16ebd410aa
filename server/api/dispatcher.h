// The bounded queues between the protocols and the workers that run models. Safe on any thread.
//
// A worker gets a call only when all of it has arrived, and hands the reply back unsent, so no client can hold one.
// Each model has a lane of its own. A free worker goes to the lane that has the fewest, and a lane that has none gets a
// spare one, so that a slow model cannot keep another waiting.
#pragma once

#include <condition_variable>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "server/api/answerer.h"
#include "server/models/loader.h"

namespace plateau::core {

class Dispatcher {
 public:
  Dispatcher(Catalog& catalog, Loader& loader, const ServerOptions& options);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher();  // Every call must have finished.

  // What calls charge. It is bounded by the limit on request memory.
  const Account& account() const { return account_; }

  // How many calls to one model it can hold, running or waiting.
  size_t capacity() const { return worker_count_ + limits_.queue_length; }

  // Finishes the call, now or later. With its model's queue full that is at once, with RESOURCE_EXHAUSTED.
  // A worker that sleeps takes it only after Wake. That costs more than a small model does, so it is for many calls.
  void Submit(std::shared_ptr<Call> call);
  void Wake();
  // The error that Submit would give now, if any, so that a body need not be kept only to be refused.
  std::optional<Error> Overload(const ModelSpec& model);
  // For a call that is cancelled or past its deadline: finishes it now if it is waiting. A run notices by itself.
  void Withdraw(const Call& call);
  // Finishes a call that cannot be submitted.
  void Refuse(Call& call, const Error& error);

  std::string RenderMetrics();

 private:
  struct Turn {
    Lane* lane = nullptr;           // One that may start now.
    int64_t due_ns = Lane::kNever;  // When one may, if nothing else changes.
  };

  void Reload(const std::shared_ptr<Call>& call);
  void Finish(Call& call, Reply reply);
  void Work();

  // With the lock held.
  std::optional<Error> OverloadOf(const Lane& lane) const;
  Lane& LaneOf(const Call& call);
  Turn NextTurn();
  void Sleep(std::unique_lock<std::mutex>& lock, int64_t until_ns);
  void KeepAWorkerInReserve();
  // Lets go of the lock.
  void Perform(Lane& lane, const Lane::Task& task, std::unique_lock<std::mutex>& lock);

  Catalog& catalog_;
  Loader& loader_;
  const Limits& limits_;
  const Account account_;
  const size_t worker_count_;
  Metrics metrics_;
  const Answerer answerer_;

  std::mutex mutex_;
  std::condition_variable has_work_;
  std::map<std::string, Lane, std::less<>> lanes_;  // Names that are not listed share "".
  size_t running_ = 0;
  uint64_t turns_ = 0;
  int64_t alarm_ns_ = Lane::kNever;  // When a sleeping worker will look again by itself.
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace plateau::core
