#include "compile/expansion.h"

#include "base/error.h"
#include "memory/byte_size.h"

namespace plateau::core {
namespace {

// About what each takes at the peak, in the IR, the passes' tables and the program together.
constexpr size_t kNodeBytes = 640, kEdgeBytes = 48;
// Most graphs never reach the first step, and so cost the budget nothing.
constexpr size_t kChargeStep = size_t{256} << 10;

}  // namespace

void Expansion::RequireRoomFor(size_t nodes) const {
  if (nodes_ + nodes > kMostNodes) {
    throw ResourceExhausted("the graph has over {} nodes once its calls are inlined", kMostNodes);
  }
}

void Expansion::AddNode(size_t name_bytes) {
  RequireRoomFor(1);
  ++nodes_;
  AddBytes(kNodeBytes + 2 * name_bytes);
}

void Expansion::AddEdges(size_t count) { AddBytes(count * kEdgeBytes); }

void Expansion::AddBytes(size_t bytes) {
  bytes_ += bytes;
  if (bytes_ > kMostBytes) throw ResourceExhausted("the graph takes over {} to compile", BytesToString(kMostBytes));
  if (bytes_ < charge_.bytes() + kChargeStep) return;
  if (charge_.bytes() == 0) charge_ = Charge(account_, 0);
  charge_.Resize(bytes_);
}

}  // namespace plateau::core
