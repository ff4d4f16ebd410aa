// Stages that make one element from each.
#include "ops/data/shared_stages.h"
#include "ops/data/stage.h"

namespace plateau::core {
namespace {

Kernel PrepareMap(const Attrs& attrs) {
  SharedSpec spec = DeclaredSpec(attrs);
  return [spec, site = ClosureSite(attrs, "f", 1).Returning(spec->dtypes),
          preserves = attrs.Bool("preserve_cardinality")](KernelContext& c) {
    if (site.end() < c.input_count()) TunableInput(c, site.end(), "num_parallel_calls");
    c.SetHandleOutput(0, DType::kVariant, Map(c, InputDataset(c), site.Bind(c), spec, preserves));
  };
}

// The function takes the state and an element, and returns the next state and an element.
class Scan {
 public:
  Scan(Pull& pull, const SharedDataset& input, std::span<const Tensor> state, const Closure& function, bool preserves)
      : reader_(pull, input),
        state_(state.begin(), state.end(), pull.account),
        function_(function),
        preserves_(preserves) {}

  bool operator()(Pull& pull, Element out) {
    const size_t width = state_.size();
    const ScratchElement arguments(pull.workspace(), width + reader_.width());
    if (!reader_.Next(pull, (*arguments).subspan(width))) return false;
    // Shared, not moved, so that the state survives an error.
    ShareElement(pull.workspace(), state_, (*arguments).first(width));
    const ScratchElement results(pull.workspace(), width + out.size());
    if (!function_.CallOrEnd(pull.run, {*arguments}, *results, preserves_)) return false;
    for (size_t i = 0; i < width; ++i) results[i] = Hold(pull.account, std::move(results[i]));
    MoveElement(pull.workspace(), (*results).first(width), state_);
    MoveElement(pull.workspace(), (*results).subspan(width), out);
    return true;
  }

 private:
  Reader reader_;
  ChargedVector<Tensor> state_;
  const Closure& function_;
  bool preserves_;
};

Kernel PrepareScan(const Attrs& attrs) {
  SharedSpec spec = DeclaredSpec(attrs);
  std::vector<DType> results = attrs.Types("Tstate");
  const int width = static_cast<int>(results.size());
  results.insert(results.end(), spec->dtypes.begin(), spec->dtypes.end());
  return [spec, width, site = ClosureSite(attrs, "f", 1 + width).Returning(results),
          preserves = attrs.Bool("preserve_cardinality")](KernelContext& c) {
    const SharedDataset input = InputDataset(c);
    OutputDataset(c, {spec, preserves ? input->cardinality() : kUnknownCount},
                  [input, preserves, state = HoldInputs(c, 1, width), function = site.Bind(c)](Pull& pull) {
                    return Scan(pull, input, state, function, preserves);
                  });
  };
}

constexpr OpDef kOps[] = {
    {"MapDataset",
     "input_dataset: variant, other_arguments: Targuments -> handle: variant; f, output_types, output_shapes, "
     "use_inter_op_parallelism = true, preserve_cardinality = false, force_synchronous = false, metadata = ''",
     PrepareMap, kStateful},
    {"ParallelMapDataset",
     "input_dataset: variant, other_arguments: Targuments, num_parallel_calls: int32 -> handle: variant; f, "
     "output_types, output_shapes, use_inter_op_parallelism = true, sloppy = false, preserve_cardinality = false, "
     "metadata = ''",
     PrepareMap, kStateful},
    {"ParallelMapDatasetV2",
     "input_dataset: variant, other_arguments: Targuments, num_parallel_calls: int64 -> handle: variant; f, "
     "output_types, output_shapes, use_inter_op_parallelism = true, deterministic = 'default', preserve_cardinality = "
     "false, use_unbounded_threadpool = false, metadata = ''",
     PrepareMap, kStateful},
    {"ScanDataset",
     "input_dataset: variant, initial_state: Tstate, other_arguments: Targuments -> handle: variant; f, output_types, "
     "output_shapes, preserve_cardinality = false, use_default_device = true, metadata = ''",
     PrepareScan, kStateful},
    {"ExperimentalScanDataset",
     "input_dataset: variant, initial_state: Tstate, other_arguments: Targuments -> handle: variant; f, output_types, "
     "output_shapes, preserve_cardinality = false",
     PrepareScan, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace

std::shared_ptr<Dataset> Map(KernelContext& c, SharedDataset input, Closure function, SharedSpec spec,
                             bool preserves_cardinality) {
  Dataset::Outline outline{std::move(spec), preserves_cardinality ? input->cardinality() : kUnknownCount,
                           Dataset::Role::kMap};
  return MakeDataset(
      c, std::move(outline),
      [input = std::move(input), function = std::move(function), preserves_cardinality](Pull& pull) {
        return [&function, preserves_cardinality, reader = Reader(pull, input)](Pull& pull, Element out) mutable {
          const ScratchElement element(pull.workspace(), reader.width());
          return reader.Next(pull, *element) && function.CallOrEnd(pull.run, {*element}, out, preserves_cardinality);
        };
      });
}

}  // namespace plateau::core
