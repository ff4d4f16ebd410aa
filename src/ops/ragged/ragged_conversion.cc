// From ragged tensors to dense and sparse ones.
#include <algorithm>

#include "ops/array/index_list.h"
#include "ops/array/move.h"
#include "ops/op.h"
#include "ops/ragged/splits.h"

namespace plateau::core {
namespace {

constexpr int kFirstPartitionInput = 3;

// How the items of one ragged axis are divided among the rows of the axis before it.
class Partition {
 public:
  Partition(std::span<const int64_t> values, bool is_splits) : values_(values), is_splits_(is_splits) {
    if (is_splits && !values.empty()) RequireSplits(values);
  }

  int64_t item_count() const { return !is_splits_ ? std::ssize(values_) : values_.empty() ? 0 : values_.back(); }

  // Calls `visit(row, first_item, length)` for the rows in turn. Row ids leave the empty ones out.
  template <class Visit>
  void ForEachRow(const Visit& visit) const {
    const int64_t size = std::ssize(values_);
    Pace pace;
    for (int64_t first = 0, i = 1; i < size + (is_splits_ ? 0 : 1); ++i) {
      pace.Step();
      if (is_splits_) {
        visit(i - 1, values_[i - 1], values_[i] - values_[i - 1]);
      } else if (i == size || values_[i] != values_[first]) {
        visit(values_[first], first, i - first);
        first = i;
      }
    }
  }

  int64_t LongestRow() const {
    int64_t longest = 0;
    ForEachRow([&](int64_t, int64_t, int64_t length) { longest = std::max(longest, length); });
    return longest;
  }

  // From the place of each row in the dense tensor to that of each item. What is cut off has the place -1.
  std::span<const int64_t> PlaceItems(KernelContext& c, std::span<const int64_t> row_places, int64_t width) const {
    const std::span<int64_t> places = c.Scratch<int64_t>(item_count());
    ForEachRow([&](int64_t row, int64_t first, int64_t length) {
      if (!InRange(row, std::ssize(row_places)))
        throw InvalidArgument("a partition has row {} of {}", row, row_places.size());
      for (const int64_t i : Paced(length))
        places[first + i] = row_places[row] >= 0 && i < width ? row_places[row] * width + i : -1;
    });
    return places;
  }

 private:
  std::span<const int64_t> values_;
  bool is_splits_;
};

class RaggedToTensor {
 public:
  explicit RaggedToTensor(const Attrs& attrs) {
    const std::vector<std::string> types = attrs.Texts("row_partition_types");
    has_row_count_ = !types.empty() && types[0] == "FIRST_DIM_SIZE";
    for (const size_t i : Paced(has_row_count_ ? 1 : 0, types.size())) {
      if (types[i] != "ROW_SPLITS" && (types[i] != "VALUE_ROWIDS" || i == 0)) {
        throw InvalidArgument("row_partition_types[{}]: '{}' is not supported there", i, types[i]);
      }
      is_splits_.push_back(types[i] == "ROW_SPLITS");
    }
    if (is_splits_.empty() || std::ssize(types) != attrs.Int("num_row_partition_tensors")) {
      throw InvalidArgument("row_partition_types: expected a ragged axis, and one type for each tensor");
    }
  }

  void operator()(KernelContext& c) const {
    const Tensor &values = c.Input(1), &fallback = c.Input(2);
    RequireMinRank(values, "values", 1);
    const int levels = static_cast<int>(is_splits_.size());
    const std::span<Partition> partitions = c.Scratch<Partition>(levels);
    for (int level = 0; level < levels; ++level) {
      partitions[level] = {c.Indices(kFirstPartitionInput + (has_row_count_ ? 1 : 0) + level), is_splits_[level]};
    }
    const int64_t rows = has_row_count_ ? SingleIndex(c, kFirstPartitionInput, "the number of rows")
                                        : c.Input(kFirstPartitionInput).size() - 1;
    const Shape item_shape = values.shape().Slice(1, values.rank());
    const Shape shape = OutputShape(c, rows, partitions, item_shape);
    Layout::Broadcast(fallback.shape(), item_shape);  // Refuses a default that is larger than an item.
    Tensor& output = c.Output(0, values.dtype(), shape);
    if (shape.size() == 0) return;
    if (fallback.size() == 1) {
      FillElements(fallback, output, 0, output.size());
    } else {
      CopyView(c.run(), fallback, Layout::Broadcast(fallback.shape(), shape), output, Layout(shape));
    }

    const std::span<int64_t> row_places = c.Scratch<int64_t>(rows);
    for (const int64_t row : Paced(rows)) row_places[row] = row < shape[0] ? row : -1;
    std::span<const int64_t> places = row_places;
    for (int level = 0; level < levels; ++level) places = partitions[level].PlaceItems(c, places, shape[level + 1]);
    if (std::ssize(places) > values.dim(0))
      throw InvalidArgument("values: expected {} rows, got shape {}", places.size(), values.shape());
    ScatterRows(values, places, item_shape.size(), output);
  }

 private:
  // Input 0 is the shape, with -1 for as much as the data needs, or else just the scalar -1.
  static Shape OutputShape(KernelContext& c, int64_t rows, std::span<const Partition> partitions,
                           const Shape& item_shape) {
    const int levels = static_cast<int>(partitions.size());
    const IndexList given(c.Input(0));
    const bool unknown = c.Input(0).rank() == 0 && given[0] == -1;
    if (!unknown) RequireShape(c.Input(0), "shape", {1 + levels + item_shape.rank()});
    if (rows < 0) throw InvalidArgument("expected 0 rows or more, got {}", rows);
    Shape shape;
    for (int axis = 0; axis <= levels; ++axis) {
      shape.Append(!unknown && given[axis] != -1 ? given[axis] : axis == 0 ? rows : partitions[axis - 1].LongestRow());
    }
    for (const int64_t dim : item_shape.dims()) {
      if (!unknown && given[shape.rank()] != -1 && given[shape.rank()] != dim) {
        throw InvalidArgument("shape: expected to end with {}, got {}", item_shape, ListToString(c.Indices(0)));
      }
      shape.Append(dim);
    }
    return shape;
  }

  bool has_row_count_;
  std::vector<bool> is_splits_;
};

Kernel PrepareRaggedToTensor(const Attrs& attrs) { return RaggedToTensor(attrs); }

Kernel PrepareRaggedToSparse(const Attrs& attrs) {
  return [levels = static_cast<int>(attrs.IntAtLeast("RAGGED_RANK", 1))](KernelContext& c) {
    const auto nested = NestedSplitsInput(c, levels);
    const Shape shape = c.Input(levels).shape();
    const int rank = levels + shape.rank();
    const std::span<int64_t> dims = c.Output<int64_t>(2, {rank});
    dims[0] = std::ssize(nested[0]) - 1;
    for (int level = 0; level < levels; ++level) dims[level + 1] = Partition(nested[level], true).LongestRow();
    for (int axis = 1; axis < shape.rank(); ++axis) dims[levels + axis] = shape[axis];

    // The row that holds the present item, at each level.
    const std::span<int64_t> rows = c.Scratch<int64_t>(levels);
    std::fill(rows.begin(), rows.end(), 0);
    int64_t* index = c.Output<int64_t>(0, {shape.size(), rank}).data();
    Pace pace;
    for (int64_t element = 0; element < shape.size(); ++element, index += rank) {
      pace.Step();
      int64_t item = element;
      for (int axis = shape.rank() - 1; axis > 0; --axis)
        index[levels + axis] = std::exchange(item, item / shape[axis]) % shape[axis];
      for (int level = levels - 1; level >= 0; --level) {
        while (nested[level][rows[level] + 1] <= item) ++rows[level];
        index[level + 1] = item - nested[level][rows[level]];
        item = rows[level];
      }
      index[0] = item;
    }
    c.SetOutput(1, c.TakeInput(levels)).Reshape({shape.size()});
  };
}

constexpr OpDef kOps[] = {
    {"RaggedTensorToTensor",
     "shape: Tshape, values: T, default_value: T, row_partition_tensors: num_row_partition_tensors * Tindex -> result: "
     "T; row_partition_types",
     PrepareRaggedToTensor},
    {"RaggedTensorToSparse",
     "rt_nested_splits: RAGGED_RANK * Tsplits, rt_dense_values: T -> sparse_indices: int64, sparse_values: T, "
     "sparse_dense_shape: int64; Tsplits = int64",
     PrepareRaggedToSparse},
};
const OpFamily kFamily("Ragged tensors", kOps);

}  // namespace
}  // namespace plateau::core
