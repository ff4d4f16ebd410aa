// The functions that libplateau_jni provides to the glue of TensorFlow Java, so that a process has only one runtime.
// They are passed by address and not by symbol, because another Plateau or TensorFlow itself may be in the process.
#pragma once

#include <cstddef>

#include "compat/table.h"

namespace plateau::jni {

struct CApi {
  const compat::Table* functions;
  size_t (*charged_bytes)();
};

}  // namespace plateau::jni
