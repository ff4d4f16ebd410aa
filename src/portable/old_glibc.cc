// What glibc 2.17 lacks, of all that the compiler's runtime and the linked libraries call. These stay hidden.
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <span>

namespace {

// The host's version is preferred because it takes no lock. A child process can then throw even if another thread was
// throwing during the fork.
decltype(&_dl_find_object) host_find_object = nullptr;
// The host's version is preferred because setting the time of day does not affect it.
decltype(&pthread_cond_clockwait) host_clockwait = nullptr;

[[gnu::constructor(101)]] void FindHostFunctions() {
  host_find_object = reinterpret_cast<decltype(host_find_object)>(dlsym(RTLD_DEFAULT, "_dl_find_object"));
  host_clockwait = reinterpret_cast<decltype(host_clockwait)>(dlsym(RTLD_DEFAULT, "pthread_cond_clockwait"));
  dlerror();  // Clears the error, which the host could mistake for its own.
}

constexpr int64_t kNanosPerSecond = 1'000'000'000;

timespec ToTimeOfDay(clockid_t clock, const timespec& time) {
  timespec now{}, today{};
  clock_gettime(clock, &now);
  clock_gettime(CLOCK_REALTIME, &today);
  const int64_t nanos = kNanosPerSecond + today.tv_nsec + time.tv_nsec - now.tv_nsec;
  return {today.tv_sec + (time.tv_sec - now.tv_sec) - 1 + nanos / kNanosPerSecond, nanos % kNanosPerSecond};
}

struct Search {
  uintptr_t address;
  void* unwind_table = nullptr;
};

int SearchModule(dl_phdr_info* module, size_t, void* state) {
  Search& search = *static_cast<Search*>(state);
  bool has_address = false;
  search.unwind_table = nullptr;
  for (const auto& segment : std::span(module->dlpi_phdr, module->dlpi_phnum)) {
    const uintptr_t start = module->dlpi_addr + segment.p_vaddr;
    has_address |= segment.p_type == PT_LOAD && search.address - start < segment.p_memsz;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    if (segment.p_type == PT_GNU_EH_FRAME) search.unwind_table = reinterpret_cast<void*>(start);
  }
  return has_address;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

// Always false, so that reference counts are always atomic.
char __libc_single_threaded = 0;

// The unwinder is the one caller, and reads only this field.
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  if (host_find_object != nullptr) return host_find_object(address, result);
  Search search{reinterpret_cast<uintptr_t>(address)};
  if (dl_iterate_phdr(SearchModule, &search) == 0) return -1;
  *result = {.dlfo_eh_frame = search.unwind_table};
  return 0;
}

int pthread_cond_clockwait(pthread_cond_t* condition, pthread_mutex_t* mutex, clockid_t clock, const timespec* end) {
  if (host_clockwait != nullptr) return host_clockwait(condition, mutex, clock, end);
  const timespec time_of_day = ToTimeOfDay(clock, *end);
  return pthread_cond_timedwait(condition, mutex, &time_of_day);
}

pid_t gettid() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

int getentropy(void* bytes, size_t count) {
  if (syscall(SYS_getrandom, bytes, count, 0) == count) return 0;
  const int device = open("/dev/urandom", O_RDONLY | O_CLOEXEC);
  if (device < 0) return -1;
  const bool is_filled = read(device, bytes, count) == count;
  close(device);
  return is_filled ? 0 : -1;
}

void arc4random_buf(void* bytes, size_t count) noexcept { getentropy(bytes, count); }

uint32_t arc4random() noexcept {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
