#include "ops/shape_context.h"

#include <algorithm>

namespace plateau::core {
namespace {

// Well above the rank of any tensor, and low enough that no graph makes shapes grow for ever.
constexpr int64_t kMostAxes = 64;

// A place between axes, from 0 to the rank.
int64_t PlaceIn(const Dims& dims, int64_t axis) {
  const int64_t place = axis < 0 ? axis + std::ssize(dims) : axis;
  if (place < 0 || place > std::ssize(dims)) GiveUp();
  return place;
}

}  // namespace

void GiveUp() { throw InvalidArgument("the shape cannot be told"); }

const KnownTensor& ShapeContext::Input(int i) const {
  if (i < 0 || i >= input_count()) GiveUp();
  return *inputs_[i];
}

Dims ShapeContext::DimsOf(int i) const {
  if (!HasRank(i)) GiveUp();
  return {Input(i).shape.dims().begin(), Input(i).shape.dims().end()};
}

Dims ShapeContext::DimsOf(int i, int rank) const {
  if (rank < 0 || rank > kMostAxes || (HasRank(i) && Input(i).shape.rank() != rank)) GiveUp();
  return HasRank(i) ? DimsOf(i) : Dims(rank, kUnknown);
}

std::vector<int64_t> ShapeContext::Integers(int i) const {
  const Tensor& value = Input(i).value;
  if (value.dtype() == DType::kInt32) return {value.Values<int32_t>().begin(), value.Values<int32_t>().end()};
  if (value.dtype() == DType::kInt64) return {value.Values<int64_t>().begin(), value.Values<int64_t>().end()};
  GiveUp();
}

int64_t ShapeContext::Length(int i) const {
  const std::optional<Dims>& lengths = Input(i).lengths;
  return lengths && lengths->size() == 1 ? lengths->front() : kUnknown;
}

Dims ShapeContext::Lengths(int i) const {
  if (Input(i).lengths) return *Input(i).lengths;
  const int64_t count = DimsOf(i, 1)[0];
  if (count < 0 || count > kMostAxes) GiveUp();
  return Dims(count, kUnknown);
}

KnownTensor& ShapeContext::Output(int i) {
  if (i < 0 || i >= output_count()) GiveUp();
  return outputs_[i];
}

void ShapeContext::Set(int output, const Dims& dims) {
  if (std::ssize(dims) > kMostAxes || std::ranges::any_of(dims, [](int64_t dim) { return dim < kUnknown; })) GiveUp();
  Output(output).shape = PartialShape(dims);
}

void ShapeContext::SetAll(const Dims& dims) {
  for (int i = 0; i < output_count(); ++i) Set(i, dims);
}

int64_t& At(Dims& dims, int64_t axis) { return dims.at(PlaceIn(dims, axis)); }
int64_t At(const Dims& dims, int64_t axis) { return dims.at(PlaceIn(dims, axis)); }

Dims With(Dims dims, int64_t axis, int64_t length) {
  At(dims, axis) = length;
  return dims;
}

Dims Without(Dims dims, int64_t axis) {
  dims.erase(dims.begin() + (&At(dims, axis) - dims.data()));
  return dims;
}

Dims Inserting(Dims dims, int64_t axis, int64_t length) {
  dims.insert(axis == -1 ? dims.end() : dims.begin() + PlaceIn(dims, axis < 0 ? axis + 1 : axis), length);
  return dims;
}

Dims Before(const Dims& dims, int64_t axis) { return {dims.begin(), dims.begin() + PlaceIn(dims, axis)}; }
Dims From(const Dims& dims, int64_t axis) { return {dims.begin() + PlaceIn(dims, axis), dims.end()}; }

Dims Joined(Dims first, const Dims& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

int64_t Plus(int64_t length, int64_t more) {
  int64_t sum = 0;
  return length < 0 || more < 0 || __builtin_add_overflow(length, more, &sum) ? kUnknown : sum;
}

int64_t Minus(int64_t length, int64_t less) { return less < 0 || length < less ? kUnknown : length - less; }

int64_t Times(int64_t length, int64_t factor) {
  int64_t product = 0;
  if (length == 0 || factor == 0) return 0;
  return length < 0 || factor < 0 || __builtin_mul_overflow(length, factor, &product) ? kUnknown : product;
}

int64_t Over(int64_t length, int64_t divisor) { return length < 0 || divisor <= 0 ? kUnknown : length / divisor; }

int64_t ProductOf(const Dims& dims) {
  int64_t product = 1;
  for (const int64_t dim : dims) product = Times(product, dim);
  return product;
}

int64_t Merged(int64_t a, int64_t b) {
  if (a != b && a != kUnknown && b != kUnknown) GiveUp();
  return std::max(a, b);
}

Dims Merged(Dims a, const Dims& b) {
  if (a.size() != b.size()) GiveUp();
  for (size_t i = 0; i < a.size(); ++i) a[i] = Merged(a[i], b[i]);
  return a;
}

Dims Broadcasted(Dims a, Dims b) {
  if (a.size() < b.size()) a.swap(b);
  b.insert(b.begin(), a.size() - b.size(), 1);
  for (size_t i = 0; i < a.size(); ++i) a[i] = a[i] == 1 ? b[i] : b[i] == 1 ? a[i] : Merged(a[i], b[i]);
  return a;
}

}  // namespace plateau::core
