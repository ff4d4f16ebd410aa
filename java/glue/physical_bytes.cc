// For each pointer that it creates, JavaCPP reads the size of the process from /proc. Above four times -Xmx it forces
// full collections, and then throws OutOfMemoryError. Plateau limits its own memory and triggers its own collections,
// so this file subtracts Plateau's memory from the size that JavaCPP sees.
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <ctime>

#include "java/glue/glue.h"

extern "C" jlong Java_org_bytedeco_javacpp_Pointer_physicalBytes(JNIEnv* env, jclass pointer);

namespace plateau::glue {
namespace {

// Well under the 100 ms that JavaCPP waits between its tries.
constexpr int64_t kFreshMilliseconds = 20;

std::atomic<int64_t> stale_at;
std::atomic<jlong> last_reading;

int64_t Milliseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  return now.tv_sec * 1000 + now.tv_nsec / 1'000'000;
}

jlong BytesOfOthers(JNIEnv* env, jclass pointer) {
  if (const int64_t now = Milliseconds(); now >= stale_at) {
    // Another thread may take or free a model meanwhile.
    const size_t before = OwnBytes();
    const jlong resident = Java_org_bytedeco_javacpp_Pointer_physicalBytes(env, pointer);
    last_reading = std::max<jlong>(0, resident - static_cast<jlong>(std::max(before, OwnBytes())));
    stale_at = now + kFreshMilliseconds;
  }
  return last_reading;
}

bool Replace(JNIEnv* env, jclass pointer, const char* name, const char* descriptor) {
  const JNINativeMethod method{const_cast<char*>(name), const_cast<char*>(descriptor),
                               reinterpret_cast<void*>(&BytesOfOthers)};
  if (env->RegisterNatives(pointer, &method, 1) == JNI_OK) return true;
  env->ExceptionClear();
  return false;
}

}  // namespace

void ReplacePhysicalBytes(JNIEnv* env) {
  jclass pointer = env->FindClass("org/bytedeco/javacpp/Pointer");
  // Older versions of JavaCPP have only the second.
  if (pointer != nullptr && !Replace(env, pointer, "physicalBytesInaccurate", "(J)J"))
    Replace(env, pointer, "physicalBytes", "()J");
}

}  // namespace plateau::glue
