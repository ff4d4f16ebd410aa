#include "ops/model_links.h"

#include <algorithm>
#include <cctype>
#include <optional>
#include <string>

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

fs::path CommonFolder(const fs::path& a, const fs::path& b) {
  fs::path common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end() && *x == *y; ++x, ++y) common /= *x;
  return common;
}

bool IsBelow(const fs::path& folder, const fs::path& path) { return CommonFolder(folder, path) == folder; }

bool HoldsDigest(const std::string& name) {
  constexpr int kFewestDigits = 30;  // DVC moves two of MD5's 32 into the name of a folder.
  const auto is_digit = [](unsigned char c, bool) { return std::isxdigit(c) != 0; };
  return std::search_n(name.begin(), name.end(), kFewestDigits, true, is_digit) != name.end();
}

// A blob is named by a digest, and lies in folders that are named by it too, or by two characters.
std::optional<fs::path> StoreOfBlob(fs::path path) {
  if (!HoldsDigest(path.filename())) return std::nullopt;
  while (HoldsDigest(path.filename()) || path.filename().native().size() == 2) path = path.parent_path();
  return path;
}

}  // namespace

// A stranger can put a graph or an index only into the folders that they sent, which hold the model too. So a folder
// that holds those files and not the model is nobody else's.
ModelLinks::ModelLinks(fs::path folder, const std::vector<fs::path>& own_files) : folder_(std::move(folder)) {
  std::optional<fs::path> common;
  for (const fs::path& file : own_files) {
    if (std::optional<fs::path> store = StoreOfBlob(file)) blob_stores_.push_back(*std::move(store));
    common = CommonFolder(common.value_or(file.parent_path()), file.parent_path());
    if (!IsBelow(*common, folder_)) mirrors_.push_back(*common);
  }
}

bool ModelLinks::MayLeadTo(const fs::path& file) const {
  return std::ranges::any_of(mirrors_, [&](const fs::path& mirror) { return IsBelow(mirror, file); }) ||
         IsBlobOfKnownStore(file) || IsAssetOfAnotherVersion(file);
}

// To name a blob of DVC or git-annex, one must know what it holds.
bool ModelLinks::IsBlobOfKnownStore(const fs::path& file) const {
  const std::optional<fs::path> store = StoreOfBlob(file);
  if (!store) return false;
  const std::string& name = store->native();
  return std::ranges::count(blob_stores_, *store) > 0 || name.ends_with("/annex/objects") ||
         name.ends_with("/.dvc/cache") || name.ends_with("/.dvc/cache/files/md5");
}

bool ModelLinks::IsAssetOfAnotherVersion(const fs::path& file) const {
  const fs::path base = folder_.parent_path();
  if (file != base && IsBelow(base, file) && IsBelow(base / *file.lexically_relative(base).begin() / "assets", file))
    return true;
  // Only a version that is itself a link has to be looked for.
  std::error_code end, ignored;
  for (fs::directory_iterator beside(base, end); !end && beside != fs::directory_iterator(); beside.increment(end)) {
    if (!beside->is_symlink(ignored)) continue;
    const fs::path version = fs::canonical(beside->path(), ignored);
    if (!version.empty() && IsBelow(version / "assets", file) && fs::exists(version / "saved_model.pb", ignored))
      return true;
  }
  return false;
}

}  // namespace plateau::core
