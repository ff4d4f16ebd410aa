// What Java asks of the runtime as a whole: its version, its limit and its ledger.
#include <algorithm>

#include "java/jni/bridge.h"
#include "session/process.h"

namespace plateau::jni {
namespace {

int64_t ToLong(size_t bytes) { return static_cast<int64_t>(std::min<size_t>(bytes, INT64_MAX)); }

void Describe(const LedgerEntry& entry, Reply& reply) {
  reply.Text(entry.name).Number(ToLong(entry.limit)).Number(ToLong(entry.bytes)).Number(ToLong(entry.peak_bytes));
  reply.Number(kUseCount);
  for (int use = 0; use < kUseCount; ++use)
    reply.Text(UseName(static_cast<Use>(use))).Number(ToLong(entry.uses[use].bytes));
  const RunStatistics& runs = entry.runs;
  for (const uint64_t number :
       {runs.runs, runs.failures, runs.total_nanos, runs.median_nanos, runs.p99_nanos, runs.longest_nanos})
    reply.Number(ToLong(number));
}

}  // namespace

PLATEAU_JNI(jbyteArray, version) {
  return Guard(env, [&] { return NewBytes(env, PLATEAU_VERSION); });
}

PLATEAU_JNI(void, setMemoryLimit, jlong bytes) {
  Guard(env, [&] { SetMemoryLimit(static_cast<size_t>(bytes)); });
}

PLATEAU_JNI(jlong, room) {
  return Guard(env, [] { return ToLong(RoomBeforeALimit()); });
}

PLATEAU_JNI(jlong, callerTensorBytes) {
  return Guard(env, [] { return ToLong(Budget::Process()->usage(Use::kCallerTensors).bytes); });
}

PLATEAU_JNI(jbyteArray, describeLedger) {
  return Guard(env, [&] {
    const Ledger ledger = ReadLedger();
    Reply reply;
    reply.Text(ledger.ToJson());
    Describe(ledger.process, reply);
    reply.Number(std::ssize(ledger.models));
    for (const LedgerEntry& model : ledger.models) Describe(model, reply);
    return reply.Finish(env);
  });
}

}  // namespace plateau::jni
