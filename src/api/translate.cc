#include "api/translate.h"

#include <memory>

#include "portable/host_runtime.h"

namespace plateau::core {

void ThrowToCaller(Error& error) {
  const HostThrow host = FindHostThrow != nullptr ? FindHostThrow() : HostThrow{};
  if (host.raise == nullptr) throw std::move(error);
  Error* thrown = new (host.allocate(sizeof(Error))) Error(std::move(error));
  host.raise(thrown, &typeid(Error), [](void* caught) { std::destroy_at(static_cast<Error*>(caught)); });
  __builtin_unreachable();
}

}  // namespace plateau::core
