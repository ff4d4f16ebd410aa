#include "session/impl/model_folder.h"

#include <algorithm>
#include <optional>

#include "base/local_path.h"
#include "format/checkpoint.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;

std::optional<fs::path> RealPath(const fs::path& path) {
  std::error_code failure;
  fs::path real = fs::canonical(path, failure);
  return failure ? std::nullopt : std::optional(std::move(real));
}

fs::path CommonFolder(const fs::path& a, const fs::path& b) {
  fs::path common;
  for (auto x = a.begin(), y = b.begin(); x != a.end() && y != b.end() && *x == *y; ++x, ++y) common /= *x;
  return common;
}

bool IsCheckpoint(const fs::path& prefix, const Account& account) {
  try {
    OpenTensorBundle(
        prefix, [](std::string_view path) { return std::string(path); }, account);
    return true;
  } catch (const Error& error) {
    if (error.code() == Code::kResourceExhausted) throw;
    return false;
  }
}

}  // namespace

ModelFolder::ModelFolder(const std::string& given) : source_(WithoutFileScheme(given)) {
  std::error_code ignored;
  const fs::path absolute = fs::absolute(source_, ignored);
  const bool is_folder = fs::is_directory(absolute, ignored);
  const fs::path spelt = is_folder ? absolute : absolute.parent_path();
  folder_ = RealPath(spelt).value_or(spelt);
  if (folder_ / "" != (spelt / "").lexically_normal()) source_ = is_folder ? folder_ : folder_ / absolute.filename();
}

bool ModelFolder::HasCheckpoint() const {
  std::error_code ignored;
  for (fs::directory_iterator file(folder_ / "variables", ignored); file != fs::directory_iterator();
       file.increment(ignored)) {
    if (file->path().filename().native().starts_with("variables")) return true;
  }
  return false;
}

// Hugging Face's cache, Bazel, DVC and git-annex make a model of links into a store. The store is found from files that
// are known to be the model's own: its graph, and the index of its checkpoint. A stranger can put those only into the
// folders that they sent, which hold the model too. So a store that does not hold the model is nobody else's folder.
FileAccess ModelFolder::Access(const Account& account) const {
  std::vector<std::string> stores;
  const auto add = [&](const fs::path& store) {
    if (CommonFolder(store, folder_) != store) stores.push_back(store);
  };
  std::optional<fs::path> graph = RealPath(folder_ / "saved_model.pb");
  if (!graph) graph = RealPath(folder_ / "saved_model.pbtxt");
  // Only the file that was read as the graph is known to be one.
  std::error_code ignored;
  if (graph && graph->parent_path() != folder_ &&
      (fs::is_directory(source_, ignored) || fs::equivalent(source_, *graph, ignored))) {
    add(graph->parent_path());
    const std::optional<fs::path> index = RealPath(checkpoint_prefix() += ".index");
    if (index && IsCheckpoint(checkpoint_prefix(), account)) {
      fs::path store = CommonFolder(graph->parent_path(), index->parent_path());
      // Stores spread their files over folders with names of two characters, which the two may share by chance.
      while (store.filename().native().size() == 2) store = store.parent_path();
      add(store);
    }
  }
  FileAccess files;
  files.AllowModel(folder_, stores);
  files.AllowCheckpoint(checkpoint_prefix().native());
  return files;
}

}  // namespace plateau::core
