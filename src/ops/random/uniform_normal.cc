// Uniform and normal numbers. Each group of results has its own place in the stream, so threads change nothing.
#include "ops/op.h"
#include "ops/random/draws.h"
#include "ops/random/source.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using enum Seeding;

using AllFloatTypes = Join<FloatTypes, Types<Float16, BFloat16>>;

// Halves are drawn as floats.
template <class T>
using Drawn = std::conditional_t<sizeof(T) == 2, float, T>;

constexpr int64_t kUniformCost = 40;
constexpr int64_t kNormalCost = 300;

// `draw(philox)` gives one group of results. The groups start `stride` blocks apart.
template <class T, class Draw>
void FillGroups(KernelContext& c, const RandomSource& source, uint64_t stride, int64_t cost, const Draw& draw) {
  const std::span<T> values = c.Output<T>(0, source.OutputShape(c));
  const Philox start = source.Reserve(c, values.size() * kBlocksPerOutput);
  constexpr int64_t kWidth = std::tuple_size_v<Draws<Drawn<T>>>;
  c.run().ParallelFor(DivideRoundingUp(std::ssize(values), kWidth), cost, [&](int64_t begin, int64_t end) {
    for (int64_t group = begin; group < end; ++group) {
      Philox philox = start.After(group * stride);
      const auto draws = draw(philox);
      const int64_t count = std::min(kWidth, std::ssize(values) - group * kWidth);
      for (int64_t i = 0; i < count; ++i) values[group * kWidth + i] = static_cast<T>(draws[i]);
    }
  });
}

// A half takes only as many bits as its mantissa holds, since rounding a float could give 1.
template <int kBits>
Draws<float> DrawCoarseUniform(Philox& philox) {
  Draws<float> draws;
  std::ranges::transform(philox.Next(), draws.begin(), [](uint32_t bits) { return UnitFloat(bits << (23 - kBits)); });
  return draws;
}

Kernel PrepareUniform(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<AllFloatTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    FillGroups<T>(c, source, 1, kUniformCost, [](Philox& philox) {
      if constexpr (sizeof(T) == 2) {
        return DrawCoarseUniform<(std::is_same_v<T, Float16> ? 10 : 7)>(philox);
      } else {
        return DrawUniform<T>(philox);
      }
    });
  });
}

Kernel PrepareNormal(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<AllFloatTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    FillGroups<T>(c, source, 1, kNormalCost, DrawNormal<Drawn<T>>);
  });
}

// Within two standard deviations.
template <class T>
Draws<T> DrawTruncatedNormal(Philox& philox) {
  Draws<T> kept;
  for (size_t count = 0; count < kept.size();) {
    for (const T value : DrawNormal<T>(philox)) {
      if (std::abs(value) < 2 && count < kept.size()) kept[count++] = value;
    }
  }
  return kept;
}

Kernel PrepareTruncatedNormal(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<AllFloatTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    constexpr uint64_t kStride = kBlocksPerOutput / sizeof(Drawn<T>) * sizeof(uint32_t);
    FillGroups<T>(c, source, kStride, kNormalCost, DrawTruncatedNormal<Drawn<T>>);
  });
}

template <class Unsigned>
Draws<Unsigned> DrawBits(Philox& philox) {
  const Philox::Block bits = philox.Next();
  if constexpr (sizeof(Unsigned) == 4) {
    return bits;
  } else {
    return {uint64_t{bits[1]} << 32 | bits[0], uint64_t{bits[3]} << 32 | bits[2]};
  }
}

Kernel PrepareBits(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<IntegerTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    FillGroups<T>(c, source, 1, kUniformCost, DrawBits<std::make_unsigned_t<T>>);
  });
}

Kernel PrepareIntegers(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<IndexTypes>(attrs.Type(attrs.Has("Tout") ? "Tout" : "dtype"), [source]<class T>(KernelContext& c) {
    using Unsigned = std::make_unsigned_t<T>;
    const T low = c.Scalar<T>(source.first_parameter(), "minval"),
            high = c.Scalar<T>(source.first_parameter() + 1, "maxval");
    if (low >= high && source.OutputShape(c).size() > 0)
      throw InvalidArgument("expected minval below maxval, got {} and {}", low, high);
    const auto range = static_cast<Unsigned>(WrappingSubtract(high, low));
    FillGroups<T>(c, source, 1, kUniformCost, [&](Philox& philox) {
      Draws<Unsigned> draws = DrawBits<Unsigned>(philox);
      for (Unsigned& value : draws) value = static_cast<Unsigned>(low) + value % range;
      return draws;
    });
  });
}

constexpr OpDef kOps[] = {
    {"RandomUniform", "shape: T -> output: dtype; seed = 0, seed2 = 0", Seeded<kAttributes, PrepareUniform>, kStateful,
     shapes::ListedBy<0>},
    {"StatelessRandomUniform", "shape: T, seed: Tseed -> output: dtype; dtype = float32, T = int32, Tseed = int64",
     Seeded<kSeed, PrepareUniform>, kPure, shapes::ListedBy<0>},
    {"StatelessRandomUniformV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = float32, Tshape = int32",
     Seeded<kKeyCounter, PrepareUniform>, kPure, shapes::ListedBy<0>},
    {"StatefulUniform",
     "resource: resource, algorithm: int64, shape: shape_dtype -> output: dtype; dtype = float32, shape_dtype = int64",
     Seeded<kGenerator, PrepareUniform>, kStateful, shapes::ListedBy<2>},
    {"RandomStandardNormal", "shape: T -> output: dtype; seed = 0, seed2 = 0", Seeded<kAttributes, PrepareNormal>,
     kStateful, shapes::ListedBy<0>},
    {"StatelessRandomNormal", "shape: T, seed: Tseed -> output: dtype; dtype = float32, T = int32, Tseed = int64",
     Seeded<kSeed, PrepareNormal>, kPure, shapes::ListedBy<0>},
    {"StatelessRandomNormalV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = float32, Tshape = int32",
     Seeded<kKeyCounter, PrepareNormal>, kPure, shapes::ListedBy<0>},
    {"StatefulStandardNormalV2",
     "resource: resource, algorithm: int64, shape: shape_dtype -> output: dtype; dtype = float32, shape_dtype = int64",
     Seeded<kGenerator, PrepareNormal>, kStateful, shapes::ListedBy<2>},
    {"TruncatedNormal", "shape: T -> output: dtype; seed = 0, seed2 = 0", Seeded<kAttributes, PrepareTruncatedNormal>,
     kStateful, shapes::ListedBy<0>},
    {"StatelessTruncatedNormal", "shape: T, seed: Tseed -> output: dtype; dtype = float32, T = int32, Tseed = int64",
     Seeded<kSeed, PrepareTruncatedNormal>, kPure, shapes::ListedBy<0>},
    {"StatelessTruncatedNormalV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = float32, Tshape = int32",
     Seeded<kKeyCounter, PrepareTruncatedNormal>, kPure, shapes::ListedBy<0>},
    {"StatefulTruncatedNormal",
     "resource: resource, algorithm: int64, shape: shape_dtype -> output: dtype; dtype = float32, shape_dtype = int64",
     Seeded<kGenerator, PrepareTruncatedNormal>, kStateful, shapes::ListedBy<2>},
    {"RandomUniformInt", "shape: T, minval: Tout, maxval: Tout -> output: Tout; seed = 0, seed2 = 0",
     Seeded<kAttributes, PrepareIntegers>, kStateful, shapes::ListedBy<0>},
    {"StatelessRandomUniformInt", "shape: T, seed: Tseed, minval: dtype, maxval: dtype -> output: dtype; Tseed = int64",
     Seeded<kSeed, PrepareIntegers>, kPure, shapes::ListedBy<0>},
    {"StatelessRandomUniformIntV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32, minval: dtype, maxval: dtype -> output: dtype; Tshape = "
     "int32",
     Seeded<kKeyCounter, PrepareIntegers>, kPure, shapes::ListedBy<0>},
    {"StatefulUniformInt",
     "resource: resource, algorithm: int64, shape: shape_dtype, minval: dtype, maxval: dtype -> output: dtype; dtype = "
     "int64, shape_dtype = int64",
     Seeded<kGenerator, PrepareIntegers>, kStateful, shapes::ListedBy<2>},
    {"NonDeterministicInts", "shape: shape_dtype -> output: dtype; dtype = int64, shape_dtype = int64",
     Seeded<kAttributes, PrepareBits>, kStateful, shapes::ListedBy<0>},
    {"StatelessRandomUniformFullInt",
     "shape: T, seed: Tseed -> output: dtype; dtype = uint64, T = int32, Tseed = int64", Seeded<kSeed, PrepareBits>,
     kPure, shapes::ListedBy<0>},
    {"StatelessRandomUniformFullIntV2",
     "shape: Tshape, key: uint64, counter: uint64, alg: int32 -> output: dtype; dtype = uint64, Tshape = int32",
     Seeded<kKeyCounter, PrepareBits>, kPure, shapes::ListedBy<0>},
    {"StatefulUniformFullInt",
     "resource: resource, algorithm: int64, shape: shape_dtype -> output: dtype; dtype = uint64, shape_dtype = int64",
     Seeded<kGenerator, PrepareBits>, kStateful, shapes::ListedBy<2>},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core
