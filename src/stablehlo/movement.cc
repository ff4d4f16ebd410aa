// The ops that make, reshape, cut and join tensors.
#include <algorithm>

#include "base/arithmetic.h"
#include "stablehlo/lowering.h"

namespace plateau::core::stablehlo {
namespace {

bool IsShortList(const Array& x) {
  const std::optional<Integers> dims = ValuesOf(x.dims);
  return IsInteger(x.dtype()) && x.dtype() != DType::kUInt64 && dims && Shape(*dims).size() <= 2 * kMaxRank;
}

// A tensor of equal elements holds only one. Booleans are bits, or in some versions bytes.
void LowerConstant(Site& s) {
  const Attribute& value = s.Attr("value");
  const DType dtype = s.type().dtype;
  if (value.type == nullptr || value.type->dtype != dtype || s.type().kind != Type::Kind::kTensor)
    throw InvalidArgument("its value is not a tensor of {}", dtype);
  const Integers& dims = s.type().dims;
  const size_t count = Shape(dims).size();
  std::string_view bytes = value.bytes;
  std::string unpacked;
  if (dtype == DType::kBool && bytes.size() == (count + 7) / 8 && bytes.size() != count && bytes != "\xff") {
    s.e.Charge(count);
    for (size_t i = 0; i < count; ++i) unpacked += static_cast<char>(bytes[i / 8] >> (i % 8) & 1);
    bytes = unpacked;
  }
  if (count == 0) return s.Give(MakeArray(s.e.Scalar(dtype, 0), s.StaticDims(), {}));
  if (bytes.size() == ElementSize(dtype)) return s.Give(MakeArray(s.e.Constant(dtype, {}, bytes), s.StaticDims(), {}));
  Array result = MakeArray(s.e.Constant(dtype, dims, bytes), s.StaticDims());
  if (IsShortList(result) && (dtype == DType::kInt32 || dtype == DType::kInt64))
    result.elements = Known(IntegersOf(value));
  s.Give(result);
}

void LowerIota(Site& s) {
  const Dims dims = s.operands.empty() ? s.StaticDims() : s.DimsFrom(0);
  s.Give(IotaArray(s.e, s.type().dtype, dims, s.Int("iota_dimension")));
}

void LowerBroadcastInDim(Site& s) {
  s.Give(
      Broadcast(s.operand(0), s.operands.size() == 1 ? s.StaticDims() : s.DimsFrom(1), s.Ints("broadcast_dimensions")));
}

void LowerBroadcast(Site& s) {
  Dims dims = Known(s.Ints("broadcast_sizes"));
  const Integers added = Iota(std::ssize(dims));
  dims.insert(dims.end(), s.operand(0).dims.begin(), s.operand(0).dims.end());
  s.Give(Broadcast(s.operand(0), dims, OtherAxes(std::ssize(dims), added)));
}

void LowerReshape(Site& s) {
  s.Give(Reshaped(s.e, s.operand(0), s.operands.size() == 1 ? s.StaticDims() : s.DimsFrom(1)));
}

void LowerTranspose(Site& s) { s.Give(Transposed(s.operand(0), s.Ints("permutation"))); }

void LowerDimensionSize(Site& s) {
  s.Give(MakeArray(ScalarOf(s.e, s.operand(0).dims.at(s.Int("dimension")), DType::kInt32), {}));
}

void LowerConcatenate(Site& s) {
  const int64_t axis = s.Int("dimension");
  if (s.operands.size() == 1) return s.Give(s.operand(0));
  Dims dims = s.operand(0).dims;
  Ports inputs;
  for (const Array& x : s.operands) inputs.push_back(Whole(s.e, x));
  inputs.push_back(s.e.IntegerScalar(DType::kInt32, axis));
  const Port port = s.e.Emit("ConcatV2", inputs);
  dims.at(axis) = Measured(s.e, port, s.type().dims, Iota(std::ssize(dims))).dims.at(axis);
  Array result = MakeArray(port, dims);
  if (axis == 0 && IsShortList(result)) {
    for (const Array& x : s.operands) {
      for (const Dim& element : ElementsOf(s.e, x)) result.elements.push_back(element);
    }
    // A list of scalars takes one step, where a concatenation would first reshape each.
    if (result.rank() == 1 && !result.elements.empty() &&
        std::ranges::all_of(s.operands, &Integers::empty, &Array::axes))
      result.port = s.e.Cast(VectorOf(s.e, result.elements), result.dtype());
  }
  s.Give(result);
}

void LowerSlice(Site& s) {
  const size_t rank = s.operand(0).dims.size();
  s.Give(Sliced(s.e, s.operand(0), Known(s.Ints("start_indices", rank)), Known(s.Ints("limit_indices", rank)),
                s.Ints("strides", rank, 1), s.type().dims));
}

void LowerRealDynamicSlice(Site& s) {
  const auto is_listed = [&](size_t i) { return s.operand(i).axes.empty() || !s.operand(i).elements.empty(); };
  if (is_listed(1) && is_listed(2) && is_listed(3)) {
    if (const std::optional<Integers> strides = ValuesOf(ElementsOf(s.e, s.operand(3)))) {
      return s.Give(Sliced(s.e, s.operand(0), ElementsOf(s.e, s.operand(1)), ElementsOf(s.e, s.operand(2)), *strides,
                           s.type().dims));
    }
  }
  Ports inputs = {s.whole(0)};
  const DType dtype = s.operand(1).dtype() == DType::kInt32 ? DType::kInt32 : DType::kInt64;
  for (size_t i = 1; i < 4; ++i) inputs.push_back(s.e.Cast(s.whole(i), dtype));
  s.Give(s.e.Emit("StridedSlice", inputs));
}

Port StartsFrom(Site& s, size_t first) {
  Dims starts;
  for (Array start : s.OperandsFrom(first)) {
    if (start.dtype() == DType::kUInt64)
      start = Apply(s.e, "minimum", {start, MakeArray(s.e.IntegerScalar(DType::kUInt64, INT64_MAX), {})});
    starts.push_back(ElementsOf(s.e, start).at(0));
  }
  return VectorOf(s.e, starts);
}

void LowerDynamicSlice(Site& s) {
  const Port starts = s.e.Cast(StartsFrom(s, 1), DType::kInt64);
  s.Give(s.e.Emit("XlaDynamicSlice", {s.whole(0), starts, s.e.Cast(s.e.Vector(s.Ints("slice_sizes")), DType::kInt64)}));
}

void LowerDynamicUpdateSlice(Site& s) {
  s.Give(MakeArray(s.e.Emit("XlaDynamicUpdateSlice", {s.whole(0), s.whole(1), StartsFrom(s, 2)}), s.operand(0).dims));
}

void LowerPad(Site& s) {
  const size_t rank = s.operand(0).dims.size();
  const auto amounts = [&](size_t operand, std::string_view attribute) {
    return s.operands.size() > 2 ? ElementsOf(s.e, s.operand(operand)) : Known(s.Ints(attribute, rank));
  };
  s.Give(Padded(s.e, s.whole(0), s.whole(1), amounts(2, "edge_padding_low"), amounts(3, "edge_padding_high"),
                amounts(4, "interior_padding")));
}

void LowerReverse(Site& s) {
  Array x = s.operand(0);
  Integers places;
  for (const int64_t axis : s.Ints("dimensions")) {
    if (axis != kNoAxis && PlaceOf(x.axes, axis) >= 0) places.push_back(PlaceOf(x.axes, axis));
  }
  s.Give(MakeArray(places.empty() ? x.port : s.e.Emit("ReverseV2", {x.port, s.e.Vector(places)}), x.dims, x.axes));
}

// The batch axes of a tensor of indices: all except the index vector's axis, which is moved last, or added if it is
// implicit.
struct IndexBatch {
  IndexBatch(Site& s, const Array& indices, std::string_view batching_attribute) {
    const int64_t vector_axis = s.Int("index_vector_dim");
    const bool is_implicit = vector_axis == indices.rank();
    axes = is_implicit ? Iota(indices.rank()) : OtherAxes(indices.rank(), {vector_axis});
    port = Arranged(s.e, indices, Joined(axes, {is_implicit ? kNoAxis : vector_axis}));
    for (const int64_t axis : s.Ints(batching_attribute)) paired.push_back(PlaceOf(axes, axis));
  }

  Integers axes;
  Integers paired;  // Among those, the ones that go with an axis of the operand.
  Port port = nullptr;
};

With SliceAttrs(const Integers& indexed, const Integers& operand_batch, const IndexBatch& batch, int64_t rank) {
  OtherAxes(rank, Joined(indexed, operand_batch));
  if (operand_batch.size() != batch.paired.size() || PlaceOf(batch.paired, -1) >= 0)
    throw InvalidArgument("the batching dimensions of its operand and its indices do not match");
  return With()
      .Ints("indexed_axes", indexed)
      .Ints("operand_batch_axes", operand_batch)
      .Ints("index_batch_axes", batch.paired);
}

void LowerGather(Site& s) {
  Emitter& e = s.e;
  const Array &operand = s.operand(0), &indices = s.operand(1);
  const Dims sizes = s.operands.size() > 2 ? ElementsOf(e, s.operand(2)) : Known(s.Ints("slice_sizes"));
  const Integers indexed = s.Ints("start_index_map"), operand_batch = s.Ints("operand_batching_dims");
  const Integers dropped = Joined(s.Ints("collapsed_slice_dims"), operand_batch),
                 kept = OtherAxes(operand.rank(), dropped);
  const IndexBatch batch(s, indices, "start_indices_batching_dims");
  const Integers offsets = s.Ints("offset_dims");
  const Integers axes = Joined(OtherAxes(std::ssize(batch.axes) + std::ssize(kept), offsets), offsets);
  Dims dims(axes.size());
  for (size_t i = 0; i < axes.size(); ++i)
    dims.at(axes[i]) = i < batch.axes.size() ? indices.dims[batch.axes[i]] : sizes.at(kept.at(i - batch.axes.size()));

  // An embedding lookup becomes the op that the compiler knows as one.
  const bool takes_rows = indexed == Integers{0} && dropped == indexed && operand_batch.empty() &&
                          operand.dims[0].value > 0 && operand.dims[0].value <= INT32_MAX &&
                          DimsAt(sizes, kept) == DimsAt(operand.dims, kept);
  if (takes_rows && (indices.dtype() == DType::kInt32 || indices.dtype() == DType::kInt64)) {
    const Port last = e.IntegerScalar(indices.dtype(), operand.dims[0].value - 1);
    const Port row = e.Emit("Maximum", {Arranged(e, indices, batch.axes), e.Scalar(indices.dtype(), 0)});
    const Port rows = e.Emit("GatherV2", {s.whole(0), e.Emit("Minimum", {row, last}), e.Scalar(DType::kInt32, 0)});
    return s.Give(MakeArray(rows, dims, axes));
  }
  const With with = SliceAttrs(indexed, operand_batch, batch, operand.rank()).Ints("kept_axes", kept);
  s.Give(MakeArray(e.Emit("_XlaGather", {s.whole(0), batch.port, VectorOf(e, sizes)}, with), dims, axes));
}

void LowerScatter(Site& s) {
  const size_t count = s.op.results.size();
  const Array &operand = s.operand(0), &update = s.operand(count + 1);
  const IndexBatch batch(s, s.operand(count), "scatter_indices_batching_dims");
  const Integers window = s.Ints("update_window_dims"), operand_batch = s.Ints("input_batching_dims");
  const Integers kept = OtherAxes(operand.rank(), Joined(s.Ints("inserted_window_dims"), operand_batch));
  Dims sizes(operand.dims.size(), {1});
  for (size_t i = 0; i < kept.size(); ++i) sizes[kept[i]] = update.dims.at(window.at(i));
  Ports inputs;
  for (size_t i = 0; i < count; ++i) inputs.push_back(Whole(s.e, Converted(s.e, s.operand(i), s.type(i).dtype)));
  With with =
      SliceAttrs(s.Ints("scatter_dims_to_operand_dims"), operand_batch, batch, operand.rank()).Types("T", inputs);
  const Integers order = Joined(OtherAxes(update.rank(), window), window);
  for (size_t i = 0; i < count; ++i)
    inputs.push_back(Arranged(s.e, Converted(s.e, s.operand(count + 1 + i), s.type(i).dtype), order));
  inputs.push_back(batch.port);
  inputs.push_back(VectorOf(s.e, sizes));
  with.Text("combiner", CombinerOf(s.op.regions.at(0)));
  for (const Port port : EmitWithBody(s, "_XlaScatter", inputs, with, s.op.regions[0]))
    s.Give(MakeArray(port, operand.dims));
}

constexpr Rule kMovementRules[] = {
    {"broadcast", LowerBroadcast},
    {"broadcast_in_dim", LowerBroadcastInDim},
    {"concatenate", LowerConcatenate},
    {"constant", LowerConstant},
    {"dynamic_broadcast_in_dim", LowerBroadcastInDim},
    {"dynamic_gather", LowerGather},
    {"dynamic_iota", LowerIota},
    {"dynamic_pad", LowerPad},
    {"dynamic_reshape", LowerReshape},
    {"dynamic_slice", LowerDynamicSlice},
    {"dynamic_update_slice", LowerDynamicUpdateSlice},
    {"gather", LowerGather},
    {"get_dimension_size", LowerDimensionSize},
    {"iota", LowerIota},
    {"pad", LowerPad},
    {"real_dynamic_slice", LowerRealDynamicSlice},
    {"reshape", LowerReshape},
    {"reverse", LowerReverse},
    {"scatter", LowerScatter},
    {"slice", LowerSlice},
    {"transpose", LowerTranspose},
};

}  // namespace

std::span<const Rule> MovementRules() { return kMovementRules; }

Array IotaArray(Emitter& e, DType dtype, const Dims& dims, int64_t axis) {
  const Dim& count = dims.at(axis);
  const DType wide = count.value > INT32_MAX ? DType::kInt64 : DType::kInt32;
  const Port range = e.Emit("Range", {e.Scalar(wide, 0), ScalarOf(e, count, wide), e.Scalar(wide, 1)});
  return MakeArray(e.Cast(range, dtype), dims, {axis});
}

// Axes that stay whole are masked, so that no dimension need be computed and a slice of columns can be fused.
Array Sliced(Emitter& e, const Array& operand, const Dims& starts, const Dims& limits, const Integers& strides,
             const Integers& declared) {
  const Array x = Filled(e, operand);
  const auto is_whole = [&](int64_t axis) {
    return axis == kNoAxis || (starts.at(axis).Is(0) && limits.at(axis) == x.dims.at(axis) && strides.at(axis) == 1);
  };
  Integers axes = x.axes;
  for (const int64_t axis : Iota(x.rank())) {
    if (is_whole(axis)) continue;
    if (PlaceOf(axes, axis) < 0) axes = Iota(x.rank());
    const Dim &start = starts.at(axis), &limit = limits.at(axis);
    if (strides.at(axis) < 1 || start.value < 0 || limit.value < 0 ||
        (x.dims[axis].is_known() && limit.value > x.dims[axis].value))
      throw InvalidArgument("the slice does not lie within axis {}", axis);
  }
  Dims begin, end;
  Integers steps;
  int64_t mask = 0;
  for (const int64_t axis : axes) {
    if (is_whole(axis)) mask |= int64_t{1} << begin.size();
    begin.push_back(is_whole(axis) ? Dim{0} : starts[axis]);
    end.push_back(is_whole(axis) ? Dim{0} : limits[axis]);
    steps.push_back(is_whole(axis) ? 1 : strides[axis]);
  }
  if (mask + 1 == int64_t{1} << axes.size()) return operand;
  Ports inputs = {Arranged(e, x, axes), VectorOf(e, begin), VectorOf(e, end), e.Vector(steps)};
  if (inputs[1]->dtype != inputs[2]->dtype || inputs[1]->dtype != inputs[3]->dtype) {
    for (size_t i = 1; i < 4; ++i) inputs[i] = e.Cast(inputs[i], DType::kInt64);
  }
  Array result =
      Measured(e, e.Emit("StridedSlice", inputs, With().Int("begin_mask", mask).Int("end_mask", mask)), declared, axes);
  for (const int64_t axis : Iota(x.rank())) {
    if (is_whole(axis)) result.dims.at(axis) = x.dims[axis];
  }
  if (x.rank() == 1 && !operand.elements.empty() && starts[0].is_known() && limits[0].is_known()) {
    for (int64_t i = starts[0].value; i < limits[0].value; i = CheckedAdd(i, strides[0]))
      result.elements.push_back(operand.elements.at(i));
  }
  return result;
}

Port Padded(Emitter& e, Port x, Port value, const Dims& low, const Dims& high, const Dims& interior) {
  const Dims none(low.size(), {0});
  if (low == none && high == none && interior == none) return x;
  return e.Emit("_XlaPad", {x, value, VectorOf(e, low), VectorOf(e, high), VectorOf(e, interior)});
}

}  // namespace plateau::core::stablehlo
