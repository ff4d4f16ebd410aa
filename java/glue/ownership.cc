// Tells dev.plateau.Glue what TensorFlow Java makes and deletes, so that what is never closed is counted and collected.
#include <atomic>
#include <cstdint>
#include <span>
#include <string_view>

#include "java/glue/declarations.h"
#include "java/glue/glue.h"

namespace plateau::glue {
namespace {

// In the order of Glue.Count.
enum Count : uint8_t { kCreated, kReturned, kClosed, kTensorsReclaimed, kModelsReclaimed, kTextBytes, kCounts };

constexpr size_t kBytesBetweenLooks = 1 << 20;
constexpr size_t kBytesOfAnEmptyTensor = 256;

std::atomic<jlong> counts[kCounts];
std::atomic<size_t> bytes_since_look;

JavaVM* vm;
jclass glue_class;  // Weak, and so it pins no class loader.
struct {
  jmethodID is_deallocator, tensors_grew, models_grew, was_refused, watch, unwatch, opened, closing;
} methods;

JNIEnv* Env() {
  void* env = nullptr;
  vm->GetEnv(&env, JNI_VERSION_1_6);
  return static_cast<JNIEnv*>(env);
}

// Calls into Java and clears any exception, because the C API call that reports must continue and its glue expects
// none. Returns whether Java received the report. If Java did not hear that an object is being deleted, it could use or
// free it again, so the caller must then leave the object alive.
template <class... Arguments>
bool Report(jmethodID method, Arguments... arguments) {
  JNIEnv* env = Env();
  if (env->ExceptionCheck()) return false;
  env->CallStaticVoidMethod(glue_class, method, arguments...);
  const bool has_failed = env->ExceptionCheck();
  env->ExceptionClear();
  return !has_failed;
}

jlong AddressOf(const void* object) { return reinterpret_cast<jlong>(object); }

// Whether this is the thread on which JavaCPP frees unreachable objects. That thread started before this library was
// loaded, so no other thread can have had the same JNIEnv address.
bool IsDeallocator() {
  constexpr size_t kRemembered = 127;
  static std::atomic<JNIEnv*> deallocator, others[kRemembered];
  JNIEnv* env = Env();
  if (JNIEnv* known = deallocator) return env == known;
  std::atomic<JNIEnv*>& other = others[reinterpret_cast<uintptr_t>(env) % kRemembered];
  if (other == env || env->ExceptionCheck()) return false;
  const bool is_deallocator = env->CallStaticBooleanMethod(glue_class, methods.is_deallocator);
  env->ExceptionClear();
  (is_deallocator ? deallocator : other) = env;
  return is_deallocator;
}

// This count only decides when to check the memory. The ledger has the true amount.
void NoteGrowth(size_t bytes) {
  bytes += kBytesOfAnEmptyTensor;
  if (bytes_since_look.fetch_add(bytes, std::memory_order_relaxed) + bytes < kBytesBetweenLooks) return;
  bytes_since_look = 0;
  Report(methods.tensors_grew);
}

TF_Tensor* Note(Count count, TF_Tensor* tensor) {
  if (tensor == nullptr) return nullptr;
  counts[count].fetch_add(1, std::memory_order_relaxed);
  size_t bytes = TF_TensorByteSize(tensor);
  if (count == kReturned && TF_TensorType(tensor) == TF_STRING) {
    for (const TF_TString& text :
         std::span(static_cast<TF_TString*>(TF_TensorData(tensor)), TF_TensorElementCount(tensor)))
      bytes += TF_StringGetSize(&text);
  }
  NoteGrowth(bytes);
  return tensor;
}

TFE_TensorHandle* Note(TFE_TensorHandle* value) {
  if (value == nullptr) return nullptr;
  // The size of strings, lists and resources is not at hand.
  const bool is_plain = TF_DataTypeSize(TFE_TensorHandleDataType(value)) != 0;
  NoteGrowth(is_plain ? TFE_TensorHandleDeviceMemorySize(value, nullptr) : kBytesBetweenLooks / 8);
  return value;
}

bool Succeeded(const TF_Status* status) {
  const TF_Code code = status == nullptr ? TF_OK : TF_GetCode(status);
  if (code == TF_RESOURCE_EXHAUSTED) Report(methods.was_refused);
  return code == TF_OK;
}

void FollowTensors() {
  functions.TF_AllocateTensor = [](auto... arguments) {
    return Note(kCreated, runtime.functions->TF_AllocateTensor(arguments...));
  };
  functions.TF_NewTensor = [](auto... arguments) {
    return Note(kCreated, runtime.functions->TF_NewTensor(arguments...));
  };
  functions.TF_SessionRun = [](TF_Session* session, auto options, auto inputs, auto feeds, int feed_count, auto outputs,
                               TF_Tensor** results, int result_count, auto targets, int target_count, auto metadata,
                               TF_Status* status) {
    runtime.functions->TF_SessionRun(session, options, inputs, feeds, feed_count, outputs, results, result_count,
                                     targets, target_count, metadata, status);
    if (!Succeeded(status)) return;
    for (int i = 0; i < result_count; ++i) Note(kReturned, results[i]);
  };
  functions.TF_OperationGetAttrTensor = [](auto operation, auto name, TF_Tensor** value, TF_Status* status) {
    runtime.functions->TF_OperationGetAttrTensor(operation, name, value, status);
    if (Succeeded(status)) Note(kReturned, *value);
  };
  functions.TF_DeleteTensor = [](TF_Tensor* tensor) {
    if (tensor == nullptr) return;
    runtime.functions->TF_DeleteTensor(tensor);
    counts[IsDeallocator() ? kTensorsReclaimed : kClosed].fetch_add(1, std::memory_order_relaxed);
  };
}

jlong BytesOnTheHeap(const TF_TString* string) {
  return TF_StringGetType(string) == TF_TSTR_LARGE ? static_cast<jlong>(TF_StringGetSize(string)) : 0;
}

// The long strings of an input come from malloc, and no budget sees them.
void FollowTexts() {
  functions.TF_StringCopy = [](TF_TString* string, const char* text, size_t size) {
    const jlong before = BytesOnTheHeap(string);
    runtime.functions->TF_StringCopy(string, text, size);
    if (const jlong change = BytesOnTheHeap(string) - before) {
      counts[kTextBytes] += change;
      NoteGrowth(size);
    }
  };
  functions.TF_StringDealloc = [](TF_TString* string) {
    if (const jlong bytes = BytesOnTheHeap(string)) counts[kTextBytes] -= bytes;
    runtime.functions->TF_StringDealloc(string);
  };
}

void FollowEagerValues() {
  functions.TFE_NewTensorHandle = [](auto... arguments) {
    return Note(runtime.functions->TFE_NewTensorHandle(arguments...));
  };
  functions.TFE_Execute = [](TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) {
    runtime.functions->TFE_Execute(op, results, count, status);
    if (!Succeeded(status)) return;
    for (int i = 0; i < *count; ++i) Note(results[i]);
  };
  functions.TFE_TensorHandleResolve = [](auto... arguments) {
    return Note(kReturned, runtime.functions->TFE_TensorHandleResolve(arguments...));
  };
  functions.TFE_DeleteTensorHandle = [](TFE_TensorHandle* handle) {
    runtime.functions->TFE_DeleteTensorHandle(handle);
    if (IsDeallocator()) counts[kTensorsReclaimed].fetch_add(1, std::memory_order_relaxed);
  };
  functions.TFE_DeleteContext = [](TFE_Context* context) {
    if (Report(methods.unwatch, AddressOf(context))) runtime.functions->TFE_DeleteContext(context);
  };
}

void ReportOpened(TF_Session* session, std::string_view path) {
  JNIEnv* env = Env();
  const auto length = static_cast<jsize>(path.size());
  jbyteArray bytes = env->NewByteArray(length);
  if (bytes == nullptr) return env->ExceptionClear();
  env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(path.data()));
  Report(methods.opened, AddressOf(session), bytes);
}

void FollowModels() {
  functions.TF_LoadSessionFromSavedModel = [](auto options, auto run_options, const char* path, auto tags, int count,
                                              auto graph, auto meta_graph, TF_Status* status) {
    Report(methods.models_grew);
    TF_Session* session = runtime.functions->TF_LoadSessionFromSavedModel(options, run_options, path, tags, count,
                                                                          graph, meta_graph, status);
    if (Succeeded(status)) ReportOpened(session, path);
    return session;
  };
  functions.TF_CloseSession = [](TF_Session* session, TF_Status* status) {
    Report(methods.closing, AddressOf(session));
    runtime.functions->TF_CloseSession(session, status);
  };
  functions.TF_DeleteSession = [](TF_Session* session, TF_Status* status) {
    if (Report(methods.closing, AddressOf(session))) runtime.functions->TF_DeleteSession(session, status);
    if (IsDeallocator()) ++counts[kModelsReclaimed];
  };
  functions.TF_DeleteGraph = [](TF_Graph* graph) {
    if (Report(methods.unwatch, AddressOf(graph))) runtime.functions->TF_DeleteGraph(graph);
  };
}

template <class T>
T* At(jlong address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace

jobject Watch(JNIEnv* /*env*/, jobject pointer, TF_Graph* graph) {
  if (pointer != nullptr) Report(methods.watch, pointer, AddressOf(graph), JNI_TRUE);
  return pointer;
}

jobject Watch(JNIEnv* /*env*/, jobject pointer, TFE_Context* context) {
  if (pointer != nullptr) Report(methods.watch, pointer, AddressOf(context), JNI_FALSE);
  return pointer;
}

void FollowOwnership(JNIEnv* env, jclass glue) {
  env->GetJavaVM(&vm);
  glue_class = static_cast<jclass>(env->NewWeakGlobalRef(glue));
  const auto find = [&](const char* name, const char* descriptor) {
    return env->GetStaticMethodID(glue, name, descriptor);
  };
  methods = {find("isDeallocator", "()Z"),
             find("tensorsGrew", "()V"),
             find("modelsGrew", "()V"),
             find("wasRefused", "()V"),
             find("watch", "(Ljava/lang/Object;JZ)V"),
             find("unwatch", "(J)V"),
             find("opened", "(J[B)V"),
             find("closing", "(J)V")};
  FollowTensors();
  FollowTexts();
  FollowEagerValues();
  FollowModels();
}

size_t OwnBytes() { return runtime.charged_bytes() + counts[kTextBytes]; }

PLATEAU_GLUE(jlong, count, jint which) { return counts[which]; }

PLATEAU_GLUE(jboolean, deleteGraph, jlong address) {
  size_t position = 0;
  const bool had_nodes = TF_GraphNextOperation(At<TF_Graph>(address), &position) != nullptr;
  runtime.functions->TF_DeleteGraph(At<TF_Graph>(address));
  return had_nodes;
}

PLATEAU_GLUE(void, deleteContext, jlong address) { runtime.functions->TFE_DeleteContext(At<TFE_Context>(address)); }

}  // namespace plateau::glue
