#pragma once

#include "ops/file_access.h"
#include "ops/registry.h"

namespace plateau::core {

// Every file that the process can use. A model is data and is kept to its folder, but the host is the program itself.
const FileAccess& HostFiles();

// Whether the op may use the files that its inputs name, and can run no function or dataset, which might be a model's.
bool UsesOnlyGivenPaths(const Op& op, const AttrMap& attrs);

// For such an op that the host built beside a model's: its kernel, with HostFiles() in place of those of the run.
Kernel WithHostFiles(Kernel kernel);

}  // namespace plateau::core
