#include <cstdio>

#include "session/leak_report.h"

namespace plateau::core {
namespace {

// Runs after the destructors of the host's own statics, which may still delete tensors.
[[gnu::destructor]] void PrintReport() {
  if (!LeakReportEnabled()) return;
  try {
    std::fputs(DescribeLeaks().c_str(), stderr);
  } catch (const std::exception& failure) {
    std::fprintf(stderr, "plateau: no leak report: %s\n", failure.what());
  }
}

}  // namespace
}  // namespace plateau::core
