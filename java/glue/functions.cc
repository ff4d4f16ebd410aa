// The C API as the generated glue links it: each function jumps into libplateau_jni, or says that it is left out.
#include <cstdio>

#include "compat/parameters.h"
#include "java/glue/declarations.h"
#include "java/glue/glue.h"

#define PLATEAU_TF_FUNCTION(Result, name, ...) \
  extern "C" Result name(PARAMETERS(__VA_ARGS__)) { return plateau::glue::functions.name(ARGUMENTS(__VA_ARGS__)); }
#include "compat/functions.def"
#undef PLATEAU_TF_FUNCTION

void plateau::compat::ForwardWarning(const char* message) { glue::functions.warn_of_missing(message); }

namespace plateau::glue {

long Refuse(JNIEnv* env, const char* function) {
  char message[200];
  std::snprintf(message, sizeof(message), "%s is not supported: Plateau has no gradients, servers or custom ops",
                function);
  if (jclass exception = env->FindClass("org/tensorflow/exceptions/TFUnimplementedException"))
    env->ThrowNew(exception, message);
  return 0;
}

PLATEAU_GLUE(void, connect, jlong c_api) {
  runtime = *reinterpret_cast<const jni::CApi*>(c_api);  // NOLINT(performance-no-int-to-ptr)
  functions = *runtime.functions;
  FollowOwnership(env, glue);
  ReplacePhysicalBytes(env);
}

// Where custom gradients begin in the lines 0.4 and 0.5, which bind TensorFlow's C++ classes for them.
extern "C" JNIEXPORT jobject JNICALL Java_org_tensorflow_internal_c_1api_GradOpRegistry_Global(JNIEnv* env, jclass) {
  Refuse(env, "GradOpRegistry");
  return nullptr;
}

}  // namespace plateau::glue
