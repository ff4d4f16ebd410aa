// What the handwritten parts of the glue share. Each class loader has its own copy of this library.
#pragma once

#include <jni.h>

#include "java/jni/c_api.h"

// Declares the static method dev.plateau.Glue.name.
#define PLATEAU_GLUE(result, name, ...)                             \
  extern "C" JNIEXPORT result JNICALL Java_dev_plateau_Glue_##name( \
      [[maybe_unused]] JNIEnv* env, [[maybe_unused]] jclass glue __VA_OPT__(, ) __VA_ARGS__) noexcept

namespace plateau::glue {

// The runtime's unmodified C API.
inline jni::CApi runtime;
// The C API that the generated code calls, in which the functions that create or delete objects are wrapped.
inline compat::Table functions;

// Installs those wrappers, which report to dev.plateau.Glue.
void FollowOwnership(JNIEnv* env, jclass glue);

// All the memory that Plateau has charged, plus the text of string inputs.
size_t OwnBytes();

// Keeps Plateau's memory from counting against JavaCPP's limit on the size of the process.
void ReplacePhysicalBytes(JNIEnv* env);

}  // namespace plateau::glue
