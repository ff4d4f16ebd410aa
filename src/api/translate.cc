#include "api/translate.h"

#include <memory>

#include "portable/host_runtime.h"

namespace plateau::core {

void ThrowToCaller(Error& error) {
  if (const HostThrow host = FindHostThrow != nullptr ? FindHostThrow() : HostThrow{}; host.raise != nullptr) {
    Error* thrown = new (host.allocate(sizeof(Error))) Error(std::move(error));
    host.raise(thrown, &typeid(Error), [](void* caught) { std::destroy_at(static_cast<Error*>(caught)); });
  }
  throw std::move(error);
}

}  // namespace plateau::core
