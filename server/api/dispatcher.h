// The bounded queues between the protocols and the workers that run models. Safe on any thread.
//
// Workers never read or write sockets, so a slow client cannot occupy one. Each model has its own queue, called a lane.
// A free worker goes to the lane with the fewest workers, and a lane with none gets a spare worker, so that a slow
// model cannot block another.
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

  // The account that calls charge their memory to. --max_request_memory bounds it.
  const Account& account() const { return account_; }

  // How many calls to one model it can hold, running or waiting.
  size_t capacity() const { return worker_count_ + limits_.queue_length; }

  // Queues the call, or finishes it at once with RESOURCE_EXHAUSTED if its model's queue is full. A sleeping worker
  // takes it only after Wake. Waking costs more than running a small model, so call Wake once after submitting many
  // calls.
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
    Lane* lane = nullptr;           // A lane that can start a task now.
    int64_t due_ns = Lane::kNever;  // When a lane will be able to, if nothing else changes.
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
  // Releases the lock while the task runs.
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
  std::map<std::string, Lane, std::less<>> lanes_;  // Calls for unknown models share the lane "".
  size_t running_ = 0;
  uint64_t turns_ = 0;
  int64_t alarm_ns_ = Lane::kNever;  // When a sleeping worker will look again by itself.
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace plateau::core
