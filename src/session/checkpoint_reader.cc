#include "session/checkpoint_reader.h"

#include <algorithm>

#include "format/checkpoint.h"
#include "ops/host_files.h"

namespace plateau::core {
namespace {

constexpr auto kResolve = [](std::string_view path) { return HostFiles().ForReading(path); };

Account CallerAccount() { return {Budget::Process(), Use::kCallerTensors}; }

}  // namespace

CheckpointReader::CheckpointReader(const std::string& prefix)
    : checkpoint_(Checkpoint::Open(prefix, kResolve, CallerAccount())) {
  for (auto& [name, dtype, shape] : checkpoint_->List()) tensors_.push_back({std::move(name), dtype, shape});
}

CheckpointReader::~CheckpointReader() = default;

const CheckpointReader::Saved& CheckpointReader::Find(std::string_view name) const {
  const auto found = std::ranges::lower_bound(tensors_, name, {}, &Saved::name);
  if (found == tensors_.end() || found->name != name) throw NotFound("the checkpoint has no tensor '{}'", name);
  return *found;
}

Tensor CheckpointReader::Read(std::string_view name) {
  const std::lock_guard lock(mutex_);
  return checkpoint_->Read(name, "", Find(name).dtype, CallerAccount());
}

}  // namespace plateau::core
