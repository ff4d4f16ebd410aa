// StableHLO's reductions, maps and sorts, with any body. Like loops they count as stateful, since a body may be one.
#include <algorithm>

#include "ops/xla/scalar_body.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

Tensor Repeated(KernelContext& c, int input, int64_t count) {
  Tensor values = c.Temporary(c.Input(input).dtype(), {count});
  FillElements(c.Input(input, "initial value", 0), values, 0, count);
  return values;
}

void SetReshapedOutputs(KernelContext& c, std::span<Tensor> results, const Shape& shape) {
  for (int i = 0; i < c.output_count(); ++i) c.SetOutput(i, std::move(results[i])).Reshape(shape);
}

// Reduces the first axes. It combines neighbours until one is left, so the body need not be commutative.
Kernel PrepareXlaReduce(const Attrs& attrs) {
  return [body = ScalarBody(attrs), axes = static_cast<int>(attrs.Int("axes"))](KernelContext& c) {
    const int count = c.output_count();
    const Shape& shape = CommonShape(c, 0, count);
    int64_t rows = shape.Product(0, axes);
    const Shape kept = shape.Slice(axes, shape.rank());
    const int64_t width = kept.size();
    const std::span<Tensor> rest = c.ScratchTensors(count), results = c.ScratchTensors(count);
    const std::span<Tensor> arguments = c.ScratchTensors(int64_t{2} * count);
    for (int i = 0; i < count; ++i) rest[i] = c.Input(i);
    if (width == 0) rows = 0;
    for (; rows > 1; rows -= rows / 2) {
      const int64_t pairs = rows / 2, size = pairs * width;
      for (int i = 0; i < 2 * count; ++i) {
        arguments[i] = c.Temporary(rest[i % count].dtype(), {size});
        CopyRows(rest[i % count], {i / count * width, 2 * width}, arguments[i], {0, width}, pairs, width);
      }
      body.Apply(c, arguments, results, size);
      for (int i = 0; i < count; ++i) {
        if (results[i].dtype() != rest[i].dtype()) throw InvalidArgument("the body gives {}", results[i].dtype());
        Tensor next = c.Temporary(rest[i].dtype(), {size + rows % 2 * width});
        CopyElements(results[i], 0, next, 0, size);
        CopyElements(rest[i], 2 * size, next, size, rows % 2 * width);
        rest[i] = std::move(next);
      }
    }
    for (int i = 0; i < count; ++i) {
      (rows == 0 ? results : arguments)[i] = Repeated(c, count + i, width);
      if (rows > 0) (arguments[count + i] = std::move(rest[i])).Reshape({width});
    }
    if (rows > 0) body.Apply(c, arguments, results, width);
    SetReshapedOutputs(c, results, kept);
  };
}

struct Windows {
  Shape shape;    // Of the result.
  Layout firsts;  // The first element of each window.
  Layout taps;    // The elements of the first window.
};

Windows FindWindows(KernelContext& c, const Shape& operand, int first_input) {
  const int rank = operand.rank();
  const auto sizes = ForEachAxis(c, first_input, rank), strides = ForEachAxis(c, first_input + 1, rank);
  const auto dilations = ForEachAxis(c, first_input + 2, rank);
  Windows windows{{}, Layout(operand), Layout(operand)};
  for (int axis = 0; axis < rank; ++axis) {
    if (std::min({sizes[axis], strides[axis], dilations[axis]}) < 1)
      throw InvalidArgument("the sizes, strides and dilations of a window must be positive");
    const int64_t room = operand[axis] - 1 - CheckedMultiply(sizes[axis] - 1, dilations[axis]);
    windows.shape.Append(room < 0 ? 0 : room / strides[axis] + 1);
    if (room < 0) continue;
    windows.firsts.Select(axis, 0, windows.shape[axis], strides[axis]);
    windows.taps.Select(axis, 0, sizes[axis], dilations[axis]);
  }
  return windows;
}

// Works on the last axes of the result as matrices, each of which stays in the cache for all taps.
void PoolFloats(KernelContext& c, simd::Binary function, const Windows& windows, std::span<const int64_t> taps) {
  int outer = windows.firsts.rank();
  Layout::Axis columns = {1, 1}, rows = {1, 0};
  if (outer > 0 && windows.firsts[outer - 1].stride <= 1) columns = windows.firsts[--outer];
  if (outer > 0) rows = windows.firsts[--outer];
  Layout matrices;
  for (int axis = 0; axis < outer; ++axis) matrices.Append(windows.firsts[axis]);
  const std::span<const int64_t> starts = PlacesOfView(c, matrices);
  const float* in = c.Input(0).Values<float>().data();
  const float initial = c.Scalar<float>(1, "initial value");
  float* out = c.Output<float>(0, windows.shape).data();
  const int64_t size = rows.count * columns.count;
  c.run().ParallelFor(std::ssize(starts), CheckedMultiply(size, std::ssize(taps)), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) {
      simd::Strided so_far = {&initial, 0, 0};
      for (const int64_t tap : taps) {
        CountWork(size);
        simd::Zip(function, so_far, {in + starts[i] + tap, rows.stride, 1}, out + i * size, rows.count, columns.count);
        so_far = {out + i * size, columns.count, 1};
      }
    }
  });
}

// The operands have been padded.
Kernel PrepareXlaReduceWindow(const Attrs& attrs) {
  std::optional<simd::Binary> function;
  if (const std::string& combiner = attrs.Text("combiner"); attrs.Types("T")[0] == DType::kFloat32) {
    if (combiner == "add") function = simd::Binary::kAdd;
    if (combiner == "maximum") function = simd::Binary::kMaximum;
    if (combiner == "minimum") function = simd::Binary::kMinimum;
  }
  return [function, body = ScalarBody(attrs)](KernelContext& c) {
    const int count = c.output_count();
    const Windows windows = FindWindows(c, CommonShape(c, 0, count), 2 * count);
    const int64_t size = windows.shape.size();
    const std::span<const int64_t> taps = size == 0 ? std::span<int64_t>() : PlacesOfView(c, windows.taps);
    if (function && size > 0) return PoolFloats(c, *function, windows, taps);
    const std::span<Tensor> arguments = c.ScratchTensors(int64_t{2} * count), results = c.ScratchTensors(count);
    for (int i = 0; i < count; ++i) results[i] = Repeated(c, count + i, size);
    for (const int64_t tap : taps) {
      Layout view = windows.firsts;
      view.Advance(tap);
      for (int i = 0; i < count; ++i) {
        arguments[i] = std::move(results[i]);
        arguments[count + i] = c.Temporary(c.Input(i).dtype(), {size});
        CopyView(c.run(), c.Input(i), view, arguments[count + i], view.Packed());
      }
      body.Apply(c, arguments, results, size);
    }
    SetReshapedOutputs(c, results, windows.shape);
  };
}

Kernel PrepareXlaMap(const Attrs& attrs) {
  return [body = ScalarBody(attrs), count = static_cast<int>(attrs.Types("T").size())](KernelContext& c) {
    const Shape& shape = CommonShape(c, 0, count);
    const std::span<Tensor> arguments = c.ScratchTensors(count), results = c.ScratchTensors(1);
    for (int i = 0; i < count; ++i) (arguments[i] = c.Input(i)).Reshape({shape.size()});
    body.Apply(c, arguments, results, shape.size());
    SetReshapedOutputs(c, results, shape);
  };
}

void OutputInOrder(KernelContext& c, std::span<const int64_t> order) {
  for (int i = 0; i < c.output_count(); ++i)
    GatherRows(c.run(), c.Input(i), order, 1, c.Output(i, c.Input(i).dtype(), c.Input(i).shape()));
}

// Two sorted runs, [left, middle) and [right, end), as they are being merged.
struct RunPair {
  int64_t left, middle, right, end, to;
};

// Takes one element for each pair at a time, so that one call of the comparison serves them all.
void MergeRuns(KernelContext& c, const ScalarBody& is_less, std::span<RunPair> pairs, std::span<const int64_t> order,
               std::span<int64_t> merged, std::span<int64_t> heads, std::span<Tensor> tensors) {
  const std::span<Tensor> arguments = tensors.subspan(1);
  while (true) {
    size_t active = 0;
    for (const RunPair& pair : Paced(pairs)) {
      if (pair.left < pair.middle && pair.right < pair.end) {
        pairs[active++] = pair;
      } else {
        PacedCopyN(order.data() + pair.left, pair.middle - pair.left, merged.data() + pair.to);
        PacedCopyN(order.data() + pair.right, pair.end - pair.right, merged.data() + pair.to + pair.middle - pair.left);
      }
    }
    if ((pairs = pairs.first(active)).empty()) return;
    for (int side = 0; side < 2; ++side) {
      for (size_t k = 0; k < active; ++k) heads[k] = order[side == 0 ? pairs[k].right : pairs[k].left];
      for (int i = 0; i < c.output_count(); ++i)
        arguments[2 * i + side] = ElementsAt(c, c.Input(i), heads.first(active));
    }
    is_less.Apply(c, arguments, tensors.first(1), static_cast<int64_t>(active));
    const std::span<const bool> is_right_first = tensors[0].Values<bool>();
    for (size_t k = 0; k < active; ++k)
      merged[pairs[k].to++] = order[is_right_first[k] ? pairs[k].right++ : pairs[k].left++];
  }
}

// A stable sort along the last axis.
Kernel PrepareXlaSort(const Attrs& attrs) {
  return [body = ScalarBody(attrs)](KernelContext& c) {
    const Shape& shape = CommonShape(c, 0, c.output_count());
    const int64_t size = shape.size(), length = size == 0 ? 0 : shape.last();
    std::span<int64_t> order = c.Scratch<int64_t>(size), merged = c.Scratch<int64_t>(size);
    const std::span<int64_t> heads = c.Scratch<int64_t>(size);
    const std::span<RunPair> pairs = c.Scratch<RunPair>(size);
    const std::span<Tensor> tensors = c.ScratchTensors(1 + int64_t{2} * c.output_count());
    PacedIota(order.begin(), order.end(), int64_t{0});
    for (int64_t run = 1; run < length; run *= 2) {
      size_t count = 0;
      for (int64_t end = length; end <= size; end += length) {
        for (int64_t left = end - length; left < end; left += 2 * run) {
          const int64_t middle = std::min(left + run, end);
          pairs[count++] = {left, middle, middle, std::min(middle + run, end), left};
        }
      }
      MergeRuns(c, body, pairs.first(count), order, merged, heads, tensors);
      std::swap(order, merged);
    }
    OutputInOrder(c, order);
  };
}

// The same for a comparison that comes down to that of one integer for each element.
void XlaSortByKey(KernelContext& c) {
  const Shape& shape = CommonShape(c, 0, c.input_count());
  const std::span<const int64_t> keys = c.Indices(c.output_count());
  const std::span<int64_t> order = c.Scratch<int64_t>(shape.size());
  const int64_t length = std::max<int64_t>(shape.last(), 1);
  PacedIota(order.begin(), order.end(), int64_t{0});
  c.run().ParallelFor(shape.size() / length, 32 * length, [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      PacedSort(order.begin() + row * length, order.begin() + (row + 1) * length,
                [&](int64_t a, int64_t b) { return keys[a] != keys[b] ? keys[a] < keys[b] : a < b; });
    }
  });
  OutputInOrder(c, order);
}

constexpr OpDef kOps[] = {
    {"_XlaReduce", "operands: T, initial: T, captures: Tcaptures -> outputs: T; axes, body, is_pointwise",
     PrepareXlaReduce, kStateful},
    {"_XlaReduceWindow",
     "operands: T, initial: T, sizes: Tsizes, strides: Tstrides, dilations: Tdilations, captures: Tcaptures -> "
     "outputs: T; combiner, body, is_pointwise",
     PrepareXlaReduceWindow, kStateful},
    {"_XlaMap", "operands: T, captures: Tcaptures -> output: Tout; body, is_pointwise", PrepareXlaMap, kStateful},
    {"_XlaSort", "operands: T, captures: Tcaptures -> outputs: T; body, is_pointwise", PrepareXlaSort, kStateful},
    {"_XlaSortByKey", "operands: T, keys: Tkeys -> outputs: T", Plain<XlaSortByKey>},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
