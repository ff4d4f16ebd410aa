#include "resource/container.h"

#include <map>
#include <set>
#include <string>

#include "base/mutex.h"
#include "resource/key_tallies.h"

namespace plateau::core {

struct ResourceContainer::State {
  Mutex mutex;
  std::map<std::string, Handle, std::less<>> resources;
  std::set<std::string, std::less<>> unrestored;
  KeyTallies tallies;
};

ResourceContainer::ResourceContainer() : ResourceContainer(nullptr) {}

ResourceContainer::ResourceContainer(ResourceContainer* outer)
    : session_(outer == nullptr ? *this : outer->session_), state_(std::make_unique<State>()) {}

ResourceContainer::~ResourceContainer() {
  for (const auto& [name, resource] : state_->resources) resource->Close();
}

Handle ResourceContainer::FindInScope(std::string_view name) const {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->resources.find(name);
  return found == state_->resources.end() ? nullptr : found->second;
}

Handle ResourceContainer::Insert(std::string_view name, Handle resource) {
  const std::lock_guard lock(state_->mutex);
  return state_->resources.try_emplace(std::string(name), std::move(resource)).first->second;
}

void ResourceContainer::NoteUnrestored(std::string_view name) {
  const std::lock_guard lock(session_.state_->mutex);
  session_.state_->unrestored.emplace(name);
}

bool ResourceContainer::IsUnrestored(std::string_view name) const {
  const std::lock_guard lock(session_.state_->mutex);
  return session_.state_->unrestored.contains(name);
}

KeyTallies& ResourceContainer::tallies() const { return session_.state_->tallies; }

void ResourceContainer::Remove(std::string_view name) {
  if (&session_ != this) return session_.Remove(name);
  Handle removed;  // Destroyed after the lock is released.
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->resources.find(name);
  if (found == state_->resources.end()) return;
  removed = std::move(found->second);
  state_->resources.erase(found);
}

}  // namespace plateau::core
