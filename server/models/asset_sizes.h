// A vocabulary file has no checksum, so a truncated one looks valid. Comparing its size with the served copy's is the
// only check.
#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace plateau::core {

class AssetSizes {
 public:
  AssetSizes() = default;
  // Of the model in `folder`.
  explicit AssetSizes(const std::string& folder);

  // Throws if an asset has become shorter. A missing asset is left to the loader, which knows whether it is needed.
  void RequireNoneCutShortIn(const AssetSizes& later) const;

 private:
  std::map<std::string, uint64_t> sizes_;  // By the path within the model.
};

}  // namespace plateau::core
