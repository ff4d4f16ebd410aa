#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "ops/model_links.h"

namespace plateau::core {

// The files that a model's ops may use. Models are data: they read only below their own folder and write nowhere,
// unless the caller allows other folders. Immutable once a session has it.
class FileAccess {
 public:
  void AllowReading(const std::string& folder);
  void AllowReadingAndWriting(const std::string& folder);
  // Allows reading the folder of a model, and where its links may lead. Those places cannot be read by their own paths.
  void AllowModel(ModelLinks links);
  // Allows restoring from the checkpoint with exactly this prefix, wherever its files and their links lead.
  void AllowCheckpoint(std::string_view prefix) { checkpoints_.emplace_back(prefix); }

  // Each returns the path with links and ".." resolved, or throws PERMISSION_DENIED. The file need not exist.
  std::string ForReading(std::string_view path) const;
  std::string ForWriting(std::string_view path) const;
  // The same for a file of the checkpoint that `prefix` names.
  std::string ForRestoring(std::string_view prefix, std::string_view path) const;

 private:
  bool IsLinkOfModel(std::string_view path, const std::string& resolved) const;

  std::vector<std::string> readable_;
  std::vector<std::string> writable_;
  std::string model_;
  ModelLinks links_;
  std::vector<std::string> checkpoints_;
};

}  // namespace plateau::core
