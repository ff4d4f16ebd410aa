// The `Quantized*` ops that turn levels of one byte into levels of 32 bits: sums, products and convolutions.
#include <algorithm>
#include <array>
#include <cmath>

#include "ops/math/broadcast.h"
#include "ops/nn/window.h"
#include "ops/nn/window_shapes.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/level_range.h"

namespace plateau::core {
namespace {

using enum DType;

// What each of the 256 bytes becomes.
using LevelTable = std::array<int32_t, 256>;

LevelTable Tabulate(DType dtype, Callback<int32_t(int level)> map) {
  LevelTable table;
  for (int byte = 0; byte < 256; ++byte) table[byte] = map(dtype == kQInt8 && byte >= 128 ? byte - 256 : byte);
  return table;
}

template <int32_t (*kCombine)(int32_t, int32_t)>
void CombineInputs(KernelContext& c, const LevelTable& of_x, const LevelTable& of_y) {
  const Tensor &x = c.Input(0), &y = c.Input(1);
  const Shape shape = BroadcastShapes(x.shape(), y.shape());
  int32_t* out = MutableLevelsOf<int32_t>(c.Output(0, kQInt32, shape)).data();
  if (shape.size() == 0) return;
  const BroadcastPlan plan(shape, {&x.shape(), &y.shape()});
  const auto combine = [&](const BroadcastBlock& block) {
    const int64_t columns = block.columns, x_step = block.sources[0].column_step, y_step = block.sources[1].column_step;
    for (int64_t row = 0; row < block.rows; ++row) {
      const uint8_t* xs = LevelsOf<uint8_t>(x).data() + block.sources[0].At(row, 0);
      const uint8_t* ys = LevelsOf<uint8_t>(y).data() + block.sources[1].At(row, 0);
      int32_t* to = out + block.first + row * columns;
      for (int64_t i = 0; i < columns; ++i) to[i] = kCombine(of_x[xs[i * x_step]], of_y[ys[i * y_step]]);
    }
  };
  c.run().ParallelFor(shape.size(), 4, [&](int64_t begin, int64_t end) { plan.ForEachBlock(begin, end, combine); });
}

void RequireTypes(const Attrs& attrs, std::initializer_list<std::string_view> operands, std::string_view result) {
  for (const std::string_view name : operands) TypeAmong(attrs, name, {kQUInt8});
  TypeAmong(attrs, result, {kQInt32});
}

Kernel PrepareAdd(const Attrs& attrs) {
  RequireTypes(attrs, {"T1", "T2"}, "Toutput");
  return [](KernelContext& c) {
    const LevelRange x = LevelRange::Read(c, kQUInt8, 2).RequireWidth(),
                     y = LevelRange::Read(c, kQUInt8, 4).RequireWidth();
    const float limit = std::max(std::abs(std::min(x.min, y.min)), std::abs(std::max(x.max, y.max))) * (1 << 14);
    const LevelRange sum{kQInt32, -limit, limit};
    // TensorFlow converts a single element directly, and any others by a rounded step.
    const auto table = [&](const LevelRange& range, bool is_single) {
      const int64_t base = sum.UnclampedLevel(range.Value(0));
      const auto step = static_cast<int32_t>(WrappingSubtract(sum.UnclampedLevel(range.Value(1)), base));
      return Tabulate(kQUInt8, [&](int level) {
        if (is_single) return sum.Level(range.Value(level));
        return static_cast<int32_t>(std::clamp(WrappingAdd(base, int64_t{step} * level), sum.lowest(), sum.highest()));
      });
    };
    const bool x_is_single = c.Input(0).size() == 1;
    CombineInputs<WrappingAdd>(c, table(x, x_is_single), table(y, !x_is_single && c.Input(1).size() == 1));
    sum.Write(c);
  };
}

Kernel PrepareMul(const Attrs& attrs) {
  RequireTypes(attrs, {"T1", "T2"}, "Toutput");
  return [](KernelContext& c) {
    const LevelRange x = LevelRange::Read(c, kQUInt8, 2).RequireWidth(),
                     y = LevelRange::Read(c, kQUInt8, 4).RequireWidth();
    const auto distances = [](int32_t zero) {
      return Tabulate(kQUInt8, [=](int level) { return WrappingSubtract(level, zero); });
    };
    CombineInputs<WrappingMultiply>(c, distances(x.ZeroPoint()), distances(y.ZeroPoint()));
    LevelRange::OfProducts(x, y).Write(c);
  };
}

Kernel PrepareBiasAdd(const Attrs& attrs) {
  const DType dtype = TypeAmong(attrs, "T2", {TypeAmong(attrs, "T1", {kQUInt8, kQInt8})});
  TypeAmong(attrs, "out_type", {kQInt32});
  return [dtype](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    if (shape.rank() < 2 || c.Input(1, "bias", 1).size() != shape.last()) {
      throw InvalidArgument("expected an input of rank 2 or more and a bias for its last axis, got {} and {}", shape,
                            c.Input(1).shape());
    }
    const LevelRange input = LevelRange::Read(c, dtype, 2), bias = LevelRange::Read(c, dtype, 4);
    const float limit = std::max({input.max, -input.min, bias.max, -bias.min}) * (1 << 17);
    const LevelRange sum{kQInt32, -limit, limit};
    const auto table = [to = FloatLevels(sum), dtype](const FloatLevels& from, int32_t more) {
      return Tabulate(dtype, [&](int level) { return WrappingAdd(to.Level(from.Value(level)), more); });
    };
    CombineInputs<WrappingAdd>(c, table(FloatLevels(input), 0), table(FloatLevels(bias), sum.Level(0)));
    sum.Write(c);
  };
}

Kernel PrepareBatchNorm(const Attrs& attrs) {
  RequireTypes(attrs, {"Tinput"}, "out_type");
  return
      [epsilon = attrs.Float("variance_epsilon"), scales = attrs.Bool("scale_after_normalization")](KernelContext& c) {
        constexpr LevelRange kResult{kQInt32, -(1 << 20), 1 << 20};
        const Tensor& input = c.Input(0, "t", 4);
        const int64_t depth = input.dim(3);
        const auto parameter = [&](int index, std::string_view name) {
          if (depth == 0 || c.Input(index, name, 1).size() != depth)
            throw InvalidArgument("{}: expected a value for each channel of {}, got shape {}", name, input.shape(),
                                  c.Input(index).shape());
          return [range = LevelRange::Read(c, kQUInt8, index + 1),
                  levels = LevelsOf<uint8_t>(c.Input(index))](int64_t i) { return range.Value(levels[i]); };
        };
        const auto mean = parameter(3, "m"), variance = parameter(6, "v"), beta = parameter(9, "beta"),
                   gamma = parameter(12, "gamma");
        const std::span<int32_t> factors = c.Scratch<int32_t>(depth), offsets = c.Scratch<int32_t>(depth);
        for (const int64_t i : Paced(depth)) {
          const float factor = 1 / std::sqrt(variance(i) + epsilon) * (scales ? gamma(i) : 1);
          factors[i] = kResult.Level(factor);
          offsets[i] = kResult.Level(-mean(i) * factor + beta(i));
        }
        const LevelRange range = LevelRange::Read(c, kQUInt8, 1);
        const LevelTable wide = Tabulate(kQUInt8, [&](int level) { return kResult.Level(range.Value(level)); });
        const int32_t one = kResult.Level(1);
        const std::span<const uint8_t> levels = LevelsOf<uint8_t>(input);
        const std::span<int32_t> out = MutableLevelsOf<int32_t>(c.Output(0, kQInt32, input.shape()));
        c.run().ParallelFor(input.size() / depth, 8 * depth, [&](int64_t begin, int64_t end) {
          for (int64_t first = begin * depth; first < end * depth; first += depth) {
            for (int64_t i = 0; i < depth; ++i)
              out[first + i] = WrappingAdd(WrappingMultiply(wide[levels[first + i]], factors[i]) / one, offsets[i]);
          }
        });
        kResult.Write(c);
      };
}

// Inputs 2 to 5 are the ranges of the two operands.
void OutputProduct(KernelContext& c, IntegerProduct product, const Tensor& left, const Tensor& right,
                   const Shape& shape) {
  const LevelRange a = LevelRange::Read(c, kQUInt8, 2), b = LevelRange::Read(c, kQUInt8, 4);
  const int32_t left_zero = a.ZeroPoint(), right_zero = b.ZeroPoint();
  // TensorFlow pads with the low byte of a zero point that lies above the highest level.
  if (left_zero > 0) product.padding = left_zero % 256 - left_zero;
  product.Compute(c, {left.bytes(), false, {&left_zero, 1}}, {right.bytes(), false, {&right_zero, 1}},
                  MutableLevelsOf<int32_t>(c.Output(0, kQInt32, shape)));
  LevelRange::OfProducts(a, b).Write(c);
}

Kernel PrepareMatMul(const Attrs& attrs) {
  RequireTypes(attrs, {"T1", "T2"}, "Toutput");
  const auto order = [&](std::string_view name) {
    return attrs.Bool(name) ? std::array<int64_t, 2>{1, 0} : std::array<int64_t, 2>{0, 1};
  };
  return [a_order = order("transpose_a"), b_order = order("transpose_b")](KernelContext& c) {
    for (const int first : {2, 4}) LevelRange::Read(c, kQUInt8, first).RequireWidth();
    const Tensor a = Permuted(c, c.Input(0, "a", 2), a_order), b = Permuted(c, c.Input(1, "b", 2), b_order);
    if (a.dim(1) != b.dim(0))
      throw InvalidArgument("cannot multiply matrices of shapes {} and {}", a.shape(), b.shape());
    OutputProduct(c, {a.dim(0), a.dim(1), b.dim(1)}, a, b, {a.dim(0), b.dim(1)});
  };
}

Kernel PrepareConv(const Attrs& attrs) {
  RequireTypes(attrs, {"Tinput", "Tfilter"}, "out_type");
  const WindowOptions options(attrs, ImageFormat());
  if (options.strides[1] != options.strides[2] || options.dilations != Spatial{1, 1, 1})
    throw InvalidArgument("expected one stride for both axes, and dilations of 1");
  return [options](KernelContext& c) {
    const Tensor &input = c.Input(0, "input", 4), &filter = c.Input(1, "filter", 4);
    if (filter.size() == 0 || filter.dim(2) != input.dim(3))
      throw InvalidArgument("a filter of shape {} does not fit an input of shape {}", filter.shape(), input.shape());
    const Windows windows(options, input.shape(), {1, filter.dim(0), filter.dim(1)});
    const Shape shape = windows.OutputShape(filter.dim(3));
    if (shape.size() == 0) throw InvalidArgument("the output would be empty, with shape {}", shape);
    ProductAxis axes[2];
    for (int i = 0; i < 2; ++i) {
      const WindowAxis& axis = windows.axes[i + 1];
      // Unlike Conv2D, it centres windows that leave some of the input out.
      const int64_t overhang = (axis.output - 1) * axis.stride + axis.size - axis.input;
      axes[i] = {axis.input, axis.size, axis.output, axis.stride, (overhang + (options.same_padding ? 0 : 1)) / 2};
    }
    OutputProduct(c, {input.dim(0), input.dim(3), filter.dim(3), axes}, input, filter, shape);
  };
}

void BroadcastShape(ShapeContext& c) { c.Set(Broadcasted(c.DimsOf(0), c.DimsOf(1))); }

void MatMulShape(ShapeContext& c) {
  c.Set({c.DimsOf(0, 2)[c.attrs().Bool("transpose_a") ? 1 : 0], c.DimsOf(1, 2)[c.attrs().Bool("transpose_b") ? 0 : 1]});
}

void ConvShape(ShapeContext& c) {
  const Dims filter = c.DimsOf(1, 4);
  c.Set(With(AfterSliding(c.attrs(), c.DimsOf(0, 4), {1, filter[0], filter[1], 1}, c.attrs().Ints("strides")), 3,
             filter[3]));
}

constexpr std::string_view kBinarySignature =
    "x: T1, y: T2, min_x: float32, max_x: float32, min_y: float32, max_y: float32 -> z: Toutput, min_z: float32, "
    "max_z: float32; Toutput = qint32";

constexpr OpDef kOps[] = {
    {"QuantizedAdd", kBinarySignature, PrepareAdd, kPure, WithRange<BroadcastShape>},
    {"QuantizedMul", kBinarySignature, PrepareMul, kPure, WithRange<BroadcastShape>},
    {"QuantizedBiasAdd",
     "input: T1, bias: T2, min_input: float32, max_input: float32, min_bias: float32, max_bias: float32 -> output: "
     "out_type, min_out: float32, max_out: float32",
     PrepareBiasAdd, kPure, WithRange<shapes::Like<0>>},
    {"QuantizedBatchNormWithGlobalNormalization",
     "t: Tinput, t_min: float32, t_max: float32, m: Tinput, m_min: float32, m_max: float32, v: Tinput, v_min: float32, "
     "v_max: float32, beta: Tinput, beta_min: float32, beta_max: float32, gamma: Tinput, gamma_min: float32, "
     "gamma_max: float32 -> result: out_type, result_min: float32, result_max: float32; variance_epsilon, "
     "scale_after_normalization",
     PrepareBatchNorm, kPure, WithRange<shapes::Like<0>>},
    {"QuantizedMatMul",
     "a: T1, b: T2, min_a: float32, max_a: float32, min_b: float32, max_b: float32 -> out: Toutput, min_out: float32, "
     "max_out: float32; Toutput = qint32, transpose_a = false, transpose_b = false, Tactivation = quint8",
     PrepareMatMul, kPure, WithRange<MatMulShape>},
    {"QuantizedConv2D",
     "input: Tinput, filter: Tfilter, min_input: float32, max_input: float32, min_filter: float32, max_filter: float32 "
     "-> output: out_type, min_output: float32, max_output: float32; out_type = qint32, strides, padding, dilations = "
     "[1, 1, 1, 1]",
     PrepareConv, kPure, WithRange<ConvShape>},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
