#include "ops/file_access.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/local_path.h"
#include "base/text.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

std::string_view LocalPath(std::string_view path) {
  if (path.find('\0') != std::string_view::npos) throw InvalidArgument("a path cannot contain a zero byte");
  path = WithoutFileScheme(path);
  if (path.find("://") != std::string_view::npos) {
    throw Unimplemented("cannot open '{}': only local files are supported", path);
  }
  if (path.empty()) throw NotFound("the path of a file is empty");
  return path;
}

std::string Resolve(std::string_view path) {
  std::error_code failure;
  fs::path resolved = fs::absolute(LocalPath(path), failure);
  // The part after a folder that does not exist is only tidied as text, which can uncover links. So go twice.
  for (int pass = 0; pass < 2 && !failure; ++pass) resolved = fs::weakly_canonical(resolved, failure);
  if (failure) throw PermissionDenied("cannot resolve '{}': {}", path, failure.message());
  // A link that is left leads nowhere yet, and writing would follow it.
  if (fs::is_symlink(resolved, failure)) throw NotFound("'{}' is a link to a file that does not exist", path);
  return resolved.string();
}

std::string AsRoot(const std::string& folder) {
  std::string root = Resolve(folder);
  if (!root.ends_with('/')) root += '/';
  return root;
}

bool IsBelowAny(const std::vector<std::string>& roots, const std::string& resolved) {
  const std::string as_folder = resolved + '/';
  return std::ranges::any_of(roots, [&](const std::string& root) { return as_folder.starts_with(root); });
}

// The saver of the old format turns a prefix into a pattern for its shards.
bool NamesCheckpoint(std::string_view prefix, std::string_view allowed) {
  if (!prefix.starts_with(allowed)) return false;
  const std::string_view rest = prefix.substr(allowed.size());
  return rest.empty() || (rest.starts_with(R"(-?????-of-)") && rest.find('/') == std::string_view::npos);
}

}  // namespace

void FileAccess::AllowReading(const std::string& folder) { readable_.push_back(AsRoot(folder)); }

void FileAccess::AllowReadingAndWriting(const std::string& folder) {
  AllowReading(folder);
  writable_.push_back(readable_.back());
}

void FileAccess::AllowModel(ModelLinks links) {
  AllowReading(links.folder());
  model_ = readable_.back();
  links_ = std::move(links);
}

std::string FileAccess::ForReading(std::string_view path) const {
  std::string resolved = Resolve(path);
  if (IsBelowAny(readable_, resolved) || IsLinkOfModel(LocalPath(path), resolved)) return resolved;
  throw PermissionDenied(
      "the model may not read '{}'{}. A model reads only its own files; to allow another folder, name it in "
      "PLATEAU_READ_ROOTS",
      resolved, resolved == path ? "" : fmt::format(", where '{}' leads", path));
}

std::string FileAccess::ForWriting(std::string_view path) const {
  std::string resolved = Resolve(path);
  if (IsBelowAny(writable_, resolved)) return resolved;
  throw PermissionDenied(
      "the model may not write '{}'. A model writes nowhere; to allow a folder, name it in PLATEAU_FILE_ROOTS or in "
      "the option file_roots",
      resolved);
}

std::string FileAccess::ForRestoring(std::string_view prefix, std::string_view path) const {
  const auto is_named = [&](const std::string& allowed) { return NamesCheckpoint(prefix, allowed); };
  return std::ranges::any_of(checkpoints_, is_named) ? std::string(LocalPath(path)) : ForReading(path);
}

bool FileAccess::IsLinkOfModel(std::string_view path, const std::string& resolved) const {
  if (model_.empty() || !path.starts_with(model_) || std::ranges::count(SplitText(path, '/'), "..") > 0) return false;
  return links_.MayLeadTo(resolved);
}

}  // namespace plateau::core
