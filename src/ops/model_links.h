// Where the links in a model's folder may lead. A stranger's model must not reach a private file through one.
#pragma once

#include <filesystem>
#include <vector>

namespace plateau::core {

// Hugging Face's cache, Bazel, DVC and git-annex make a model of links into a store. All paths here are real ones.
class ModelLinks {
 public:
  ModelLinks() = default;
  // `own_files` are known to be the model's own, because they were parsed as its graph and its checkpoint's index.
  ModelLinks(std::filesystem::path folder, const std::vector<std::filesystem::path>& own_files);

  const std::filesystem::path& folder() const { return folder_; }
  bool MayLeadTo(const std::filesystem::path& file) const;

 private:
  bool IsBlobOfKnownStore(const std::filesystem::path& file) const;
  bool IsAssetOfAnotherVersion(const std::filesystem::path& file) const;

  std::filesystem::path folder_;
  std::vector<std::filesystem::path> mirrors_;      // Every file below these may be read.
  std::vector<std::filesystem::path> blob_stores_;  // Only their blobs may be.
};

}  // namespace plateau::core
