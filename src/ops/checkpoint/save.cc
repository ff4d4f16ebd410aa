// Writing variables to a checkpoint, within the folders that the session allows.
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "format/bundle_writer.h"
#include "format/slice_file_writer.h"
#include "ops/checkpoint/strings_input.h"
#include "ops/file_access.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void SaveBundle(KernelContext& c) {
  constexpr int kFirstTensor = 3;
  const int count = c.input_count() - kFirstTensor;
  const std::span<const String> names = StringsInput(c, 1, "tensor_names", count);
  const std::span<const String> slices = StringsInput(c, 2, "shape_and_slices", count);
  const auto resolve = [&](std::string_view path) { return c.run().files.ForWriting(path); };
  BundleWriter writer(std::string(StringsInput(c, 0, "prefix", 1)[0].view()), resolve, c.account());
  for (int i = 0; i < count; ++i) {
    CheckDeadline();
    writer.Add(names[i], slices[i], c.Input(kFirstTensor + i));
  }
  writer.Finish();
}

// Save has no slices, so its tensors start one input earlier.
template <int kFirstTensor>
void SaveSliceFile(KernelContext& c) {
  const int count = c.input_count() - kFirstTensor;
  const std::span<const String> names = StringsInput(c, 1, "tensor_names", count);
  const std::span<const String> slices =
      kFirstTensor > 2 ? StringsInput(c, 2, "shapes_and_slices", count) : std::span<const String>();
  const std::span<int> order = c.Scratch<int>(count);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](int i) { return std::pair(names[i].view(), i); });

  const auto resolve = [&](std::string_view path) { return c.run().files.ForWriting(path); };
  SliceFileWriter writer(std::string(StringsInput(c, 0, "filename", 1)[0].view()), resolve, c.account());
  for (const int i : order) {
    CheckDeadline();
    writer.Add(names[i], slices.empty() ? "" : slices[i].view(), c.Input(kFirstTensor + i));
  }
  writer.Finish();
}

// A folder that still holds something stays, and so does an allowed folder itself, whose parent is not the model's.
void RemoveFolderOf(std::string_view prefix, const FileAccess& files) {
  const std::filesystem::path folder =
      std::filesystem::path(files.ForWriting(fmt::format("{}.index", prefix))).parent_path();
  try {
    files.ForWriting(folder.parent_path().string());
  } catch (const Error&) {
    return;
  }
  rmdir(folder.c_str());
}

Kernel PrepareMerge(const Attrs& attrs) {
  return [removes_folders = attrs.Bool("delete_old_dirs"),
          allows_missing = attrs.Bool("allow_missing_files")](KernelContext& c) {
    const auto resolve = [&](std::string_view path) { return c.run().files.ForWriting(path); };
    const std::string destination(c.Scalar<String>(1, "destination_prefix").view());
    ChargedVector<std::string_view> sources(c.account());
    for (const std::string_view prefix : c.Input(0, "checkpoint_prefixes", 1).Values<String>()) {
      if (IsFile(resolve(fmt::format("{}.index", prefix)))) {
        sources.push_back(prefix);
      } else if (!allows_missing) {
        throw InvalidArgument("checkpoint_prefixes: there is no checkpoint '{}'", prefix);
      }
    }
    if (sources.empty()) throw InvalidArgument("checkpoint_prefixes: expected at least one checkpoint that exists");
    MergeBundles(sources, destination, resolve, c.account());
    if (!removes_folders) return;
    for (const std::string_view source : sources) RemoveFolderOf(source, c.run().files);
  };
}

// ShardedFilespec has no shard, and gives a pattern that matches them all.
void NameShard(KernelContext& c) {
  const std::string shard = c.input_count() == 3 ? fmt::format("{:05}", c.Index(1, "shard")) : "?????";
  const std::string name = fmt::format("{}-{}-of-{:05}", c.Scalar<String>(0, "basename").view(), shard,
                                       c.Index(c.input_count() - 1, "num_shards"));
  c.Output(0, DType::kString, {}).SetString(0, name);
}

constexpr OpDef kOps[] = {
    {"Save", "filename: string, tensor_names: string, data: T ->", Plain<SaveSliceFile<2>>, kStateful},
    {"SaveSlices", "filename: string, tensor_names: string, shapes_and_slices: string, data: T ->",
     Plain<SaveSliceFile<3>>, kStateful},
    {"SaveV2", "prefix: string, tensor_names: string, shape_and_slices: string, tensors: dtypes ->", Plain<SaveBundle>,
     kStateful},
    {"MergeV2Checkpoints",
     "checkpoint_prefixes: string, destination_prefix: string ->; delete_old_dirs = true, allow_missing_files = false",
     PrepareMerge, kStateful},
    {"ShardedFilename", "basename: string, shard: int32, num_shards: int32 -> filename: string", Plain<NameShard>,
     kPure, shapes::Scalars},
    {"ShardedFilespec", "basename: string, num_shards: int32 -> filename: string", Plain<NameShard>, kPure,
     shapes::Scalars},
};
const OpFamily kFamily("Files", kOps);

}  // namespace
}  // namespace plateau::core
