// Reading and writing slices.
#include <algorithm>
#include <bit>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/array/variable_input.h"
#include "ops/op.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

void ComputeSlice(KernelContext& c) {
  const Shape& from = c.Input(0).shape();
  const IndexList begins = IndexVector(c, 1, "begin", from.rank()), sizes = IndexVector(c, 2, "size", from.rank());
  Layout view(from);
  Shape shape;
  for (int axis = 0; axis < from.rank(); ++axis) {
    const int64_t begin = begins[axis], size = sizes[axis];
    if (begin < 0 || begin > from[axis] || size < -1 || size > from[axis] - begin) {
      throw InvalidArgument("a slice at {} of size {} does not fit in shape {}", ListToString(c.Indices(1)),
                            ListToString(c.Indices(2)), from);
    }
    shape.Append(size == -1 ? from[axis] - begin : size);
    view.Select(axis, begin, shape.last());
  }
  OutputView(c, 0, 0, view, shape);
}

// A view, with the shape that it has as a tensor.
struct Slice {
  void Append(const Layout::Axis& axis) {
    shape.Append(axis.count);
    view.Append(axis);
  }

  Layout view;
  Shape shape;
};

// NumPy's indexing. Entry i of inputs 1 to 3 is a range, unless bit i of a mask makes it something else.
class SliceSpec {
 public:
  explicit SliceSpec(const Attrs& attrs)
      : open_begin_(attrs.Int("begin_mask")),
        open_end_(attrs.Int("end_mask")),
        ellipsis_(attrs.Int("ellipsis_mask")),
        new_axis_(attrs.Int("new_axis_mask")),
        single_(attrs.Int("shrink_axis_mask")) {
    if (std::popcount(ellipsis_) > 1) throw InvalidArgument("ellipsis_mask: only one ellipsis is allowed");
  }

  Slice Resolve(KernelContext& c, const Shape& shape) const {
    const IndexList begins(c.Input(1, "begin", 1));
    const int64_t entries = begins.size();
    const IndexList ends = IndexVector(c, 2, "end", entries), steps = IndexVector(c, 3, "strides", entries);
    if (entries >= 32) throw InvalidArgument("begin: expected fewer than 32 values, got {}", entries);
    const int indexed = std::popcount(~(ellipsis_ | new_axis_) & ((uint64_t{1} << entries) - 1));
    if (indexed > shape.rank()) throw InvalidArgument("{} indices are too many for shape {}", indexed, shape);

    const Layout whole(shape);
    Slice slice;
    int axis = 0;
    for (int i = 0; i < entries; ++i) {
      if (ellipsis_ >> i & 1) {
        for (int skipped = indexed; skipped < shape.rank(); ++skipped) slice.Append(whole[axis++]);
      } else if (new_axis_ >> i & 1) {
        slice.Append({1, 0});
      } else if (single_ >> i & 1) {
        AddIndex(whole[axis++], begins[i], steps[i], slice);
      } else {
        AddRange(whole[axis++], i, begins[i], ends[i], steps[i], slice);
      }
    }
    while (axis < shape.rank()) slice.Append(whole[axis++]);
    return slice;
  }

 private:
  static void AddIndex(const Layout::Axis& axis, int64_t index, int64_t step, Slice& slice) {
    if (step <= 0) throw InvalidArgument("strides: expected a positive value for a single index, got {}", step);
    if (index < -axis.count || index >= axis.count) {
      throw InvalidArgument("slice index {} is out of bounds for an axis of size {}", index, axis.count);
    }
    slice.view.Advance((index < 0 ? index + axis.count : index) * axis.stride);
  }

  void AddRange(const Layout::Axis& axis, int entry, int64_t begin, int64_t end, int64_t step, Slice& slice) const {
    if (step == 0) throw InvalidArgument("strides[{}]: expected a value other than 0", entry);
    const int64_t low = step > 0 ? 0 : -1, high = axis.count + low;
    const auto resolve = [&](int64_t place) { return std::clamp(place < 0 ? place + axis.count : place, low, high); };
    begin = (open_begin_ >> entry & 1) ? (step > 0 ? low : high) : resolve(begin);
    end = (open_end_ >> entry & 1) ? (step > 0 ? high : low) : resolve(end);
    int64_t count = 0;
    if (step > 0 && begin < end) count = step == 1 ? end - begin : (end - begin - 1) / step + 1;
    if (step < 0 && begin > end) count = (end - begin + 1) / step + 1;
    slice.shape.Append(count);
    slice.view.Append(axis);
    slice.view.Select(slice.view.rank() - 1, begin, count, step);
  }

  uint64_t open_begin_, open_end_, ellipsis_, new_axis_, single_;
};

Kernel PrepareStridedSlice(const Attrs& attrs) {
  return [spec = SliceSpec(attrs)](KernelContext& c) {
    const Slice slice = spec.Resolve(c, c.Input(0).shape());
    OutputView(c, 0, 0, slice.view, slice.shape);
  };
}

Kernel PrepareStridedSliceGrad(const Attrs& attrs) {
  return [spec = SliceSpec(attrs)](KernelContext& c) {
    const Shape shape = c.ShapeInput(0, "shape");
    const Slice slice = spec.Resolve(c, shape);
    const Tensor& gradient = c.Input(4);
    RequireShape(gradient, "dy", slice.shape);
    CopyView(c.run(), gradient, Layout(slice.shape), c.ZeroOutput(0, gradient.dtype(), shape), slice.view);
  };
}

void AssignSlice(KernelContext& c, const SliceSpec& spec, Tensor& target) {
  const Slice slice = spec.Resolve(c, target.shape());
  if (slice.shape.size() == 0) return;
  const Tensor& value = c.Input(4);
  Shape shape = value.shape();
  while (shape.rank() > slice.shape.rank() && shape[0] == 1) shape = shape.WithAxisRemoved(0);
  CopyView(c.run(), value, Layout::Broadcast(shape, slice.shape), target, slice.view);
}

Kernel PrepareSliceUpdate(const Attrs& attrs) {
  return [spec = SliceSpec(attrs)](KernelContext& c) { AssignSlice(c, spec, c.OutputCopyOf(0, 0)); };
}

Kernel PrepareSliceAssign(const Attrs& attrs) {
  return [spec = SliceSpec(attrs)](KernelContext& c) {
    UpdateVariable(c, c.Input(4).dtype(), [&](Tensor& value) { AssignSlice(c, spec, value); });
  };
}

void SliceShape(ShapeContext& c) {
  Dims dims = c.Lengths(2);
  const Dims source = c.DimsOf(0, static_cast<int>(dims.size()));
  for (size_t axis = 0; c.IsConstant(1) && c.IsConstant(2) && axis < dims.size(); ++axis) {
    if (dims[axis] == -1) dims[axis] = Minus(source[axis], c.Integers(1).at(axis));
  }
  c.Set(dims);
  if (c.Input(0).lengths && dims.at(0) != kUnknown)
    c.Output().lengths = Before(From(c.Lengths(0), c.Integer(1)), dims[0]);
}

// The first index and the number of indices that item `i` of a strided slice takes from an axis.
std::pair<int64_t, int64_t> KnownRange(const ShapeContext& c, int i, int64_t length) {
  const auto is_open = [&](std::string_view mask) { return (c.attrs().Int(mask) >> i & 1) != 0; };
  const bool open_begin = is_open("begin_mask"), open_end = is_open("end_mask");
  if (length == kUnknown || !c.IsConstant(3) || (!open_begin && !c.IsConstant(1)) || (!open_end && !c.IsConstant(2)))
    return {0, kUnknown};
  const int64_t stride = std::max(c.Integers(3).at(i), -INT64_MAX), low = stride > 0 ? 0 : -1, high = length + low;
  const auto place = [&](int64_t index) { return std::clamp(index < 0 ? index + length : index, low, high); };
  const int64_t begin = !open_begin ? place(c.Integers(1).at(i)) : stride > 0 ? low : high;
  const int64_t end = !open_end ? place(c.Integers(2).at(i)) : stride > 0 ? high : low;
  const int64_t span = stride > 0 ? end - begin : begin - end;
  return {begin, span <= 0 ? 0 : Plus(Over(span - 1, std::abs(stride)), 1)};
}

void StridedSliceShape(ShapeContext& c) {
  const Dims source = c.DimsOf(0);
  const auto count = static_cast<int>(c.Lengths(1).size());
  const auto is_set = [&](std::string_view mask, int i) { return (c.attrs().Int(mask) >> i & 1) != 0; };
  Dims dims;
  int64_t axis = 0;
  for (int i = 0; i < count; ++i) {
    if (is_set("ellipsis_mask", i)) {
      int64_t end = std::ssize(source);
      for (int later = i + 1; later < count; ++later) end -= is_set("new_axis_mask", later) ? 0 : 1;
      while (axis < end) dims.push_back(source[axis++]);
    } else if (is_set("new_axis_mask", i)) {
      dims.push_back(1);
    } else if (const int64_t length = source.at(axis++); !is_set("shrink_axis_mask", i)) {
      dims.push_back(KnownRange(c, i, length).second);
    }
  }
  c.Set(Joined(dims, From(source, axis)));

  // This is how a graph picks from a shape.
  if (!c.Input(0).lengths || count != 1 || axis != 1 || is_set("ellipsis_mask", 0)) return;
  if (dims.empty()) return void(c.Output().lengths = Dims{At(c.Lengths(0), c.Integer(1))});
  const auto [first, taken] = KnownRange(c, 0, source[0]);
  Dims picked;
  for (int64_t i = 0; i < taken; ++i) picked.push_back(c.Lengths(0).at(first + i * c.Integer(3)));
  if (taken != kUnknown) c.Output().lengths = picked;
}

constexpr OpDef kOps[] = {
    {"Slice", "input: T, begin: Index, size: Index -> output: T", Plain<ComputeSlice>, kPure, SliceShape},
    {"StridedSlice",
     "input: T, begin: Index, end: Index, strides: Index -> output: T; begin_mask = 0, end_mask = 0, ellipsis_mask = "
     "0, new_axis_mask = 0, shrink_axis_mask = 0",
     PrepareStridedSlice, kPure, StridedSliceShape},
    {"StridedSliceGrad",
     "shape: Index, begin: Index, end: Index, strides: Index, dy: T -> output: T; begin_mask = 0, end_mask = 0, "
     "ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0",
     PrepareStridedSliceGrad, kPure, shapes::ListedBy<0>},
    {"TensorStridedSliceUpdate",
     "input: T, begin: Index, end: Index, strides: Index, value: T -> output: T; begin_mask = 0, end_mask = 0, "
     "ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0",
     PrepareSliceUpdate, kPure, shapes::Like<0>},
    {"StridedSliceAssign",
     "ref: Ref(T), begin: Index, end: Index, strides: Index, value: T -> output_ref: Ref(T); begin_mask = 0, end_mask "
     "= 0, ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0",
     PrepareSliceAssign, kStateful, shapes::Like<0>},
    {"ResourceStridedSliceAssign",
     "ref: resource, begin: Index, end: Index, strides: Index, value: T ->; begin_mask = 0, end_mask = 0, "
     "ellipsis_mask = 0, new_axis_mask = 0, shrink_axis_mask = 0",
     PrepareSliceAssign, kStateful},
};
const OpFamily kFamily("Arrays", kOps);

}  // namespace
}  // namespace plateau::core
