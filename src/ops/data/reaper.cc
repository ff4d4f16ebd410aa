#include "ops/data/reaper.h"

#include <utility>

#include "resource/container.h"

namespace plateau::core {

std::shared_ptr<Reaper> Reaper::Of(const Run& run) {
  return run.resources.FindOrCreate<Reaper>("tf.data reaper", [] { return std::make_shared<Reaper>(); });
}

void Reaper::Destroy(Mortal* object) noexcept {
  const ForkHold hold;  // A child would reuse the stack that the backlog lies on.
  Backlog own{std::this_thread::get_id(), object, nullptr};
  {
    const std::lock_guard lock(mutex_);
    for (Backlog* backlog = backlogs_; backlog != nullptr; backlog = backlog->next) {
      if (backlog->thread != own.thread) continue;
      object->next_ = std::exchange(backlog->first, object);
      return;
    }
    own.next = std::exchange(backlogs_, &own);
  }
  while (own.first != nullptr) delete std::exchange(own.first, own.first->next_);

  const std::lock_guard lock(mutex_);
  Backlog** link = &backlogs_;
  while (*link != &own) link = &(*link)->next;
  *link = own.next;
}

}  // namespace plateau::core
