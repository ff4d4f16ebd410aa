// The `Quantized*` ops that clip levels, move them, or carry them into another range.
#include <algorithm>
#include <cmath>
#include <limits>

#include "base/quantized.h"
#include "ops/array/move.h"
#include "ops/quantized/level_range.h"
#include "ops/registry.h"
#include "simd/batches.h"

namespace plateau::core {
namespace {

using enum DType;
using StoredTypes = Types<uint8_t, int32_t>;

// Output 0 is `map` of each level of input 0.
template <class From, class To, class Map>
void MapLevels(KernelContext& c, DType dtype, const Map& map) {
  const From* from = LevelsOf<From>(c.Input(0)).data();
  const std::span<To> to = MutableLevelsOf<To>(c.Output(0, dtype, c.Input(0).shape()));
  c.run().ParallelFor(std::ssize(to), sizeof(From), [&](int64_t begin, int64_t end) {
    simd::FillInBatches(to.data() + begin, end - begin,
                        [map, first = from + begin](int64_t i) { return static_cast<To>(map(first[i])); });
  });
}

enum class Ceiling : uint8_t { kNone, kSix };

template <Ceiling kCeiling>
Kernel PrepareRelu(const Attrs& attrs) {
  const DType dtype = TypeAmong(attrs, "out_type", {TypeAmong(attrs, "Tinput", {kQUInt8, kQInt32})});
  return ForTypes<StoredTypes>(StorageOf(dtype), [dtype]<class T>(KernelContext& c) {
    const LevelRange range = LevelRange::Read(c, dtype, 1);
    const auto low = static_cast<T>(range.Level(0)),
               high = static_cast<T>(kCeiling == Ceiling::kNone ? range.highest() : range.Level(6));
    MapLevels<T, T>(c, dtype, [low, high](T level) {
      const T raised = level < low ? low : level;
      return raised > high ? high : raised;
    });
    range.Write(c);
  });
}

// What the levels of input 0 reach, and zero if that is lower.
LevelRange UsedRange(const KernelContext& c) {
  const LevelRange range = LevelRange::Read(c, kQInt32, 1);
  const std::span<const int32_t> levels = LevelsOf<int32_t>(c.Input(0));
  constexpr int kLanes = 8;  // So that the loop is vectorised.
  int32_t lows[kLanes], highs[kLanes];
  std::ranges::fill(lows, INT32_MAX);
  std::ranges::fill(highs, INT32_MIN);
  const auto note = [&](int lane, int32_t level) {
    lows[lane] = level < lows[lane] ? level : lows[lane];
    highs[lane] = level > highs[lane] ? level : highs[lane];
  };
  InPieces(std::ssize(levels), [&](int64_t i, int64_t end) {
    for (; i + kLanes <= end; i += kLanes) {
      for (int lane = 0; lane < kLanes; ++lane) note(lane, levels[i + lane]);
    }
    for (; i < end; ++i) note(0, levels[i]);
  });
  return {kQUInt8, std::min(0.0F, range.Value(std::ranges::min(lows))), range.Value(std::ranges::max(highs))};
}

// From 32 bits to quint8, in fixed point with 16 bits of fraction.
void OutputNarrowed(KernelContext& c, const LevelRange& to) {
  const LevelRange from = LevelRange::Read(c, kQInt32, 1);
  constexpr int kOne = 1 << 16;
  const float width = to.max - to.min;
  int64_t scale = 0, offset = kOne / 2;
  if (width != 0) {
    const float middle = (from.min + from.max) / 2;
    scale = Truncate<int64_t>(255.0 * kOne * (from.max - from.min) / width);
    offset = WrappingAdd(offset, WrappingSubtract(Truncate<int64_t>(middle * static_cast<float>(255.0 / width) * kOne),
                                                  Truncate<int64_t>(std::round(kOne * (to.min * 255.0) / width))));
  }
  MapLevels<int32_t, uint8_t>(c, kQUInt8, [scale, offset](int32_t level) {
    return std::clamp<int64_t>(WrappingAdd(WrappingMultiply(AsCast(level), scale) >> 32, offset) >> 16, 0, 255);
  });
  to.Write(c);
}

Kernel PrepareRequantize(const Attrs& attrs) {
  TypeAmong(attrs, "Tinput", {kQInt32});
  return [dtype = TypeAmong(attrs, "out_type", {kQUInt8, kQInt8})](KernelContext& c) {
    const LevelRange to = LevelRange::Read(c, dtype, 3);
    if (!(to.min <= 0 && to.max >= to.min))
      throw InvalidArgument("expected a requested range that starts at 0 or below, got {} to {}", to.min, to.max);
    if (dtype == kQUInt8) return OutputNarrowed(c, to);
    const FloatLevels wide(LevelRange::Read(c, kQInt32, 1)), narrow(to);
    MapLevels<int32_t, int8_t>(c, dtype, [&](int32_t level) { return narrow.Level(wide.Value(level)); });
    to.Write(c);
  };
}

Kernel PrepareShrink(const Attrs& attrs) {
  TypeAmong(attrs, "Tinput", {kQInt32});
  TypeAmong(attrs, "out_type", {kQUInt8});
  return [](KernelContext& c) { OutputNarrowed(c, UsedRange(c)); };
}

Kernel PrepareUsedRange(const Attrs& attrs) {
  TypeAmong(attrs, "Tinput", {kQInt32});
  return [](KernelContext& c) { UsedRange(c).Write(c, 0); };
}

Kernel PrepareReshape(const Attrs& attrs) {
  return [reshape = FindOp("Reshape")->prepare(attrs), dtype = attrs.Type("T")](KernelContext& c) {
    LevelRange::Read(c, dtype, 2).Write(c);
    reshape(c);
  };
}

Shape JoinedShape(const KernelContext& c, int count, int axis) {
  const Shape others = c.Input(1).shape().WithDim(axis, 0);
  int64_t length = 0;
  for (int i = 1; i <= count; ++i) {
    const Shape& shape = c.Input(i).shape();
    if (shape.rank() != others.rank() || shape.WithDim(axis, 0) != others)
      throw InvalidArgument("cannot join shapes {} and {} along axis {}", c.Input(1).shape(), shape, axis);
    length = CheckedAdd(length, shape[axis]);
  }
  return others.WithDim(axis, length);
}

Kernel PrepareConcat(const Attrs& attrs) {
  const DType dtype = TypeAmong(attrs, "T", {kQUInt8, kQInt32});
  return ForTypes<StoredTypes>(StorageOf(dtype), [dtype]<class T>(KernelContext& c) {
    const int count = c.input_count() / 3, axis = c.Scalar<int32_t>(0, "concat_dim");
    const auto range_of = [&](int i) { return LevelRange::Read(c, dtype, count + i, 2 * count + i); };
    if (count == 0) throw InvalidArgument("values: expected a tensor to join, got none");
    const Shape shape = JoinedShape(c, count, axis);
    LevelRange whole{dtype, 0, std::numeric_limits<float>::lowest()};
    for (int i = 1; i <= count; ++i)
      whole = {dtype, std::min(whole.min, range_of(i).min), std::max(whole.max, range_of(i).max)};
    if (dtype == kQInt32) {
      whole.max = std::max(-whole.min, std::abs(whole.max));
      whole.min = -whole.max;
    }
    whole.Write(c);
    Tensor& out = c.Output(0, dtype, shape);
    if (shape.size() == 0) return;
    const int64_t rows = shape.Product(0, axis), stride = shape.size() / rows;
    int64_t first = 0;
    for (int i = 1; i <= count; ++i) {
      const int64_t width = c.Input(i).size() / rows;
      if (width == 0) continue;
      CopyRows(c.Input(i), {0, width}, out, {first, stride}, rows, width);
      if (const LevelRange range = range_of(i); range.min != whole.min || range.max != whole.max) {
        const FloatLevels from(range), to(whole);
        for (const int64_t row : Paced(rows)) {
          for (T& level : Paced(MutableLevelsOf<T>(out).subspan(first + row * stride, width)))
            level = static_cast<T>(to.Level(from.Value(level)));
        }
      }
      first += width;
    }
  });
}

void ReshapeShape(ShapeContext& c) { FindOp("Reshape")->shapes(c); }

void ConcatShape(ShapeContext& c) {
  const int64_t axis = c.Integer(0);
  Dims dims = c.DimsOf(1);
  for (int i = 2; i <= c.input_count() / 3; ++i) {
    const int64_t length = Plus(At(dims, axis), At(c.DimsOf(i), axis));
    dims = Merged(With(dims, axis, length), With(c.DimsOf(i), axis, length));
  }
  c.Set(dims);
}

constexpr std::string_view kReluSignature =
    "features: Tinput, min_features: float32, max_features: float32 -> activations: out_type, min_activations: "
    "float32, max_activations: float32; out_type = quint8";

constexpr OpDef kOps[] = {
    {"QuantizedRelu", kReluSignature, PrepareRelu<Ceiling::kNone>, kPure, WithRange<shapes::Like<0>>},
    {"QuantizedRelu6", kReluSignature, PrepareRelu<Ceiling::kSix>, kPure, WithRange<shapes::Like<0>>},
    {"Requantize",
     "input: Tinput, input_min: float32, input_max: float32, requested_output_min: float32, requested_output_max: "
     "float32 -> output: out_type, output_min: float32, output_max: float32",
     PrepareRequantize, kPure, WithRange<shapes::Like<0>>},
    {"QuantizeDownAndShrinkRange",
     "input: Tinput, input_min: float32, input_max: float32 -> output: out_type, output_min: float32, output_max: "
     "float32",
     PrepareShrink, kPure, WithRange<shapes::Like<0>>},
    {"RequantizationRange",
     "input: Tinput, input_min: float32, input_max: float32 -> output_min: float32, output_max: float32",
     PrepareUsedRange, kPure, shapes::Scalars},
    {"QuantizedReshape",
     "tensor: T, shape: Tshape, input_min: float32, input_max: float32 -> output: T, output_min: float32, output_max: "
     "float32; Tshape = int32",
     PrepareReshape, kPure, WithRange<ReshapeShape>},
    {"QuantizedConcat",
     "concat_dim: int32, values: N * T, input_mins: N * float32, input_maxes: N * float32 -> output: T, output_min: "
     "float32, output_max: float32",
     PrepareConcat, kPure, WithRange<ConcatShape>},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
