#include "base/log.h"

#include <charconv>
#include <cstdio>

#include "base/environment.h"

namespace plateau::core {
namespace {

void Log(int level, const char* label, std::string_view message) {
  const std::string_view setting = Environment("TF_CPP_MIN_LOG_LEVEL");
  int lowest = 0;
  std::from_chars(setting.data(), setting.data() + setting.size(), lowest);
  if (level < lowest) return;
  std::fprintf(stderr, "plateau: %s%.*s\n", label, static_cast<int>(message.size()), message.data());
}

}  // namespace

void LogInfo(std::string_view message) { Log(0, "", message); }
void LogWarning(std::string_view message) { Log(1, "warning: ", message); }
void LogError(std::string_view message) { Log(2, "error: ", message); }

}  // namespace plateau::core
