// Joining strings: across tensors, along axes and by segment.
#include <algorithm>
#include <numeric>

#include "base/pace.h"
#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

Kernel PrepareStringJoin(const Attrs& attrs) {
  return [separator = attrs.Text("separator")](KernelContext& c) {
    Shape shape;
    for (int input = 0; input < c.input_count(); ++input) {
      const Shape& given = c.Input(input).shape();
      if (shape.rank() == 0) shape = given;
      if (given.rank() > 0 && given != shape) {
        throw InvalidArgument("inputs[{}]: expected a scalar or the shape {}, got {}", input, shape, given);
      }
    }
    Tensor& out = c.Output(0, DType::kString, shape);
    for (const int64_t i : Paced(shape.size())) {
      SetJoined(out, i, c.input_count(), separator, [&](int64_t input) {
        const Tensor& part = c.Input(static_cast<int>(input));
        return part.Values<String>()[part.rank() == 0 ? 0 : i].view();
      });
    }
  };
}

// Some axes of a tensor, walked with the one that was added first changing fastest.
class AxisWalk {
 public:
  void Add(const Shape& shape, int axis) {
    strides_[dims_.rank()] = shape.Product(axis + 1, shape.rank());
    dims_.Append(shape[axis]);
  }
  int64_t size() const { return dims_.size(); }
  int64_t Offset(int64_t step) const {
    if (dims_.rank() == 1) return step * strides_[0];
    int64_t offset = 0;
    for (int i = 0; i < dims_.rank(); step /= dims_[i++]) offset += step % dims_[i] * strides_[i];
    return offset;
  }

 private:
  Shape dims_;
  int64_t strides_[kMaxRank] = {};
};

Kernel PrepareReduceJoin(const Attrs& attrs) {
  return [separator = attrs.Text("separator"), keep_dims = attrs.Bool("keep_dims")](KernelContext& c) {
    const Shape& shape = c.Input(0).shape();
    bool is_joined[kMaxRank] = {};
    AxisWalk joined, kept;
    for (const int32_t given : c.Input(1).Values<int32_t>()) {
      if (given < -shape.rank() || given >= shape.rank()) {
        throw OutOfRange("reduction_indices: the shape {} has no axis {}", shape, given);
      }
      const int axis = NormalizeAxis(given, shape.rank());
      if (std::exchange(is_joined[axis], true)) throw InvalidArgument("reduction_indices: axis {} comes twice", axis);
      joined.Add(shape, axis);
    }
    Shape out_shape;
    for (int axis = 0, back = shape.rank() - 1; axis < shape.rank(); ++axis, --back) {
      if (keep_dims || !is_joined[axis]) out_shape.Append(is_joined[axis] ? 1 : shape[axis]);
      if (!is_joined[back]) kept.Add(shape, back);
    }

    const std::span<const String> input = c.Input(0).Values<String>();
    Tensor& out = c.Output(0, DType::kString, out_shape);
    for (int64_t i = 0; i < out.size() && !input.empty(); ++i) {
      CountWork(joined.size());
      const String* first = &input[kept.Offset(i)];
      SetJoined(out, i, joined.size(), separator, [&](int64_t step) { return first[joined.Offset(step)].view(); });
    }
  };
}

Kernel PrepareSegmentJoin(const Attrs& attrs) {
  return [separator = attrs.Text("separator")](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const Shape& ids_shape = c.Input(1).shape();
    const int64_t segments = c.Index(2, "num_segments");
    if (ids_shape.rank() == 0 || ids_shape.rank() > input.rank() ||
        input.shape().Slice(0, ids_shape.rank()) != ids_shape) {
      throw InvalidArgument("segment_ids: expected a shape that {} starts with, got {}", input.shape(), ids_shape);
    }
    const Shape row_shape = input.shape().Slice(ids_shape.rank(), input.rank());
    Tensor& out = c.Output(0, DType::kString, row_shape.WithAxisInserted(0, segments));

    const std::span<const int64_t> ids = c.Indices(1);
    for (const int64_t id : Paced(ids)) {
      if (id < 0 || id >= segments)
        throw InvalidArgument("segment_ids: expected values in [0, {}), got {}", segments, id);
    }
    const std::span<int64_t> rows = c.Scratch<int64_t>(std::ssize(ids));
    PacedIota(rows.begin(), rows.end(), 0);
    PacedSort(rows.begin(), rows.end(),
              [ids](int64_t a, int64_t b) { return std::pair(ids[a], a) < std::pair(ids[b], b); });

    const std::span<const String> strings = input.Values<String>();
    const int64_t width = row_shape.size();
    for (size_t begin = 0, end = 0; begin < rows.size(); begin = end) {
      const int64_t id = ids[rows[begin]];
      while (end < rows.size() && ids[rows[end]] == id) ++end;
      CheckDeadline();
      for (const int64_t column : Paced(width)) {
        const auto text = [&](size_t i) { return strings[rows[i] * width + column].view(); };
        // TensorFlow writes no separator until it has written some text.
        size_t first = begin;
        while (first < end && text(first).empty()) ++first;
        SetJoined(out, id * width + column, static_cast<int64_t>(end - first), separator,
                  [&](int64_t i) { return text(first + i); });
      }
    }
  };
}

constexpr OpDef kOps[] = {
    {"StringJoin", "inputs: N * string -> output: string; separator = ''", PrepareStringJoin, kPure, shapes::Broadcast},
    {"ReduceJoin", "inputs: string, reduction_indices: int32 -> output: string; keep_dims = false, separator = ''",
     PrepareReduceJoin, kPure, shapes::Reduction},
    {"UnsortedSegmentJoin",
     "inputs: string, segment_ids: Tindices, num_segments: Tnumsegments -> output: string; separator = '', "
     "Tnumsegments = int32",
     PrepareSegmentJoin},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
