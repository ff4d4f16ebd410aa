// The `UniformQuantized*` matrix products and convolutions. A hybrid one takes floats, and quantises each row or image
// by its own range. A matrix product is computed as a convolution without spatial axes.
#include <cmath>
#include <numeric>

#include "format/proto_reader.h"
#include "ops/quantized/integer_product.h"
#include "ops/quantized/level_range.h"
#include "ops/quantized/uniform_scales.h"

namespace plateau::core {
namespace {

using enum DType;
using Order = std::vector<int64_t>;

// Where each tensor keeps the axes that IntegerProduct wants.
struct AxisOrders {
  Order lhs, rhs, output;
};

// From a serialised UniformQuantizedConvolutionDimensionNumbersAttr. Empty if that names no spatial axes.
AxisOrders ParseOrders(std::string_view proto) {
  const auto spatial = [&](uint32_t number) {
    Order axes;
    for (ProtoReader field(proto); field.Next(number);) {
      field.ForEachInt([&](int64_t axis) {
        if (axes.size() + 2 == kMaxRank) throw Unimplemented("dimension_numbers: more than {} axes", kMaxRank);
        axes.push_back(axis);
      });
    }
    return axes;
  };
  if (spatial(3).empty()) return {};
  const auto field = [&](uint32_t number) { return Order{FindInt(proto, number)}; };
  const AxisOrders orders{Joined(Joined(field(1), spatial(3)), field(2)),
                          Joined(Joined(spatial(6), field(4)), field(5)),
                          Joined(Joined(field(7), spatial(9)), field(8))};
  Order all(orders.lhs.size());
  std::iota(all.begin(), all.end(), 0);
  for (const Order* order : {&orders.lhs, &orders.rhs, &orders.output}) {
    if (!std::ranges::is_permutation(*order, all))
      throw InvalidArgument("dimension_numbers: expected each of {} axes once, got {}", all.size(),
                            ListToString(*order));
  }
  return orders;
}

// The sizes of one call.
struct Geometry {
  IntegerProduct Product() const {
    IntegerProduct whole = product;
    whole.axes = {axes, static_cast<size_t>(sums.rank() - 2)};
    return whole;
  }

  int64_t lhs_order[kMaxRank], rhs_order[kMaxRank], output_order[kMaxRank];
  IntegerProduct product;
  ProductAxis axes[kMaxRank];
  Shape sums;    // With the channels last.
  Shape output;  // As the op gives it.
};

class Options {
 public:
  explicit Options(const Attrs& attrs) {
    if (!attrs.Has("padding")) {
      orders_ = {{0, 1}, {0, 1}, {0, 1}};
      return;
    }
    orders_ = ParseOrders(attrs.Text("dimension_numbers"));
    padding_ = static_cast<Padding>(attrs.Choice("padding", {"VALID", "SAME", "EXPLICIT"}));
    const auto list = [&](std::string_view name, int64_t lowest) {
      Order values = attrs.Ints(name);
      if (std::ranges::any_of(values, [=](int64_t value) { return value < lowest || value > INT32_MAX; }))
        throw InvalidArgument("{}: expected values of at least {}, got {}", name, lowest, ListToString(values));
      return values;
    };
    strides_ = list("window_strides", 1);
    lhs_dilations_ = list("lhs_dilation", 1);
    rhs_dilations_ = list("rhs_dilation", 1);
    pads_ = list("explicit_padding", 0);
    feature_groups_ = attrs.IntAtLeast("feature_group_count", 1);
    batch_groups_ = attrs.IntAtLeast("batch_group_count", 1);
  }

  Geometry Lay(const Shape& lhs, const Shape& rhs) const {
    const int rank = lhs.rank();
    RequireRank(lhs, rhs);
    Geometry g;
    for (int i = 0; i < rank; ++i) {
      // The default has the channels before the spatial axes, and the filter's outputs before its inputs.
      const int64_t image_axis = i == 0 ? 0 : i + 1 == rank ? 1 : i + 1;
      g.lhs_order[i] = orders_.lhs.empty() ? image_axis : orders_.lhs[i];
      g.rhs_order[i] = orders_.lhs.empty() ? (i + 2 < rank ? i + 2 : rank - 1 - i) : orders_.rhs[i];
      g.output_order[i] = orders_.lhs.empty() ? image_axis : orders_.output[i];
    }
    const auto image = [&](int i) { return lhs[static_cast<int>(g.lhs_order[i])]; };
    const auto filter = [&](int i) { return rhs[static_cast<int>(g.rhs_order[i])]; };
    g.product = {image(0), image(rank - 1), filter(rank - 1), {}, feature_groups_, batch_groups_};
    if (g.product.channels != CheckedMultiply(filter(rank - 2), feature_groups_) ||
        g.product.batch % batch_groups_ != 0 || g.product.outputs % feature_groups_ != 0 ||
        g.product.outputs % batch_groups_ != 0) {
      throw InvalidArgument(
          "an rhs of shape {} does not fit an lhs of shape {}, with {} groups of features and {} of the batch", rhs,
          lhs, feature_groups_, batch_groups_);
    }
    g.sums.Append(g.product.batch / batch_groups_);
    for (int i = 0; i < rank - 2; ++i) {
      g.axes[i] = LayAxis(i, image(i + 1), filter(i));
      g.sums.Append(g.axes[i].output);
    }
    g.sums.Append(g.product.outputs);
    int64_t dims[kMaxRank];
    for (int i = 0; i < rank; ++i) dims[g.output_order[i]] = g.sums[i];
    g.output = Shape(std::span<const int64_t>(dims, rank));
    return g;
  }

  // What follows from the shapes of a graph, where the batch is often unknown.
  Dims OutputDims(Dims lhs, const Dims& rhs) const {
    const auto axis = [](const Order& order) { return order.empty() ? 0 : order[0]; };
    const int64_t batch = std::exchange(At(lhs, axis(orders_.lhs)), batch_groups_);
    const Shape output = Lay(Shape(lhs), Shape(rhs)).output;
    return With({output.dims().begin(), output.dims().end()}, axis(orders_.output), Over(batch, batch_groups_));
  }

 private:
  enum class Padding : uint8_t { kValid, kSame, kExplicit };

  void RequireRank(const Shape& lhs, const Shape& rhs) const {
    const size_t rank = lhs.rank();
    if (rhs.rank() != lhs.rank() || (orders_.lhs.empty() ? rank < 3 : rank != orders_.lhs.size())) {
      throw InvalidArgument("expected an lhs and an rhs of {}, got shapes {} and {}",
                            orders_.lhs.empty() ? "one rank above 2" : fmt::format("rank {}", orders_.lhs.size()), lhs,
                            rhs);
    }
    for (const Order* list : {&strides_, &lhs_dilations_, &rhs_dilations_}) {
      if (!list->empty() && list->size() != rank - 2)
        throw InvalidArgument("expected {} strides or dilations, got {}", rank - 2, ListToString(*list));
    }
    if (const size_t count = padding_ == Padding::kExplicit ? 2 * (rank - 2) : 0; pads_.size() != count)
      throw InvalidArgument("explicit_padding: expected {} values, got {}", count, ListToString(pads_));
  }

  ProductAxis LayAxis(size_t i, int64_t input, int64_t window) const {
    const auto factor = [i](const Order& list) { return list.empty() ? 1 : list[i]; };
    const auto dilated = [](int64_t size, int64_t by) { return size == 0 ? 0 : CheckedMultiply(size - 1, by) + 1; };
    ProductAxis axis{input, window, 0, factor(strides_), 0, factor(lhs_dilations_), factor(rhs_dilations_)};
    const int64_t length = dilated(input, axis.input_dilation), extent = dilated(window, axis.window_dilation);
    if (length > INT64_MAX / 4 || extent > INT64_MAX / 4) throw InvalidArgument("an image or a window is too large");
    int64_t padding = 0;
    if (padding_ == Padding::kSame) {
      padding = std::max<int64_t>((DivideRoundingUp(length, axis.stride) - 1) * axis.stride + extent - length, 0);
      axis.pad = padding / 2;
    } else if (padding_ == Padding::kExplicit) {
      axis.pad = pads_[2 * i];
      padding = axis.pad + pads_[2 * i + 1];
    }
    axis.output = (length + padding - extent + axis.stride) / axis.stride;
    if (axis.output < 0)
      throw InvalidArgument("a window of {} does not fit a padded image of {}", extent, length + padding);
    return axis;
  }

  AxisOrders orders_;
  Padding padding_ = Padding::kValid;
  Order strides_, lhs_dilations_, rhs_dilations_, pads_;
  int64_t feature_groups_ = 1, batch_groups_ = 1;
};

// Scales are for the whole tensor or for each output channel, which is the last axis of `order`.
UniformScales ChannelScales(const KernelContext& c, int input, std::string_view name, const Shape& shape, int64_t axis,
                            const int64_t* order) {
  if (const int64_t channels = order[shape.rank() - 1]; axis != -1 && axis != channels)
    throw InvalidArgument("{}_quantization_axis: expected -1 or {}, got {}", name, channels, axis);
  return {c, input, name, shape, axis};
}

Tensor Arranged(KernelContext& c, int input, const int64_t* order) {
  return Permuted(c, c.Input(input), {order, static_cast<size_t>(c.Input(input).rank())});
}

void OutputInOrder(KernelContext& c, const Geometry& g, const Tensor& sums) {
  int64_t inverse[kMaxRank];
  for (int i = 0; i < sums.rank(); ++i) inverse[g.output_order[i]] = i;
  c.SetOutput(0, Permuted(c, sums, {inverse, static_cast<size_t>(sums.rank())}));
}

Kernel PrepareProduct(const Attrs& attrs) {
  TypeAmong(attrs, "Tin", {kQInt8});
  TypeAmong(attrs, "Tout", {kQInt32});
  if (const int64_t axis = attrs.Int("lhs_quantization_axis"); axis != -1)
    throw InvalidArgument("lhs_quantization_axis: expected -1, got {}", axis);
  return [options = Options(attrs), rhs_axis = attrs.Int("rhs_quantization_axis"),
          axis = attrs.Int("output_quantization_axis"), limits = LevelLimits::OfOutput(attrs)](KernelContext& c) {
    const Geometry g = options.Lay(c.Input(0).shape(), c.Input(1).shape());
    const UniformScales lhs(c, 2, "lhs", c.Input(0).shape(), -1);
    const UniformScales rhs = ChannelScales(c, 4, "rhs", c.Input(1).shape(), rhs_axis, g.rhs_order);
    const UniformScales to = ChannelScales(c, 6, "output", g.output, axis, g.output_order);
    if (to.is_per_axis() && !rhs.is_per_axis())
      throw InvalidArgument("an output with a scale for each channel needs such an rhs");
    const std::span<Rescaler> rescalers = c.Scratch<Rescaler>(g.product.outputs);
    for (const int64_t i : Paced(g.product.outputs))
      rescalers[i] = {double{lhs.scale(0)} * rhs.scale(i) / to.scale(i), 0, to.zero_point(i)};

    const Tensor images = Arranged(c, 0, g.lhs_order), filter = Arranged(c, 1, g.rhs_order);
    Tensor result = c.Temporary(kQInt32, g.sums);
    const std::span<int32_t> sums = MutableLevelsOf<int32_t>(result);
    g.Product().Compute(c, {images.bytes(), true, lhs.zero_points()}, {filter.bytes(), true, rhs.zero_points()}, sums);
    for (size_t first = 0; first < sums.size(); first += rescalers.size()) {
      CountWork(std::ssize(rescalers));
      for (size_t i = 0; i < rescalers.size(); ++i) sums[first + i] = limits.Clamp(rescalers[i](sums[first + i]));
    }
    OutputInOrder(c, g, result);
  };
}

// Spreads the values, and zero, over all of int8. Returns the scale.
float QuantizeByRange(std::span<const float> values, int8_t* levels, int32_t& zero_point) {
  double low = 0, high = 0;
  for (const double value : Paced(values)) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const auto scale = static_cast<float>((high - low) / 255), inverse = static_cast<float>(255 / (high - low));
  if (scale == 0 || !std::isfinite(inverse)) {
    PacedFillN(levels, std::ssize(values), int8_t{0});
    zero_point = 0;
    return 1;
  }
  const double zero =
      128 + std::abs(low / scale) < 127 + std::abs(high / scale) ? -128 - low / scale : 127 - high / scale;
  zero_point = std::clamp(Truncate<int32_t>(std::round(zero)), -128, 127);
  PacedTransform(values, levels, [&](float value) {
    return static_cast<int8_t>(
        std::clamp(WrappingAdd(Truncate<int32_t>(std::floor(value * inverse + 0.5F)), zero_point), -128, 127));
  });
  return scale;
}

Kernel PrepareHybrid(const Attrs& attrs) {
  TypeAmong(attrs, "Tlhs", {kFloat32});
  TypeAmong(attrs, "Trhs", {kQInt8});
  TypeAmong(attrs, "Tout", {kFloat32});
  return [options = Options(attrs), rhs_axis = attrs.Int("rhs_quantization_axis")](KernelContext& c) {
    const Geometry g = options.Lay(c.Input(0).shape(), c.Input(1).shape());
    const UniformScales rhs = ChannelScales(c, 2, "rhs", c.Input(1).shape(), rhs_axis, g.rhs_order);
    Tensor result = c.Temporary(kFloat32, g.sums);
    if (result.size() == 0) return OutputInOrder(c, g, result);
    const Tensor images = Arranged(c, 0, g.lhs_order), filter = Arranged(c, 1, g.rhs_order);
    const int64_t batch = g.product.batch, size = images.size() / batch, outputs = g.product.outputs;
    const std::span<int8_t> levels = c.Scratch<int8_t>(images.size());
    const std::span<float> scales = c.Scratch<float>(batch);
    const std::span<int32_t> zero_points = c.Scratch<int32_t>(batch), sums = c.Scratch<int32_t>(result.size());
    for (const int64_t i : Paced(batch))
      scales[i] =
          QuantizeByRange(images.Values<float>().subspan(i * size, size), levels.data() + i * size, zero_points[i]);
    g.Product().Compute(c, {std::as_bytes(levels).data(), true, zero_points}, {filter.bytes(), true, rhs.zero_points()},
                        sums);

    const std::span<float> out = result.MutableValues<float>();
    const int64_t image_size = result.size() / g.sums[0], group = outputs / g.product.batch_groups;
    for (int64_t first = 0; first < result.size(); first += group) {
      CountWork(group);
      const int64_t channel = first % outputs;
      const float scale = scales[channel / group * g.sums[0] + first / image_size];
      for (int64_t i = 0; i < group; ++i)
        out[first + i] = static_cast<float>(sums[first + i]) * scale * rhs.scale(channel + i);
    }
    OutputInOrder(c, g, result);
  };
}

void DotShape(ShapeContext& c) { c.Set({c.DimsOf(0, 2)[0], c.DimsOf(1, 2)[1]}); }

void ConvolutionShape(ShapeContext& c) {
  shapes::OfRankOf<0>(c);
  c.Set(Options(c.attrs()).OutputDims(c.DimsOf(0), c.DimsOf(1)));
}

constexpr OpDef kOps[] = {
    {"UniformQuantizedDot",
     "lhs: Tin, rhs: Tin, lhs_scales: float32, lhs_zero_points: int32, rhs_scales: float32, rhs_zero_points: int32, "
     "output_scales: float32, output_zero_points: int32 -> output: Tout; lhs_quantization_axis = -1, "
     "lhs_quantization_min_val, lhs_quantization_max_val, rhs_quantization_axis = -1, rhs_quantization_min_val, "
     "rhs_quantization_max_val, output_quantization_axis = -1, output_quantization_min_val, "
     "output_quantization_max_val",
     PrepareProduct, kPure, DotShape},
    {"UniformQuantizedDotHybrid",
     "lhs: Tlhs, rhs: Trhs, rhs_scales: float32, rhs_zero_points: int32 -> output: Tout; rhs_quantization_axis = -1, "
     "rhs_quantization_min_val, rhs_quantization_max_val",
     PrepareHybrid, kPure, DotShape},
    {"UniformQuantizedConvolution",
     "lhs: Tin, rhs: Tin, lhs_scales: float32, lhs_zero_points: int32, rhs_scales: float32, rhs_zero_points: int32, "
     "output_scales: float32, output_zero_points: int32 -> output: Tout; window_strides = [], padding, "
     "explicit_padding = [], lhs_dilation = [], rhs_dilation = [], batch_group_count = 1, feature_group_count = 1, "
     "dimension_numbers = '', lhs_quantization_axis = -1, lhs_quantization_min_val, lhs_quantization_max_val, "
     "rhs_quantization_axis = -1, rhs_quantization_min_val, rhs_quantization_max_val, output_quantization_axis = -1, "
     "output_quantization_min_val, output_quantization_max_val",
     PrepareProduct, kPure, ConvolutionShape},
    {"UniformQuantizedConvolutionHybrid",
     "lhs: Tlhs, rhs: Trhs, rhs_scales: float32, rhs_zero_points: int32 -> output: Tout; window_strides = [], padding, "
     "explicit_padding = [], lhs_dilation = [], rhs_dilation = [], batch_group_count = 1, feature_group_count = 1, "
     "dimension_numbers = '', rhs_quantization_axis = -1, rhs_quantization_min_val, rhs_quantization_max_val",
     PrepareHybrid, kPure, ConvolutionShape},
};
const OpFamily kFamily("Quantisation", kOps);

}  // namespace
}  // namespace plateau::core
