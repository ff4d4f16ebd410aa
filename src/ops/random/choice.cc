// Shuffling, and choosing among categories.
#include <numeric>

#include "ops/op.h"
#include "ops/random/draws.h"
#include "ops/random/source.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using enum Seeding;

Kernel PrepareShuffle(const Attrs&, const RandomSource& source) {
  return [source](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int64_t rows = input.size() > 1 ? input.dim(0) : 1;
    PhiloxWords words(source.Reserve(c, DivideRoundingUp(rows - 1, 4)));
    if (rows == 1) {
      c.SetOutput(0, c.TakeInput(0));
      return;
    }
    const std::span<int64_t> order = c.Scratch<int64_t>(rows);
    PacedIota(order.begin(), order.end(), 0);
    Tensor& output = c.Output(0, input.dtype(), input.shape());
    const int64_t width = input.size() / rows;
    for (const int64_t i : Paced(rows)) {
      std::swap(order[i], order[i + words.Next() % (rows - i)]);
      CopyElements(input, order[i] * width, output, i * width, width);
    }
  };
}

// The running sums of the exponentials. A logit that is not finite has no chance.
template <class T>
void Accumulate(std::span<const T> logits, std::span<double> sums) {
  T largest = std::numeric_limits<T>::lowest();
  for (const T logit : Paced(logits)) {
    if (std::isfinite(logit)) largest = std::max(largest, logit);
  }
  double sum = 0;
  for (const size_t i : Paced(logits.size())) {
    if (std::isfinite(logits[i])) sum += std::exp(static_cast<double>(logits[i]) - largest);
    sums[i] = sum;
  }
}

// TensorFlow's numbers depend on how it shares rows among threads. These are the ones that it draws on one thread.
// As there, a row without a finite logit gives the number of classes.
template <class T>
void Multinomial(KernelContext& c, DType dtype, Callback<Philox(uint64_t blocks)> reserve) {
  const Tensor& logits = c.Input(0, "logits", 2);
  const int64_t rows = logits.dim(0), classes = logits.dim(1), count = c.Index(1, "num_samples");
  if (count < 0) throw InvalidArgument("num_samples: expected 0 or more, got {}", count);
  if (classes == 0) throw InvalidArgument("logits: expected at least one class, got shape {}", logits.shape());
  const Shape shape = {rows, count};
  const std::span<int64_t> choices = c.Scratch<int64_t>(shape.size());
  const Philox start = reserve(kBlocksPerOutput * rows * DivideRoundingUp(count, 4) * 8);
  if (!choices.empty()) {
    const std::span<double> sums = c.Scratch<double>(classes);
    PhiloxWords words(start);
    for (const int64_t row : Paced(rows)) {
      CheckDeadline();
      Accumulate(logits.Values<T>().subspan(row * classes, classes), sums);
      for (int64_t& choice : Paced(choices.subspan(row * count, count))) {
        const uint32_t high = words.Next(), low = words.Next();
        choice = std::ranges::upper_bound(sums, UnitDouble(high, low) * sums.back()) - sums.begin();
      }
    }
  }
  c.SetIndexOutput(0, dtype, shape, choices);
}

Kernel PrepareMultinomial(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [source, dtype = attrs.Type("output_dtype")]<class T>(KernelContext& c) {
    Multinomial<T>(c, dtype, [&](uint64_t blocks) { return source.Reserve(c, blocks); });
  });
}

Kernel PrepareStatelessMultinomial(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [dtype = attrs.Type("output_dtype")]<class T>(KernelContext& c) {
    Multinomial<T>(c, dtype, [&](uint64_t) { return PhiloxFromSeed(c.Input(2)); });
  });
}

void MultinomialShape(ShapeContext& c) { c.Set({c.DimsOf(0, 2)[0], c.Length(1)}); }

constexpr OpDef kOps[] = {
    {"RandomShuffle", "value: T -> output: T; seed = 0, seed2 = 0", Seeded<kAttributes, PrepareShuffle>, kStateful,
     shapes::Like<0>},
    {"StatelessShuffle", "value: T, key: uint64, counter: uint64, alg: int32 -> output: T",
     Seeded<kKeyCounter, PrepareShuffle>, kPure, shapes::Like<0>},
    {"Multinomial", "logits: T, num_samples: int32 -> output: output_dtype; seed = 0, seed2 = 0, output_dtype = int64",
     Seeded<kAttributes, PrepareMultinomial>, kStateful | kWidensHalves, MultinomialShape},
    {"StatelessMultinomial",
     "logits: T, num_samples: int32, seed: Tseed -> output: output_dtype; Tseed = int64, output_dtype = int64",
     PrepareStatelessMultinomial, kWidensHalves, MultinomialShape},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core
