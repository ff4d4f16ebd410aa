// What c_api_experimental.h has for setting TensorFlow up.
#include "compat/impl/entry_points.h"
#include "format/proto_writer.h"

namespace plateau::compat {

TF_Buffer* TF_CreateConfig(unsigned char enable_xla, unsigned char allow_gpu_growth,
                           unsigned int cpu_devices) noexcept {
  enum ConfigField : uint32_t { kDeviceCount = 1, kGpuOptions = 6, kGraphOptions = 10 };
  constexpr uint32_t kAllowGrowth = 4, kOptimizerOptions = 3, kGlobalJitLevel = 5, kKey = 1, kValue = 2;
  return Guard<TF_Buffer*>(nullptr, nullptr, [&] {
    ProtoWriter config;
    config.Bytes(kDeviceCount, ProtoWriter().Bytes(kKey, "CPU").Int(kValue, cpu_devices).bytes());
    config.Bytes(kGpuOptions, allow_gpu_growth != 0 ? ProtoWriter().Int(kAllowGrowth, 1).Take() : "");
    const std::string optimizer = ProtoWriter().Int(kGlobalJitLevel, enable_xla != 0 ? 1 : -1).Take();
    return NewBuffer(config.Bytes(kGraphOptions, ProtoWriter().Bytes(kOptimizerOptions, optimizer).bytes()).bytes());
  });
}

TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace) noexcept {
  constexpr uint32_t kTraceLevel = 1;
  constexpr int kFullTrace = 3;
  return Guard<TF_Buffer*>(nullptr, nullptr, [&] {
    return NewBuffer(enable_full_trace != 0 ? ProtoWriter().Int(kTraceLevel, kFullTrace).Take() : "");
  });
}

void TF_MakeInternalErrorStatus(TF_Status* status, const char* message) noexcept {
  TF_SetStatus(status, TF_INTERNAL, message);
}

// Plateau needs no start, and compiles every graph in its own way. The settings of XLA change no answer.

void TF_InitMain(const char*, int*, char***) noexcept {}
void TF_EnableXLACompilation(TF_SessionOptions*, unsigned char) noexcept {}
unsigned char TF_SetXlaEnableLazyCompilation(unsigned char) noexcept { return 0; }
unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char) noexcept { return 0; }
void TF_SetXlaAutoJitMode(const char*) noexcept {}
unsigned char TF_GetXlaAutoJitEnabled() noexcept { return 0; }
void TF_SetXlaMinClusterSize(int) noexcept {}
unsigned char TF_GetXlaConstantFoldingDisabled() noexcept { return 0; }
void TF_SetXlaConstantFoldingDisabled(unsigned char) noexcept {}

}  // namespace plateau::compat
