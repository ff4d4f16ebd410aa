#pragma once

#include <memory>
#include <string_view>

#include "base/callback.h"
#include "base/error.h"
#include "tensor/object.h"

namespace plateau::core {

class KeyTallies;

// The state of a session that outlives its runs and plans, by name. Safe on any thread.
class ResourceContainer {
 public:
  ResourceContainer();
  // A scope. It has the resources of `outer`, whose session must outlive it, and can keep some of its own besides.
  explicit ResourceContainer(ResourceContainer* outer);
  ~ResourceContainer();  // Closes each resource.

  // `create` runs without a lock, so in a race it may run twice; all callers get the same one of its results.
  // A name that holds another kind of resource is INVALID_ARGUMENT.
  template <class T>
  std::shared_ptr<T> FindOrCreate(std::string_view name, Callback<Handle()> create) {
    return session_.FindOrCreateInScope<T>(name, create);
  }
  // The same for a resource that ends with this scope, and that no other sees.
  template <class T>
  std::shared_ptr<T> FindOrCreateInScope(std::string_view name, Callback<Handle()> create) {
    Handle found = FindInScope(name);
    return Downcast<T>(name, found ? found : Insert(name, create()));
  }

  Handle Find(std::string_view name) const { return session_.FindInScope(name); }  // Null when there is none.
  void Remove(std::string_view name);

  // For a table that an absent checkpoint would have filled, and that may not have been opened yet.
  void NoteUnrestored(std::string_view name);
  bool IsUnrestored(std::string_view name) const;

  KeyTallies& tallies() const;

  template <class T>
  static std::shared_ptr<T> Downcast(std::string_view name, const Handle& resource) {
    auto wanted = std::dynamic_pointer_cast<T>(resource);
    if (!wanted) throw InvalidArgument("resource '{}': expected a {}, got a {}", name, T::kKind, resource->kind());
    return wanted;
  }

 private:
  struct State;

  Handle FindInScope(std::string_view name) const;
  Handle Insert(std::string_view name, Handle resource);

  ResourceContainer& session_;
  std::unique_ptr<State> state_;
};

}  // namespace plateau::core
