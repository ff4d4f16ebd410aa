#include "simd/cpu.h"

#include <strings.h>

#include <string>

#include "base/environment.h"
#include "base/error.h"
#include "simd/targets.h"

// clang-format off
#include <hwy/targets.h>
// clang-format on

namespace plateau::core::simd {
namespace {

struct NamedTarget {
  const char* name;
  int64_t target;
};

// The best first, which is the lowest of Highway's bits.
constexpr NamedTarget kX86Targets[] = {
    {"avx512", HWY_AVX3}, {"avx2", HWY_AVX2}, {"sse4", HWY_SSE4}, {"baseline", HWY_STATIC_TARGET}};

// Null if the variable names none.
const NamedTarget* MaxIsa() {
  const std::string setting(Environment("PLATEAU_MAX_ISA"));
  for (const NamedTarget& known : kX86Targets) {
    if (setting.empty() || strcasecmp(setting.c_str(), known.name) == 0) return &known;
  }
  return nullptr;
}

}  // namespace

std::string_view InstructionSet() {
  if (HWY_ARCH_ARM) return "neon";
  const int64_t supported = hwy::SupportedTargets();
  for (const NamedTarget& known : kX86Targets) {
    if ((supported & known.target) != 0) return known.name;
  }
  return "baseline";
}

void CheckMaxIsa() {
  if (MaxIsa() != nullptr) return;
  throw InvalidArgument("PLATEAU_MAX_ISA: expected avx512, avx2, sse4 or baseline, got '{}'",
                        Environment("PLATEAU_MAX_ISA"));
}

}  // namespace plateau::core::simd

// The two functions that Highway's dispatch calls. Its shared library has them too, but calibrates a timer for its
// benchmarks as it loads, which takes as long as loading a small model does.
#if HWY_ARCH_X86
namespace hwy {

int64_t SupportedTargets() {
  __builtin_cpu_init();
  const bool sse4 =
      __builtin_cpu_supports("sse4.2") && __builtin_cpu_supports("pclmul") && __builtin_cpu_supports("aes");
  const bool avx2 =
      sse4 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2");
  const bool avx3 = avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
                    __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512bw");
  const int64_t present = (sse4 ? HWY_SSE4 : 0) | (avx2 ? HWY_AVX2 : 0) | (avx3 ? HWY_AVX3 : 0);
  const auto* cap = plateau::core::simd::MaxIsa();
  return HWY_STATIC_TARGET | (cap == nullptr ? present : present & ~(cap->target - 1));
}

ChosenTarget& GetChosenTarget() {
  static constinit ChosenTarget chosen;
  return chosen;
}

}  // namespace hwy
#endif
