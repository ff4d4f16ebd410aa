#include "memory/charged_containers.h"

#include "base/error.h"
#include "memory/pages.h"

namespace plateau::core {

void* AllocateCharged(const Account& account, size_t count, size_t element_size) {
  size_t bytes = 0;
  if (__builtin_mul_overflow(count, element_size, &bytes)) {
    throw ResourceExhausted("cannot allocate {} elements of {} bytes", count, element_size);
  }
  return account.budget->TakeAndAllocate(account.use, bytes, 0);
}

void FreeCharged(const Account& account, void* data, size_t bytes) noexcept {
  FreeRaw(data, bytes);
  account.budget->Return(account.use, bytes, 0);
}

}  // namespace plateau::core
