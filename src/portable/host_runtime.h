#pragma once

#include <cstddef>
#include <typeinfo>

namespace plateau::core {

// The two steps of a `throw`, as the C++ runtime of the library's caller does them.
struct HostThrow {
  void* (*allocate)(size_t size);
  void (*raise)(void* exception, const std::type_info* type, void (*destroy)(void*));
};

// Null in a build that shares its runtime with the caller anyway. Its members are null if the host has no runtime.
[[gnu::weak, gnu::visibility("hidden")]] HostThrow FindHostThrow() noexcept;

}  // namespace plateau::core
