#pragma once

#include <string>
#include <string_view>

#include "base/callback.h"
#include "session/options.h"

namespace plateau::compat {

bool AsksForTrace(std::string_view run_options_proto);

// Calls `run`, which runs with `options`, and returns a RunMetadata with the time of each step.
std::string Trace(core::RunOptions& options, core::Callback<void()> run);

}  // namespace plateau::compat
