#include "stablehlo/array.h"

#include <algorithm>
#include <numeric>

namespace plateau::core::stablehlo {
namespace {

// As `axes`, with kNoAxis for those whose place does not matter since they have one element.
Integers LongAxes(const Array& x, Integers axes) {
  for (int64_t& axis : axes) {
    if (axis != kNoAxis && x.dims.at(axis).Is(1)) axis = kNoAxis;
  }
  return axes;
}

Integers Named(Integers axes) {
  std::erase(axes, kNoAxis);
  return axes;
}

bool HoldsAll(const Array& x) { return Named(LongAxes(x, x.axes)).size() == Named(LongAxes(x, Iota(x.rank()))).size(); }

Port ReshapeTensor(Emitter& e, Port port, Dims dims) {
  if (const Step* earlier = MadeBy(port, "Reshape")) port = earlier->inputs[0];
  // The op works out a single open dimension by itself.
  if (std::ranges::count(dims, false, &Dim::is_known) == 1 && std::ranges::count(dims, Dim{0}) == 0)
    *std::ranges::find(dims, false, &Dim::is_known) = {-1};
  return e.Emit("Reshape", {port, VectorOf(e, dims)});
}

// Returns a tensor that broadcasts to `axes`. It has one dimension for each of them, except that leading dimensions may
// be left out if `may_be_shorter`.
Port Aligned(Emitter& e, const Array& x, const Integers& axes, bool may_be_shorter) {
  Integers have = LongAxes(x, x.axes), wanted = LongAxes(x, axes);
  for (int64_t& axis : wanted) {
    if (PlaceOf(have, axis) < 0) axis = kNoAxis;
  }
  if (Named(have).size() != Named(wanted).size()) throw InvalidArgument("the axes of its operands do not match");
  Port port = x.port;
  if (Named(have) != Named(wanted)) {
    Integers permutation = Iota(std::ssize(have));
    const Integers order = Named(wanted);
    size_t next = 0;
    for (size_t i = 0; i < have.size(); ++i) {
      if (have[i] != kNoAxis) permutation[i] = PlaceOf(have, order.at(next++));
    }
    port = e.Emit("Transpose", {port, e.Vector(permutation)});
    const Integers before = have;
    for (size_t i = 0; i < have.size(); ++i) have[i] = before[permutation[i]];
  }
  while (may_be_shorter && wanted.size() > have.size() && wanted[0] == kNoAxis) wanted.erase(wanted.begin());
  return have == wanted ? port : ReshapeTensor(e, port, DimsAt(x.dims, wanted));
}

// Whether two shapes differ only by axes of size 1.
bool AreAlike(Dims a, Dims b) {
  std::erase(a, Dim{1});
  std::erase(b, Dim{1});
  if (a == b) return true;
  const auto is_like = [](const Dim& p, const Dim& q) { return p.is_known() ? p == q && p.value > 0 : !q.is_known(); };
  return std::ranges::count(a, false, &Dim::is_known) == 1 && std::ranges::equal(a, b, is_like);
}

// Of two equal dimensions, returns the one that is a constant, or else the one that is computed first.
const Dim& Earlier(const Dim& a, const Dim& b) {
  return a.is_known() || (!b.is_known() && a.port->step->number <= b.port->step->number) ? a : b;
}

Dim DimOfScalar(Port port) { return port->value ? Dim{static_cast<int64_t>(*port->value)} : Dim{0, port}; }

}  // namespace

DType Array::dtype() const {
  if (port == nullptr) throw InvalidArgument("expected a tensor, got a tuple");
  return port->dtype;
}

Integers Iota(int64_t count) {
  Integers values(std::max<int64_t>(count, 0));
  std::iota(values.begin(), values.end(), 0);
  return values;
}

int64_t PlaceOf(const Integers& list, int64_t value) {
  const auto found = std::ranges::find(list, value);
  return found == list.end() ? -1 : found - list.begin();
}

Integers OtherAxes(int64_t rank, const Integers& axes) {
  Integers others = Iota(rank);
  for (const int64_t axis : axes) {
    if (std::erase(others, axis) == 0) throw InvalidArgument("axis {} is repeated, or not among {}", axis, rank);
  }
  return others;
}

Integers Joined(Integers first, const Integers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Dims Known(const Integers& values) {
  Dims dims;
  for (const int64_t value : values) dims.push_back({value});
  return dims;
}

std::optional<Integers> ValuesOf(const Dims& dims) {
  Integers values;
  for (const Dim& dim : dims) {
    if (!dim.is_known()) return std::nullopt;
    values.push_back(dim.value);
  }
  return values;
}

Dims DimsAt(const Dims& dims, const Integers& axes) {
  Dims picked;
  for (const int64_t axis : axes) picked.push_back(axis == kNoAxis ? Dim{1} : dims.at(axis));
  return picked;
}

Array MakeArray(Port port, Dims dims, Integers axes) {
  if (port == nullptr) throw InvalidArgument("expected a tensor, got a tuple");
  Shape known;  // It refuses dimensions that are too many, too large or negative.
  for (const Dim& dim : dims) known.Append(dim.is_known() ? dim.value : 1);
  OtherAxes(std::ssize(dims), Named(axes));
  return {port, std::move(dims), std::move(axes)};
}

Array MakeArray(Port port, Dims dims) {
  Integers axes = Iota(std::ssize(dims));
  return MakeArray(port, std::move(dims), std::move(axes));
}

Array Measured(Emitter& e, Port port, const Integers& declared, const Integers& axes) {
  Dims dims = Known(declared);
  for (int64_t axis = 0; axis < std::ssize(dims); ++axis) {
    if (declared[axis] != kDynamic) continue;
    const int64_t place = PlaceOf(axes, axis);
    dims[axis] = place < 0 ? Dim{1} : Dim{0, e.Emit("_XlaDimension", {port}, With().Int("axis", place))};
  }
  return MakeArray(port, std::move(dims), axes);
}

Port Arranged(Emitter& e, const Array& x, const Integers& axes) {
  x.dtype();
  const Port port = Aligned(e, x, axes, !HoldsAll(x));
  return HoldsAll(x) ? port : e.Emit("BroadcastTo", {port, VectorOf(e, DimsAt(x.dims, axes))});
}

Port Whole(Emitter& e, const Array& x) { return Arranged(e, x, Iota(x.rank())); }

Array Filled(Emitter& e, const Array& x) { return HoldsAll(x) ? x : MakeArray(Whole(e, x), x.dims); }

Array Broadcast(const Array& x, Dims dims, const Integers& places) {
  if (std::ssize(places) != x.rank()) throw InvalidArgument("expected {} axes, got {}", x.rank(), places.size());
  Integers axes = x.axes;
  for (int64_t& axis : axes) {
    if (axis == kNoAxis) continue;
    const Dim& from = x.dims.at(axis);
    axis = places.at(axis);
    if (from.Is(1) && !dims.at(axis).Is(1)) {
      axis = kNoAxis;
    } else if (from.is_known() && dims.at(axis).is_known() && from != dims[axis]) {
      throw InvalidArgument("cannot broadcast a dimension of {} to {}", from.value, dims[axis].value);
    }
  }
  Array result = MakeArray(x.port, std::move(dims), std::move(axes));
  result.is_relabelled = x.is_relabelled || result.dims != x.dims || result.axes != x.axes;
  return result;
}

Array Transposed(const Array& x, const Integers& permutation) {
  if (!OtherAxes(x.rank(), permutation).empty()) throw InvalidArgument("the permutation leaves out an axis");
  Integers places;
  for (const int64_t axis : Iota(x.rank())) places.push_back(PlaceOf(permutation, axis));
  return Broadcast(x, DimsAt(x.dims, permutation), places);
}

Array Reshaped(Emitter& e, const Array& x, Dims dims) {
  Array result = MakeArray(x.port, std::move(dims), {});
  if (AreAlike(x.dims, result.dims)) {
    const Integers from = Named(LongAxes(x, Iota(x.rank()))), to = Named(LongAxes(result, Iota(result.rank())));
    for (const int64_t axis : LongAxes(x, x.axes))
      result.axes.push_back(axis == kNoAxis ? kNoAxis : to.at(PlaceOf(from, axis)));
  } else if (!x.axes.empty()) {
    result = MakeArray(ReshapeTensor(e, Whole(e, x), result.dims), result.dims);
  }
  result.is_relabelled = x.is_relabelled || result.dims != x.dims;
  result.elements = x.elements;
  return result;
}

Array Pointwise(Emitter& e, const Arrays& operands, Callback<Port(const Ports&)> apply) {
  // The others are arranged like the operand that has most axes in its tensor.
  const Array* leader = &operands.at(0);
  const auto weight = [](const Array& x) {
    const Integers named = Named(LongAxes(x, x.axes));
    return 2 * named.size() + (std::ranges::is_sorted(named) ? 1 : 0);
  };
  Dims dims;
  Integers held;
  for (const Array& x : operands) {
    x.dtype();
    if (dims.empty()) dims = x.dims;
    if (x.rank() != 0 && x.dims.size() != dims.size()) throw InvalidArgument("its operands differ in rank");
    for (int64_t axis = 0; axis < x.rank(); ++axis) {
      if (dims[axis].is_known() && x.dims[axis].is_known() && dims[axis] != x.dims[axis])
        throw InvalidArgument("its operands differ in shape");
      dims[axis] = Earlier(dims[axis], x.dims[axis]);
    }
    held = Joined(held, Named(LongAxes(x, x.axes)));
    if (weight(x) > weight(*leader)) leader = &x;
  }
  Integers axes = leader->axes;
  if (std::ranges::any_of(held, [&](int64_t axis) { return PlaceOf(axes, axis) < 0; })) {
    axes = Iota(std::ssize(dims));
    for (int64_t& axis : axes) {
      if (PlaceOf(held, axis) < 0) axis = kNoAxis;
    }
  }
  Ports ports;
  for (const Array& x : operands)
    ports.push_back(Aligned(e, x, x.rank() == 0 ? Integers(axes.size(), kNoAxis) : axes, &x != leader));
  const Port port = apply(ports);
  // A rule may hand back an operand, which need not have all those axes.
  for (size_t i = 0; i < ports.size(); ++i) {
    if (port == ports[i]) return MakeArray(operands[i].port, std::move(dims), operands[i].axes);
  }
  return MakeArray(port, std::move(dims), port->value ? Integers() : axes);
}

Dims ElementsOf(Emitter& e, const Array& x) {
  const std::optional<Integers> dims = ValuesOf(x.dims);
  if (!IsInteger(x.dtype()) || !dims || Shape(*dims).size() > 2 * kMaxRank)
    throw InvalidArgument("expected a fixed number of integers, at most two for each axis");
  const int64_t count = Shape(*dims).size();
  if (std::ssize(x.elements) == count) return x.elements;
  if (x.axes.empty()) return Dims(count, DimOfScalar(x.port));
  const Port flat = Whole(e, Reshaped(e, x, {{count}})), axis = e.IntegerScalar(DType::kInt32, 0);
  Dims elements;
  for (const int64_t i : Iota(count))
    elements.push_back({0, e.Emit("GatherV2", {flat, e.IntegerScalar(DType::kInt32, i), axis})});
  return elements;
}

Port ScalarOf(Emitter& e, const Dim& dim, DType dtype) {
  return dim.is_known() ? e.IntegerScalar(dtype, dim.value) : e.Cast(dim.port, dtype);
}

Port VectorOf(Emitter& e, const Dims& dims) {
  if (const std::optional<Integers> values = ValuesOf(dims)) return e.Vector(*values);
  const bool fits = std::ranges::all_of(dims, [](const Dim& dim) {
    return dim.is_known() ? dim.value == static_cast<int32_t>(dim.value) : dim.port->dtype == DType::kInt32;
  });
  Ports scalars;
  for (const Dim& dim : dims) scalars.push_back(ScalarOf(e, dim, fits ? DType::kInt32 : DType::kInt64));
  return e.Emit("Pack", scalars);
}

}  // namespace plateau::core::stablehlo
