// What a shared library with its own C++ runtime must set up when it is loaded.
#include <unwind.h>

#include <cstdio>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {
// Debian's archives of libjpeg and libpng are compiled for programs, and expect `stderr` in their own module.
extern FILE* __real_stderr;
FILE* __wrap_stderr = nullptr;
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

[[gnu::constructor(101)]] void StartLibrary() {
  __wrap_stderr = __real_stderr;
  // The unwinder fills a table on its first use. This does that now, because it aborts if the host's unwinder passes
  // through Plateau's frames first.
  _Unwind_Backtrace([](_Unwind_Context*, void*) { return _URC_END_OF_STACK; }, nullptr);
}

}  // namespace
