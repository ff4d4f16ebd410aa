#include "tests/support/small_stack.h"

#include <gtest/gtest.h>
#include <pthread.h>

#include "memory/pages.h"

namespace plateau::test {

// Sanitizers take most of a small stack.
#if defined(__SANITIZE_THREAD__)
constexpr bool kSanitized = true;
#else
constexpr bool kSanitized = core::kUnderAddressSanitizer;
#endif

void OnSmallStack(core::Callback<void()> body) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size_t{kSanitized ? 8 : 1} << 20);
  const auto start = [](void* argument) -> void* {
    EXPECT_NO_THROW((*static_cast<core::Callback<void()>*>(argument))());
    return nullptr;
  };
  pthread_t thread = {};
  ASSERT_EQ(pthread_create(&thread, &attributes, start, &body), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
}

}  // namespace plateau::test
