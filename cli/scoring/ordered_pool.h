#pragma once

#include <condition_variable>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace plateau::core {

// Does tasks on several threads, and finishes them on the caller's, in the order in which they were added.
class OrderedPool {
 public:
  // A task returns a function that is then called on the caller's thread, in order. If a task throws, the exception is
  // rethrown at that same point.
  using Finish = std::function<void()>;
  using Task = std::function<Finish()>;

  // `threads` includes the caller, which runs tasks itself whenever `capacity` tasks are unfinished. If `overlaps` is
  // false, each task ends before the next starts.
  OrderedPool(int threads, size_t capacity, bool overlaps);
  OrderedPool(const OrderedPool&) = delete;
  OrderedPool& operator=(const OrderedPool&) = delete;
  ~OrderedPool();  // Drops the tasks that have not started.

  void Add(Task task);
  void FinishAll() { FinishDownTo(0); }

 private:
  struct Slot {
    Task task;
    Finish finish;  // Set once the task is done.
  };

  bool CanStart() const { return started_ < slots_.size() && (overlaps_ || running_ == 0); }
  void RunNext(std::unique_lock<std::mutex>& lock);
  void FinishDownTo(size_t most_left);

  const size_t capacity_;
  const bool overlaps_;
  std::mutex mutex_;
  std::condition_variable has_work_, has_result_;
  std::deque<Slot> slots_;
  size_t started_ = 0;  // How many slots at the front have been started.
  int running_ = 0;
  bool is_ending_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace plateau::core
