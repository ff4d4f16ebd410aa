// Counting how often each value appears, in a vector or in each row of a dense, sparse or ragged matrix.
#include <algorithm>
#include <cmath>
#include <optional>

#include "ops/op.h"
#include "ops/ragged/splits.h"
#include "ops/shape_rules.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

// What there is to count.
struct Samples {
  int64_t row(int64_t i) const { return rows.empty() ? 0 : rows[i]; }

  std::span<const int64_t> values;
  std::span<const int64_t> rows;     // Of each value. Empty for a vector.
  std::optional<int64_t> row_count;  // Nothing for a vector.
};

Samples CheckedSamples(KernelContext& c, int values_input) {
  const Tensor& weights = c.Input(c.input_count() - 1);
  if (weights.size() > 0) RequireShape(weights, "weights", c.Input(values_input).shape());
  const std::span<const int64_t> values = c.Indices(values_input);
  for (const int64_t value : Paced(values)) {
    if (value < 0) throw InvalidArgument("values: expected no negative value, got {}", value);
  }
  return {values};
}

Samples FlatSamples(KernelContext& c) { return CheckedSamples(c, 0); }

Samples DenseSamples(KernelContext& c) {
  const Tensor& input = c.Input(0);
  if (input.rank() > 2) throw InvalidArgument("input: expected rank 2 or less, got shape {}", input.shape());
  const Samples samples = CheckedSamples(c, 0);
  if (input.rank() < 2) return samples;
  const std::span<int64_t> rows = c.Scratch<int64_t>(input.size());
  Pace pace;
  for (int64_t first = 0, row = 0; first < input.size(); first += input.dim(1)) {
    pace.Step();
    PacedFillN(&rows[first], input.dim(1), row++);
  }
  return {samples.values, rows, input.dim(0)};
}

Samples SparseSamples(KernelContext& c) {
  const SparseInput sparse(c, 0, 1, 2);
  if (sparse.rank() == 0) throw InvalidArgument("dense_shape: expected at least one dimension");
  sparse.RequireInBounds();
  const Samples samples = CheckedSamples(c, 1);
  if (sparse.rank() == 1) return samples;
  const std::span<int64_t> rows = c.Scratch<int64_t>(sparse.size());
  for (const int64_t i : Paced(sparse.size())) rows[i] = sparse.Index(i)[0];
  return {samples.values, rows, sparse.dims()[0]};
}

Samples RaggedSamples(KernelContext& c) {
  const Samples samples = CheckedSamples(c, 1);
  const std::span<const int64_t> splits = SplitsInput(c, 0, std::ssize(samples.values));
  const std::span<int64_t> rows = c.Scratch<int64_t>(splits.back());
  Pace pace;
  for (int64_t row = 0; row + 1 < std::ssize(splits); ++row) {
    pace.Step();
    PacedFillN(rows.begin() + splits[row], splits[row + 1] - splits[row], row);
  }
  return {samples.values, rows, std::ssize(splits) - 1};
}

// Values of `size` or more are left out.
Kernel BincountKernel(const Attrs& attrs, Samples (*read)(KernelContext&)) {
  const bool binary = attrs.Has("binary_output") && attrs.Bool("binary_output");
  return ForTypes<SignedTypes>(attrs.Type("T"), [=]<class T>(KernelContext& c) {
    const Samples samples = read(c);
    const int64_t size = c.Index(c.input_count() - 2, "size");
    const Shape shape = samples.row_count ? Shape{*samples.row_count, size} : Shape{size};
    const std::span<T> bins = c.ZeroOutput(0, kDTypeOf<T>, shape).template MutableValues<T>();
    const std::span<const T> weights = c.Input(c.input_count() - 1).Values<T>();
    for (const int64_t i : Paced(std::ssize(samples.values))) {
      if (samples.values[i] >= size) continue;
      T& bin = bins[samples.row(i) * size + samples.values[i]];
      bin = binary ? 1 : WrappingAdd(bin, weights.empty() ? T{1} : weights[i]);
    }
  });
}

// Writes the indices and the dense shape of the counts. Returns the place among them of each sample, or -1.
std::span<const int64_t> OutputBins(KernelContext& c, const Samples& samples, int64_t min_length, int64_t max_length,
                                    int64_t& count) {
  const std::span<int64_t> places = c.Scratch<int64_t>(std::ssize(samples.values));
  std::span<int64_t> order = c.Scratch<int64_t>(std::ssize(places));
  int64_t kept = 0, highest = 0;
  for (const int64_t i : Paced(std::ssize(places))) {
    places[i] = -1;
    if (max_length >= 0 && samples.values[i] >= max_length) continue;
    order[kept++] = i;
    highest = std::max(highest, samples.values[i]);
  }
  order = order.first(kept);
  const auto bin = [&](int64_t i) { return std::pair(samples.row(i), samples.values[i]); };
  PacedSort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return bin(a) < bin(b); });
  count = 0;
  for (const int64_t i : Paced(kept)) {
    if (i == 0 || bin(order[i]) != bin(order[i - 1])) ++count;
    places[order[i]] = count - 1;
  }

  const int64_t rank = samples.row_count ? 2 : 1;
  const std::span<int64_t> indices = c.Output<int64_t>(0, {count, rank}), dims = c.Output<int64_t>(2, {rank});
  for (const int64_t i : Paced(order)) {
    indices[places[i] * rank] = samples.row(i);
    indices[places[i] * rank + rank - 1] = samples.values[i];
  }
  dims.front() = samples.row_count.value_or(0);
  dims.back() = max_length >= 0 ? max_length : std::max(CheckedAdd(highest, 1), min_length);
  return places;
}

Kernel CountKernel(const Attrs& attrs, Samples (*read)(KernelContext&)) {
  const bool binary = attrs.Bool("binary_output");
  const int64_t min_length = attrs.Int("minlength"), max_length = attrs.Int("maxlength");
  return ForTypes<SignedTypes>(attrs.Type("output_type"), [=]<class T>(KernelContext& c) {
    int64_t count = 0;
    const std::span<const int64_t> places = OutputBins(c, read(c), min_length, max_length, count);
    const std::span<T> bins = c.ZeroOutput(1, kDTypeOf<T>, {count}).template MutableValues<T>();
    const std::span<const T> weights = c.Input(c.input_count() - 1).Values<T>();
    for (const size_t i : Paced(places.size())) {
      if (places[i] >= 0)
        bins[places[i]] = binary ? 1 : WrappingAdd(bins[places[i]], weights.empty() ? T{1} : weights[i]);
    }
  });
}

template <Samples (*kRead)(KernelContext&)>
Kernel PrepareBincount(const Attrs& attrs) {
  return BincountKernel(attrs, kRead);
}

template <Samples (*kRead)(KernelContext&)>
Kernel PrepareCount(const Attrs& attrs) {
  return CountKernel(attrs, kRead);
}

// Values beyond the range count in the bins at its ends.
Kernel PrepareHistogram(const Attrs& attrs) {
  return ForTypes<SignedTypes>(attrs.Type("T"), [dtype = attrs.Type("dtype")]<class T>(KernelContext& c) {
    RequireShape(c.Input(1), "value_range", {2});
    const T low = c.Input(1).Values<T>()[0], high = c.Input(1).Values<T>()[1];
    const int64_t count = c.Index(2, "nbins");
    if (!(low < high)) throw InvalidArgument("value_range: expected a rising pair, got {} and {}", low, high);
    if (count < 1) throw InvalidArgument("nbins: expected 1 or more, got {}", count);
    const std::span<int64_t> bins = c.Scratch<int64_t>(count);
    PacedFill(bins, 0);
    const auto last = static_cast<double>(count - 1);
    const double step = static_cast<double>(high) / (last + 1) - static_cast<double>(low) / (last + 1);
    for (const T value : Paced(c.Input(0).Values<T>())) {
      if (std::isnan(value)) throw InvalidArgument("values: expected no NaN");
      const double place = (static_cast<double>(value) - static_cast<double>(low)) / step;
      ++bins[place > 0 ? static_cast<int64_t>(std::min(place, last)) : 0];
    }
    c.SetIndexOutput(0, dtype, {count}, bins);
  });
}

void BincountShape(ShapeContext& c) { c.Set({c.Length(1)}); }

constexpr OpDef kOps[] = {
    {"Bincount", "arr: int32, size: int32, weights: T -> bins: T", PrepareBincount<FlatSamples>, kPure, BincountShape},
    {"DenseBincount", "input: Tidx, size: Tidx, weights: T -> output: T; binary_output = false",
     PrepareBincount<DenseSamples>},
    {"SparseBincount",
     "indices: int64, values: Tidx, dense_shape: int64, size: Tidx, weights: T -> output: T; binary_output = false",
     PrepareBincount<SparseSamples>},
    {"RaggedBincount", "splits: int64, values: Tidx, size: Tidx, weights: T -> output: T; binary_output = false",
     PrepareBincount<RaggedSamples>},
    {"DenseCountSparseOutput",
     "values: T, weights: output_type -> output_indices: int64, output_values: output_type, output_dense_shape: int64; "
     "minlength = -1, maxlength = -1, binary_output",
     PrepareCount<DenseSamples>},
    {"SparseCountSparseOutput",
     "indices: int64, values: T, dense_shape: int64, weights: output_type -> output_indices: int64, output_values: "
     "output_type, output_dense_shape: int64; minlength = -1, maxlength = -1, binary_output",
     PrepareCount<SparseSamples>},
    {"RaggedCountSparseOutput",
     "splits: int64, values: T, weights: output_type -> output_indices: int64, output_values: output_type, "
     "output_dense_shape: int64; minlength = -1, maxlength = -1, binary_output",
     PrepareCount<RaggedSamples>},
    {"HistogramFixedWidth", "values: T, value_range: T, nbins: int32 -> out: dtype; dtype = int32", PrepareHistogram,
     kPure, shapes::OfRanks<1>},
};
const OpFamily kFamily("Segments and counts", kOps);

}  // namespace
}  // namespace plateau::core
