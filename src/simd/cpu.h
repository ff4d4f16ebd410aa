// The instruction set that the kernels use, which PLATEAU_MAX_ISA can cap.
#pragma once

#include <string_view>

namespace plateau::core::simd {

// "avx512", "avx2", "sse4", "neon" or "baseline".
std::string_view InstructionSet();

// Throws INVALID_ARGUMENT if PLATEAU_MAX_ISA names no instruction set. The kernels, which cannot throw, ignore it then.
void CheckMaxIsa();

// Times float32 multiply-adds in registers for about 20 ms, and returns the best rate in operations a second.
double MeasurePeakFlops();

}  // namespace plateau::core::simd
