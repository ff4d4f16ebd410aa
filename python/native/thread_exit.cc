#include "python/native/thread_exit.h"

#include <pthread.h>
#include <unistd.h>

// Without exceptions, glibc reaches the handler by longjmp. With them, the system's unwinder would call on a statically
// linked one, which aborts.
#ifdef __EXCEPTIONS
#error "Compile this file with -fno-exceptions."
#endif

namespace plateau::python {
namespace {

void SleepForever(void*) {
  for (;;) pause();
}

}  // namespace

void WithoutThreadExit(core::Callback<void()> call) {
  pthread_cleanup_push(SleepForever, nullptr);
  call();
  pthread_cleanup_pop(0);
}

}  // namespace plateau::python
