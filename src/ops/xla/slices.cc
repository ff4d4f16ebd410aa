// StableHLO's general gather and scatter, and its padding.
//
// The indices have the axes of their batch and then that of one index. Slices have the same batch and then their own
// axes, in the operand's order.
#include <algorithm>

#include "ops/xla/scalar_body.h"
#include "simd/binary.h"

namespace plateau::core {
namespace {

// Where the slices lie in an operand. Each consists of runs of consecutive elements.
struct Slices {
  std::span<int64_t> starts;  // -1 for one that is left out.
  std::span<int64_t> runs;    // From the start of a slice.
  int64_t run_length = 1;
};

class SliceFinder {
 public:
  explicit SliceFinder(const Attrs& attrs)
      : indexed_(attrs.Ints("indexed_axes")),
        operand_batch_(attrs.Ints("operand_batch_axes")),
        index_batch_(attrs.Ints("index_batch_axes")) {}

  // A slice that does not fit is either moved until it does, or left out.
  Slices Find(KernelContext& c, const Shape& operand, int input, const Shape& slice, bool moves) const {
    const Shape& shape = c.Input(input).shape();
    if (shape.last() != std::ssize(indexed_))
      throw InvalidArgument("expected indices of {} elements, got {}", indexed_.size(), shape.last());
    if (slice.rank() != operand.rank() || !std::ranges::equal(slice.dims(), operand.dims(), std::less_equal()))
      throw InvalidArgument("a slice of shape {} does not fit in {}", slice, operand);
    const Layout whole(operand);
    Slices slices{BatchStarts(c, operand, shape.Slice(0, shape.rank() - 1), slice)};
    const std::span<const int64_t> indices = c.Indices(input);
    const bool is_unsigned = c.Input(input).dtype() == DType::kUInt64;
    for (size_t k = 0; k < indexed_.size(); ++k) {
      const int axis = static_cast<int>(indexed_[k]);
      const int64_t last = operand[axis] - slice[axis];
      for (const int64_t i : Paced(std::ssize(slices.starts))) {
        const int64_t index = indices[i * indexed_.size() + k];
        const int64_t fitted = is_unsigned && index < 0 ? last : std::clamp<int64_t>(index, 0, last);
        int64_t& start = slices.starts[i];
        start = start < 0 || (fitted != index && !moves) ? -1 : start + fitted * whole[axis].stride;
      }
    }
    int outer = operand.rank();
    for (bool is_whole = true; outer > 0 && is_whole; is_whole = slice[outer] == operand[outer])
      slices.run_length *= slice[--outer];
    Layout runs;
    for (int axis = 0; axis < outer; ++axis) runs.Append({slice[axis], whole[axis].stride});
    slices.runs = PlacesOfView(c, runs);
    return slices;
  }

 private:
  std::span<int64_t> BatchStarts(KernelContext& c, const Shape& operand, const Shape& batch, const Shape& slice) const {
    Layout view;
    for (int axis = 0; axis < batch.rank(); ++axis) {
      const size_t pair = std::ranges::find(index_batch_, axis) - index_batch_.begin();
      const int partner = pair < operand_batch_.size() ? static_cast<int>(operand_batch_[pair]) : -1;
      if (partner >= 0 && (operand[partner] != batch[axis] || slice[partner] > 1))
        throw InvalidArgument("the batch of the indices, {}, is not that of the operand, {}", batch, operand);
      view.Append({batch[axis], partner < 0 ? 0 : Layout(operand)[partner].stride});
    }
    return PlacesOfView(c, view);
  }

  std::vector<int64_t> indexed_, operand_batch_, index_batch_;
};

Kernel PrepareXlaGather(const Attrs& attrs) {
  return [finder = SliceFinder(attrs), kept = attrs.Ints("kept_axes")](KernelContext& c) {
    const Tensor& operand = c.Input(0);
    const Shape slice = c.ShapeInput(2, "sizes");
    Shape shape = c.Input(1).shape().Slice(0, c.Input(1).rank() - 1);
    const int64_t batch = shape.size();
    for (const int64_t axis : kept) shape.Append(slice[static_cast<int>(axis)]);
    Tensor& out = c.Output(0, operand.dtype(), shape);
    if (shape.size() == 0) return;
    if (shape.size() / batch != slice.size()) throw InvalidArgument("a collapsed axis of {} is not of size 1", slice);
    const Slices slices = finder.Find(c, operand.shape(), 1, slice, /*moves=*/true);
    if (slices.runs.size() == 1 && slices.run_length == 1) return GatherRows(c.run(), operand, slices.starts, 1, out);
    c.run().ParallelFor(batch, slice.size(), [&](int64_t begin, int64_t end) {
      int64_t to = begin * slice.size();
      for (int64_t i = begin; i < end; ++i) {
        for (const int64_t run : Paced(slices.runs)) {
          CopyElements(operand, slices.starts[i] + run, out, to, slices.run_length);
          to += slices.run_length;
        }
      }
    });
  };
}

// Calls `visit(place in the operand, place in the updates)` for each run.
void ForEachRun(const Slices& slices, Callback<void(int64_t, int64_t)> visit) {
  for (const int64_t i : Paced(std::ssize(slices.starts))) {
    for (int64_t run = 0; run < std::ssize(slices.runs) && slices.starts[i] >= 0; ++run) {
      CountWork(slices.run_length);
      visit(slices.starts[i] + slices.runs[run], (i * std::ssize(slices.runs) + run) * slices.run_length);
    }
  }
}

// Round n combines the n-th update of each element, so that the body works on vectors and yet sees them in order.
void ScatterInRounds(KernelContext& c, const ScalarBody& body, const Slices& slices, std::span<Tensor> outs) {
  struct Update {
    int64_t round, to, from;
  };
  const int count = static_cast<int>(outs.size());
  const std::span<int64_t> seen = c.Scratch<int64_t>(outs[0].size());
  PacedFill(seen, 0);
  std::span<Update> updates = c.Scratch<Update>(c.Input(count).size());
  size_t used = 0;
  ForEachRun(slices, [&](int64_t to, int64_t from) {
    for (int64_t i = 0; i < slices.run_length; ++i) updates[used++] = {seen[to + i]++, to + i, from + i};
  });
  updates = updates.first(used);
  PacedSort(updates.begin(), updates.end(), [](const Update& a, const Update& b) { return a.round < b.round; });
  const std::span<int64_t> to = c.Scratch<int64_t>(used), from = c.Scratch<int64_t>(used);
  const std::span<Tensor> arguments = c.ScratchTensors(int64_t{2} * count), results = c.ScratchTensors(count);
  for (size_t size = 0; !updates.empty(); updates = updates.subspan(size)) {
    for (size = 0; size < updates.size() && updates[size].round == updates[0].round; ++size) {
      to[size] = updates[size].to;
      from[size] = updates[size].from;
    }
    for (int i = 0; i < count; ++i) {
      arguments[i] = ElementsAt(c, outs[i], to.first(size));
      arguments[count + i] = ElementsAt(c, c.Input(count + i), from.first(size));
    }
    body.Apply(c, arguments, results, static_cast<int64_t>(size));
    for (int i = 0; i < count; ++i) ScatterRows(results[i], to.first(size), 1, outs[i]);
  }
}

Kernel PrepareXlaScatter(const Attrs& attrs) {
  const bool replaces = attrs.Text("combiner") == "replace";
  const bool adds = attrs.Text("combiner") == "add" && attrs.Types("T")[0] == DType::kFloat32;
  return [=, finder = SliceFinder(attrs), body = ScalarBody(attrs)](KernelContext& c) {
    const int count = c.output_count();
    const Shape shape = CommonShape(c, 0, count), slice = c.ShapeInput(2 * count + 1, "sizes");
    const Shape& given = CommonShape(c, count, count);
    const std::span<Tensor> outs = c.ScratchTensors(count);
    for (int i = 0; i < count; ++i) outs[i] = c.OutputCopyOf(i, i);
    if (given.size() == 0 || shape.size() == 0) return;
    const Slices slices = finder.Find(c, shape, 2 * count, slice, /*moves=*/false);
    if (CheckedMultiply(std::ssize(slices.starts), slice.size()) != given.size())
      throw InvalidArgument("updates of shape {} are not {} slices of {}", given, slices.starts.size(), slice);
    if (!replaces && !adds) return ScatterInRounds(c, body, slices, outs);
    ForEachRun(slices, [&](int64_t to, int64_t from) {
      if (replaces) return CopyElements(c.Input(1), from, outs[0], to, slices.run_length);
      float* sums = &outs[0].MutableValues<float>()[to];
      simd::Zip(simd::Binary::kAdd, sums, &c.Input(1).Values<float>()[from], sums, slices.run_length);
    });
  };
}

// Puts `interior` values between the elements, and then adds to the edges or, if negative, cuts them.
void XlaPad(KernelContext& c) {
  const Tensor& x = c.Input(0);
  const auto low = ForEachAxis(c, 2, x.rank()), high = ForEachAxis(c, 3, x.rank()),
             interior = ForEachAxis(c, 4, x.rank());
  Shape shape;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (interior[axis] < 0 || std::min(low[axis], high[axis]) < -INT32_MAX || interior[axis] > INT32_MAX)
      throw InvalidArgument("cannot pad by {}, {} and {}", low[axis], high[axis], interior[axis]);
    const int64_t gaps = CheckedMultiply(std::max<int64_t>(x.dim(axis) - 1, 0), interior[axis]);
    shape.Append(CheckedAdd(CheckedAdd(x.dim(axis), gaps), CheckedAdd(low[axis], high[axis])));
  }
  Tensor& out = c.Output(0, x.dtype(), shape);
  if (out.size() == 0) return;
  FillElements(c.Input(1, "value", 0), out, 0, out.size());
  Layout source(x.shape()), target(shape);
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t step = interior[axis] + 1;
    const auto cut = [&](int64_t edge) { return edge < 0 ? DivideRoundingUp(-edge, step) : 0; };
    const int64_t first = cut(low[axis]), count = x.dim(axis) - first - cut(high[axis]);
    if (count <= 0) return;
    source.Select(axis, first, count);
    target.Select(axis, low[axis] + first * step, count, step);
  }
  CopyView(c.run(), x, source, out, target);
}

constexpr OpDef kOps[] = {
    {"_XlaGather",
     "operand: T, indices: Tindices, sizes: Tsizes -> output: T; indexed_axes, operand_batch_axes, index_batch_axes, "
     "kept_axes",
     PrepareXlaGather},
    {"_XlaScatter",
     "operands: T, updates: T, indices: Tindices, sizes: Tsizes, captures: Tcaptures -> outputs: T; indexed_axes, "
     "operand_batch_axes, index_batch_axes, combiner, body, is_pointwise",
     PrepareXlaScatter, kStateful},
    {"_XlaPad", "input: T, value: T, low: Tlow, high: Thigh, interior: Tinterior -> output: T", Plain<XlaPad>},
};
const OpFamily kFamily("Values and calls", kOps);

}  // namespace
}  // namespace plateau::core
