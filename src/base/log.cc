#include "base/log.h"

#include <atomic>
#include <charconv>
#include <cstdio>
#include <ctime>
#include <string>

#include "base/environment.h"

namespace plateau::core {
namespace {

constinit std::atomic<bool> with_times{false};
constinit std::atomic<void (*)(const char*)> listeners[16]{};

void Log(int level, const char* label, std::string_view message) {
  const std::string_view setting = Environment("TF_CPP_MIN_LOG_LEVEL");
  int lowest = 0;
  std::from_chars(setting.data(), setting.data() + setting.size(), lowest);
  if (level < lowest) return;
  char time[40] = "";
  if (with_times) {
    timespec now{};
    tm parts{};
    clock_gettime(CLOCK_REALTIME, &now);
    const size_t size = std::strftime(time, sizeof(time), "%FT%T", gmtime_r(&now.tv_sec, &parts));
    std::snprintf(time + size, sizeof(time) - size, ".%03dZ ", static_cast<int>(now.tv_nsec / 1'000'000));
  }
  std::fprintf(stderr, "%splateau: %s%.*s\n", time, label, static_cast<int>(message.size()), message.data());
  TellLogListeners(message);
}

}  // namespace

void LogInfo(std::string_view message) { Log(0, with_times ? "info: " : "", message); }
void LogWarning(std::string_view message) { Log(1, "warning: ", message); }
void LogError(std::string_view message) { Log(2, "error: ", message); }
void LogWithTimes() { with_times = true; }

void AddLogListener(void (*listener)(const char*)) {
  for (auto& place : listeners) {
    if (void (*none)(const char*) = nullptr; place.compare_exchange_strong(none, listener)) return;
  }
  LogError("there are too many log listeners, so the latest will be told nothing");
}

bool TellLogListeners(std::string_view message) {
  if (listeners[0] == nullptr) return false;
  const std::string text(message);
  for (const auto& place : listeners) {
    if (const auto listener = place.load()) listener(text.c_str());
  }
  return true;
}

}  // namespace plateau::core
