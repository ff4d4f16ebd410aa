#pragma once

#include <memory>
#include <string_view>
#include <thread>

#include "base/mutex.h"
#include "ops/run.h"
#include "tensor/object.h"

namespace plateau::core {

// Destroys objects one after another, where each would otherwise destroy the next from within its own destructor.
// A loop can link datasets and iterators through optionals, lists and captured handles into a chain of any length.
// One serves a session, on any thread. An object is gone before the release that began the chain returns.
class Reaper final : public Object {
 public:
  static constexpr std::string_view kKind = "reaper of datasets";

  class Mortal : public Object {
    friend class Reaper;
    Mortal* next_ = nullptr;
  };

  template <class T>
  static std::shared_ptr<T> Adopt(const Run& run, std::unique_ptr<T> object) {
    Deleter deleter{Of(run)};
    return std::shared_ptr<T>(object.release(), std::move(deleter));
  }

  std::string_view kind() const override { return kKind; }

 private:
  struct Deleter {
    void operator()(Mortal* object) const noexcept { reaper->Destroy(object); }
    std::shared_ptr<Reaper> reaper;
  };

  // What one thread has still to destroy. It lies on that thread's stack.
  struct Backlog {
    std::thread::id thread;
    Mortal* first;
    Backlog* next;
  };

  static std::shared_ptr<Reaper> Of(const Run& run);
  void Destroy(Mortal* object) noexcept;

  Mutex mutex_;
  Backlog* backlogs_ = nullptr;
};

}  // namespace plateau::core
