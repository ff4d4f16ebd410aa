#include "server/api/batching.h"

#include <algorithm>

#include "tensor/copy.h"

namespace plateau::core {
namespace {

int64_t RowsOf(const Inference& inference) {
  return std::ranges::find_if(inference.inputs, &Tensor::has_value)->dim(0);
}

bool OutputsHaveRows(const Inference& inference) {
  return std::ranges::all_of(inference.signature->definition().outputs, [&](const TensorSpec& spec) {
    return spec.has_rows || (!inference.keys.empty() && std::ranges::count(inference.keys, spec.key) == 0);
  });
}

// Copies `from`, which starts at `from_index` on this axis, into the leading corner of a larger shape.
void CopyIntoCorner(const Tensor& from, int64_t from_index, Tensor& to, int64_t to_index, int axis) {
  const int rank = to.rank();
  const int64_t from_step = from.shape().Product(axis + 1, rank), to_step = to.shape().Product(axis + 1, rank);
  if (from_step == to_step) return CopyElements(from, from_index, to, to_index, from.dim(axis) * from_step);
  for (int64_t i = 0; i < from.dim(axis); ++i)
    CopyIntoCorner(from, from_index + i * from_step, to, to_index + i * to_step, axis + 1);
}

// As in TensorFlow Serving, a tensor is padded with its own first element, and a batch with a row of its last request.
Tensor Stack(std::span<const Inference* const> inferences, size_t input, int64_t rows, const Account& account) {
  const Tensor& first = inferences[0]->inputs[input];
  Shape shape = first.shape().WithDim(0, rows);
  for (const Inference* inference : inferences) {
    for (int axis = 1; axis < shape.rank(); ++axis) {
      if (const int64_t dim = inference->inputs[input].dim(axis); dim > shape[axis]) shape = shape.WithDim(axis, dim);
    }
  }
  Tensor stacked = Tensor::Allocate(account, first.dtype(), shape);
  const int64_t row_size = shape.size() / rows;
  int64_t last_start = 0, end = 0;
  for (const Inference* inference : inferences) {
    const Tensor& part = inference->inputs[input];
    last_start = std::exchange(end, end + part.dim(0) * row_size);
    if (part.size() == end - last_start) {
      CopyElements(part, 0, stacked, last_start, part.size());
    } else {
      FillElements(part, stacked, last_start, end - last_start);
      CopyIntoCorner(part, 0, stacked, last_start, 0);
    }
  }
  for (; end < shape.size(); end += row_size) CopyElements(stacked, last_start, stacked, end, row_size);
  return stacked;
}

}  // namespace

std::optional<int64_t> BatchableRows(const Inference& inference, const BatchingOptions& options) {
  // If a batch fails, each request is run again alone, so a signature with side effects must not be batched.
  if (inference.signature->depends_on_order() || !OutputsHaveRows(inference)) return std::nullopt;
  const std::vector<TensorSpec>& specs = inference.signature->definition().inputs;
  std::optional<int64_t> rows;
  for (size_t i = 0; i < specs.size(); ++i) {
    const Tensor& input = inference.inputs[i];
    if (!input.has_value()) continue;
    if (!specs[i].has_rows || input.rank() == 0 || input.dim(0) != rows.value_or(input.dim(0))) return std::nullopt;
    // A signature with a fixed number of rows can be batched only if every batch is padded to exactly that number.
    const int64_t fixed = specs[i].shape.rank() > 0 ? specs[i].shape.dims()[0] : PartialShape::kUnknownDim;
    if (fixed != PartialShape::kUnknownDim && !std::ranges::equal(options.allowed_rows, std::span(&fixed, 1)))
      return std::nullopt;
    rows = input.dim(0);
  }
  return rows > 0 && rows <= options.max_rows ? rows : std::nullopt;
}

bool CanShareBatch(const Inference& first, const Inference& second, const BatchingOptions& options) {
  if (first.signature != second.signature || first.keys != second.keys) return false;
  return std::ranges::equal(first.inputs, second.inputs, [&](const Tensor& ours, const Tensor& theirs) {
    if (!ours.has_value() || !theirs.has_value()) return ours.has_value() == theirs.has_value();
    if (ours.rank() != theirs.rank()) return false;
    return std::ranges::equal(ours.shape().dims().subspan(1), theirs.shape().dims().subspan(1)) ||
           (options.pads_inputs && ours.size() > 0 && theirs.size() > 0);
  });
}

int64_t RowsToRun(int64_t rows, const BatchingOptions& options) {
  const auto allowed = std::ranges::lower_bound(options.allowed_rows, rows);
  return allowed == options.allowed_rows.end() ? rows : *allowed;
}

std::vector<std::vector<Output>> RunTogether(std::span<const Inference* const> inferences,
                                             const BatchingOptions& options, const Account& account,
                                             const RunOptions& run_options) {
  int64_t rows = 0;
  for (const Inference* inference : inferences) rows += RowsOf(*inference);
  rows = RowsToRun(rows, options);
  Inference batch{inferences[0]->signature, inferences[0]->inputs, inferences[0]->keys};
  for (size_t i = 0; i < batch.inputs.size(); ++i) {
    if (batch.inputs[i].has_value()) batch.inputs[i] = Stack(inferences, i, rows, account);
  }
  const std::vector<Output> whole = batch.Run(run_options);
  for (const auto& [spec, tensor] : whole) {
    if (tensor.rank() == 0 || tensor.dim(0) != rows)
      throw FailedPrecondition("output '{}' is {} for {} rows", spec.key, tensor, rows);
  }
  std::vector<std::vector<Output>> parts;
  parts.reserve(inferences.size());
  int64_t first_row = 0;
  for (const Inference* inference : inferences) {
    const int64_t count = RowsOf(*inference);
    for (auto& [spec, tensor] : parts.emplace_back(whole))
      tensor.Narrow(first_row * (tensor.size() / rows), tensor.shape().WithDim(0, count));
    first_row += count;
  }
  return parts;
}

}  // namespace plateau::core
