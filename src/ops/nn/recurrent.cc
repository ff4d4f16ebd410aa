// The LSTM and GRU cells that TensorFlow has as single ops.
#include "base/pace.h"
#include "ops/math/matrix_product.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

using simd::Unary;

const float* ShapedInput(const KernelContext& c, int i, std::string_view name, const Shape& shape) {
  if (c.Input(i).shape() != shape)
    throw InvalidArgument("{}: expected shape {}, got {}", name, shape, c.Input(i).shape());
  return c.Input(i).Values<float>().data();
}

void RequireFloat(const Attrs& attrs) {
  if (attrs.Type("T") != DType::kFloat32) ThrowUnsupportedDType(attrs.Type("T"));
}

struct CellSizes {
  int64_t batch;
  int64_t inputs;
  int64_t cells;
};

// The dense layer over an input and a state side by side. The state is not empty.
class GateLayer {
 public:
  GateLayer(KernelContext& c, const CellSizes& sizes, const float* weights, const float* bias, int64_t width,
            int64_t steps)
      : run_(c.run()),
        sizes_(sizes),
        depth_(sizes.inputs + sizes.cells),
        weights_(c, Matrix<float>::Dense(weights, depth_, width), sizes.batch * steps),
        bias_(bias),
        joined_(c.Scratch<float>(sizes.batch * depth_).data()) {}

  void Apply(const float* x, const float* state, float* out, Unary activation = Unary::kIdentity) const {
    for (const int64_t row : Paced(sizes_.batch)) {
      float* rest = PacedCopyN(x + row * sizes_.inputs, sizes_.inputs, joined_ + row * depth_);
      PacedCopyN(state + row * sizes_.cells, sizes_.cells, rest);
    }
    run_.CountFlops(2 * sizes_.batch * depth_ * weights_.form().width);
    MultiplyPanels(run_, Matrix<float>::Dense(joined_, sizes_.batch, depth_), weights_.form(), out,
                   weights_.form().width, {.bias = bias_, .activation = activation});
  }

 private:
  const Run& run_;
  CellSizes sizes_;
  int64_t depth_;
  RightOperand<float> weights_;
  const float* bias_;
  float* joined_;
};

struct LstmOptions {
  float forget_bias;
  float cell_clip;
  bool peepholes;
  bool forget_gate_second;  // The columns of the weights are i, f, c, o instead of i, c, f, o.
};

// In the order of the outputs.
enum LstmValue { kInputGate, kState, kForgetGate, kOutputGate, kCandidate, kSquashedState, kHidden, kLstmValues };

// One example's step. `peepholes` are those of the input, forget and output gates.
void LstmStep(const LstmOptions& options, int64_t cells, const float* gates, const float* const* peepholes,
              const float* old_state, float* const* values) {
  const auto gate = [&](int column, int peephole, const float* state, float bias, float* out) {
    for (const int64_t i : Paced(cells)) {
      out[i] = gates[column * cells + i] + bias + (options.peepholes ? state[i] * peepholes[peephole][i] : 0);
    }
    simd::Map(Unary::kSigmoid, out, out, cells);
  };
  gate(0, 0, old_state, 0, values[kInputGate]);
  gate(options.forget_gate_second ? 1 : 2, 1, old_state, options.forget_bias, values[kForgetGate]);
  simd::Map(Unary::kTanh, gates + (options.forget_gate_second ? 2 : 1) * cells, values[kCandidate], cells);
  for (const int64_t i : Paced(cells)) {
    const float state = values[kInputGate][i] * values[kCandidate][i] + values[kForgetGate][i] * old_state[i];
    values[kState][i] = options.cell_clip > 0 ? std::clamp(state, -options.cell_clip, options.cell_clip) : state;
  }
  gate(3, 2, values[kState], 0, values[kOutputGate]);
  simd::Map(Unary::kTanh, values[kState], values[kSquashedState], cells);
  simd::Zip(simd::Binary::kMultiply, values[kOutputGate], values[kSquashedState], values[kHidden], cells);
}

// The inputs x, cs_prev, h_prev, w, wci, wcf, wco and b start at `first`. Steps past `steps` are zeros.
void RunLstm(KernelContext& c, const LstmOptions& options, int first, int64_t steps) {
  const Shape& x_shape = c.Input(first).shape();
  const CellSizes sizes{x_shape[x_shape.rank() - 2], x_shape.last(), c.Input(first + 1, "cs_prev", 2).dim(1)};
  const int64_t cells = sizes.cells, width = CheckedMultiply(cells, 4);
  const float* state = ShapedInput(c, first + 1, "cs_prev", {sizes.batch, cells});
  const float* hidden = ShapedInput(c, first + 2, "h_prev", {sizes.batch, cells});
  const float* weights = ShapedInput(c, first + 3, "w", {CheckedAdd(sizes.inputs, cells), width});
  const float* peepholes[] = {ShapedInput(c, first + 4, "wci", {cells}), ShapedInput(c, first + 5, "wcf", {cells}),
                              ShapedInput(c, first + 6, "wco", {cells})};
  const float* bias = ShapedInput(c, first + 7, "b", {width});
  const int64_t step_size = sizes.batch * cells;
  float* values[kLstmValues];
  for (int i = 0; i < kLstmValues; ++i) {
    const std::span<float> output = c.Output<float>(i, x_shape.WithLastDim(cells));
    PacedFill(output.subspan(steps * step_size), 0.0f);
    values[i] = output.data();
  }
  if (steps == 0 || step_size == 0) return;

  const GateLayer layer(c, sizes, weights, bias, width, steps);
  float* gates = c.Scratch<float>(sizes.batch * width).data();
  for (const int64_t step : Paced(steps)) {
    CheckDeadline();
    layer.Apply(c.Input(first).Values<float>().data() + step * sizes.batch * sizes.inputs, hidden, gates);
    for (const int64_t row : Paced(sizes.batch)) {
      LstmStep(options, cells, gates + row * width, peepholes, state + row * cells, values);
      for (float*& value : values) value += cells;
    }
    state = values[kState] - step_size;
    hidden = values[kHidden] - step_size;
  }
}

// The version without a forget bias is also the one with the newer order of gates.
LstmOptions ReadLstmOptions(const Attrs& attrs) {
  RequireFloat(attrs);
  const bool newer = !attrs.Has("forget_bias");
  return {newer ? 0 : attrs.Float("forget_bias"), attrs.Float("cell_clip"), attrs.Bool("use_peephole"), newer};
}

Kernel PrepareLstmCell(const Attrs& attrs) {
  return [options = ReadLstmOptions(attrs)](KernelContext& c) {
    c.Input(0, "x", 2);
    RunLstm(c, options, 0, 1);
  };
}

Kernel PrepareLstmSequence(const Attrs& attrs) {
  return [options = ReadLstmOptions(attrs)](KernelContext& c) {
    const int64_t steps = c.Scalar<int64_t>(0, "seq_len_max"), length = c.Input(1, "x", 3).dim(0);
    if (steps < 0 || steps > length)
      throw InvalidArgument("seq_len_max: expected a value in [0, {}], got {}", length, steps);
    RunLstm(c, options, 1, steps);
  };
}

void ComputeGruCell(KernelContext& c) {
  const Tensor& input = c.Input(0, "x", 2);
  const CellSizes sizes{input.dim(0), input.dim(1), c.Input(1, "h_prev", 2).dim(1)};
  const int64_t cells = sizes.cells, depth = CheckedAdd(sizes.inputs, cells), width = CheckedMultiply(cells, 2);
  const Shape shape{sizes.batch, cells};
  const float* old_hidden = ShapedInput(c, 1, "h_prev", shape);
  const float *gate_weights = ShapedInput(c, 2, "w_ru", {depth, width}),
              *weights = ShapedInput(c, 3, "w_c", {depth, cells});
  const float *gate_bias = ShapedInput(c, 4, "b_ru", {width}), *bias = ShapedInput(c, 5, "b_c", {cells});
  float *reset = c.Output<float>(0, shape).data(), *update = c.Output<float>(1, shape).data();
  float *candidate = c.Output<float>(2, shape).data(), *hidden = c.Output<float>(3, shape).data();
  if (shape.size() == 0) return;

  const float* x = input.Values<float>().data();
  float* gates = c.Scratch<float>(sizes.batch * width).data();
  GateLayer(c, sizes, gate_weights, gate_bias, width, 1).Apply(x, old_hidden, gates, Unary::kSigmoid);
  for (const int64_t row : Paced(sizes.batch)) {
    std::copy_n(gates + row * width, cells, reset + row * cells);
    std::copy_n(gates + row * width + cells, cells, update + row * cells);
  }
  simd::Zip(simd::Binary::kMultiply, old_hidden, reset, hidden, shape.size());
  GateLayer(c, sizes, weights, bias, cells, 1).Apply(x, hidden, candidate, Unary::kTanh);
  for (const int64_t i : Paced(shape.size())) hidden[i] = update[i] * (old_hidden[i] - candidate[i]) + candidate[i];
}

Kernel PrepareGruCell(const Attrs& attrs) {
  RequireFloat(attrs);
  return Plain<ComputeGruCell>(attrs);
}

constexpr OpDef kOps[] = {
    {"LSTMBlockCell",
     "x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> i: T, cs: T, f: T, o: T, ci: T, co: T, h: T; "
     "forget_bias = 1.0, cell_clip = 3.0, use_peephole = false",
     PrepareLstmCell, kWidensHalves},
    {"BlockLSTM",
     "seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> i: T, cs: T, f: T, o: T, "
     "ci: T, co: T, h: T; forget_bias = 1.0, cell_clip = 3.0, use_peephole = false",
     PrepareLstmSequence, kWidensHalves},
    {"BlockLSTMV2",
     "seq_len_max: int64, x: T, cs_prev: T, h_prev: T, w: T, wci: T, wcf: T, wco: T, b: T -> i: T, cs: T, f: T, o: T, "
     "ci: T, co: T, h: T; cell_clip = 0.0, use_peephole = false",
     PrepareLstmSequence, kWidensHalves},
    {"GRUBlockCell", "x: T, h_prev: T, w_ru: T, w_c: T, b_ru: T, b_c: T -> r: T, u: T, c: T, h: T", PrepareGruCell},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
