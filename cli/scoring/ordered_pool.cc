#include "cli/scoring/ordered_pool.h"

#include <system_error>
#include <utility>

namespace plateau::core {

OrderedPool::OrderedPool(int threads, size_t capacity, bool overlaps) : capacity_(capacity), overlaps_(overlaps) {
  const auto work = [this] {
    for (std::unique_lock lock(mutex_);; RunNext(lock)) {
      has_work_.wait(lock, [this] { return is_ending_ || CanStart(); });
      if (is_ending_) return;
    }
  };
  try {
    for (int i = 1; i < threads; ++i) threads_.emplace_back(work);
  } catch (const std::system_error&) {
    return;  // If no more threads can be started, the existing ones do all the work.
  }
}

OrderedPool::~OrderedPool() {
  {
    const std::lock_guard lock(mutex_);
    is_ending_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void OrderedPool::Add(Task task) {
  {
    const std::lock_guard lock(mutex_);
    slots_.push_back({std::move(task)});
  }
  has_work_.notify_one();
  FinishDownTo(capacity_ - 1);
}

void OrderedPool::RunNext(std::unique_lock<std::mutex>& lock) {
  Slot& slot = slots_[started_++];
  ++running_;
  lock.unlock();
  Finish finish;
  try {
    finish = std::exchange(slot.task, nullptr)();
  } catch (...) {
    finish = [error = std::current_exception()] { std::rethrow_exception(error); };
  }
  lock.lock();
  slot.finish = std::move(finish);
  --running_;
  has_result_.notify_one();
  if (!overlaps_) has_work_.notify_one();
}

void OrderedPool::FinishDownTo(size_t most_left) {
  for (std::unique_lock lock(mutex_); !slots_.empty();) {
    if (slots_.front().finish) {
      const Finish finish = std::move(slots_.front().finish);
      slots_.pop_front();
      --started_;
      lock.unlock();
      finish();
      lock.lock();
    } else if (slots_.size() <= most_left) {
      return;
    } else {
      CanStart() ? RunNext(lock) : has_result_.wait(lock);
    }
  }
}

}  // namespace plateau::core
