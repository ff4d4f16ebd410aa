#pragma once

#include <filesystem>
#include <string>

#include "graph/meta_graph.h"
#include "ops/file_access.h"

namespace plateau::core {

// Where a model's files are. Links in the path are followed once, at the start, so that a link such as "current" can
// move on while the model keeps reading the files of its own version.
class ModelFolder {
 public:
  // Takes a folder, a file in it, or a file:// URL of either.
  explicit ModelFolder(const std::string& given);

  const std::filesystem::path& path() const { return folder_; }
  // What to read the graph from. It is spelt as the caller did, for messages, unless a link leads to it.
  const std::string& source() const { return source_; }

  std::filesystem::path Asset(const AssetFile& asset) const { return folder_ / "assets" / asset.filename; }
  std::filesystem::path checkpoint_prefix() const { return folder_ / "variables" / "variables"; }
  // Whether any part of a checkpoint is there. If it is not whole, restoring reports which file is missing.
  bool HasCheckpoint() const;

  // What the model may read, as docs/ops.md states it.
  FileAccess Access(const Account& account) const;

 private:
  std::filesystem::path folder_;
  std::string source_;
};

}  // namespace plateau::core
