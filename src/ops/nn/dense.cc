// Biases, and the dense layer that the compiler makes of a product and the element-wise ops after it.
#include "ops/array/reshaped.h"
#include "ops/math/elementwise.h"
#include "ops/math/matrix_product.h"
#include "ops/math/same_dims.h"
#include "ops/math/scalar.h"
#include "ops/nn/fused_terms.h"
#include "ops/shape_rules.h"
#include "resource/packed_matrix.h"
#include "simd/scatter.h"

namespace plateau::core {
namespace {

bool ChannelsFirst(const Attrs& attrs) {
  return attrs.Has("data_format") && attrs.Choice("data_format", {"NHWC", "NCHW"}) == 1;
}

int ChannelAxis(const Shape& shape, bool channels_first) {
  if (shape.rank() < 2) throw InvalidArgument("expected rank 2 or more, got shape {}", shape);
  return channels_first ? 1 : shape.rank() - 1;
}

const Tensor& BiasInput(const KernelContext& c, int i, int64_t channels) {
  const Tensor& bias = c.Input(i, "bias", 1);
  if (bias.size() != channels) throw InvalidArgument("bias: expected {} elements, got {}", channels, bias.size());
  return bias;
}

Kernel PrepareBiasAdd(const Attrs& attrs) {
  const ElementLoop add =
      attrs.Type("T") == DType::kFloat32
          ? VectorLoop<simd::Binary::kAdd>()
          : VisitType(OtherNumberTypes(), attrs.Type("T"), []<class T>() { return BinaryLoop<T, decltype(kAdd)>(); });
  return [add, channels_first = ChannelsFirst(attrs)](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const Tensor& bias = BiasInput(c, 1, shape[ChannelAxis(shape, channels_first)]);
    if (!channels_first) return ComputeBinary(c, add);
    Shape column = bias.shape();
    while (column.rank() < shape.rank() - 1) column.Append(1);
    ComputeBroadcast(c, add, shape, {&shape, &column});
  };
}

Kernel PrepareBiasAddGrad(const Attrs& attrs) {
  return ForTypes<NumberTypes>(attrs.Type("T"), [channels_first = ChannelsFirst(attrs)]<class T>(KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    const int axis = ChannelAxis(shape, channels_first);
    const std::span<T> sums = c.ZeroOutput(0, kDTypeOf<T>, {shape[axis]}).template MutableValues<T>();
    const std::span<const T> values = c.Input(0).Values<T>();
    const int64_t inner = shape.Product(axis + 1, shape.rank());
    for (auto value = values.begin(); value != values.end();) {
      for (T& sum : sums) {
        for (int64_t i = 0; i < inner; ++i) sum = kAdd(sum, *value++);
      }
    }
  });
}

// The product of the last `depth_axes` of a tensor with the first axes of the weights.
class Dense {
 public:
  explicit Dense(const Attrs& attrs)
      : depth_axes_(static_cast<int>(attrs.Int("depth_axes"))),
        rank_(static_cast<int>(attrs.Int("rank"))),
        or_higher_rank_(attrs.Bool("or_higher_rank")),
        reshapes_(attrs.Int("reshapes") > 0),
        terms_(attrs) {}

  void operator()(KernelContext& c) const {
    const Tensor& x = c.Input(0);
    const PackedMatrix& weights = c.Input(1).As<PackedMatrix>();
    Check(x.shape(), weights);
    Shape shape(x.shape().dims().first(x.rank() - depth_axes_));
    const auto rows = Matrix<float>::Dense(x.Values<float>().data(), shape.size(), weights.depth());
    for (const int64_t dim : weights.column_dims()) shape.Append(dim);
    c.CountFlops(2 * shape.size() * weights.depth());
    int64_t column_axes = std::ssize(weights.column_dims());
    if (reshapes_) {
      shape = Reshaped(c, shape, c.input_count() - 1);
      column_axes = std::min(shape.rank(), 1);
      while (column_axes < shape.rank() && shape.Product(shape.rank() - column_axes, shape.rank()) < weights.width())
        ++column_axes;
    }
    terms_.Apply(c, shape, column_axes, [&](float* out, const simd::Epilogue& epilogue) {
      const int64_t columns = reshapes_ ? shape.Product(shape.rank() - column_axes, shape.rank()) : weights.width();
      if (columns == weights.width()) return MultiplyPanels(c.run(), rows, weights.panels(), out, columns, epilogue);
      c.NoteSlowPath("a Reshape changes the columns, so the epilogue takes a pass of its own");
      MultiplyPanels(c.run(), rows, weights.panels(), out, weights.width());
      simd::ApplyEpilogue(epilogue, out, out, shape.size() / columns, columns);
    });
  }

 private:
  void Check(const Shape& x, const PackedMatrix& weights) const {
    if (x.rank() < rank_ || (x.rank() > rank_ && !or_higher_rank_))
      throw InvalidArgument("expected rank {}{}, got shape {}", rank_, or_higher_rank_ ? " or more" : "", x);
    if (!SameDims(x.dims().last(depth_axes_), weights.depth_dims()) || weights.column_dims().size() > 2) {
      throw InvalidArgument("expected matrices whose inner dimensions agree, got shapes {} and {}", x,
                            weights.source_shape());
    }
  }

  int depth_axes_;
  int rank_;
  bool or_higher_rank_;
  bool reshapes_;  // Between the product and the terms, to the sizes of the last input.
  FusedTerms terms_;
};

Kernel PrepareDense(const Attrs& attrs) { return Dense(attrs); }

void UnpackMatrix(KernelContext& c) { c.SetOutput(0, c.Input(0).As<PackedMatrix>().Unpack(c.run().account())); }

constexpr OpDef kOps[] = {
    {"BiasAdd", "value: T, bias: T -> output: T; data_format = 'NHWC'", PrepareBiasAdd, kWidens, shapes::Like<0>},
    {"BiasAddV1", "value: T, bias: T -> output: T", PrepareBiasAdd, kWidens, shapes::Like<0>},
    {"BiasAddGrad", "out_backprop: T -> output: T; data_format = 'NHWC'", PrepareBiasAddGrad, kWidens,
     shapes::OfRanks<1>},
    {"_Dense",
     "x: float32, weights: variant, operands: N * float32, sizes: reshapes * int32 -> y: float32; depth_axes, rank, "
     "or_higher_rank, terms, "
     "epsilon = 0.0, activation = '', alpha = 0.2",
     PrepareDense},
    {"_UnpackMatrix", "packed: variant -> weights: float32", Plain<UnpackMatrix>},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
