// ROUGE-L: how much of two sequences their longest common subsequence covers.
#include <algorithm>

#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

// `lengths` is one row of the usual table, with a place for each item of the second sequence.
int64_t CommonLength(int64_t first_size, std::span<int64_t> lengths, Callback<bool(int64_t, int64_t)> equal) {
  PacedFill(lengths, 0);
  for (const int64_t i : Paced(first_size)) {
    int64_t diagonal = 0, left = 0;
    for (const int64_t j : Paced(std::ssize(lengths))) {
      left = equal(i, j) ? diagonal + 1 : std::max(left, lengths[j]);
      diagonal = std::exchange(lengths[j], left);
    }
  }
  return lengths.empty() ? 0 : lengths.back();
}

float Ratio(float part, float whole) { return static_cast<float>(part / (whole + 1e-12)); }

// A negative `alpha` asks for Tensor2Tensor's weighting.
float FMeasure(float precision, float recall, float alpha) {
  const float beta = Ratio(precision, recall), weight = beta * beta;
  const float numerator = (alpha < 0 ? 1 + weight : 1) * recall * precision;
  const float denominator = alpha < 0 ? recall + weight * precision : alpha * recall + (1 - alpha) * precision;
  return denominator > 0 ? numerator / denominator : 0;
}

void RougeL(KernelContext& c) {
  const Tensor &guess = c.Input(0), &truth = c.Input(2);
  const bool is_text = guess.dtype() == DType::kString;
  if (!is_text && guess.dtype() != DType::kInt32 && guess.dtype() != DType::kInt64)
    ThrowUnsupportedDType(guess.dtype());
  const auto guess_splits = RowSplitsInput(c, 1, guess.size()), truth_splits = RowSplitsInput(c, 3, truth.size());
  const float alpha = c.Scalar<float>(4, "alpha");
  const int64_t rows = std::ssize(guess_splits) - 1;
  if (alpha > 1) throw InvalidArgument("alpha: expected at most 1, got {}", alpha);
  if (std::ssize(truth_splits) != rows + 1)
    throw InvalidArgument("ref_splits: expected {} elements, got {}", rows + 1, truth_splits.size());
  std::span<const int64_t> guess_ids, truth_ids;
  if (!is_text) guess_ids = c.Indices(0);
  if (!is_text) truth_ids = c.Indices(2);
  const std::span<int64_t> lengths = c.Scratch<int64_t>(truth.size());
  const auto measures = c.Output<float>(0, {rows}), precisions = c.Output<float>(1, {rows}),
             recalls = c.Output<float>(2, {rows});
  for (const int64_t row : Paced(rows)) {
    const int64_t guess_size = guess_splits[row + 1] - guess_splits[row];
    const int64_t truth_size = truth_splits[row + 1] - truth_splits[row];
    const auto common =
        static_cast<float>(CommonLength(guess_size, lengths.first(truth_size), [&](int64_t i, int64_t j) {
          i += guess_splits[row];
          j += truth_splits[row];
          return is_text ? guess.Values<String>()[i].view() == truth.Values<String>()[j].view()
                         : guess_ids[i] == truth_ids[j];
        }));
    precisions[row] = Ratio(common, static_cast<float>(guess_size));
    recalls[row] = Ratio(common, static_cast<float>(truth_size));
    measures[row] = FMeasure(precisions[row], recalls[row], alpha);
  }
}

constexpr OpDef kOps[] = {
    {"RougeL",
     "hyp_values: Tvalues, hyp_splits: Tsplits, ref_values: Tvalues, ref_splits: Tsplits, alpha: float32 -> "
     "f_measure: float32, p_measure: float32, r_measure: float32; Tsplits = int64",
     Plain<RougeL>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
