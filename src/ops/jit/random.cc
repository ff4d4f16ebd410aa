// The stateless random ops as XLA computes them. Each has the signature of the op whose name follows `_Jit`.
#include <bit>
#include <cmath>
#include <limits>
#include <numbers>

#include "ops/array/variable_input.h"
#include "ops/jit/bits.h"
#include "ops/op.h"
#include "ops/random/source.h"
#include "ops/shape_rules.h"

namespace plateau::core::jit {
namespace {

using DrawnTypes = Join<FloatTypes, Types<Float16, BFloat16>>;
template <class T>
using Computed = std::conditional_t<sizeof(T) == 2, float, T>;

constexpr int64_t kNumberCost = 300;

// XLA takes only the low 32 bits of each number of a seed.
BitSource FromSeed(KernelContext& c, int input) {
  if (c.Input(input).shape() != Shape{2})
    throw InvalidArgument("seed: expected shape [2], got {}", c.Input(input).shape());
  const std::span<const int64_t> seed = c.Indices(input);
  Tensor halves = c.Temporary(DType::kInt64, {2});
  halves.MutableValues<int64_t>()[0] = static_cast<uint32_t>(seed[0]);
  halves.MutableValues<int64_t>()[1] = static_cast<uint32_t>(seed[1]);
  const Philox state = PhiloxFromSeed(halves);
  halves.Recycle(c.run().workspace);
  return {state};
}

bool IsThreeFry(int64_t algorithm) {
  if (algorithm < 1 || algorithm > 3) throw InvalidArgument("alg: expected 1, 2 or 3, got {}", algorithm);
  return algorithm == 2;
}

// The forms with a key and a counter have at least these four inputs, and a key of uint64.
bool HasKey(const KernelContext& c) { return c.input_count() >= 4 && c.Input(1).dtype() == DType::kUInt64; }

BitSource SourceOf(KernelContext& c) {
  if (!HasKey(c)) return FromSeed(c, 1);
  const auto key = c.Input(1, "key", 1).Values<uint64_t>(), counter = c.Input(2, "counter", 1).Values<uint64_t>();
  const bool is_three_fry = IsThreeFry(c.Index(3, "alg"));
  const size_t needed = is_three_fry ? 1 : 2;
  if (key.size() != 1) throw InvalidArgument("key: expected 1 element, got {}", key.size());
  if (counter.size() < needed)
    throw InvalidArgument("counter: expected at least {} elements, got {}", needed, counter.size());
  return {Philox(key[0], counter[0], is_three_fry ? 0 : counter[1]), is_three_fry};
}

std::vector<int64_t> DimsOfDraws(const Shape& shape) {
  std::vector<int64_t> dims(shape.rank());
  for (int axis = 0; axis < shape.rank(); ++axis) dims[axis] = shape[axis];
  return dims;
}

// In [0, 1). Only float16 takes the lowest bits.
template <class T>
Computed<T> Unit(uint64_t word) {
  if constexpr (sizeof(T) == 8) return static_cast<double>(word >> 12) * 0x1p-52;
  if constexpr (std::is_same_v<T, Float16>) return static_cast<float>(word & 0x3ff) * 0x1p-10F;
  return static_cast<float>(word >> 9) * 0x1p-23F;
}

// A bfloat16 is drawn as a float and cut off.
template <class T>
T Narrowed(Computed<T> value) {
  if constexpr (std::is_same_v<T, BFloat16>) value = std::bit_cast<float>(std::bit_cast<uint32_t>(value) & 0xffff0000);
  return static_cast<T>(value);
}

template <class T, class Convert>
void FillFromWords(KernelContext& c, const Convert& convert) {
  const Shape shape = c.ShapeInput(0, "shape");
  const BitSource source = SourceOf(c);
  const std::span<T> values = c.Output<T>(0, shape);
  if (values.empty()) return;
  const std::span<uint64_t> words = DrawWords(c, source, DimsOfDraws(shape), sizeof(T) == 8);
  c.run().ParallelFor(std::ssize(values), kNumberCost, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values[i] = convert(words[i]);
  });
}

Kernel PrepareUniform(const Attrs& attrs) {
  return ForTypes<DrawnTypes>(attrs.Type("dtype"), []<class T>(KernelContext& c) {
    FillFromWords<T>(c, [](uint64_t word) { return Narrowed<T>(Unit<T>(word)); });
  });
}

Kernel PrepareBits(const Attrs& attrs) {
  return ForTypes<IntegerTypes>(attrs.Type("dtype"), []<class T>(KernelContext& c) {
    FillFromWords<T>(c, [](uint64_t word) { return static_cast<T>(word); });
  });
}

Kernel PrepareIntegers(const Attrs& attrs) {
  return ForTypes<IntegerTypes>(attrs.Type("dtype"), []<class T>(KernelContext& c) {
    using Unsigned = std::make_unsigned_t<T>;
    const auto low = static_cast<Unsigned>(c.Scalar<T>(c.input_count() - 2, "minval"));
    const Unsigned range = static_cast<Unsigned>(c.Scalar<T>(c.input_count() - 1, "maxval")) - low;
    FillFromWords<T>(c, [&](uint64_t word) { return static_cast<T>(low + (range == 0 ? word : word % range)); });
  });
}

// By the Box-Muller transform. In float16 each step is rounded.
Kernel PrepareNormal(const Attrs& attrs) {
  return ForTypes<DrawnTypes>(attrs.Type("dtype"), []<class T>(KernelContext& c) {
    using Real = Computed<T>;
    using Step = std::conditional_t<std::is_same_v<T, Float16>, T, Real>;
    const auto rounded = [](Real value) { return static_cast<Real>(static_cast<Step>(value)); };
    const Shape shape = c.ShapeInput(0, "shape");
    const BitSource source = SourceOf(c);
    const std::span<T> values = c.Output<T>(0, shape);
    if (values.empty()) return;
    const Pairing pairing(DimsOfDraws(shape));
    const std::span<uint64_t> words = DrawWords(c, source, pairing.paired_dims, sizeof(T) == 8);
    c.run().ParallelFor(pairing.pairs(), kNumberCost, [&](int64_t begin, int64_t end) {
      for (int64_t pair = begin; pair < end; ++pair) {
        const int64_t first = 2 * pair - pair % pairing.inner;
        const Real radius = rounded(std::sqrt(-2 * rounded(std::log(std::max(Unit<T>(words[first]), rounded(1e-7F))))));
        const Real angle =
            rounded(rounded(static_cast<Real>(2 * std::numbers::pi)) * Unit<T>(words[first + pairing.inner]));
        pairing.Store(values, pair, Narrowed<T>(rounded(std::sin(angle)) * radius),
                      Narrowed<T>(rounded(std::cos(angle)) * radius));
      }
    });
  });
}

// The quantile of a normal distribution that ends at two standard deviations, by Newton's method.
double TruncatedQuantile(double share) {
  const double target = std::erf(std::numbers::sqrt2) * (2 * share - 1);
  double x = 0, step = 1;
  for (int i = 0; i < 20 && std::abs(step) > 1e-9; ++i) {
    step = (target - std::erf(x)) * std::exp(x * x) / (2 * std::numbers::inv_sqrtpi);
    x += step;
  }
  return std::clamp(x * std::numbers::sqrt2, -2.0, 2.0);
}

Kernel PrepareTruncatedNormal(const Attrs& attrs) {
  return ForTypes<Join<FloatTypes, Types<BFloat16>>>(attrs.Type("dtype"), []<class T>(KernelContext& c) {
    FillFromWords<T>(
        c, [](uint64_t word) { return Narrowed<T>(static_cast<Computed<T>>(TruncatedQuantile(Unit<T>(word)))); });
  });
}

// Each sample is the class whose logit is largest once Gumbel noise is added.
Kernel PrepareMultinomial(const Attrs& attrs) {
  return ForTypes<FloatTypes>(attrs.Type("T"), [dtype = attrs.Type("output_dtype")]<class T>(KernelContext& c) {
    const Tensor& logits = c.Input(0, "logits", 2);
    const int64_t rows = logits.shape()[0], classes = logits.shape()[1], samples = c.Index(1, "num_samples");
    if (samples < 0) throw InvalidArgument("num_samples: expected 0 or more, got {}", samples);
    if (classes == 0) throw InvalidArgument("logits: expected at least one class");
    const BitSource source = FromSeed(c, 2);
    const Shape noise = {rows, samples, classes};
    const std::span<int64_t> chosen = c.Scratch<int64_t>(noise.size() / classes);
    if (!chosen.empty()) {
      const std::span<uint64_t> words = DrawWords(c, source, DimsOfDraws(noise), sizeof(T) == 8);
      c.run().ParallelFor(std::ssize(chosen), kNumberCost * classes, [&](int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; ++i) {
          const int64_t row = i / samples, first = i * classes;
          T best = -std::numeric_limits<T>::infinity();
          chosen[i] = 0;
          for (int64_t k = 0; k < classes; ++k) {
            const T unit = std::max(Unit<T>(words[first + k]), std::numeric_limits<T>::min());
            const T score = logits.Values<T>()[row * classes + k] - std::log(-std::log(unit));
            if (score > best) best = score, chosen[i] = k;
          }
        }
      });
    }
    c.SetIndexOutput(0, dtype, {rows, samples}, chosen);
  });
}

void KeyAndCounter(KernelContext& c) {
  const Philox state = FromSeed(c, 0).state;
  c.Output<uint64_t>(0, {1})[0] = state.key();
  std::ranges::copy(std::array{state.counter_low(), state.counter_high()}, c.Output<uint64_t>(1, {2}).begin());
  if (c.output_count() > 2) c.Output<int32_t>(2, {})[0] = 1;  // Philox.
}

// A generator's state is its counter and then its key. ThreeFry's counter is one number, and Philox's two.
void ReadAndSkip(KernelContext& c) {
  const int64_t size = IsThreeFry(c.Index(1, "alg")) ? 2 : 3;
  const uint64_t blocks = c.Scalar<uint64_t>(2, "delta") * kBlocksPerOutput;
  const std::span<int64_t> before = c.ZeroOutput(0, DType::kInt64, {3}).MutableValues<int64_t>();
  VariableInput(c, DType::kInt64).Update([&](Tensor& value) {
    if (value.rank() != 1 || value.size() < size)
      throw InvalidArgument("state: expected a vector of {} or more, got {}", size, value);
    const std::span<int64_t> state = value.MutableValues<int64_t>();
    std::copy_n(state.begin(), size, before.begin());
    const Philox after = Philox(0, state[0], state[1]).After(blocks);
    state[0] = static_cast<int64_t>(after.counter_low());
    if (size == 3) state[1] = static_cast<int64_t>(after.counter_high());
  });
}

constexpr std::string_view kSeeded =
    "shape: T, seed: Tseed -> output: dtype; dtype = float32, T = int32, Tseed = int64";
constexpr std::string_view kKeyed =
    "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = float32, Tshape = int32";

constexpr OpDef kOps[] = {
    {"_JitStatelessRandomUniform", kSeeded, PrepareUniform, kPure, shapes::ListedBy<0>},
    {"_JitStatelessRandomUniformV2", kKeyed, PrepareUniform, kPure, shapes::ListedBy<0>},
    {"_JitStatelessRandomNormal", kSeeded, PrepareNormal, kPure, shapes::ListedBy<0>},
    {"_JitStatelessRandomNormalV2", kKeyed, PrepareNormal, kPure, shapes::ListedBy<0>},
    {"_JitStatelessTruncatedNormal", kSeeded, PrepareTruncatedNormal, kPure, shapes::ListedBy<0>},
    {"_JitStatelessTruncatedNormalV2", kKeyed, PrepareTruncatedNormal, kPure, shapes::ListedBy<0>},
    {"_JitStatelessRandomUniformInt",
     "shape: T, seed: Tseed, minval: dtype, maxval: dtype -> output: dtype; Tseed = int64", PrepareIntegers, kPure,
     shapes::ListedBy<0>},
    {"_JitStatelessRandomUniformIntV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: dtype, maxval: dtype -> output: dtype; Tshape = "
     "int32",
     PrepareIntegers, kPure, shapes::ListedBy<0>},
    {"_JitStatelessRandomUniformFullInt",
     "shape: T, seed: Tseed -> output: dtype; dtype = uint64, T = int32, Tseed = int64", PrepareBits, kPure,
     shapes::ListedBy<0>},
    {"_JitStatelessRandomUniformFullIntV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = uint64, Tshape = int32",
     PrepareBits, kPure, shapes::ListedBy<0>},
    {"_JitStatelessMultinomial",
     "logits: T, num_samples: int32, seed: Tseed -> output: output_dtype; Tseed = int64, output_dtype = int64",
     PrepareMultinomial, kPure, shapes::OfRanks<2>},
    {"_JitStatelessRandomGetKeyCounter", "seed: Tseed -> key: uint64, counter: uint64; Tseed = int64",
     Plain<KeyAndCounter>},
    {"_JitStatelessRandomGetKeyCounterAlg", "seed: Tseed -> key: uint64, counter: uint64, alg: int32; Tseed = int64",
     Plain<KeyAndCounter>},
    {"_JitRngReadAndSkip", "resource: resource, alg: int32, delta: uint64 -> value: int64", Plain<ReadAndSkip>,
     kStateful},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core::jit
