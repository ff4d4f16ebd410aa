// The ops through which TensorFlow Decision Forests and YDF serve their models.
#include "ops/forests/open.h"
#include "ops/forests/ydf_model.h"

namespace plateau::core {
namespace {

using ydf::Model;

constexpr int kHandleInput = 6;

std::shared_ptr<const Model> ReadModel(KernelContext& c, int input, std::string_view prefix, bool for_leaves) {
  const std::span<const String> paths = c.Input(input).Values<String>();
  if (paths.size() != 1) throw InvalidArgument("path: expected one folder, got {}", paths.size());
  const ydf::Files files(c.run().files, paths[0], prefix, c.account());
  return std::make_shared<Model>(files, for_leaves, c.run().AccountFor(Use::kWeights));
}

Kernel PrepareLoadByName(const Attrs& attrs) {
  return [name = ResourceOfNamedForest(attrs)](KernelContext& c) {
    const auto resource = OpenLoadable<Model>(c, name);
    if (!resource->loaded()) resource->Load(ReadModel(c, 0, "", /*for_leaves=*/false));
  };
}

// Every model runs on the same engine here, so there is no slow one for `allow_slow_inference` to forbid.
Kernel PrepareLoad(const Attrs& attrs) {
  const std::vector<std::string> outputs = attrs.Texts("output_types");
  for (const std::string& output : outputs) {
    if (output != "LEAVES") throw InvalidArgument("output_types: expected 'LEAVES', got '{}'", output);
  }
  return [prefix = attrs.Text("file_prefix"), for_leaves = !outputs.empty()](KernelContext& c) {
    c.Input(0).As<LoadableOf<Model>>().Load(ReadModel(c, 1, prefix, for_leaves));
  };
}

void Predict(KernelContext& c, const Model& model, int64_t width) {
  if (width != model.output_width())
    throw InvalidArgument("dense_output_dim: expected the model's {}, got {}", model.output_width(), width);
  model.Predict(c);
}

Kernel PreparePredictByName(const Attrs& attrs) {
  return [name = ResourceOfNamedForest(attrs), width = attrs.IntAtLeast("dense_output_dim", 1)](KernelContext& c) {
    Predict(c, *RequireLoaded(*OpenLoadable<Model>(c, name)), width);
  };
}

Kernel PrepareInference(const Attrs& attrs) {
  return [width = attrs.IntAtLeast("dense_output_dim", 1)](KernelContext& c) {
    Predict(c, *LoadedInput<Model>(c, kHandleInput), width);
  };
}

void FindLeaves(KernelContext& c) { LoadedInput<Model>(c, kHandleInput)->FindLeaves(c); }

#define PLATEAU_FOREST_FEATURES                                                                        \
  "numerical_features: float32, boolean_features: float32, categorical_int_features: int32, "          \
  "categorical_set_int_features_values: int32, categorical_set_int_features_row_splits_dim_1: int64, " \
  "categorical_set_int_features_row_splits_dim_2: int64"

constexpr OpDef kOps[] = {
    {"SimpleMLCreateModelResource", "-> model_handle: resource; container = '', shared_name = ''",
     PrepareOpenLoadable<Model>, kOpensResource},
    {"SimpleMLLoadModelFromPath", "path: string ->; model_identifier", PrepareLoadByName, kStateful},
    {"SimpleMLLoadModelFromPathWithHandle",
     "model_handle: resource, path: string ->; output_types = [], file_prefix = '', allow_slow_inference = true",
     PrepareLoad, kStateful},
    {"SimpleMLInferenceOp",
     PLATEAU_FOREST_FEATURES
     " -> dense_predictions: float32, dense_col_representation: string; model_identifier, dense_output_dim",
     PreparePredictByName, kStateful},
    {"SimpleMLInferenceOpWithHandle",
     PLATEAU_FOREST_FEATURES
     ", model_handle: resource -> dense_predictions: float32, dense_col_representation: string; dense_output_dim",
     PrepareInference, kStateful},
    {"SimpleMLInferenceLeafIndexOpWithHandle", PLATEAU_FOREST_FEATURES ", model_handle: resource -> leaves: int32",
     Plain<FindLeaves>, kStateful},
};
const OpFamily kFamily(kForestFamily, kOps);

}  // namespace
}  // namespace plateau::core
