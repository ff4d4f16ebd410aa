// Dot products, convolutions, batch norms, Fourier transforms and triangular matrices.
#include <algorithm>

#include "base/arithmetic.h"
#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

// The dtype in which sums of products of this dtype are computed.
DType WorkingType(DType dtype) {
  if (dtype == DType::kBool || dtype == DType::kUInt32 || IsSmallInteger(dtype)) return DType::kInt32;
  if (IsFloat8(dtype)) return DType::kFloat32;
  return dtype == DType::kUInt64 ? DType::kInt64 : dtype;
}

// Returns the dtype to multiply in. That is the result's dtype, unless it is narrower than the operands, in which case
// the result is rounded only at the end.
DType FactorType(Site& s) {
  DType dtype = s.type().dtype;
  for (const DType given : {s.operand(0).dtype(), s.operand(1).dtype()}) {
    if (given != dtype && IsFloat(given) && (IsFloat(dtype) || IsFloat8(dtype)) &&
        ElementSize(given) >= ElementSize(dtype))
      dtype = given == DType::kFloat64 ? given : DType::kFloat32;
  }
  return dtype;
}

Array Factor(Site& s, size_t operand) {
  const DType dtype = FactorType(s);
  return Converted(s.e, Converted(s.e, s.operand(operand), dtype), WorkingType(dtype));
}

// All axes of the array, in an order in which its elements need not move.
Integers AxesAsTheyLie(const Array& x) {
  Integers axes = x.axes;
  std::erase(axes, kNoAxis);
  for (const int64_t axis : OtherAxes(x.rank(), axes))
    axes.insert(std::ranges::find_if(axes, [&](int64_t other) { return other > axis; }), axis);
  return axes;
}

struct DotSide {
  Array array;
  Integers batch, contracted;
};

// A dense layer is fused only if its input ends with the axes that are summed over, in the order of the weights.
Integers LeftAxes(const DotSide& left, const DotSide& right) {
  Integers axes = AxesAsTheyLie(left.array);
  const bool is_layer =
      MadeBy(right.array.port, "_XlaArgument") != nullptr || MadeBy(right.array.port, "Const") != nullptr;
  if (!is_layer || !left.batch.empty()) return axes;
  for (const int64_t axis : AxesAsTheyLie(right.array)) {
    const int64_t pair = PlaceOf(right.contracted, axis);
    if (pair >= 0 && std::erase(axes, left.contracted[pair]) > 0) axes.push_back(left.contracted[pair]);
  }
  return axes;
}

void Dot(Site& s, const DotSide& left, const DotSide& right) {
  if (left.batch.size() != right.batch.size() || left.contracted.size() != right.contracted.size())
    throw InvalidArgument("its operands have different numbers of batching or contracting dimensions");
  // An axis of the result is labelled by its number, and those that are summed over come after these.
  const int64_t rank =
      left.array.rank() + right.array.rank() - std::ssize(left.batch) - 2 * std::ssize(left.contracted);
  Dims dims = DimsAt(left.array.dims, left.batch);
  Integers result_axes;
  Ports inputs;
  std::vector<std::string> terms;
  for (const DotSide* side : {&left, &right}) {
    const Integers free = OtherAxes(side->array.rank(), Joined(side->batch, side->contracted));
    const Integers axes = side == &left ? LeftAxes(left, right) : AxesAsTheyLie(side->array);
    std::string& term = terms.emplace_back();
    for (const int64_t axis : axes) {
      const int64_t in_batch = PlaceOf(side->batch, axis), in_free = PlaceOf(free, axis);
      const int64_t label = in_batch >= 0  ? in_batch
                            : in_free >= 0 ? std::ssize(dims) + in_free
                                           : rank + PlaceOf(side->contracted, axis);
      term += static_cast<char>('a' + label);
      if (in_free >= 0) result_axes.push_back(label);
    }
    for (const int64_t axis : free) dims.push_back(side->array.dims[axis]);
    inputs.push_back(Arranged(s.e, side->array, axes));
  }
  result_axes = Joined(Iota(std::ssize(left.batch)), result_axes);
  std::string result;
  for (const int64_t axis : result_axes) result += static_cast<char>('a' + axis);
  const bool are_matrices =
      terms[0].size() == 2 && terms[1].size() == 2 && left.contracted.size() == 1 && left.batch.empty();
  if (are_matrices && terms[1][0] == 'c') inputs[1] = s.e.Weights(inputs[1]);
  const Port product =
      are_matrices ? s.e.Emit("MatMul", inputs,
                              With().Bool("transpose_a", terms[0][0] == 'c').Bool("transpose_b", terms[1][1] == 'c'))
                   : s.e.Emit("Einsum", inputs, With().Text("equation", terms[0] + "," + terms[1] + "->" + result));
  s.Give(MakeArray(s.e.Cast(product, s.type().dtype), dims, result_axes));
}

void LowerDotGeneral(Site& s) {
  Dot(s, {Factor(s, 0), s.Ints("lhs_batching_dimensions"), s.Ints("lhs_contracting_dimensions")},
      {Factor(s, 1), s.Ints("rhs_batching_dimensions"), s.Ints("rhs_contracting_dimensions")});
}

void LowerDot(Site& s) { Dot(s, {Factor(s, 0), {}, {s.operand(0).rank() - 1}}, {Factor(s, 1), {}, {0}}); }

// A convolution with its channels last, and with two or three spatial axes, of which the first may be added.
class Convolution {
 public:
  explicit Convolution(Site& s) : s_(s), e_(s.e), spatial_(s.Ints("input_spatial_dimensions").size()) {
    if (spatial_ > 3) throw Unimplemented("in over three dimensions");
    added_ = spatial_ < 2 ? 2 - spatial_ : 0;
    strides_ = PerAxis("window_strides", 1);
    dilations_ = PerAxis("rhs_dilation", 1);
    padding_ = s.operands.size() > 2 ? ElementsOf(e_, s.operand(2)) : Known(s.Ints("padding", 2 * spatial_));
    padding_.insert(padding_.begin(), 2 + 2 * added_, Dim{0});
    padding_.resize(2 * strides_.size(), Dim{0});
  }

  void Lower() {
    const Integers image_axes = Axes("input_batch_dimension", "input_spatial_dimensions", "input_feature_dimension");
    Integers filter_axes =
        Axes("kernel_input_feature_dimension", "kernel_spatial_dimensions", "kernel_output_feature_dimension");
    std::rotate(filter_axes.begin(), filter_axes.begin() + 1, filter_axes.end() - 1);
    Array images = InOrder(Factor(s_, 0), image_axes);
    const Array filter = InOrder(Factor(s_, 1), filter_axes);
    const int64_t batch_groups = s_.Int("batch_group_count");
    if (batch_groups > 1) images = WithBatchGroupsAsFeatures(images, batch_groups);
    const int64_t groups = std::max(batch_groups, s_.Int("feature_group_count"));
    Port result = groups == 1 ? AsTransposed(images, filter) : nullptr;
    if (result == nullptr) result = Convolve(Whole(e_, images), Reversed(Whole(e_, filter)), filter.dims, groups);
    const Integers axes = Axes("output_batch_dimension", "output_spatial_dimensions", "output_feature_dimension");
    s_.Give(e_.Cast(result, s_.type().dtype), axes);
    s_.results[0].dims.at(axes[0]) = images.dims[0];
  }

 private:
  // With `neutral` for the batch, the added axes and the channels.
  Integers PerAxis(std::string_view attribute, int64_t neutral) const {
    const Integers given = spatial_ == 0 ? Integers() : s_.Ints(attribute, spatial_, neutral);
    return Joined(Joined(Integers(1 + added_, neutral), given), {neutral});
  }

  Integers Axes(std::string_view first, std::string_view spatial, std::string_view last) const {
    Integers axes = PerAxis(spatial, kNoAxis);
    axes.front() = s_.Int(first);
    axes.back() = s_.Int(last);
    return axes;
  }

  static Array InOrder(const Array& x, const Integers& axes) {
    Integers places;
    for (const int64_t axis : Iota(x.rank())) places.push_back(PlaceOf(axes, axis));
    return Broadcast(x, DimsAt(x.dims, axes), places);
  }

  Dim Computed(std::string_view op, const Dim& dim, int64_t number) const {
    if (dim.is_known()) return {op == "Mul" ? CheckedMultiply(dim.value, number) : dim.value / number};
    return {0, e_.Emit(op, {dim.port, e_.IntegerScalar(dim.port->dtype, number)})};
  }

  Array WithBatchGroupsAsFeatures(const Array& images, int64_t groups) const {
    Dims dims = images.dims;
    dims[0] = Computed("TruncateDiv", dims[0], groups);
    Dims split = dims;
    split.insert(split.begin(), Dim{groups});
    Integers order = Iota(std::ssize(split));
    std::rotate(order.begin(), order.begin() + 1, order.end() - 1);
    dims.back() = Computed("Mul", dims.back(), groups);
    return Reshaped(e_, Transposed(Reshaped(e_, images, split), order), dims);
  }

  Port Reversed(Port filter) const {
    const Integers is_reversed = PerAxis("window_reversal", 0);
    Integers axes;
    for (size_t i = 1; i < is_reversed.size(); ++i) {
      if (is_reversed[i] != 0) axes.push_back(static_cast<int64_t>(i) - 1);
    }
    return axes.empty() ? filter : e_.Emit("ReverseV2", {filter, e_.Vector(axes)});
  }

  // JAX writes a transposed convolution as a convolution over images with zeros between their pixels. This lowers it as
  // the gradient of a strided convolution, which skips the zeros. Returns null for any other convolution.
  Port AsTransposed(const Array& images, const Array& filter) const {
    const Integers ones(4, 1), steps = PerAxis("lhs_dilation", 1);
    const std::optional<Integers> amounts = ValuesOf(padding_), taps = ValuesOf(filter.dims);
    if (steps == ones || strides_ != ones || dilations_ != ones || !amounts || !taps || !IsFloat(images.dtype()))
      return nullptr;
    Integers padding(8, 0);
    Dims dims = images.dims;
    dims[3] = filter.dims[3];
    for (const int axis : {1, 2}) {
      const int64_t reach = (*taps)[axis - 1] - 1, low = (*amounts)[2 * axis], high = (*amounts)[2 * axis + 1];
      if (dims[axis].value < 1 || steps[axis] < 1 || std::min(low, high) < 0 || std::max(low, high) > reach)
        return nullptr;
      padding[2 * axis] = reach - low;
      padding[2 * axis + 1] = reach - high;
      dims[axis].value = CheckedAdd(CheckedMultiply(dims[axis].value - 1, steps[axis]), low - reach + high + 1);
    }
    const Port flipped = e_.Emit("ReverseV2", {Reversed(Whole(e_, filter)), e_.Vector({0, 1})});
    const Port turned = e_.Emit("Transpose", {flipped, e_.Vector({0, 1, 3, 2})});
    return e_.Emit("Conv2DBackpropInput", {e_.Cast(VectorOf(e_, dims), DType::kInt32), turned, Whole(e_, images)},
                   With().Ints("strides", steps).Text("padding", "EXPLICIT").Ints("explicit_paddings", padding));
  }

  Port Convolve(Port images, Port filter, Dims filter_dims, int64_t groups) const {
    Dims low, high, interior;
    for (const int64_t step : PerAxis("lhs_dilation", 1)) {
      low.push_back(padding_[2 * interior.size()]);
      high.push_back(padding_[2 * interior.size() + 1]);
      interior.push_back({CheckedAdd(step, -1)});
    }
    With with = With().Ints("strides", strides_).Ints("dilations", dilations_).Text("padding", "VALID");
    const std::optional<Integers> amounts = ValuesOf(padding_);
    if (spatial_ < 3 && amounts && std::ranges::min(*amounts) == 0 && interior == Dims(4, {0})) {
      if (std::ranges::max(*amounts) > 0) with.Text("padding", "EXPLICIT").Ints("explicit_paddings", *amounts);
    } else {
      images = Padded(e_, images, e_.Scalar(images->dtype, 0), low, high, interior);
    }
    if (spatial_ == 3) return e_.Emit("Conv3D", {images, filter}, with);
    if (groups < 2 || !filter_dims[2].Is(1) || strides_[1] != strides_[2] || !IsFloat(images->dtype))
      return e_.Emit("Conv2D", {images, filter}, with);
    filter_dims[2] = {groups};
    filter_dims[3] = Computed("TruncateDiv", filter_dims[3], groups);
    return e_.Emit("DepthwiseConv2dNative", {images, e_.Emit("Reshape", {filter, VectorOf(e_, filter_dims)})}, with);
  }

  Site& s_;
  Emitter& e_;
  size_t spatial_;
  size_t added_ = 0;
  Integers strides_, dilations_;
  Dims padding_;
};

void LowerConvolution(Site& s) {
  // A window may be larger than the image, which TensorFlow's ops refuse.
  if (PlaceOf(s.type().dims, 0) >= 0 && PlaceOf(s.type().dims, kDynamic) < 0)
    return s.Give(MakeArray(s.e.Scalar(s.type().dtype, 0), s.StaticDims(), {}));
  Convolution(s).Lower();
}

Array Normalized(Site& s, const Array& mean, const Array& variance) {
  Emitter& e = s.e;
  const Array& x = s.operand(0);
  const auto spread = [&](const Array& vector) { return Broadcast(vector, x.dims, {s.Int("feature_index")}); };
  const Array epsilon = MakeArray(e.Scalar(x.dtype(), s.Attr("epsilon").real), {});
  const Array scale = Apply(e, "divide", {s.operand(1), Apply(e, "sqrt", {Apply(e, "add", {variance, epsilon})})});
  return Apply(e, "add",
               {Apply(e, "multiply", {Apply(e, "subtract", {x, spread(mean)}), spread(scale)}), spread(s.operand(2))});
}

void LowerBatchNormTraining(Site& s) {
  Emitter& e = s.e;
  const Array& x = s.operand(0);
  const int64_t feature = s.Int("feature_index");
  const Port others = e.Vector(OtherAxes(x.rank(), {feature}));
  const auto average = [&](const Array& y) {
    return MakeArray(e.Emit("Mean", {Whole(e, y), others}), {x.dims[feature]});
  };
  const Array mean = average(x), centred = Apply(e, "subtract", {x, Broadcast(mean, x.dims, {feature})});
  const Array variance = average(Apply(e, "multiply", {centred, centred}));
  s.results = {Normalized(s, mean, variance), mean, variance};
}

void LowerFft(Site& s) {
  constexpr std::string_view kKinds[] = {"FFT", "IFFT", "RFFT", "IRFFT"};
  const size_t kind = s.Int("fft_type");
  const Integers lengths = s.Ints("fft_length");
  if (kind >= std::size(kKinds) || lengths.empty() || lengths.size() > 3) throw Unimplemented("of this kind or rank");
  const std::string op = fmt::format("{}{}", kKinds[kind],
                                     lengths.size() == 1   ? ""
                                     : lengths.size() == 2 ? "2D"
                                                           : "3D");
  if (kind < 2) return s.Give(s.e.Emit(op, {s.whole(0)}));
  s.Give(
      s.e.Emit(op, {s.whole(0), s.e.Vector(lengths)}, With().Type(kind == 2 ? "Tcomplex" : "Treal", s.type().dtype)));
}

void LowerTriangularSolve(Site& s) {
  constexpr int64_t kTransposed = 2, kAdjoint = 3;
  const int64_t change = s.Int("transpose_a");
  s.Give(SolveTriangle(s.e, s.operand(0), s.operand(1),
                       {s.Int("left_side") != 0, s.Int("lower") != 0, change >= kTransposed, change == kAdjoint,
                        s.Int("unit_diagonal") != 0}));
}

constexpr Rule kProductRules[] = {
    {"batch_norm_inference", [](Site& s) { s.Give(Normalized(s, s.operand(3), s.operand(4))); }},
    {"batch_norm_training", LowerBatchNormTraining},
    {"cholesky", [](Site& s) { s.Give(Cholesky(s.e, s.operand(0), s.Int("lower") != 0)); }},
    {"convolution", LowerConvolution},
    {"dot", LowerDot},
    {"dot_general", LowerDotGeneral},
    {"dynamic_conv", LowerConvolution},
    {"fft", LowerFft},
    {"triangular_solve", LowerTriangularSolve},
};

}  // namespace

std::span<const Rule> ProductRules() { return kProductRules; }

Array MatrixTransposed(const Array& x) {
  Integers order = Iota(x.rank());
  std::swap(order.at(order.size() - 1), order.at(order.size() - 2));
  return Transposed(x, order);
}

// The transpose of a Hermitian matrix is its conjugate, whose factor is the transpose of the upper one.
Array Cholesky(Emitter& e, const Array& a, bool is_lower) {
  const Array factor = MakeArray(e.Emit("Cholesky", {Whole(e, is_lower ? a : MatrixTransposed(a))}), a.dims);
  return is_lower ? factor : MatrixTransposed(factor);
}

// x a = b is solved as aᵀ xᵀ = bᵀ.
Array SolveTriangle(Emitter& e, Array a, Array b, const Triangle& form) {
  const bool flips = form.is_transposed == form.is_left;
  if (flips) a = MatrixTransposed(a);
  if (!form.is_left) b = MatrixTransposed(b);
  Port matrix = Whole(e, a);
  if (form.is_conjugated && IsComplex(a.dtype())) matrix = e.Emit("Conj", {matrix});
  if (form.has_unit_diagonal)
    matrix = e.Emit("MatrixSetDiag",
                    {matrix, Whole(e, MakeArray(e.Scalar(a.dtype(), 1), DimsAt(a.dims, Iota(a.rank() - 1)), {}))});
  const Array x = MakeArray(
      e.Emit("MatrixTriangularSolve", {matrix, Whole(e, b)}, With().Bool("lower", form.is_lower != flips)), b.dims);
  return form.is_left ? x : MatrixTransposed(x);
}

}  // namespace plateau::core::stablehlo
