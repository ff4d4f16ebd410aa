// Nothing in a vocabulary tells whether it is whole. But one that is being served can be compared with its successor.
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

  // Throws if an asset has become shorter. The load tells whether one that is gone is needed.
  void RequireNoneCutShortIn(const AssetSizes& later) const;

 private:
  std::map<std::string, uint64_t> sizes_;  // By the path within the model.
};

}  // namespace plateau::core
