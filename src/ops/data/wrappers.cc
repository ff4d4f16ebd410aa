// Ops that tell TensorFlow how to run a pipeline, and leave its elements as they are.
#include <algorithm>
#include <chrono>
#include <thread>

#include "ops/data/closure.h"
#include "ops/data/stage.h"

namespace plateau::core {
namespace {

void PassThrough(KernelContext& c) {
  InputDataset(c);
  c.SetOutput(0, c.TakeInput(0));
}

// A stage of its own, because TensorFlow fuses nothing across it.
void Separate(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  if (input->role() == Dataset::Role::kOther) return PassThrough(c);
  OutputDataset(c, {input->spec(), input->cardinality()}, [input](Pull& pull) {
    return [reader = Reader(pull, input)](Pull& pull, Element out) mutable { return reader.Next(pull, out); };
  });
}

void Prefetch(KernelContext& c) {
  if (InputAtLeast(c, 1, "buffer_size", kAutotune) == 0) return PassThrough(c);
  Separate(c);
}

void LimitThreads(KernelContext& c) {
  InputAtLeast(c, 1, "the number of threads", 0);
  PassThrough(c);
}

void AutoShard(KernelContext& c) {
  const int64_t workers = InputAtLeast(c, 1, "num_workers", 1), index = InputAtLeast(c, 2, "index", 0);
  if (index >= workers) throw InvalidArgument("index: expected a value in [0, {}), got {}", workers, index);
  if (workers > 1) throw Unimplemented("sharding automatically over {} workers is not supported: use shard", workers);
  PassThrough(c);
}

// The branches are ways to compute the same elements, so the first will do.
Kernel PrepareChooseBranch(const Attrs& attrs) {
  const std::vector<std::shared_ptr<const Function>> branches = attrs.Funcs("branches");
  const std::vector<int64_t> lengths = attrs.Ints("other_arguments_lengths");
  if (branches.empty() || lengths.size() != branches.size() || lengths[0] < 0 ||
      lengths[0] > std::ssize(attrs.Types("Targuments"))) {
    throw InvalidArgument("other_arguments_lengths: {} does not fit {} branches and their arguments",
                          ListToString(lengths), branches.size());
  }
  return [site = ClosureSite(branches[0], 3, static_cast<int>(lengths[0])).Returning({DType::kVariant})](
             KernelContext& c) {
    InputAtLeast(c, 1, "ratio_numerator", 1);
    InputAtLeast(c, 2, "ratio_denominator", 1);
    const Tensor input = c.Input(0);
    site.Bind(c).Call(c.run(), {}, {&input, 1}, {&c.SetOutput(0, Tensor()), 1});
  };
}

Kernel PrepareChooseFastest(const Attrs& attrs) {
  attrs.IntAtLeast("N", 2);
  return Plain<PassThrough>(attrs);
}

void Sleep(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  OutputDataset(c, {input->spec(), input->cardinality()},
                [input, micros = InputAtLeast(c, 1, "sleep_microseconds", 0)](Pull& pull) {
                  return [micros, reader = Reader(pull, input)](Pull& pull, Element out) mutable {
                    constexpr int64_t kNapMicros = 5000;
                    for (int64_t left = micros; left > 0; left -= kNapMicros) {
                      std::this_thread::sleep_for(std::chrono::microseconds(std::min(left, kNapMicros)));
                      CheckDeadline();
                    }
                    return reader.Next(pull, out);
                  };
                });
}

// Stands for a resource that its dataset makes for itself, or does without.
void EmptyHandle(KernelContext& c) { c.SetHandleOutput(0, DType::kResource, nullptr); }

// The last handle to a resource frees it.
void DeleteNothing(KernelContext&) {}

constexpr OpDef kOps[] = {
    {"PrefetchDataset",
     "input_dataset: variant, buffer_size: int64 -> handle: variant; output_types, output_shapes, slack_period = 0, "
     "legacy_autotune = true, buffer_size_min = 0, metadata = ''",
     Plain<Prefetch>, kStateful},
    {"OptionsDataset",
     "input_dataset: variant -> handle: variant; serialized_options, output_types, output_shapes, metadata = ''",
     Plain<PassThrough>, kStateful},
    {"ModelDataset",
     "input_dataset: variant -> handle: variant; algorithm = 0, cpu_budget = 0, ram_budget = 0, output_types, "
     "output_shapes",
     Plain<PassThrough>, kStateful},
    {"OptimizeDataset",
     "input_dataset: variant, optimizations: string -> handle: variant; output_types, output_shapes, "
     "optimization_configs = []",
     Plain<PassThrough>, kStateful},
    {"OptimizeDatasetV2",
     "input_dataset: variant, optimizations_enabled: string, optimizations_disabled: string, optimizations_default: "
     "string -> handle: variant; output_types, output_shapes, optimization_configs = []",
     Plain<PassThrough>, kStateful},
    {"FinalizeDataset",
     "input_dataset: variant -> handle: variant; has_captured_ref = false, output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"RewriteDataset", "input_dataset: variant, rewrite_name: string -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"NonSerializableDataset", "input_dataset: variant -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"ExperimentalNonSerializableDataset", "input_dataset: variant -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"LatencyStatsDataset", "input_dataset: variant, tag: string -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"ExperimentalLatencyStatsDataset",
     "input_dataset: variant, tag: string -> handle: variant; output_types, output_shapes", Plain<PassThrough>,
     kStateful},
    {"BytesProducedStatsDataset", "input_dataset: variant, tag: string -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"ExperimentalBytesProducedStatsDataset",
     "input_dataset: variant, tag: string -> handle: variant; output_types, output_shapes", Plain<PassThrough>,
     kStateful},
    {"ThreadPoolDataset",
     "input_dataset: variant, thread_pool: resource -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"ExperimentalThreadPoolDataset",
     "input_dataset: variant, thread_pool: resource -> handle: variant; output_types, output_shapes",
     Plain<PassThrough>, kStateful},
    {"WrapDatasetVariant", "input_handle: variant -> output_handle: variant", Plain<PassThrough>, kStateful},
    {"UnwrapDatasetVariant", "input_handle: variant -> output_handle: variant", Plain<PassThrough>, kStateful},
    {"MaxIntraOpParallelismDataset",
     "input_dataset: variant, max_intra_op_parallelism: int64 -> handle: variant; output_types, output_shapes",
     Plain<LimitThreads>, kStateful},
    {"ExperimentalMaxIntraOpParallelismDataset",
     "input_dataset: variant, max_intra_op_parallelism: int64 -> handle: variant; output_types, output_shapes",
     Plain<LimitThreads>, kStateful},
    {"PrivateThreadPoolDataset",
     "input_dataset: variant, num_threads: int64 -> handle: variant; output_types, output_shapes", Plain<LimitThreads>,
     kStateful},
    {"ExperimentalPrivateThreadPoolDataset",
     "input_dataset: variant, num_threads: int64 -> handle: variant; output_types, output_shapes", Plain<LimitThreads>,
     kStateful},
    {"AutoShardDataset",
     "input_dataset: variant, num_workers: int64, index: int64 -> handle: variant; auto_shard_policy = 0, "
     "output_types, output_shapes, num_replicas = 0",
     Plain<AutoShard>, kStateful},
    {"ExperimentalAutoShardDataset",
     "input_dataset: variant, num_workers: int64, index: int64 -> handle: variant; auto_shard_policy = 0, "
     "output_types, output_shapes",
     Plain<AutoShard>, kStateful},
    {"ChooseFastestDataset",
     "input_datasets: N * variant -> handle: variant; num_experiments, output_types, output_shapes",
     PrepareChooseFastest, kStateful},
    {"ExperimentalChooseFastestDataset",
     "input_datasets: N * variant -> handle: variant; num_experiments, output_types, output_shapes",
     PrepareChooseFastest, kStateful},
    {"ChooseFastestBranchDataset",
     "input_dataset: variant, ratio_numerator: int64, ratio_denominator: int64, other_arguments: Targuments -> handle: "
     "variant; num_elements_per_branch, branches, other_arguments_lengths, output_types, output_shapes",
     PrepareChooseBranch, kStateful},
    {"SleepDataset",
     "input_dataset: variant, sleep_microseconds: int64 -> handle: variant; output_types, output_shapes", Plain<Sleep>,
     kStateful},
    {"ExperimentalSleepDataset",
     "input_dataset: variant, sleep_microseconds: int64 -> handle: variant; output_types, output_shapes", Plain<Sleep>,
     kStateful},
    {"DummyMemoryCache", "-> handle: resource", Plain<EmptyHandle>, kStateful},
    {"DummySeedGenerator", "-> handle: resource", Plain<EmptyHandle>, kStateful},
    {"ThreadPoolHandle",
     "-> handle: resource; num_threads, max_intra_op_parallelism = 1, display_name, container = '', shared_name = ''",
     Plain<EmptyHandle>, kStateful},
    {"ExperimentalThreadPoolHandle",
     "-> handle: resource; num_threads, max_intra_op_parallelism = 1, display_name, container = '', shared_name = ''",
     Plain<EmptyHandle>, kStateful},
    {"DeleteMemoryCache", "handle: resource, deleter: variant ->", Plain<DeleteNothing>, kStateful},
    {"DeleteSeedGenerator", "handle: resource, deleter: variant ->", Plain<DeleteNothing>, kStateful},
    {"DeleteRandomSeedGenerator", "handle: resource, deleter: variant ->", Plain<DeleteNothing>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
