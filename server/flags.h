// The command line, which has all of tensorflow_model_server's flags.
#pragma once

#include <optional>
#include <span>

#include "io/exit_status.h"
#include "server/options.h"

namespace plateau::core {

// Fills `options` from the arguments, of which the first is the program, and from the files that they name. Gives a
// status if the process should end instead of serving, as after --help or a mistake.
std::optional<ExitStatus> ReadFlags(std::span<char* const> arguments, ServerOptions& options);

}  // namespace plateau::core
