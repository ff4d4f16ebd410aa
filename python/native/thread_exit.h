#pragma once

#include "base/callback.h"

namespace plateau::python {

// Runs `call`, which must not throw or own anything. If the thread is ended inside it, the thread sleeps instead.
//
// Before 3.14, an interpreter that is exiting calls pthread_exit in each daemon thread that asks for the GIL. To unwind
// C++ frames then would abort the process, or free Python's objects without the GIL. Any call that can run Python code
// or collect garbage may ask for it.
void WithoutThreadExit(core::Callback<void()> call);

}  // namespace plateau::python
