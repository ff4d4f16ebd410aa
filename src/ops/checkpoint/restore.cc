// Reading variables from a checkpoint.
#include "format/checkpoint.h"
#include "ops/checkpoint/strings_input.h"
#include "ops/file_access.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

// By the names that TensorFlow 2 and 1 give it.
bool IsIteratorState(std::string_view name, DType dtype) {
  return dtype == DType::kVariant && (name.ends_with("_STATE") || name.ends_with("-state"));
}

// Each version takes a path, the names of the outputs and, but for Restore, their slices.
Kernel PrepareRestore(const Attrs& attrs) {
  return [dtypes = attrs.Has("dt") ? std::vector{attrs.Type("dt")} : attrs.Types("dtypes")](KernelContext& c) {
    const std::string prefix(StringsInput(c, 0, "prefix", 1)[0].view());
    const std::span<const String> names = StringsInput(c, 1, "tensor_names", dtypes.size());
    const std::span<const String> slices =
        c.input_count() > 2 ? StringsInput(c, 2, "shape_and_slices", dtypes.size()) : std::span<const String>();

    const auto resolve = [&](std::string_view path) { return c.run().files.ForRestoring(prefix, path); };
    const std::unique_ptr<Checkpoint> checkpoint = Checkpoint::Open(prefix, resolve, c.account());
    // Charged as weights and of the exact size, so that a variable takes them as they are.
    const Account weights = c.run().AccountFor(Use::kWeights);
    for (int i = 0; i < c.output_count(); ++i) {
      CheckDeadline();
      if (IsIteratorState(names[i], dtypes[i])) {
        c.SetHandleOutput(i, DType::kVariant, nullptr);  // DeserializeIterator does not look at it.
        continue;
      }
      c.SetOutput(i, checkpoint->Read(names[i], slices.empty() ? "" : slices[i].view(), dtypes[i], weights));
    }
  };
}

constexpr OpDef kOps[] = {
    {"Restore", "file_pattern: string, tensor_name: string -> tensor: dt; preferred_shard = -1", PrepareRestore,
     kStateful},
    {"RestoreSlice",
     "file_pattern: string, tensor_name: string, shape_and_slice: string -> tensor: dt; preferred_shard = -1",
     PrepareRestore, kStateful},
    {"RestoreV2", "prefix: string, tensor_names: string, shape_and_slices: string -> tensors: dtypes", PrepareRestore,
     kStateful},
};
const OpFamily kFamily("Files", kOps);

}  // namespace
}  // namespace plateau::core
