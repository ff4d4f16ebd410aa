#pragma once

#include "ops/file_access.h"
#include "session/options.h"

namespace plateau::core {

// Adds the folders that the options and the environment allow.
FileAccess WithAllowedRoots(FileAccess files, const SessionOptions& options);

}  // namespace plateau::core
