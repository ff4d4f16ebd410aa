// Ops whose signature Plateau knows though it cannot run them: the queues, barriers and probes of training jobs, and
// Abort. A host may build them into a graph, as a file may have them there. Only a run that reaches one fails.
#pragma once

#include <string_view>

#include "ops/registry.h"

namespace plateau::core {

// Null when there is none. It has no kernel, and lives as long as the process.
const Op* FindDeclaredOp(std::string_view name);

}  // namespace plateau::core
