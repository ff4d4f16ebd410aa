#include "ops/data/iterator.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <map>
#include <thread>

#include "base/mutex.h"
#include "ops/random/philox.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

constexpr std::string_view kHandlePrefix = "plateau-iterator-";
constexpr size_t kEntryBytes = 128;  // In the directory, and the iterator's control block.

}  // namespace

struct Iterator::Pass {
  Pass(Run& run, SharedDataset dataset)
      : charge(run.AccountFor(Use::kIterators), sizeof(Pass)), pipeline(run, std::move(dataset)) {}

  const Charge charge;
  RunLock lock;
  std::atomic<std::thread::id> reader;  // Who holds the lock.
  Pipeline pipeline;
};

// The living iterators of a session, and the threads that wait for them.
class Iterator::Directory final : public Object {
 public:
  static constexpr std::string_view kKind = "directory of iterators";

  static std::shared_ptr<Directory> Of(const Run& run) {
    return run.resources.FindOrCreate<Directory>("tf.data iterators", [] { return std::make_shared<Directory>(); });
  }

  std::string_view kind() const override { return kKind; }

  uint64_t Add(const std::shared_ptr<Iterator>& iterator) {
    const std::lock_guard lock(mutex_);
    iterators_.emplace(++last_id_, iterator);
    return last_id_;
  }

  void Remove(uint64_t id) {
    const std::lock_guard lock(mutex_);
    iterators_.erase(id);
  }

  std::shared_ptr<Iterator> Find(uint64_t id) {
    const std::lock_guard lock(mutex_);
    const auto found = iterators_.find(id);
    return found == iterators_.end() ? nullptr : found->second.lock();
  }

  // An anonymous iterator that its own dataset has captured would otherwise outlive the session.
  void Close() override {
    std::map<uint64_t, std::weak_ptr<Iterator>> iterators;
    {
      const std::lock_guard lock(mutex_);
      iterators.swap(iterators_);
    }
    for (const auto& [id, entry] : iterators) {
      if (const std::shared_ptr<Iterator> iterator = entry.lock()) iterator->Close();
    }
  }

  // Notes that this thread waits for `pass`, unless its reader waits, directly or not, for this thread.
  bool StartWaiting(const Pass& pass) {
    const std::lock_guard lock(mutex_);
    const Pass* wanted = &pass;
    for (size_t step = 0; step <= waiting_.size(); ++step) {
      const std::thread::id reader = wanted->reader;
      if (reader == std::this_thread::get_id()) return false;
      const auto found = waiting_.find(reader);
      if (found == waiting_.end()) break;
      wanted = found->second;
    }
    waiting_.emplace(std::this_thread::get_id(), &pass);
    return true;
  }

  void StopWaiting() {
    const std::lock_guard lock(mutex_);
    waiting_.erase(std::this_thread::get_id());
  }

 private:
  Mutex mutex_;
  // A random start, so that a handle from another session is not mistaken for one of these.
  uint64_t last_id_ = FreshSeed() >> 1;
  std::map<uint64_t, std::weak_ptr<Iterator>> iterators_;
  std::map<std::thread::id, const Pass*> waiting_;
};

// Holds the lock of a pass. Waiting for it heeds the deadline, and never closes a circle of waiting threads.
class Iterator::Turn {
 public:
  Turn(Directory& directory, Pass& pass) : pass_(pass) {
    if (pass.lock.IsAbandoned())
      throw FailedPrecondition("another thread was reading the iterator when the process forked: initialise it again");
    if (!pass.lock.TryLock()) Wait(directory);
    pass.reader = std::this_thread::get_id();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    pass_.reader = std::thread::id();
    pass_.lock.Unlock();
  }

 private:
  void Wait(Directory& directory) const {
    try {
      pass_.lock.Await([&] {
        directory.StopWaiting();
        if (pass_.lock.TryLock()) return true;
        if (directory.StartWaiting(pass_)) return false;
        throw FailedPrecondition("the iterator is read from within its own pipeline");
      });
    } catch (...) {
      directory.StopWaiting();
      throw;
    }
  }

  Pass& pass_;
};

Iterator::Iterator(const Run& run, SharedSpec spec)
    : charge_(run.AccountFor(Use::kIterators), sizeof(Iterator) + kEntryBytes),
      spec_(std::move(spec)),
      directory_(Directory::Of(run)) {}

Iterator::~Iterator() { directory_->Remove(id_); }

std::shared_ptr<Iterator> Iterator::Create(const Run& run, SharedSpec spec) {
  std::shared_ptr<Iterator> iterator =
      Reaper::Adopt(run, std::unique_ptr<Iterator>(new Iterator(run, std::move(spec))));
  iterator->id_ = iterator->directory_->Add(iterator);
  return iterator;
}

std::string Iterator::StringHandle() const { return fmt::format("{}{}", kHandlePrefix, id_); }

std::shared_ptr<Iterator> Iterator::FromStringHandle(const Run& run, std::string_view text) {
  const std::string_view digits = text.substr(std::min(text.size(), kHandlePrefix.size()));
  uint64_t id = 0;
  const auto [end, failure] = std::from_chars(digits.begin(), digits.end(), id);
  if (!text.starts_with(kHandlePrefix) || failure != std::errc() || end != digits.end()) {
    throw InvalidArgument("string_handle: expected a result of IteratorToStringHandle, got {} other bytes",
                          text.size());
  }
  std::shared_ptr<Iterator> iterator = Directory::Of(run)->Find(id);
  if (!iterator) throw NotFound("string_handle: the iterator has been destroyed, or belongs to another session");
  return iterator;
}

bool Iterator::initialized() {
  const std::lock_guard lock(mutex_);
  return pass_ != nullptr;
}

void Iterator::Initialize(Run& run, SharedDataset dataset) {
  spec_->RequireCompatible("the iterator's dataset", *dataset->spec());
  Replace(std::make_shared<Pass>(run, std::move(dataset)));
}

void Iterator::Replace(std::shared_ptr<Pass> pass, bool position_is_lost) {
  const std::lock_guard lock(mutex_);
  position_is_lost_ = position_is_lost;
  pass_.swap(pass);  // The old one is destroyed after the lock is released.
}

bool Iterator::Next(Run& run, Element out) {
  std::unique_lock lock(mutex_);
  if (position_is_lost_)
    throw Unimplemented(
        "the iterator's position was saved in a checkpoint, and cannot be restored: initialise it again");
  const std::shared_ptr<Pass> pass = pass_;
  lock.unlock();
  if (!pass) throw FailedPrecondition("the iterator has not been initialised: run its initializer first");
  const Turn turn(*directory_, *pass);
  return pass->pipeline.Next(run, out);
}

}  // namespace plateau::core
