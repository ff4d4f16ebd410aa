// The runtime's side of TensorFlow Java: the C API itself, and what its objects hold.
#include "java/jni/c_api.h"

#include "java/jni/bridge.h"
#include "session/process.h"

namespace plateau::jni {
namespace {

constexpr CApi kCApi{&plateau_private_compat_table, [] { return Budget::Process()->used(); }};

size_t TensorBytes(const Ledger& ledger) {
  const auto bytes_in = [](const LedgerEntry& entry) {
    return entry.uses[static_cast<int>(Use::kCallerTensors)].bytes;
  };
  size_t bytes = bytes_in(ledger.process);
  for (const LedgerEntry& model : ledger.models) bytes += bytes_in(model);
  return bytes;
}

}  // namespace

PLATEAU_JNI(jlong, cApi) { return reinterpret_cast<jlong>(&kCApi); }

PLATEAU_JNI(jlong, allTensorBytes) {
  return Guard(env, [] { return static_cast<jlong>(TensorBytes(ReadLedger())); });
}

PLATEAU_JNI(jlong, allModelBytes) {
  return Guard(env, [] {
    const Ledger ledger = ReadLedger();
    return static_cast<jlong>(ledger.process.bytes) - static_cast<jlong>(TensorBytes(ledger));
  });
}

}  // namespace plateau::jni
