// libplateau.so has a hidden C++ runtime of its own, but its C++ callers have theirs. An exception must be thrown by
// the runtime that catches it, and a string freed by the allocator that made it, so these two go through the caller's.
//
// The linker's --wrap sends the library's own calls to `__wrap_X`. That leaves `__real_X` as a weak reference to the
// host's X, which is null in a host without C++.
#include "portable/host_runtime.h"

#include <dlfcn.h>

#include <cstdlib>
#include <new>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
#pragma GCC visibility push(default)
[[gnu::weak]] void* __real___cxa_allocate_exception(size_t size);
[[gnu::weak]] void __real___cxa_throw(void* exception, const std::type_info* type, void (*destroy)(void*));
[[gnu::weak]] void* __real__ZnwmRKSt9nothrow_t(size_t size, const std::nothrow_t&) noexcept;
[[gnu::weak]] void __real__ZdlPv(void* memory) noexcept;
#pragma GCC visibility pop

static bool HostHasAllocator() { return __real__ZnwmRKSt9nothrow_t != nullptr && __real__ZdlPv != nullptr; }

// operator new(size_t, nothrow_t), operator new(size_t), and operator delete without and with a size.
void* __wrap__ZnwmRKSt9nothrow_t(size_t size, const std::nothrow_t& tag) noexcept {
  return HostHasAllocator() ? __real__ZnwmRKSt9nothrow_t(size, tag) : std::malloc(size == 0 ? 1 : size);
}

void* __wrap__Znwm(size_t size) {
  void* memory = __wrap__ZnwmRKSt9nothrow_t(size, std::nothrow);
  if (memory == nullptr) throw std::bad_alloc();
  return memory;
}

void __wrap__ZdlPv(void* memory) noexcept { HostHasAllocator() ? __real__ZdlPv(memory) : std::free(memory); }

void __wrap__ZdlPvm(void* memory, size_t) noexcept { __wrap__ZdlPv(memory); }
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace plateau::core {

HostThrow FindHostThrow() noexcept {
  HostThrow host{__real___cxa_allocate_exception, __real___cxa_throw};
  if (host.allocate != nullptr && host.raise != nullptr) return host;
  // A host without C++ may load a plugin that has it, after this library.
  void* runtime = dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD);
  if (runtime == nullptr) return {};
  host.allocate = reinterpret_cast<decltype(host.allocate)>(dlsym(runtime, "__cxa_allocate_exception"));
  host.raise = reinterpret_cast<decltype(host.raise)>(dlsym(runtime, "__cxa_throw"));
  return host;
}

}  // namespace plateau::core
