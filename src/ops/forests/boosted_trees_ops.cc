// TensorFlow's own boosted trees, as far as a served Estimator reaches them. TensorFlow dropped them after 2.8.
#include <algorithm>

#include "ops/forests/open.h"
#include "ops/forests/tree_ensemble.h"

namespace plateau::core {
namespace {

// Where the buckets of each feature end. Finding them is part of training, so here they are only restored.
struct Quantiles {
  static constexpr std::string_view kKind = "stream of quantiles";

  Quantiles(int64_t features, Account owner) : account(std::move(owner)), boundaries(features, account) {}

  const Account account;
  ChargedVector<Tensor> boundaries;  // Without values until they are restored.
};

template <class Contents>
void IsLoaded(KernelContext& c) {
  c.Output<bool>(0, {})[0] = c.Input(0).As<LoadableOf<Contents>>().loaded();
}

std::shared_ptr<const TreeEnsemble> ReadEnsemble(KernelContext& c) {
  return std::make_shared<TreeEnsemble>(c.Scalar<String>(2, "tree_ensemble_serialized"),
                                        c.Scalar<int64_t>(1, "stamp_token"), c.run().AccountFor(Use::kWeights));
}

// Creating what exists already changes nothing.
void CreateEnsemble(KernelContext& c) {
  auto& resource = c.Input(0).As<LoadableOf<TreeEnsemble>>();
  std::shared_ptr<const TreeEnsemble> ensemble = ReadEnsemble(c);
  if (!resource.loaded()) resource.Load(std::move(ensemble));
}

void DeserializeEnsemble(KernelContext& c) {
  LoadedInput<TreeEnsemble>(c, 0);
  c.Input(0).As<LoadableOf<TreeEnsemble>>().Load(ReadEnsemble(c));
}

void SerializeEnsemble(KernelContext& c) {
  const auto ensemble = LoadedInput<TreeEnsemble>(c, 0);
  c.Output<int64_t>(0, {})[0] = ensemble->stamp();
  c.Output(1, DType::kString, {}).SetString(0, ensemble->message());
}

Kernel PreparePredict(const Attrs& attrs) {
  attrs.IntAtLeast("num_bucketized_features", 1);
  return [width = attrs.IntAtLeast("logits_dimension", 0)](KernelContext& c) {
    LoadedInput<TreeEnsemble>(c, 0)->Predict(c, width);
  };
}

void CreateQuantiles(KernelContext& c) {
  const float epsilon = c.Scalar<float>(1, "epsilon");
  const int64_t features = c.Scalar<int64_t>(2, "num_streams");
  if (!(epsilon > 0)) throw InvalidArgument("epsilon: expected a positive number, got {}", epsilon);
  if (features < 0 || features > INT32_MAX) throw InvalidArgument("num_streams: expected a count, got {}", features);
  auto& resource = c.Input(0).As<LoadableOf<Quantiles>>();
  if (!resource.loaded()) resource.Load(std::make_shared<Quantiles>(features, c.run().AccountFor(Use::kWeights)));
}

std::shared_ptr<const Quantiles> QuantilesOf(const KernelContext& c, int features) {
  auto quantiles = LoadedInput<Quantiles>(c, 0);
  if (std::ssize(quantiles->boundaries) != features)
    throw InvalidArgument("expected the {} features of the stream, got {}", quantiles->boundaries.size(), features);
  return quantiles;
}

void DeserializeQuantiles(KernelContext& c) {
  const int features = c.input_count() - 1;
  auto restored = std::make_shared<Quantiles>(features, QuantilesOf(c, features)->account);
  for (int i = 0; i < features; ++i)
    restored->boundaries[i] = Keep(restored->account, c.Input(i + 1, "bucket_boundaries", 1));
  c.Input(0).As<LoadableOf<Quantiles>>().Load(std::move(restored));
}

void GetBoundaries(KernelContext& c) {
  const auto quantiles = QuantilesOf(c, c.output_count());
  for (int i = 0; i < c.output_count(); ++i) {
    const Tensor& boundaries = quantiles->boundaries[i];
    boundaries.has_value() ? c.SetOutput(i, boundaries) : c.Output(i, DType::kFloat32, {0});
  }
}

// A bucket includes its boundary, and the last one also takes all that lies beyond.
void Bucketize(KernelContext& c) {
  const int features = c.output_count();
  for (int i = 0; i < features; ++i) {
    const Tensor& input = c.Input(i);
    if (input.rank() == 0 || input.size() < input.dim(0))
      throw InvalidArgument("float_values: expected a value for each row, got {}", input);
    const std::span<const float> boundaries = c.Input(features + i, "bucket_boundaries", 1).Values<float>();
    const int64_t last = std::max<int64_t>(std::ssize(boundaries) - 1, 0);
    PacedTransform(
        input.Values<float>().first(input.dim(0)), c.Output<int32_t>(i, {input.dim(0)}).begin(), [&](float x) {
          return static_cast<int32_t>(
              std::min<int64_t>(std::lower_bound(boundaries.begin(), boundaries.end(), x) - boundaries.begin(), last));
        });
  }
}

constexpr OpDef kOps[] = {
    {"BoostedTreesEnsembleResourceHandleOp", "-> resource: resource; container = '', shared_name = ''",
     PrepareOpenLoadable<TreeEnsemble>, kOpensResource},
    {"IsBoostedTreesEnsembleInitialized", "tree_ensemble_handle: resource -> is_initialized: bool",
     Plain<IsLoaded<TreeEnsemble>>, kStateful},
    {"BoostedTreesCreateEnsemble",
     "tree_ensemble_handle: resource, stamp_token: int64, tree_ensemble_serialized: string ->", Plain<CreateEnsemble>,
     kStateful},
    {"BoostedTreesDeserializeEnsemble",
     "tree_ensemble_handle: resource, stamp_token: int64, tree_ensemble_serialized: string ->",
     Plain<DeserializeEnsemble>, kStateful},
    {"BoostedTreesSerializeEnsemble",
     "tree_ensemble_handle: resource -> stamp_token: int64, tree_ensemble_serialized: string", Plain<SerializeEnsemble>,
     kStateful},
    {"BoostedTreesPredict",
     "tree_ensemble_handle: resource, bucketized_features: num_bucketized_features * int32 -> logits: float32; "
     "logits_dimension",
     PreparePredict, kStateful},
    {"BoostedTreesQuantileStreamResourceHandleOp", "-> resource: resource; container = '', shared_name = ''",
     PrepareOpenLoadable<Quantiles>, kOpensResource},
    {"IsBoostedTreesQuantileStreamResourceInitialized",
     "quantile_stream_resource_handle: resource -> is_initialized: bool", Plain<IsLoaded<Quantiles>>, kStateful},
    {"BoostedTreesCreateQuantileStreamResource",
     "quantile_stream_resource_handle: resource, epsilon: float32, num_streams: int64 ->; max_elements = 1099511627776",
     Plain<CreateQuantiles>, kStateful},
    {"BoostedTreesQuantileStreamResourceDeserialize",
     "quantile_stream_resource_handle: resource, bucket_boundaries: num_streams * float32 ->",
     Plain<DeserializeQuantiles>, kStateful},
    {"BoostedTreesQuantileStreamResourceGetBucketBoundaries",
     "quantile_stream_resource_handle: resource -> bucket_boundaries: num_features * float32", Plain<GetBoundaries>,
     kStateful},
    {"BoostedTreesBucketize",
     "float_values: num_features * float32, bucket_boundaries: num_features * float32 -> buckets: num_features * int32",
     Plain<Bucketize>},
};
const OpFamily kFamily(kForestFamily, kOps);

}  // namespace
}  // namespace plateau::core
