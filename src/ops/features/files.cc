// Whole files, within the folders that the session allows.
#include <algorithm>

#include "format/file.h"
#include "format/file_pattern.h"
#include "format/output_file.h"
#include "ops/file_access.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void ReadFile(KernelContext& c) {
  const File file(c.run().files.ForReading(c.Scalar<String>(0, "filename")));
  file.Read(0, c.Output(0, DType::kString, {}).ResizeString(0, file.size()), file.size());
}

void WriteFile(KernelContext& c) {
  const std::string_view contents = c.Scalar<String>(1, "contents");
  OutputFile file(c.run().files.ForWriting(c.Scalar<String>(0, "filename")), OutputFile::IfExists::kReplace);
  file.Write(contents);
  file.Close();
}

void MatchingFiles(KernelContext& c) {
  if (c.Input(0).rank() > 1)
    throw InvalidArgument("pattern: expected a scalar or a vector, got {}", c.Input(0).shape());
  ChargedVector<ChargedString> paths(c.account());
  for (const std::string_view pattern : c.Input(0).Values<String>()) {
    const auto resolve = [&](std::string_view path) {
      CheckDeadline();
      return c.run().files.ForReading(path);
    };
    for (const std::string_view path : MatchFiles(pattern, resolve)) paths.emplace_back(path, c.account());
  }
  std::ranges::sort(paths);
  Tensor& out = c.Output(0, DType::kString, {std::ssize(paths)});
  for (const int64_t i : Paced(out.size())) out.SetString(i, paths[i]);
}

constexpr OpDef kOps[] = {
    {"ReadFile", "filename: string -> contents: string", Plain<ReadFile>, kStateful, shapes::Scalars},
    {"WriteFile", "filename: string, contents: string ->", Plain<WriteFile>, kStateful},
    {"MatchingFiles", "pattern: string -> filenames: string", Plain<MatchingFiles>, kStateful, shapes::OfRanks<1>},
};
const OpFamily kFamily("Files", kOps);

}  // namespace
}  // namespace plateau::core
