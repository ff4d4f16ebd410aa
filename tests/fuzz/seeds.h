// What the targets' seeds are made from.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "tests/oracle/recording.h"

namespace plateau::core::fuzz {

// The cases of the oracle's recordings whose names start with `prefix`.
std::vector<oracle::RecordedCase> RecordedCases(std::string_view prefix = "");
// The strings that those cases feed.
std::vector<std::string> RecordedStrings(std::string_view prefix);

// A SavedModel with the case's graph, and its first run as a signature.
std::string AsSavedModel(const oracle::RecordedCase& recorded);

std::string ReadFile(const std::filesystem::path& path);

}  // namespace plateau::core::fuzz
