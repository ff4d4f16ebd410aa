// The sketches of ops that make tensors, or move their elements.
#include <algorithm>

#include "compile/sketch.h"

namespace plateau::core {
namespace {

using Kind = Extent::Kind;
using Content = Sketch::Content;

constexpr Extent kOne{Kind::kFixed, 1};

Sketch Vector(const Extents& numbers) {
  return {Extents::All({numbers.is_complete ? Extent::Fixed(numbers.size()) : Extent{Kind::kWidth}}), numbers};
}

// The same elements in another shape.
Sketch Reshaped(Sketch sketch, Extents shape) {
  if (!shape.is_complete || shape.size() > 1) sketch.numbers = {};
  sketch.shape = std::move(shape);
  return sketch;
}

Sketch Shape(const SketchedNode& n) { return Vector(n.shape(0)); }
Sketch Size(const SketchedNode& n) { return {Extents::All({}), Extents::All({n.shape(0).Product()})}; }

template <size_t kInput>
Sketch ShapedLike(const SketchedNode& n) {
  return {n.shape(kInput)};
}

template <size_t kInput>
Sketch ShapedBy(const SketchedNode& n) {
  return {n[kInput].numbers};
}

// The length that Reshape gives to the axis that is -1, where `rest` is the product of the others.
Extent Leftover(const Extents& source, const Extents& target, Extent rest) {
  if (!rest.is_fixed()) return {};
  if (rest == kOne && (source[0].kind == Kind::kItems || source[0].kind == Kind::kPart)) return source[0];
  if (rest == kOne && source[0].kind == Kind::kOther) return source[0];
  if (!source.is_complete) return {};
  Extent fixed = kOne, free = kOne;
  for (const Extent extent : source.leading) {
    Extent& product = extent.is_fixed() ? fixed : free;
    product = product * extent;
  }
  // A model may reshape only to tell the width of an input that it declared loosely.
  const bool names_width = free.kind == Kind::kOther && source.size() > 1 && target.size() >= source.size();
  if (names_width) return {};
  return free.kind == Kind::kRows ? free * fixed / rest : free * (fixed / rest);
}

Sketch Reshape(const SketchedNode& n) {
  Extents target = n[1].numbers;
  const int64_t open = std::ranges::find(target.leading, Extent::Fixed(-1)) - target.leading.begin();
  // A fixed length here may be that of the only batch that the model takes.
  const bool may_be_batch =
      target[0].is_fixed() && target[0].number > 1 && (!n.shape(0)[0].is_known() || n.shape(0)[0] == Extent::Rows());
  if (open < target.size()) target.leading[open] = Leftover(n.shape(0), target, target.Without(open).Product());
  if (may_be_batch) target.leading[0] = {};
  return Reshaped(n[0], std::move(target));
}

Sketch ExpandDims(const SketchedNode& n) {
  const std::optional<int64_t> axis = n.Integer(1);
  return Reshaped(n[0], axis ? n.shape(0).Inserting(*axis, kOne) : Extents());
}

Sketch Squeeze(const SketchedNode& n) {
  Extents shape = n.shape(0);
  const std::vector<int64_t> axes = n.attrs().Ints("squeeze_dims");
  if (axes.empty()) {
    // Any axis that is not fixed may go too, so there must be no other to take the place of the first.
    std::erase(shape.leading, kOne);
    const bool is_plain = shape.is_complete && std::ranges::all_of(shape.From(1).leading, &Extent::is_fixed);
    return Reshaped(n[0], is_plain ? shape : Extents());
  }
  for (const int64_t axis : shape.ResolveFromLast(axes)) shape = shape.Without(axis);
  return Reshaped(n[0], shape);
}

Sketch Transpose(const SketchedNode& n) {
  const std::optional<std::vector<int64_t>> order = n.Integers(1);
  if (!order) return {};
  std::vector<Extent> shape;
  for (const int64_t axis : *order) shape.push_back(n.shape(0)[n.shape(0).Resolve(axis)]);
  return {Extents::All(shape)};
}

// What tensors of one rank have in common, with their lengths along `summed_axis` added up.
Extents Stacked(std::span<const Sketch* const> parts, std::optional<int64_t> summed_axis) {
  const auto ranked = std::ranges::find_if(parts, [](const Sketch* part) { return part->shape.is_complete; });
  Extents shape = ranked != parts.end() ? (*ranked)->shape : Extents{{Extent()}};
  if (summed_axis) summed_axis = shape.Resolve(*summed_axis);
  if (parts.empty() || summed_axis.value_or(0) < 0) return {};
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    Extent& extent = shape.leading[axis] = parts[0]->shape[axis];
    for (const Sketch* part : parts.subspan(1))
      extent = axis == summed_axis ? extent + part->shape[axis] : Common(extent, part->shape[axis]);
  }
  return shape;
}

Sketch Concat(const SketchedNode& n) {
  const bool is_axis_first = n.node.Is("Concat");
  const std::optional<int64_t> axis = n.Integer(is_axis_first ? 0 : n.inputs.size() - 1);
  if (!axis) return {};
  const auto parts = std::span(n.inputs).subspan(is_axis_first ? 1 : 0, n.inputs.size() - 1);
  Sketch whole{Stacked(parts, axis)};
  if (!whole.shape.has_size(1)) return whole;
  whole.numbers = Extents::All({});
  for (const Sketch* part : parts) whole.numbers = Joined(whole.numbers, part->numbers);
  if (parts.size() == 2 && parts[0]->content == Content::kConstant && parts[1]->content == Content::kOffsets)
    whole.content = Content::kOffsets;
  return whole;
}

Sketch Pack(const SketchedNode& n) {
  const Extents each = Stacked(n.inputs, std::nullopt);
  if (!each.has_size(0)) return {each.Inserting(n.attrs().Int("axis"), Extent::Fixed(std::ssize(n.inputs)))};
  std::vector<Extent> numbers;
  for (const Sketch* part : n.inputs) numbers.push_back(part->numbers[0]);
  return Vector(Extents::All(numbers));
}

Sketch Unpack(const SketchedNode& n) { return {n.shape(0).Without(n.attrs().Int("axis"))}; }

Sketch Split(const SketchedNode& n) {
  const std::optional<int64_t> axis = n.Integer(0);
  if (!axis) return {};
  const Extent length = n.shape(1)[n.shape(1).Resolve(*axis)];
  return {n.shape(1).With(*axis, length / Extent::Fixed(std::ssize(n.node.output_types)))};
}

Sketch Tile(const SketchedNode& n) {
  Extents shape = n[1].numbers;
  for (int64_t axis = 0; axis < shape.size(); ++axis) shape.leading[axis] = shape[axis] * n.shape(0)[axis];
  return {shape};
}

Sketch Pad(const SketchedNode& n) {
  // The paddings are a matrix, which a sketch does not hold.
  const Tensor& paddings = n.node.inputs[1].node->constant;
  if (paddings.dtype() != DType::kInt32 || paddings.rank() != 2 || paddings.dim(1) != 2) return {};
  const std::span<const int32_t> sides = paddings.Values<int32_t>();
  std::vector<Extent> shape;
  for (int64_t axis = 0; axis < paddings.dim(0); ++axis)
    shape.push_back(n.shape(0)[axis] + Extent::Fixed(int64_t{sides[2 * axis]} + sides[2 * axis + 1]));
  return {Extents::All(shape)};
}

// A bound of a slice as a place among `length` elements.
int64_t Clamped(int64_t bound, int64_t length) {
  return std::max<int64_t>(0, std::min(bound < 0 ? bound + length : bound, length));
}

// The length of [begin:end] along an axis, where nothing stands for its end.
Extent SliceLength(Extent axis, Extent begin, std::optional<Extent> end) {
  if (!begin.is_fixed() || (end && !end->is_fixed())) {
    const auto is_unrelated = [](Extent bound) { return bound.is_fixed() || bound.is_unrelated_to_rows(); };
    if (!is_unrelated(begin) || !is_unrelated(end.value_or(begin))) return {};
    return axis.is_unrelated_to_rows() ? axis : axis == Extent::Rows() ? Extent{Kind::kPart} : Extent();
  }
  if (axis.is_fixed()) {
    const int64_t last = Clamped(end.value_or(axis).number, axis.number);
    return Extent::Fixed(std::max<int64_t>(0, last - Clamped(begin.number, axis.number)));
  }
  const Extent last = end.value_or(Extent::Fixed(0));
  const bool ends_from_back = !end || last.number < 0;
  if (begin.number >= 0 && ends_from_back) return axis + (last - begin);
  return (begin.number < 0) == ends_from_back ? Least(axis, last - begin) : Extent();
}

Extents SliceNumbers(const Extents& numbers, Extent begin, std::optional<Extent> end) {
  if (!begin.is_fixed() || (end && !end->is_fixed())) return {};
  const auto place = [&](Extent bound) {
    return numbers.is_complete ? Clamped(bound.number, numbers.size()) : bound.number;
  };
  return (end ? numbers.Before(place(*end)) : numbers).From(place(begin));
}

Sketch StridedSlice(const SketchedNode& n) {
  const std::optional<std::vector<int64_t>> strides = n.Integers(3);
  if (!strides) return {};
  const int64_t count = std::ssize(*strides);
  const auto is_set = [&](std::string_view mask, int64_t i) { return (n.attrs().Int(mask) >> i & 1) != 0; };
  const Extents& source = n.shape(0);
  Sketch slice{.content = n[0].content == Content::kOffsets ? Content::kOffsets : Content::kUnknown};
  const bool is_of_vector = count == 1 && source.has_size(1);
  std::vector<Extent> shape;
  int64_t axis = 0;
  for (int64_t i = 0; i < count; ++i) {
    if (is_set("ellipsis_mask", i)) {
      if (!source.is_complete) return {{shape}};
      int64_t end = source.size();
      for (int64_t later = i + 1; later < count; ++later) end -= is_set("new_axis_mask", later) ? 0 : 1;
      while (axis < end) shape.push_back(source[axis++]);
    } else if (is_set("new_axis_mask", i)) {
      shape.push_back(kOne);
    } else if (is_set("shrink_axis_mask", i)) {
      ++axis;
      const Extent index = n[1].numbers[i];
      if (is_of_vector && index.is_fixed()) {
        const Extent picked = n[0].numbers[n[0].numbers.Resolve(index.number)];
        slice.numbers = Extents::All({slice.content == Content::kOffsets ? Extent{Kind::kItems} : picked});
      }
    } else if (const Extent length = source[axis++]; (*strides)[i] != 1) {
      const bool reverses = (*strides)[i] == -1 && is_set("begin_mask", i) && is_set("end_mask", i);
      shape.push_back(reverses ? length : Extent());
    } else {
      const Extent begin = is_set("begin_mask", i) ? Extent::Fixed(0) : n[1].numbers[i];
      const std::optional<Extent> end = is_set("end_mask", i) ? std::nullopt : std::optional(n[2].numbers[i]);
      shape.push_back(SliceLength(length, begin, end));
      if (is_of_vector) slice.numbers = SliceNumbers(n[0].numbers, begin, end);
    }
  }
  slice.shape = Joined(Extents::All(shape), source.From(axis));
  return slice;
}

Sketch Slice(const SketchedNode& n) {
  Extents shape = n[2].numbers;
  for (int64_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == Extent::Fixed(-1)) shape.leading[axis] = n.shape(0)[axis] - n[1].numbers[axis];
  }
  return {shape};
}

Sketch Gather(const SketchedNode& n) {
  const int64_t batch_dims = n.attrs().Has("batch_dims") ? n.attrs().Int("batch_dims") : 0;
  const std::optional<int64_t> given = n.node.Is("GatherV2") ? n.Integer(2) : batch_dims;
  if (!given || batch_dims < 0) return {};
  const int64_t axis = n.shape(0).Resolve(*given);
  Extents before = n.shape(0).Before(axis);
  if (!before.is_complete) return {};
  for (int64_t i = 0; i < std::min(batch_dims, axis); ++i) before.leading[i] = Common(before[i], n.shape(1)[i]);
  return {Joined(Joined(before, n.shape(1).From(batch_dims)), n.shape(0).From(axis + 1))};
}

Sketch GatherNd(const SketchedNode& n) {
  const Extents& indices = n.shape(1);
  const Extent depth = indices[indices.Resolve(-1)];
  return {Joined(indices.Without(-1), depth.is_fixed() ? n.shape(0).From(depth.number) : Extents())};
}

Sketch OneHot(const SketchedNode& n) {
  return {.shape = n.shape(0).Inserting(n.attrs().Int("axis"), n[1].numbers[0]), .hot_count = n.shape(0).Product()};
}

Sketch Where(const SketchedNode& n) {
  const Extent rank = n.shape(0).is_complete ? Extent::Fixed(n.shape(0).size()) : Extent();
  return {Extents::All({n[0].hot_count.value_or(Extent{Kind::kPart}), rank})};
}

constexpr SketchRule kRules[] = {
    {"Shape", Shape},
    {"Size", Size},
    {"CheckNumerics CheckNumericsV2 DeepCopy EnsureShape Snapshot", SketchElementwise},
    {"_ClampCoordinates _ClampIds _ClampIdsAlong _ClampToLength _DropSegments _LoseNaN _LoseNaNAlong",
     SketchElementwise},
    {"InvertPermutation MatrixBandPart OnesLike Reverse ReverseSequence ReverseV2 Roll TensorScatterAdd "
     "TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate RandomShuffle ReadVariableOp ZerosLike",
     ShapedLike<0>},
    {"LowerBound UpperBound", ShapedLike<1>},
    {"Fill RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal", ShapedBy<0>},
    {"BroadcastTo", ShapedBy<1>},
    {"ScatterNd", ShapedBy<2>},
    {"Reshape", Reshape},
    {"ExpandDims", ExpandDims},
    {"Squeeze", Squeeze},
    {"ConjugateTranspose Transpose", Transpose},
    {"Concat ConcatV2", Concat},
    {"Pack", Pack},
    {"Unpack", Unpack, true},
    {"Split", Split, true},
    {"Tile", Tile},
    {"MirrorPad Pad PadV2", Pad},
    {"StridedSlice", StridedSlice},
    {"Slice", Slice},
    {"Gather GatherV2 ResourceGather", Gather},
    {"GatherNd ResourceGatherNd", GatherNd},
    {"OneHot", OneHot},
    {"Where", Where},
};

}  // namespace

std::span<const SketchRule> ArraySketchRules() { return kRules; }

}  // namespace plateau::core
