#include "session/impl/model_folder.h"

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

FileAccess ModelFolder::Access(const Account& account) const {
  std::vector<fs::path> own_files;
  std::optional<fs::path> graph = RealPath(folder_ / "saved_model.pb");
  if (!graph) graph = RealPath(folder_ / "saved_model.pbtxt");
  // Only the file that was read as the graph is known to be one.
  std::error_code ignored;
  if (graph && (fs::is_directory(source_, ignored) || fs::equivalent(source_, *graph, ignored))) {
    own_files.push_back(*graph);
    const fs::path spelt = checkpoint_prefix() += ".index";
    const std::optional<fs::path> index = RealPath(spelt);
    if (index && *index != spelt && IsCheckpoint(checkpoint_prefix(), account)) own_files.push_back(*index);
  }
  FileAccess files;
  files.AllowModel(ModelLinks(folder_, own_files));
  files.AllowCheckpoint(checkpoint_prefix().native());
  return files;
}

}  // namespace plateau::core
