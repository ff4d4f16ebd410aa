#include "session/options.h"

#include <algorithm>
#include <charconv>

#include "base/environment.h"
#include "base/error.h"
#include "base/worker_pool.h"
#include "format/proto_reader.h"

namespace plateau::core {
namespace {

// Field numbers in ConfigProto and RunOptions.
constexpr uint32_t kIntraOpThreads = 2;
constexpr uint32_t kOperationTimeout = 11;
constexpr uint32_t kRunTimeout = 2;

}  // namespace

// A run stays on its caller's thread, so any limit on threads between ops holds by itself.
void SessionOptions::MergeConfigProto(std::string_view proto) {
  try {
    for (ProtoReader field(proto); field.Next();) {
      if (field.number() == kIntraOpThreads) max_threads = field.Int32();
      if (field.number() == kOperationTimeout) timeout_ms = field.Int();
    }
  } catch (Error& error) {
    error.Prepend("the bytes are not a ConfigProto");
    throw;
  }
}

int SessionOptions::Threads() const {
  int wanted = max_threads;
  const std::string_view setting = Environment("TF_NUM_INTRAOP_THREADS");
  if (wanted <= 0) std::from_chars(setting.data(), setting.data() + setting.size(), wanted);
  return wanted > 0 ? std::min(wanted, AvailableThreads()) : AvailableThreads();
}

bool SessionOptions::Optimizes() const { return optimize && Environment("PLATEAU_OPTIMIZE") != "0"; }

void RunOptions::MergeProto(std::string_view proto) {
  for (ProtoReader field(proto); field.Next(kRunTimeout);) timeout_ms = field.Int();
}

}  // namespace plateau::core
