#include "session/leak_report.h"

#include <map>

#include "base/environment.h"
#include "base/mutex.h"
#include "memory/byte_size.h"
#include "memory/ledger.h"

namespace plateau::core {
namespace {

struct LiveTensors {
  struct Total {
    size_t count = 0;
    size_t bytes = 0;
  };

  static LiveTensors& Get() {
    static LiveTensors& live = *new LiveTensors();
    return live;
  }

  Mutex mutex;
  std::map<std::string, Total> totals;
};

std::string DescribeLedger() {
  const Ledger ledger = ReadLedger();
  std::string text = fmt::format("plateau: {} held at exit, {} at the peak\n", BytesToString(ledger.process.bytes),
                                 BytesToString(ledger.process.peak_bytes));
  for (const LedgerEntry& model : ledger.models) {
    text += fmt::format("  model '{}': {}\n", model.name, BytesToString(model.bytes));
    for (int use = 0; use < kUseCount; ++use) {
      const size_t bytes = model.uses[use].bytes;
      if (bytes > 0) text += fmt::format("    {}: {}\n", UseName(static_cast<Use>(use)), BytesToString(bytes));
    }
  }
  return text;
}

std::string DescribeTensors() {
  LiveTensors& live = LiveTensors::Get();
  const std::lock_guard lock(live.mutex);
  if (live.totals.empty()) return "plateau: every tensor was deleted\n";
  std::string text = "plateau: tensors that were never deleted\n";
  for (const auto& [description, total] : live.totals)
    text += fmt::format("  {} x {}, {}\n", total.count, description, BytesToString(total.bytes));
  return text;
}

}  // namespace

bool LeakReportEnabled() {
  static const bool enabled = Environment("PLATEAU_LEAK_REPORT") == "1";
  return enabled;
}

std::string DescribeLeaks() { return DescribeLedger() + DescribeTensors(); }

void LeakRecord::ListInput(const Tensor& tensor) { List(fmt::format("input {}", tensor), tensor.byte_size()); }

void LeakRecord::ListOutput(const Tensor& tensor, std::string_view model, std::string_view fetch) {
  List(fmt::format("output '{}' of model '{}'", fetch, model), tensor.byte_size());
}

void LeakRecord::List(std::string description, size_t bytes) {
  LiveTensors& live = LiveTensors::Get();
  const std::lock_guard lock(live.mutex);
  auto& [key, total] = *live.totals.try_emplace(std::move(description)).first;
  ++total.count;
  total.bytes += bytes;
  description_ = &key;
  bytes_ = bytes;
}

void LeakRecord::Forget() noexcept {
  LiveTensors& live = LiveTensors::Get();
  const std::lock_guard lock(live.mutex);
  const auto found = live.totals.find(*description_);
  found->second.bytes -= bytes_;
  if (--found->second.count == 0) live.totals.erase(found);
}

}  // namespace plateau::core
