// Nothing in a vocabulary tells whether it is whole. But one that is being served can be compared with its successor.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace plateau::core {

class AssetDigests {
 public:
  AssetDigests() = default;
  // Reads the graph and the assets of the model in `folder`.
  explicit AssetDigests(const std::string& folder);

  // Throws if an asset has become shorter, unless both it and the graph are now other files altogether.
  void RequireNoneCutShort(const std::string& folder) const;

 private:
  struct Digest {
    uint64_t size = 0;
    std::vector<size_t> blocks;  // A hash of each whole block.

    bool operator==(const Digest&) const = default;
  };

  // The blocks are those of a file of `original_size` bytes. A file that cannot be read is empty.
  static Digest Read(const std::string& path, uint64_t original_size = 0);
  static Digest ReadGraph(const std::string& folder);

  Digest graph_;
  std::map<std::string, Digest> assets_;  // By path.
};

}  // namespace plateau::core
