// The one link between the two libraries. libplateau.so implements TensorFlow's C API but exports no TF_* symbol,
// because real TensorFlow in the same process would bind to them. It exports this table instead.
#pragma once

#include "compat/types.h"

namespace plateau::compat {

struct Table {
#define PLATEAU_TF_FUNCTION(Result, name, ...) Result (*name)(__VA_ARGS__);
#include "compat/functions.def"
#undef PLATEAU_TF_FUNCTION
  void (*warn_of_missing)(const char* message);
};

// Calls `warn_of_missing`. Each library that is built with unimplemented.cc defines it.
void ForwardWarning(const char* message);

}  // namespace plateau::compat

extern "C" __attribute__((visibility("default"))) const plateau::compat::Table plateau_private_compat_table;
