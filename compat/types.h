// The types of TensorFlow's C API without its functions, whose names plateau::compat has too.
#pragma once

#include "compat/include/tensorflow/c/plateau_types.h"

using TF_Deallocator = void (*)(void* data, size_t length, void* argument);
using TF_LogListener = void (*)(const char* message);
