// What the handwritten parts of the glue share. Each class loader has its own copy of this library.
#pragma once

#include <jni.h>

#include "java/jni/c_api.h"

// Declares the static method dev.plateau.Glue.name.
#define PLATEAU_GLUE(result, name, ...)                             \
  extern "C" JNIEXPORT result JNICALL Java_dev_plateau_Glue_##name( \
      [[maybe_unused]] JNIEnv* env, [[maybe_unused]] jclass glue __VA_OPT__(, ) __VA_ARGS__) noexcept

namespace plateau::glue {

// The runtime's functions as they are.
inline jni::CApi runtime;
// The same for the generated code, with those replaced that make or delete something.
inline compat::Table functions;

// Replaces those, and has them report to dev.plateau.Glue.
void FollowOwnership(JNIEnv* env, jclass glue);

// All that is charged, and the text of the inputs.
size_t OwnBytes();

// Keeps Plateau's memory from counting against JavaCPP's limit on the size of the process.
void ReplacePhysicalBytes(JNIEnv* env);

}  // namespace plateau::glue
