// The first library that JavaCPP loads while it looks for TensorFlow's. JavaCppHook.java explains why.
#include <jni.h>

// It reports a failure, so that the JVM unloads it and any other class loader can load the same file.
extern "C" JNIEXPORT jint JNICALL JNI_OnLoad(JavaVM* vm, void* /*reserved*/) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_1_6) != JNI_OK) return JNI_ERR;

  jclass loader = env->FindClass("org/bytedeco/javacpp/Loader");
  if (loader == nullptr) return JNI_ERR;
  jfieldID found = env->GetStaticFieldID(loader, "foundLibraries", "Ljava/util/Map;");
  if (found == nullptr) return JNI_ERR;
  jclass hook = env->FindClass("dev/plateau/JavaCppHook");
  if (hook == nullptr) return JNI_ERR;
  jmethodID around = env->GetStaticMethodID(hook, "around", "(Ljava/util/Map;)Ljava/util/Map;");
  if (around == nullptr) return JNI_ERR;

  jvalue libraries;
  libraries.l = env->GetStaticObjectField(loader, found);
  jobject hooked = env->CallStaticObjectMethodA(hook, around, &libraries);
  if (!env->ExceptionCheck()) env->SetStaticObjectField(loader, found, hooked);
  return JNI_ERR;
}
