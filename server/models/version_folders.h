// The numbered folders below a model's base path.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>

#include "base/error.h"

namespace plateau::core {

// Paths by version, newest first. A base path that is itself a SavedModel is version 1.
using VersionFolders = std::map<int64_t, std::string, std::greater<>>;
VersionFolders ListVersionFolders(const std::string& base_path);

// A digest of the names, sizes and times of the model's files, which changes while they are being copied.
uint64_t StampFolder(const std::string& path);

// Throws an error that says what to do, if `path` is or holds a graph's file in place of a SavedModel.
void RefuseFrozenGraph(const std::string& path);

// Says what a frozen graph lacks, and how to export it.
Error NotASavedModel(const std::string& path);

}  // namespace plateau::core
