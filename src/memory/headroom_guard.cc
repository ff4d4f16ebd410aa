#include "memory/headroom_guard.h"

#include <algorithm>
#include <utility>

#include "memory/untouched_pages.h"

namespace plateau::core {

Headroom HeadroomGuard::ReadWithGrants(const Budget& process) {
  Headroom headroom = ReadHeadroom();
  const MappedBytes mapped = CountMappedBytes(headroom.used);
  // Small blocks are written as soon as they are taken, so they are missing only from a figure that has stood still.
  const size_t unmapped = std::max(process.used(), mapped.all) - mapped.all;
  if (std::exchange(last_figure_, headroom.used) != headroom.used) unmapped_at_last_figure_ = unmapped;
  headroom.used += mapped.untouched + std::max(unmapped, unmapped_at_last_figure_) - unmapped_at_last_figure_;
  return headroom;
}

std::optional<Headroom> HeadroomGuard::Refusal(const Budget& process, size_t bytes) {
  if (bytes > ReadWithGrants(process).available()) {
    // In this order, a page that is touched in between counts twice, and never not at all.
    DiscountResidentPages();
    if (const Headroom headroom = ReadWithGrants(process); bytes > headroom.available()) return headroom;
  }
  unchecked_up_to_ = process.used() + bytes + kStride;
  return std::nullopt;
}

}  // namespace plateau::core
