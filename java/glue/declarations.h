// All that the generated glue calls. GenerateGlue.java binds each function that is declared here or in Plateau's C
// headers, and has the others throw.
#pragma once

#include <jni.h>

#include <memory>

#include "compat/include/tensorflow/c/c_api_experimental.h"
#include "compat/include/tensorflow/c/eager/c_api_experimental.h"

// TensorFlow Java's own additions to the C API. All but one serve only custom gradients.
struct TFJ_Scope {};

// The id is only a key by which custom gradients find their Graph, in a map that keeps each Graph from being collected.
// With the same key for all of them, the map holds only the newest.
inline void* TFJ_GetGraphId(const TF_Graph* /*graph*/) { return nullptr; }
using TFJ_GraphId = void;

// What TensorFlow's headers define themselves, and TensorFlow Java uses.
inline constexpr int TF_TString_SmallCapacity = sizeof(TF_TString) - 2;
inline constexpr int TF_ALLOCATOR_ATTRIBUTES_STRUCT_SIZE = sizeof(size_t) + 1;
inline void TF_TString_Assign(TF_TString* to, const TF_TString* from) {
  TF_StringCopy(to, TF_StringGetDataPointer(from), TF_StringGetSize(from));
}

namespace plateau::glue {

// Throws in Java what TensorFlow Java throws for UNIMPLEMENTED, and returns 0.
long Refuse(JNIEnv* env, const char* function);

// Returns a copy that the caller frees with delete[], or null if the text is long or is not plain ASCII.
const char* CopyIfShortAscii(JNIEnv* env, jstring text);

// A copy of the first `rank` numbers of an array, which is null if the array lacks them.
class Dims {
 public:
  Dims(JNIEnv* env, jlongArray array, jint rank);
  const jlong* data() const { return data_; }

 private:
  static constexpr int kUsualRank = 8;

  jlong usual_[kUsualRank];
  std::unique_ptr<jlong[]> unusual_;
  jlong* data_ = usual_;
};

// Returns `pointer`, the Java object for a new graph or context, which is deleted if it is dropped unclosed.
jobject Watch(JNIEnv* env, jobject pointer, TF_Graph* graph);
jobject Watch(JNIEnv* env, jobject pointer, TFE_Context* context);

}  // namespace plateau::glue
