// Stages that draw random numbers. With a seed they draw the ones that TensorFlow does.
#include <algorithm>
#include <bit>

#include "base/mutex.h"
#include "ops/data/element_queue.h"
#include "ops/data/shared_stages.h"
#include "ops/data/stage.h"
#include "ops/random/philox.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

// Gives each pass over a dataset its stream of numbers. Safe on any thread.
class SeedGenerator final : public Object {
 public:
  static constexpr std::string_view kKind = "seed generator";

  // The seeds are the inputs `first` and the next. Two zeros ask for fresh ones.
  SeedGenerator(const KernelContext& c, int first, bool varies, bool is_shared)
      : charge_(c.run().AccountFor(Use::kIterators), sizeof(SeedGenerator)), varies_(varies), is_shared_(is_shared) {
    const int64_t seed = c.Index(first, "seed"), seed2 = c.Index(first + 1, "seed2");
    words_ = PhiloxWords(seed == 0 && seed2 == 0 ? Philox(FreshSeed(), FreshSeed()) : Philox(seed, seed2));
  }

  std::string_view kind() const override { return kKind; }

  PhiloxWords NextStream(const Pull& pull) {
    if (!varies_) return words_;
    const std::lock_guard lock(mutex_);
    PhiloxWords& words = is_shared_ ? words_ : CopyFor(pull.run.resources);
    const uint32_t seed = words.Next();
    return PhiloxWords(Philox(seed, words.Next()));
  }

 private:
  // Stands for a branch of a pass, and ends with it.
  struct Mark final : Object {
    static constexpr std::string_view kKind = "mark";
    std::string_view kind() const override { return kKind; }
  };
  using Copy = std::pair<std::weak_ptr<Mark>, PhiloxWords>;

  PhiloxWords& CopyFor(ResourceContainer& scope) {
    const auto mark = scope.FindOrCreateInScope<Mark>(Mark::kKind, [] { return std::make_shared<Mark>(); });
    std::erase_if(copies_, [](const Copy& copy) { return copy.first.expired(); });
    const auto found = std::ranges::find(copies_, mark, [](const Copy& copy) { return copy.first.lock(); });
    return found != copies_.end() ? found->second : copies_.emplace_back(mark, words_).second;
  }

  const Charge charge_;
  const bool varies_;
  // TensorFlow's later ops hand a generator on to each copy of their dataset. The earlier ones start each anew.
  const bool is_shared_;
  Mutex mutex_;
  PhiloxWords words_;
  ChargedVector<Copy> copies_{charge_.account()};
};

// The generator that is the last input, if it is one. Otherwise the dataset's own.
std::shared_ptr<SeedGenerator> GeneratorOf(const KernelContext& c, int first_seed, bool varies) {
  const int last = c.input_count() - 1;
  const bool takes_generator = c.Input(last).dtype() == DType::kResource;
  if (takes_generator && (first_seed == last || c.Scalar<Handle>(last, "seed_generator"))) {
    return c.Input(last).Share<SeedGenerator>();
  }
  return std::make_shared<SeedGenerator>(c, first_seed, varies, takes_generator);
}

void MakeGenerator(KernelContext& c) {
  const bool varies = c.input_count() < 3 || c.Scalar<bool>(2, "reshuffle");
  c.SetHandleOutput(0, DType::kResource, std::make_shared<SeedGenerator>(c, 0, varies, true));
  c.SetHandleOutput(1, DType::kVariant, nullptr);
}

std::shared_ptr<Dataset> Shuffle(KernelContext& c, bool reshuffles) {
  const SharedDataset input = InputDataset(c);
  const int64_t size = c.Index(1, "buffer_size") == kUnknownCount ? INT64_MAX : InputAtLeast(c, 1, "buffer_size", 1);
  return MakeDataset(c, {input->spec(), input->cardinality(), Dataset::Role::kShuffle},
                     [input, size, generator = GeneratorOf(c, 2, reshuffles)](Pull& pull) {
                       return [size, words = generator->NextStream(pull), reader = Reader(pull, input),
                               buffer = ElementQueue(pull.account, input->width())](Pull& pull, Element out) mutable {
                         while (buffer.size() < size && buffer.StoreNext(pull, reader)) {
                         }
                         if (buffer.empty()) return false;
                         // The oldest element takes the place of the chosen one.
                         const int64_t chosen = words.Next() % buffer.size();
                         MoveElement(pull.workspace(), buffer[chosen], out);
                         if (chosen > 0) MoveElement(pull.workspace(), buffer[0], buffer[chosen]);
                         buffer.Drop(pull.workspace(), 1);
                         return true;
                       };
                     });
}

Kernel PrepareShuffle(const Attrs& attrs) {
  return [reshuffles = !attrs.Has("reshuffle_each_iteration") || attrs.Bool("reshuffle_each_iteration")](
             KernelContext& c) { c.SetHandleOutput(0, DType::kVariant, Shuffle(c, reshuffles)); };
}

Kernel PrepareShuffleAndRepeat(const Attrs& attrs) {
  return [reshuffles = attrs.Bool("reshuffle_each_iteration")](KernelContext& c) {
    c.SetHandleOutput(0, DType::kVariant, Repeat(c, Shuffle(c, reshuffles), TunableInput(c, 4, "count")));
  };
}

Kernel PrepareRandom(const Attrs& attrs) {
  const bool varies = attrs.Has("rerandomize_each_iteration") && attrs.Bool("rerandomize_each_iteration");
  return [varies, spec = SingleSpec(DType::kInt64, PartialShape(Shape()))](KernelContext& c) {
    OutputDataset(c, {spec, kInfinite}, [generator = GeneratorOf(c, 0, varies)](Pull& pull) {
      return [words = generator->NextStream(pull)](Pull& pull, Element out) mutable {
        SetScalar(pull.workspace(), int64_t{words.Next()}, out[0]);
        return true;
      };
    });
  };
}

// In [0, 1), from the low 23 bits.
float UnitFloat(uint32_t bits) { return std::bit_cast<float>(0x3f800000 | (bits & 0x7fffff)) - 1; }

void Sample(KernelContext& c) {
  const SharedDataset input = InputDataset(c);
  OutputDataset(
      c, {input->spec()}, [input, rate = c.Scalar<float>(1, "rate"), generator = GeneratorOf(c, 2, false)](Pull& pull) {
        return
            [rate, words = generator->NextStream(pull), reader = Reader(pull, input)](Pull& pull, Element out) mutable {
              while (reader.Next(pull, out)) {
                if (UnitFloat(words.Next()) < rate) return true;
              }
              return false;
            };
      });
}

constexpr OpDef kOps[] = {
    {"ShuffleDataset",
     "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64 -> handle: variant; "
     "reshuffle_each_iteration = true, output_types, output_shapes, metadata = ''",
     PrepareShuffle, kStateful},
    {"ShuffleDatasetV2",
     "input_dataset: variant, buffer_size: int64, seed_generator: resource -> handle: variant; output_types, "
     "output_shapes, metadata = ''",
     PrepareShuffle, kStateful},
    {"ShuffleDatasetV3",
     "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64, seed_generator: resource -> handle: "
     "variant; reshuffle_each_iteration = true, output_types, output_shapes, metadata = ''",
     PrepareShuffle, kStateful},
    {"ShuffleAndRepeatDataset",
     "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64, count: int64 -> handle: variant; "
     "output_types, output_shapes, reshuffle_each_iteration = true, metadata = ''",
     PrepareShuffleAndRepeat, kStateful},
    {"ShuffleAndRepeatDatasetV2",
     "input_dataset: variant, buffer_size: int64, seed: int64, seed2: int64, count: int64, seed_generator: resource -> "
     "handle: variant; reshuffle_each_iteration = true, output_types, output_shapes, metadata = ''",
     PrepareShuffleAndRepeat, kStateful},
    {"RandomDataset", "seed: int64, seed2: int64 -> handle: variant; output_types, output_shapes, metadata = ''",
     PrepareRandom, kStateful},
    {"ExperimentalRandomDataset", "seed: int64, seed2: int64 -> handle: variant; output_types, output_shapes",
     PrepareRandom, kStateful},
    {"RandomDatasetV2",
     "seed: int64, seed2: int64, seed_generator: resource -> handle: variant; rerandomize_each_iteration = false, "
     "output_types, output_shapes, metadata = ''",
     PrepareRandom, kStateful},
    {"SamplingDataset",
     "input_dataset: variant, rate: float32, seed: int64, seed2: int64 -> handle: variant; output_types, output_shapes",
     Plain<Sample>, kStateful},
    {"AnonymousSeedGenerator", "seed: int64, seed2: int64, reshuffle: bool -> handle: resource, deleter: variant",
     Plain<MakeGenerator>, kStateful},
    {"AnonymousRandomSeedGenerator", "seed: int64, seed2: int64 -> handle: resource, deleter: variant",
     Plain<MakeGenerator>, kStateful},
};
const OpFamily kFamily(kDataFamily, kOps);

}  // namespace
}  // namespace plateau::core
