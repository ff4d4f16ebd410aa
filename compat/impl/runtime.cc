// What callers ask of the runtime as a whole: its version, its one device, and its log.
#include "base/log.h"
#include "compat/impl/entry_points.h"
#include "graph/device.h"
#include "session/process.h"

struct TF_DeviceList {
  int64_t memory_bytes;
};

namespace plateau::compat {
namespace {

template <class T>
T AboutDevice(const TF_DeviceList* list, int index, TF_Status* status, T on_failure, T answer) noexcept {
  return Guard<T>(status, on_failure, [&] {
    if (list == nullptr || index != 0) throw InvalidArgument("there is no device numbered {}", index);
    return answer;
  });
}

}  // namespace

// Clients parse this, so it is the version of TensorFlow whose behaviour Plateau is tested against.
const char* TF_Version() noexcept { return "2.19.1+plateau"; }

TF_DeviceList* TF_SessionListDevices(TF_Session*, TF_Status* status) noexcept {
  return Guard<TF_DeviceList*>(status, nullptr, [] { return new TF_DeviceList{static_cast<int64_t>(UsableMemory())}; });
}

void TF_DeleteDeviceList(TF_DeviceList* list) noexcept { delete list; }

int TF_DeviceListCount(const TF_DeviceList*) noexcept { return 1; }

const char* TF_DeviceListName(const TF_DeviceList* list, int index, TF_Status* status) noexcept {
  return AboutDevice<const char*>(list, index, status, nullptr, kCpuDevice.data());
}

const char* TF_DeviceListType(const TF_DeviceList* list, int index, TF_Status* status) noexcept {
  return AboutDevice<const char*>(list, index, status, nullptr, "CPU");
}

int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* list, int index, TF_Status* status) noexcept {
  return AboutDevice<int64_t>(list, index, status, -1, list == nullptr ? -1 : list->memory_bytes);
}

uint64_t TF_DeviceListIncarnation(const TF_DeviceList* list, int index, TF_Status* status) noexcept {
  return AboutDevice<uint64_t>(list, index, status, 0, 1);
}

void TF_RegisterLogListener(TF_LogListener listener) noexcept { AddLogListener(listener); }

void WarnOfMissing(const char* message) noexcept {
  Guard(nullptr, [&] { LogWarning(message); });
}

}  // namespace plateau::compat
