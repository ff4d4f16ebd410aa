// Distributions whose parameters are tensors. The result's last axes are those of the parameters, and TensorFlow
// numbers its samples the other way round: all those of one set of parameters, then those of the next.
#include "ops/convert.h"
#include "ops/math/broadcast.h"
#include "ops/op.h"
#include "ops/random/bounded_normal.h"
#include "ops/random/samplers.h"
#include "ops/random/source.h"
#include "ops/shape_rules.h"

namespace plateau::core {
namespace {

using enum Seeding;

constexpr int64_t kSampleCost = 600;

// The inputs from `first` on, broadcast together.
class Parameters {
 public:
  Parameters(KernelContext& c, int first) : c_(c), first_(first) {
    for (int i = first; i < c.input_count(); ++i) shape_ = BroadcastShapes(shape_, c.Input(i).shape());
  }

  const Shape& shape() const { return shape_; }
  int64_t size() const { return shape_.size(); }

  std::span<const double> Expand(int parameter) const {
    const Tensor& input = c_.Input(first_ + parameter);
    const std::span<double> given = c_.Scratch<double>(input.size()), values = c_.Scratch<double>(size());
    if (values.empty()) return values;
    Tensor converted = Tensor::Borrow(DType::kFloat64, input.shape(), given.data());
    ConvertElements(input, converted);
    BroadcastPlan(shape_, {&input.shape()}).ForEachElement(0, size(), [&](int64_t i, const int64_t* from) {
      values[i] = given[*from];
    });
    return values;
  }

  // The oldest ops are given the axes before the parameters', and the others all of them.
  Shape OutputShape(const RandomSource& source) const {
    Shape output = source.OutputShape(c_);
    if (source.seeding() == kAttributes) output.Extend(shape_);
    if (output.rank() < shape_.rank() || output.Slice(output.rank() - shape_.rank(), output.rank()) != shape_)
      throw InvalidArgument("shape: expected it to end in the parameters' {}, got {}", shape_, output);
    return output;
  }

 private:
  KernelContext& c_;
  int first_;
  Shape shape_;
};

// `sample(set, number)` is given the set of parameters and TensorFlow's number for the sample.
void FillSamples(KernelContext& c, DType dtype, const Shape& shape, int64_t sets,
                 Callback<double(int64_t, uint64_t)> sample) {
  Tensor& output = c.Output(0, dtype, shape);
  if (shape.size() == 0) return;
  const std::span<double> samples = c.Scratch<double>(shape.size());
  c.run().ParallelFor(shape.size(), kSampleCost, [&, per_set = shape.size() / sets](int64_t begin, int64_t end) {
    for (const int64_t i : Paced(begin, end)) samples[i] = sample(i % sets, i % sets * per_set + i / sets);
  });
  ConvertElements(Tensor::Borrow(DType::kFloat64, shape, samples.data()), output);
}

Kernel PrepareGamma(const Attrs&, const RandomSource& source) {
  return [source](KernelContext& c) {
    const Parameters parameters(c, source.first_parameter());
    const Shape shape = parameters.OutputShape(source);
    const std::span<const double> alphas = parameters.Expand(0);
    const Philox start = source.Reserve(c, shape.size() * kBlocksPerOutput);
    FillSamples(
        c, c.Input(source.first_parameter()).dtype(), shape, parameters.size(),
        [&](int64_t set, uint64_t number) { return SampleGamma(alphas[set], start.After(number * kBlocksPerOutput)); });
  };
}

double HighestCount(DType dtype) {
  if (dtype == DType::kFloat16) return 65504;
  return VisitType(SignedTypes(), dtype, []<class T>() { return static_cast<double>(std::numeric_limits<T>::max()); });
}

Kernel PreparePoisson(const Attrs& attrs, const RandomSource& source) {
  return [source, dtype = attrs.Type("dtype"), highest = HighestCount(attrs.Type("dtype"))](KernelContext& c) {
    const Parameters parameters(c, source.first_parameter());
    const Shape shape = parameters.OutputShape(source);
    const std::span<const double> rates = parameters.Expand(0);
    const Philox start = source.Reserve(c, shape.size() * kBlocksPerOutput);
    FillSamples(c, dtype, shape, parameters.size(), [&](int64_t set, uint64_t number) {
      return SamplePoisson(rates[set], highest, start.After(number * kBlocksPerOutput));
    });
  };
}

// The method depends on the mean as the parameters' own dtype rounds it.
double SampleBinomial(double count, double probability, DType dtype, const Philox& start, uint64_t number) {
  constexpr uint64_t kBlocksPerSmallSample = 42;
  if (count <= 0 || probability <= 0) return 0;
  if (probability >= 1) return count;
  if (std::isnan(probability)) return probability;
  if (probability > 0.5) return count - SampleBinomial(count, 1 - probability, dtype, start, number);
  const double half_a_step_below_10 = dtype == DType::kFloat16 ? 0x1p-8 : dtype == DType::kFloat32 ? 0x1p-21 : 0;
  return count * probability >= 10 - half_a_step_below_10
             ? SampleLargeBinomial(count, probability, start.After(number * kBlocksPerOutput))
             : SampleSmallBinomial(count, probability, start.After(number * kBlocksPerSmallSample));
}

Kernel PrepareBinomial(const Attrs& attrs, const RandomSource& source) {
  return [source, dtype = attrs.Type("dtype"), given_dtype = attrs.Type("T")](KernelContext& c) {
    const Parameters parameters(c, source.first_parameter());
    const Shape shape = parameters.OutputShape(source);
    const std::span<const double> counts = parameters.Expand(0), probabilities = parameters.Expand(1);
    const uint64_t sets = parameters.size(), per_set = shape.Product(0, shape.rank() - parameters.shape().rank());
    const Philox start = source.Reserve(c, sets * 50 * (per_set + 3) * kBlocksPerOutput);
    FillSamples(c, dtype, shape, parameters.size(), [&](int64_t set, uint64_t number) {
      return SampleBinomial(counts[set], probabilities[set], given_dtype, start, number);
    });
  };
}

// For both bounded normals, TensorFlow's numbers depend on how it shares the work among threads. These are the ones
// that it draws on one thread.
Kernel PrepareStatelessBoundedNormal(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<FloatTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    const Parameters parameters(c, source.first_parameter());
    const std::span<T> values = c.Output<T>(0, parameters.OutputShape(source));
    const std::array given = {parameters.Expand(0), parameters.Expand(1), parameters.Expand(2), parameters.Expand(3)};
    Philox philox = source.Reserve(c, 0);
    for (int64_t set = 0; set < parameters.size() && !values.empty(); ++set) {
      CheckDeadline();
      const auto at = [&](int parameter) { return static_cast<T>(given[parameter][set]); };
      BoundedNormal<T>(at(0), at(1), at(2), at(3))
          .Sample(philox, &values[set], std::ssize(values) / parameters.size(), parameters.size());
    }
  });
}

// Here the parameters go with the first axis. If they are the same for all, samples are drawn in batches of 100.
Kernel PrepareBoundedNormal(const Attrs& attrs, const RandomSource& source) {
  return ForTypes<FloatTypes>(attrs.Type("dtype"), [source]<class T>(KernelContext& c) {
    const Shape shape = source.OutputShape(c);
    const int64_t rows = shape[0];
    for (int i = 1; i < c.input_count(); ++i) {
      if (c.Input(i).rank() > 1 || (c.Input(i).size() != 1 && c.Input(i).size() != rows))
        throw InvalidArgument("expected parameters of 1 or {} elements, got shape {}", rows, c.Input(i).shape());
    }
    const std::span<T> values = c.Output<T>(0, shape);
    const bool are_shared =
        c.Input(1).size() == 1 && c.Input(2).size() == 1 && c.Input(3).rank() + c.Input(4).rank() == 0;
    const int64_t width = are_shared ? 100 : shape.Product(1, shape.rank());
    const uint64_t batches = are_shared ? DivideRoundingUp(shape.size(), width) : rows;
    Philox philox = source.Reserve(c, batches * BoundedNormal<T>::kMostRejections / 2 * (uint64_t{3} + width));
    for (int64_t first = 0; first < shape.size(); first += width) {
      CheckDeadline();
      const auto at = [&](int input) { return c.Input(input).Values<T>()[first / width % c.Input(input).size()]; };
      BoundedNormal<T>(at(1), at(2), at(3), at(4))
          .Sample(philox, &values[first], std::min(width, shape.size() - first), 1);
    }
  });
}

void DrawsShape(ShapeContext& c) { c.Set(Joined(c.Lengths(0), c.DimsOf(1))); }

constexpr OpDef kOps[] = {
    {"RandomGamma", "shape: S, alpha: T -> output: T; seed = 0, seed2 = 0", Seeded<kAttributes, PrepareGamma>,
     kStateful, DrawsShape},
    {"StatelessRandomGammaV2", "shape: T, seed: Tseed, alpha: dtype -> output: dtype; Tseed = int64",
     Seeded<kSeed, PrepareGamma>, kPure, shapes::ListedBy<0>},
    {"StatelessRandomGammaV3",
     "shape: shape_dtype, key: uint64, counter: uint64, alg: int32, alpha: dtype -> output: dtype; shape_dtype = int32",
     Seeded<kKeyCounter, PrepareGamma>, kPure, shapes::ListedBy<0>},
    {"RandomPoisson", "shape: S, rate: dtype -> output: dtype; seed = 0, seed2 = 0",
     Seeded<kAttributes, PreparePoisson>, kStateful, DrawsShape},
    {"RandomPoissonV2", "shape: S, rate: R -> output: dtype; seed = 0, seed2 = 0, R = float64, dtype = int64",
     Seeded<kAttributes, PreparePoisson>, kStateful, DrawsShape},
    {"StatelessRandomPoisson", "shape: T, seed: Tseed, lam: Rtype -> output: dtype; Tseed = int64",
     Seeded<kSeed, PreparePoisson>, kPure, shapes::ListedBy<0>},
    {"StatelessRandomBinomial",
     "shape: S, seed: Tseed, counts: T, probs: T -> output: dtype; Tseed = int64, T = float64, dtype = int64",
     Seeded<kSeed, PrepareBinomial>, kPure, shapes::ListedBy<0>},
    {"StatefulRandomBinomial",
     "resource: resource, algorithm: int64, shape: S, counts: T, probs: T -> output: dtype; T = float64, dtype = int64",
     Seeded<kGenerator, PrepareBinomial>, kStateful, shapes::ListedBy<2>},
    {"ParameterizedTruncatedNormal",
     "shape: T, means: dtype, stdevs: dtype, minvals: dtype, maxvals: dtype -> output: dtype; seed = 0, seed2 = 0",
     Seeded<kAttributes, PrepareBoundedNormal>, kStateful, shapes::ListedBy<0>},
    {"StatelessParameterizedTruncatedNormal",
     "shape: S, seed: Tseed, means: dtype, stddevs: dtype, minvals: dtype, maxvals: dtype -> output: dtype; Tseed = "
     "int64",
     Seeded<kSeed, PrepareStatelessBoundedNormal>, kPure, shapes::ListedBy<0>},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core
