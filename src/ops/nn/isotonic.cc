// The closest sequence that never rises, for each row, by pooling adjacent violators.
#include <algorithm>

#include "ops/convert.h"
#include "ops/op.h"

namespace plateau::core {
namespace {

// Consecutive elements that all become their mean.
struct Pool {
  double mean() const { return sum / static_cast<double>(count); }

  double sum;
  int64_t count;
};

// `pools` is room for one to each element.
void FitRow(std::span<double> row, std::span<Pool> pools, int32_t* segments) {
  int32_t count = 0;
  for (const double value : Paced(row)) {
    Pool pool{value, 1};
    for (; count > 0 && pool.mean() > pools[count - 1].mean(); --count) {
      pool = {pool.sum + pools[count - 1].sum, pool.count + pools[count - 1].count};
    }
    pools[count++] = pool;
  }
  double* next = row.data();
  for (int32_t i = 0; i < count; ++i) {
    CountWork();
    next = PacedFillN(next, pools[i].count, pools[i].mean());
    segments = PacedFillN(segments, pools[i].count, i);
  }
}

Kernel PrepareIsotonic(const Attrs& attrs) {
  return [dtype = attrs.Type("output_dtype")](KernelContext& c) {
    const Tensor& input = c.Input(0);
    const int64_t width = input.rank() == 0 ? 1 : input.shape().last();
    if (width > INT32_MAX) throw InvalidArgument("input: a row of {} elements is too long", width);
    Tensor& output = c.Output(0, dtype, input.shape());
    int32_t* segments = c.Output<int32_t>(1, input.shape()).data();
    if (input.size() == 0) return;

    Tensor fitted = c.Temporary(DType::kFloat64, input.shape());
    ConvertElements(input, fitted);
    const std::span<Pool> pools = c.Scratch<Pool>(width);
    for (int64_t first = 0; first < input.size(); first += width) {
      CountWork();
      FitRow(fitted.MutableValues<double>().subspan(first, width), pools, segments + first);
    }
    ConvertElements(fitted, output);
    fitted.Recycle(c.run().workspace);
  };
}

constexpr OpDef kOps[] = {
    {"IsotonicRegression", "input: T -> output: output_dtype, segments: int32; output_dtype = float32",
     PrepareIsotonic},
};
const OpFamily kFamily("Neural networks", kOps);

}  // namespace
}  // namespace plateau::core
