// Ops that take the last axis of a tensor as a set. The other axes number the sets.
#include <algorithm>
#include <tuple>

#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

struct Member {
  bool operator<(const Member& other) const {
    return std::tie(set, number, text) < std::tie(other.set, other.number, other.text);
  }

  int64_t set;
  int64_t number;         // For integers.
  std::string_view text;  // For strings.
};

struct Sets {
  Shape shape;                // Without the last axis.
  std::span<Member> members;  // Sorted, and without repeats.
};

Shape SetsShape(Coordinates dims) {
  if (dims.size() < 2) throw InvalidArgument("expected sets of rank 2 or more, got shape {}", ListToString(dims));
  return Shape(dims.first(dims.size() - 1));
}

std::span<Member> SortedMembers(KernelContext& c, int input, Callback<int64_t(int64_t)> set_of) {
  const Tensor& values = c.Input(input);
  const bool is_text = values.dtype() == DType::kString;
  const std::span<const int64_t> numbers = is_text ? std::span<const int64_t>() : c.Indices(input);
  const std::span<Member> members = c.Scratch<Member>(values.size());
  for (const int64_t i : Paced(values.size())) {
    members[i] = is_text ? Member{set_of(i), 0, values.Values<String>()[i]} : Member{set_of(i), numbers[i], {}};
  }
  PacedSort(members.begin(), members.end());
  return {members.begin(),
          std::unique(members.begin(), members.end(), [](const Member& a, const Member& b) { return !(a < b); })};
}

Sets DenseSets(KernelContext& c, int input) {
  const Shape& shape = c.Input(input).shape();
  return {SetsShape(shape.dims()), SortedMembers(c, input, [&](int64_t i) { return i / shape.last(); })};
}

Sets SparseSets(KernelContext& c, int first, bool validate) {
  const SparseInput sparse(c, first);
  const Shape shape = SetsShape(sparse.dims());
  if (validate) sparse.RequireOrdered();
  return {shape, SortedMembers(c, first + 1, [&](int64_t i) { return FlatIndex(sparse.Index(i), shape.dims()); })};
}

void OutputSets(KernelContext& c, DType dtype, const Sets& sets) {
  const int64_t count = std::ssize(sets.members);
  const int last = sets.shape.rank();
  int64_t* index = c.Output<int64_t>(0, {count, last + 1}).data();
  int64_t longest = 0;
  Pace pace;
  for (int64_t i = 0, first = 0; i < count; ++i, index += last + 1) {
    pace.Step();
    int64_t set = sets.members[i].set;
    if (set != sets.members[first].set) first = i;
    for (int axis = last - 1; axis >= 0; --axis)
      index[axis] = std::exchange(set, set / sets.shape[axis]) % sets.shape[axis];
    index[last] = i - first;
    longest = std::max(longest, i - first + 1);
  }
  if (dtype == DType::kString) {
    Tensor& values = c.Output(1, dtype, {count});
    for (const int64_t i : Paced(count)) values.SetString(i, sets.members[i].text);
  } else {
    const std::span<int64_t> numbers = c.Scratch<int64_t>(count);
    for (const int64_t i : Paced(count)) numbers[i] = sets.members[i].number;
    c.SetIndexOutput(1, dtype, {count}, numbers);
  }
  const std::span<int64_t> dims = c.Output<int64_t>(2, {last + 1});
  std::ranges::copy(sets.shape.dims(), dims.begin());
  dims.back() = longest;
}

enum class Operation : uint8_t { kFirstOnly, kSecondOnly, kIntersection, kUnion };

Member* Apply(Operation operation, std::span<const Member> a, std::span<const Member> b, Member* out) {
  if (operation == Operation::kUnion) return std::set_union(a.begin(), a.end(), b.begin(), b.end(), out);
  if (operation == Operation::kIntersection) return std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), out);
  if (operation == Operation::kSecondOnly) std::swap(a, b);
  return std::set_difference(a.begin(), a.end(), b.begin(), b.end(), out);
}

Kernel PrepareSetOperation(const Attrs& attrs) {
  const auto operation = static_cast<Operation>(attrs.Choice("set_operation", {"a-b", "b-a", "intersection", "union"}));
  return [operation, validate = attrs.Bool("validate_indices"), dtype = attrs.Type("T")](KernelContext& c) {
    const int inputs = c.input_count();
    const Sets a = inputs == 6 ? SparseSets(c, 0, validate) : DenseSets(c, 0);
    const Sets b = inputs == 2 ? DenseSets(c, 1) : SparseSets(c, inputs - 3, validate);
    if (a.shape != b.shape)
      throw InvalidArgument("expected as many sets on each side, got {} and {}", a.shape, b.shape);
    Member* members = c.Scratch<Member>(std::ssize(a.members) + std::ssize(b.members)).data();
    OutputSets(c, dtype, {a.shape, {members, Apply(operation, a.members, b.members, members)}});
  };
}

Kernel PrepareSetSize(const Attrs& attrs) {
  return [validate = attrs.Bool("validate_indices")](KernelContext& c) {
    const Sets sets = SparseSets(c, 0, validate);
    const std::span<int32_t> sizes = c.ZeroOutput(0, DType::kInt32, sets.shape).MutableValues<int32_t>();
    for (const Member& member : Paced(sets.members)) sizes[member.set] = WrappingAdd(sizes[member.set], 1);
  };
}

constexpr OpDef kOps[] = {
    {"DenseToDenseSetOperation",
     "set1: T, set2: T -> result_indices: int64, result_values: T, result_shape: int64; set_operation, "
     "validate_indices = true",
     PrepareSetOperation, kWidensSmallIntegers, shapes::OfRanks<2, 1, 1>},
    {"DenseToSparseSetOperation",
     "set1: T, set2_indices: int64, set2_values: T, set2_shape: int64 -> result_indices: int64, result_values: T, "
     "result_shape: int64; set_operation, validate_indices = true",
     PrepareSetOperation, kWidensSmallIntegers, shapes::OfRanks<2, 1, 1>},
    {"SparseToSparseSetOperation",
     "set1_indices: int64, set1_values: T, set1_shape: int64, set2_indices: int64, set2_values: T, set2_shape: int64 "
     "-> result_indices: int64, result_values: T, result_shape: int64; set_operation, validate_indices = true",
     PrepareSetOperation, kWidensSmallIntegers, shapes::OfRanks<2, 1, 1>},
    {"SetSize", "set_indices: int64, set_values: T, set_shape: int64 -> size: int32; validate_indices = true",
     PrepareSetSize, kWidensSmallIntegers},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
