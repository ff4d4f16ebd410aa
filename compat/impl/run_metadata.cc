#include "compat/impl/run_metadata.h"

#include <chrono>

#include "base/error.h"
#include "format/proto_writer.h"
#include "graph/device.h"

namespace plateau::compat {
namespace {

constexpr uint32_t kTraceLevel = 1;   // In RunOptions.
constexpr uint32_t kStepStats = 1;    // In RunMetadata.
constexpr uint32_t kDeviceStats = 1;  // In StepStats.
enum DeviceStatsField : uint32_t { kDevice = 1, kNodeStats = 2 };
enum NodeStatsField : uint32_t { kNode = 1, kStartMicros = 2, kOpEndMicros = 4, kEndMicros = 5, kLabel = 8 };

}  // namespace

bool AsksForTrace(std::string_view run_options_proto) { return core::FindInt(run_options_proto, kTraceLevel) != 0; }

std::string Trace(core::RunOptions& options, core::Callback<void()> run) {
  core::ProtoWriter device;
  device.Bytes(kDevice, core::kCpuDevice);
  const core::StepListener listener = [&](const core::StepReport& report) {
    if (report.depth > 0) return;
    const std::string_view node = report.node_name, op = report.op_name;
    const int64_t now = std::chrono::system_clock::now().time_since_epoch() / std::chrono::microseconds(1);
    const int64_t micros = report.nanos / 1000;
    core::ProtoWriter step;
    step.Bytes(kNode, node).Int(kStartMicros, now - micros).Int(kOpEndMicros, micros).Int(kEndMicros, micros);
    device.Bytes(kNodeStats, step.Bytes(kLabel, fmt::format("{} = {}()", node, op)).bytes());
  };
  options.on_step = &listener;
  run();
  options.on_step = nullptr;
  return core::ProtoWriter().Bytes(kStepStats, core::ProtoWriter().Bytes(kDeviceStats, device.bytes()).bytes()).Take();
}

}  // namespace plateau::compat
