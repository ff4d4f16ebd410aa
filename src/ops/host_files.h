#pragma once

#include "ops/file_access.h"
#include "ops/registry.h"

namespace plateau::core {

// Every file that the process can use. A model is data and is kept to its folder, but the host is the program itself.
const FileAccess& HostFiles();

// The kernel of a node that the host built, with HostFiles() in place of those of its run.
Kernel WithHostFiles(const Op& op, const AttrMap& attrs, Kernel kernel);

}  // namespace plateau::core
