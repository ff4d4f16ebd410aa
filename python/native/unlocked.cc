#include "python/native/unlocked.h"

#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <optional>

#include "base/fork.h"
#include "python/native/bridge.h"

namespace plateau::python {
namespace {

PyObject* get_handler = nullptr;
PyObject* default_handler = nullptr;
constinit std::atomic<bool> interrupted{false};

bool IsMainThread() {
  thread_local std::optional<uint32_t> known_after_forks;
  thread_local bool is_main = false;
  if (std::exchange(known_after_forks, ForkCount()) != ForkCount()) is_main = syscall(SYS_gettid) == getpid();
  return is_main;
}

// Whether Ctrl-C would raise KeyboardInterrupt. A program with its own handler, such as a server that drains, wants its
// runs to finish instead.
bool CtrlCRaises() {
  return IsMainThread() && New(PyObject_CallFunction, get_handler, "i", SIGINT).get() == default_handler;
}

void RunSignalHandlers() {
  if (PyErr_CheckSignals() != 0) throw PythonError();
}

// Python's signal handler only sets a flag for the interpreter, which a run never checks. This cancels the run too.
class InterruptRelay {
 public:
  InterruptRelay() {
    interrupted = false;
    struct sigaction relay {};
    relay.sa_flags = SA_ONSTACK | SA_RESTART;
    relay.sa_handler = [](int number) {
      const int saved_errno = errno;
      PyErr_SetInterruptEx(number);
      interrupted = true;
      errno = saved_errno;
    };
    sigaction(SIGINT, &relay, &replaced_);
  }
  InterruptRelay(const InterruptRelay&) = delete;
  InterruptRelay& operator=(const InterruptRelay&) = delete;
  ~InterruptRelay() { sigaction(SIGINT, &replaced_, nullptr); }

 private:
  struct sigaction replaced_ {};
};

class ReleasedGil {
 public:
  ReleasedGil() : thread_(PyEval_SaveThread()) {}
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() {
    WithoutThreadExit([this] { PyEval_RestoreThread(thread_); });
  }

 private:
  PyThreadState* thread_;
};

}  // namespace

// Uses `_signal` directly, because `signal` wraps these two functions in enums and is several times slower.
void ImportSignals() {
  get_handler = ImportForGood("_signal", "getsignal");
  default_handler = ImportForGood("_signal", "default_int_handler");
}

void WithoutGil(Callback<void()> work) {
  const ReleasedGil released;
  work();
}

void Interruptibly(Callback<void(const std::atomic<bool>*)> work) {
  if (!CtrlCRaises()) return WithoutGil([&] { work(nullptr); });
  try {
    const InterruptRelay relay;
    RunSignalHandlers();  // For a signal that came before the relay.
    WithoutGil([&] { work(&interrupted); });
  } catch (const Error&) {
    RunSignalHandlers();
    throw;
  }
}

}  // namespace plateau::python
