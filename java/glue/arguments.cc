// Quicker ways than JavaCPP's to read the arguments that each input of a request passes.
#include <algorithm>
#include <new>

#include "java/glue/declarations.h"

namespace plateau::glue {

const char* CopyIfShortAscii(JNIEnv* env, jstring text) {
  constexpr jsize kLongest = 256;
  const jsize length = env->GetStringLength(text);
  if (length > kLongest) return nullptr;
  jchar units[kLongest];
  env->GetStringRegion(text, 0, length, units);
  if (std::any_of(units, units + length, [](jchar unit) { return unit >= 128; })) return nullptr;
  char* copy = new (std::nothrow) char[length + 1];
  if (copy != nullptr) *std::copy(units, units + length, copy) = '\0';
  return copy;
}

Dims::Dims(JNIEnv* env, jlongArray array, jint rank) {
  if (rank <= 0) return;
  if (rank > kUsualRank) {
    unusual_.reset(new (std::nothrow) jlong[rank]);
    data_ = unusual_.get();
  }
  if (array != nullptr && data_ != nullptr) env->GetLongArrayRegion(array, 0, rank, data_);
  if (array == nullptr || env->ExceptionCheck()) data_ = nullptr;
}

}  // namespace plateau::glue
