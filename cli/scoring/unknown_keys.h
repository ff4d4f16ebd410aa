#pragma once

#include "session/model.h"

namespace plateau::core {

// Prints a note on standard error for each table that was asked for keys that it did not know, with a few of them.
void ReportUnknownKeys(const Model& model);

}  // namespace plateau::core
