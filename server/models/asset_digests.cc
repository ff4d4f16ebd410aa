#include "server/models/asset_digests.h"

#include <algorithm>
#include <filesystem>

#include "format/file.h"

namespace plateau::core {

namespace fs = std::filesystem;

AssetDigests::AssetDigests(const std::string& folder) {
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder + "/assets", error);
       !error && entry != fs::recursive_directory_iterator(); entry.increment(error)) {
    assets_[entry->path().lexically_relative(folder)] = Read(entry->path());
  }
  if (!assets_.empty()) graph_ = ReadGraph(folder);
}

void AssetDigests::RequireNoneCutShort(const std::string& folder) const {
  for (const auto& [name, before] : assets_) {
    const std::string path = fs::path(folder) / name;
    std::error_code error;
    const uint64_t size = fs::file_size(path, error);
    if (error || size >= before.size) continue;  // The load tells whether one that is gone is needed.
    const Digest now = Read(path, before.size);
    if (std::ranges::mismatch(now.blocks, before.blocks).in1 != now.blocks.end() && ReadGraph(folder) != graph_)
      continue;
    throw FailedPrecondition(
        "{} had {} bytes and now has {}, as a copy that has stalled would leave it. If it is meant to be shorter, "
        "publish the model under a new version number",
        path, before.size, size);
  }
}

AssetDigests::Digest AssetDigests::Read(const std::string& path, uint64_t original_size) {
  constexpr uint64_t kUsualBlocks = 1024, kLargestBlock = 1 << 20;
  try {
    const File file(path);
    Digest digest{file.size()};
    std::string block(std::clamp<uint64_t>(std::max(original_size, file.size()) / kUsualBlocks, 1, kLargestBlock),
                      '\0');
    for (uint64_t at = 0; at < digest.size && file.ReadSome(at, block.data(), block.size()) == block.size();
         at += block.size())
      digest.blocks.push_back(std::hash<std::string>()(block));
    return digest;
  } catch (const Error&) {
    return {};
  }
}

AssetDigests::Digest AssetDigests::ReadGraph(const std::string& folder) {
  return Read(IsFile(folder + "/saved_model.pb") ? folder + "/saved_model.pb" : folder + "/saved_model.pbtxt");
}

}  // namespace plateau::core
