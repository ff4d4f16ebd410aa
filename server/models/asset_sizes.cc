#include "server/models/asset_sizes.h"

#include <filesystem>

#include "base/error.h"

namespace plateau::core {

namespace fs = std::filesystem;

AssetSizes::AssetSizes(const std::string& folder) {
  std::error_code error, not_a_file;
  for (fs::recursive_directory_iterator entry(folder + "/assets", error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    const uint64_t size = entry->file_size(not_a_file);
    if (!not_a_file) sizes_[entry->path().lexically_relative(folder)] = size;
  }
}

void AssetSizes::RequireNoneCutShortIn(const AssetSizes& later) const {
  for (const auto& [name, size] : later.sizes_) {
    const auto before = sizes_.find(name);
    if (before == sizes_.end() || size >= before->second) continue;
    throw FailedPrecondition(
        "{} had {} bytes and now has {}, as a copy that has stalled would leave it. If it is meant to be shorter, "
        "publish the model under a new version number",
        name, before->second, size);
  }
}

}  // namespace plateau::core
