// Stages whose function makes a dataset of each element. The parallel forms give their deterministic order.
#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "ops/data/closure.h"
#include "ops/data/stage.h"

namespace plateau::core {
namespace {

// TensorFlow sizes an automatic parallel cycle for this many threads on each of its datasets.
constexpr int64_t kThreadsPerSlot = 3;

struct Cycle {
  int64_t length = 1;
  int64_t block = 1;
  // Then an error counts as an element of its block, and a dataset that could not be made as one with just that error.
  bool parallel = false;
};

// Takes a block of elements from each of a cycle of datasets in turn, and replaces those that have ended.
class Interleave {
 public:
  Interleave(Pull& pull, const SharedDataset& input, const Closure& function, const ElementSpec& spec, Cycle cycle)
      : input_(pull, input), function_(function), spec_(spec), cycle_(cycle), slots_(pull.account) {}

  bool operator()(Pull& pull, Element out) {
    while (!input_.ended() || taken_slots_ > 0) {
      if (at_ == std::ssize(slots_)) slots_.emplace_back();
      std::optional<Reader>& slot = slots_[at_];
      try {
        if (!slot) Refill(pull, slot);
        if (slot && slot->Next(pull, out)) {
          Count();
          return true;
        }
      } catch (const Error&) {
        if (!cycle_.parallel) throw;
        if (!slot) Occupy(slot, Reader());
        Count();
        throw;
      }
      taken_slots_ -= slot.has_value();
      slot.reset();
      Advance();
    }
    return false;
  }

 private:
  void Refill(Pull& pull, std::optional<Reader>& slot) {
    if (input_.ended()) return;
    const ScratchElement element(pull.workspace(), input_.width());
    if (input_.Next(pull, *element)) Occupy(slot, Reader(pull, function_.CallForDataset(pull.run, *element, spec_)));
  }

  void Occupy(std::optional<Reader>& slot, Reader reader) {
    slot = std::move(reader);
    ++taken_slots_;
  }

  void Count() {
    if (++in_block_ == cycle_.block) Advance();
  }

  void Advance() {
    in_block_ = 0;
    ++at_;
    if (at_ == cycle_.length || (input_.ended() && at_ == std::ssize(slots_))) at_ = 0;
  }

  Reader input_;
  const Closure& function_;
  const ElementSpec& spec_;
  const Cycle cycle_;
  ChargedVector<std::optional<Reader>> slots_;  // Grows up to the length of the cycle.
  int64_t at_ = 0;
  int64_t in_block_ = 0;
  int64_t taken_slots_ = 0;
};

// Not AvailableThreads: TensorFlow ignores a cgroup's quota.
int64_t SchedulableCpus() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0) return CPU_COUNT(&cpus);
  return std::max<int64_t>(sysconf(_SC_NPROCESSORS_ONLN), 1);
}

// Each of these reads the inputs from `first` on, which follow the captured ones.

Cycle FlatCycle(const KernelContext&, int) { return {}; }

// An automatic length depends on the machine, and so does the order of the elements.
Cycle SequentialCycle(const KernelContext& c, int first) {
  const int64_t length = TunableInput(c, first, "cycle_length");
  return {length == kAutotune ? SchedulableCpus() : length, InputAtLeast(c, first + 1, "block_length", 1)};
}

Cycle ParallelCycle(const KernelContext& c, int first) {
  const int last = c.input_count() - 1;
  if (last > first + 2) {
    TunableInput(c, first + 2, "buffer_output_elements");
    InputAtLeast(c, first + 3, "prefetch_input_elements", kAutotune);
  }
  const int64_t calls = TunableInput(c, last, "num_parallel_calls");
  Cycle cycle = SequentialCycle(c, first);
  if (c.Index(first, "cycle_length") == kAutotune) {
    cycle.length = calls == kAutotune ? DivideRoundingUp(cycle.length, kThreadsPerSlot) : std::min(calls, cycle.length);
  }
  if (calls > cycle.length)
    throw InvalidArgument("num_parallel_calls: expected at most the cycle_length {}, got {}", cycle.length, calls);
  cycle.parallel = true;
  return cycle;
}

Cycle LegacyParallelCycle(const KernelContext& c, int first) {
  InputAtLeast(c, c.input_count() - 2, "buffer_output_elements", 1);
  InputAtLeast(c, c.input_count() - 1, "prefetch_input_elements", 0);
  return {InputAtLeast(c, first, "cycle_length", 1), InputAtLeast(c, first + 1, "block_length", 1), true};
}

Kernel Interleaving(const Attrs& attrs, Cycle (*read_cycle)(const KernelContext&, int)) {
  return [read_cycle, spec = DeclaredSpec(attrs),
          site = ClosureSite(attrs, "f", 1).Returning({DType::kVariant})](KernelContext& c) {
    OutputDataset(c, {spec},
                  [spec, input = InputDataset(c), cycle = read_cycle(c, site.end()),
                   function = site.Bind(c)](Pull& pull) { return Interleave(pull, input, function, *spec, cycle); });
  };
}

template <Cycle (*kReadCycle)(const KernelContext&, int)>
Kernel Prepare(const Attrs& attrs) {
  return Interleaving(attrs, kReadCycle);
}

constexpr OpDef kOps[] = {
    {"FlatMapDataset",
     "input_dataset: variant, other_arguments: Targuments -> handle: variant; f, output_types, output_shapes, metadata "
     "= ''",
     Prepare<FlatCycle>, kStateful},
    {"InterleaveDataset",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64 -> handle: "
     "variant; f, output_types, output_shapes, metadata = ''",
     Prepare<SequentialCycle>, kStateful},
    {"ParallelInterleaveDatasetV2",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, "
     "num_parallel_calls: int64 -> handle: variant; f, output_types, output_shapes, sloppy = false, metadata = ''",
     Prepare<ParallelCycle>, kStateful},
    {"ParallelInterleaveDatasetV3",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, "
     "num_parallel_calls: int64 -> handle: variant; f, deterministic = 'default', output_types, output_shapes, "
     "metadata = ''",
     Prepare<ParallelCycle>, kStateful},
    {"ParallelInterleaveDatasetV4",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, "
     "buffer_output_elements: int64, prefetch_input_elements: int64, num_parallel_calls: int64 -> handle: variant; f, "
     "deterministic = 'default', output_types, output_shapes, metadata = ''",
     Prepare<ParallelCycle>, kStateful},
    {"ParallelInterleaveDataset",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, sloppy: bool, "
     "buffer_output_elements: int64, prefetch_input_elements: int64 -> handle: variant; f, output_types, "
     "output_shapes, metadata = ''",
     Prepare<LegacyParallelCycle>, kStateful},
    {"ExperimentalParallelInterleaveDataset",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, sloppy: bool, "
     "buffer_output_elements: int64, prefetch_input_elements: int64 -> handle: variant; f, output_types, output_shapes",
     Prepare<LegacyParallelCycle>, kStateful},
    {"LegacyParallelInterleaveDatasetV2",
     "input_dataset: variant, other_arguments: Targuments, cycle_length: int64, block_length: int64, "
     "buffer_output_elements: int64, prefetch_input_elements: int64 -> handle: variant; f, deterministic = 'default', "
     "output_types, output_shapes, metadata = ''",
     Prepare<LegacyParallelCycle>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
