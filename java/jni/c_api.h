// What libplateau_jni lends to the glue of TensorFlow Java, so that a process has one runtime. It goes by address and
// not by symbol, since another Plateau or TensorFlow itself may be in the process too.
#pragma once

#include <cstddef>

#include "compat/table.h"

namespace plateau::jni {

struct CApi {
  const compat::Table* functions;
  size_t (*charged_bytes)();
};

}  // namespace plateau::jni
