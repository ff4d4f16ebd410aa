// The Levenshtein distance between the sequences along the last axis of two sparse tensors.
#include <algorithm>
#include <numeric>

#include "ops/array/distinct.h"
#include "ops/op.h"
#include "ops/sparse/sparse_input.h"

namespace plateau::core {
namespace {

using Sequence = std::span<const int64_t>;

// `costs` has room for one more than the length of `b`.
int64_t Levenshtein(Sequence a, Sequence b, std::span<int64_t> costs) {
  PacedIota(costs.begin(), costs.begin() + std::ssize(b) + 1, int64_t{0});
  for (const int64_t symbol : Paced(a)) {
    CheckDeadline();
    int64_t diagonal = costs[0]++;
    for (const size_t j : Paced(b.size())) {
      const int64_t replaced = diagonal + (symbol == b[j] ? 0 : 1);
      diagonal = std::exchange(costs[j + 1], std::min({replaced, costs[j] + 1, costs[j + 1] + 1}));
    }
  }
  return costs[b.size()];
}

// Walks the sequences of a sparse tensor in order.
class SequenceReader {
 public:
  SequenceReader(const SparseInput& sparse, Sequence symbols, const Shape& shape)
      : sparse_(sparse), symbols_(symbols), shape_(shape) {}

  // The number of the next sequence, or the number of all when there is none.
  int64_t next() const { return at_ < sparse_.size() ? FlatIndex(sparse_.Index(at_), shape_.dims()) : shape_.size(); }

  Sequence Take(int64_t number) {
    const int64_t first = at_;
    while (next() == number) {
      CountWork();
      ++at_;
    }
    return symbols_.subspan(first, at_ - first);
  }

 private:
  const SparseInput& sparse_;
  Sequence symbols_;
  const Shape& shape_;
  int64_t at_ = 0;
};

Kernel PrepareEditDistance(const Attrs& attrs) {
  return [normalize = attrs.Bool("normalize")](KernelContext& c) {
    const SparseInput hypothesis(c, 0), truth(c, 3);
    if (truth.rank() < 2 || truth.rank() != hypothesis.rank()) {
      throw InvalidArgument("expected shapes of one rank, 2 or more, got {} and {}", ListToString(hypothesis.dims()),
                            ListToString(truth.dims()));
    }
    Shape shape;
    for (int64_t axis = 0; axis + 1 < truth.rank(); ++axis)
      shape.Append(std::max(hypothesis.dims()[axis], truth.dims()[axis]));
    if (shape.size() == 0) throw InvalidArgument("expected at least one sequence, got shape {}", shape);
    const std::span<float> distances = c.ZeroOutput(0, DType::kFloat32, shape).MutableValues<float>();

    const Sequence symbols = FindDistinctElements(c, hypothesis.values(), truth.values()).ids;
    SequenceReader guesses(hypothesis, symbols, shape), answers(truth, symbols.subspan(hypothesis.size()), shape);
    const std::span<int64_t> costs = c.Scratch<int64_t>(truth.size() + 1);
    for (int64_t number = 0; (number = std::min(guesses.next(), answers.next())) < shape.size();) {
      CountWork();
      const Sequence answer = answers.Take(number);
      distances[number] = static_cast<float>(Levenshtein(guesses.Take(number), answer, costs));
      if (normalize) distances[number] /= static_cast<float>(answer.size());
    }
  };
}

constexpr OpDef kOps[] = {
    {"EditDistance",
     "hypothesis_indices: int64, hypothesis_values: T, hypothesis_shape: int64, truth_indices: int64, truth_values: T, "
     "truth_shape: int64 -> output: float32; normalize = true",
     PrepareEditDistance, kWidensHalves},
};
const OpFamily kFamily("Sparse tensors", kOps);

}  // namespace
}  // namespace plateau::core
