// The calls to one model that wait or run. The dispatcher's lock guards it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <vector>

#include "server/api/inference.h"

namespace plateau::core {

// A call that has been read.
struct Job {
  std::shared_ptr<Call> call;
  std::shared_ptr<const Servable> servable;
  Inference inference;
  int64_t rows = 0;
  int64_t read_ns = 0;
};

// Jobs that will run as one.
struct JobBatch {
  std::vector<Job> jobs;
  int64_t rows = 0;
  int64_t due_ns = 0;
  bool is_open = true;
  bool is_retry = false;                // The batch holds one job whose earlier batch failed.
  std::atomic<bool> abandoned = false;  // Every caller has left.
};

class Lane {
 public:
  using Batches = std::list<JobBatch>;
  static constexpr int64_t kNever = INT64_MAX;

  // A worker's turn: a call to read, or else a batch to run.
  struct Task {
    std::shared_ptr<Call> call;
    Batches::iterator batch;
  };

  size_t waiting() const { return waiting_; }
  size_t running() const { return running_; }
  size_t calls() const { return waiting_ + running_calls_; }
  // Returns the time when a task will be ready, or 0 if a call is waiting to be read.
  int64_t NextDue() const;

  void Add(std::shared_ptr<Call> call);
  // Puts a job into a batch that has room for it, or into a new one.
  void Join(Job job);
  // Gives the job a run of its own, before any other.
  void Retry(Job job);
  // Takes the call out if it waits. If it runs in a batch whose callers have all left, that is abandoned.
  std::shared_ptr<Call> Withdraw(const Call& call);

  // A task must be ready. Calls that came before a batch was due are read first, so that they can join it.
  Task Start();
  // Hands back the jobs of a batch, so that they need not be freed under the lock.
  std::vector<Job> End(const Task& task);

  uint64_t last_turn = 0;

 private:
  bool WaitsForUnreadCalls(const JobBatch& batch) const;

  std::deque<std::shared_ptr<Call>> unread_;
  Batches batches_;
  Batches running_batches_;
  size_t waiting_ = 0;  // Calls, whether read or not.
  size_t running_ = 0;  // Tasks.
  size_t running_calls_ = 0;
};

}  // namespace plateau::core
