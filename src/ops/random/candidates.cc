// Sampling the classes that a sampled softmax or a contrastive loss compares the true ones with.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <numeric>
#include <unordered_set>

#include "ops/op.h"
#include "ops/random/draws.h"
#include "ops/random/source.h"
#include "ops/random/unbiased.h"

namespace plateau::core {
namespace {

constexpr uint64_t kBlocksPerCandidate = 512;

struct Uniform {
  int64_t Draw(PhiloxWords& words) const { return static_cast<int64_t>(DrawBelow<uint64_t>(words, range)); }
  double Probability(int64_t) const { return 1 / static_cast<double>(range); }

  int64_t range;
};

// Zipf's law, for classes in the order of falling frequency.
struct LogUniform {
  int64_t Draw(PhiloxWords& words) const {
    const uint32_t high = words.Next();
    const double place = std::exp(UnitDouble(high, words.Next()) * std::log1p(range));
    return static_cast<int64_t>((static_cast<uint64_t>(place) - 1) % range);
  }
  double Probability(int64_t id) const { return std::log1p(1 / (static_cast<double>(id) + 1)) / std::log1p(range); }

  int64_t range;
};

const Tensor& TrueClasses(const KernelContext& c, int64_t columns) {
  const Tensor& classes = c.Input(0, "true_classes", 2);
  if (classes.dim(1) != columns)
    throw InvalidArgument("true_classes: expected {} columns, got shape {}", columns, classes.shape());
  return classes;
}

void RequireInRange(const Tensor& classes, int64_t range) {
  for (const int64_t id : Paced(classes.Values<int64_t>())) {
    if (id < 0 || id >= range) throw InvalidArgument("true_classes: expected values in [0, {}), got {}", range, id);
  }
}

// Returns how many draws it took.
int64_t DrawCandidates(KernelContext& c, bool unique, std::span<int64_t> candidates, Callback<int64_t()> draw) {
  const ChargedAllocator<int64_t> allocator(c.account());
  std::unordered_set<int64_t, std::hash<int64_t>, std::equal_to<>, ChargedAllocator<int64_t>> seen(allocator);
  int64_t draws = 0;
  for (int64_t& candidate : Paced(candidates)) {
    do {
      if (++draws % 4096 == 0) CheckDeadline();
      candidate = draw();
    } while (unique && !seen.insert(candidate).second);
  }
  return draws;
}

template <class Distribution>
Kernel PrepareSampler(const Attrs& attrs) {
  const Distribution distribution{attrs.IntAtLeast("range_max", 1)};
  const int64_t columns = attrs.IntAtLeast("num_true", 1), count = attrs.IntAtLeast("num_sampled", 1);
  const bool unique = attrs.Bool("unique");
  if (unique && count > distribution.range)
    throw InvalidArgument("num_sampled: expected at most range_max, {}, got {}", distribution.range, count);
  return [=, source = RandomSource(attrs, Seeding::kAttributes)](KernelContext& c) {
    const Tensor& classes = TrueClasses(c, columns);
    RequireInRange(classes, distribution.range);
    const std::span<int64_t> candidates = c.Output<int64_t>(0, {count});
    PhiloxWords words(source.Reserve(c, kBlocksPerCandidate * count));
    const int64_t draws = DrawCandidates(c, unique, candidates, [&] { return distribution.Draw(words); });
    const auto expected_count = [&](int64_t id) {
      const double probability = distribution.Probability(id), tries = static_cast<double>(draws);
      return static_cast<float>(draws == count ? probability * tries : -std::expm1(tries * std::log1p(-probability)));
    };
    PacedTransform(classes.Values<int64_t>(), c.Output<float>(1, classes.shape()).begin(), expected_count);
    PacedTransform(candidates, c.Output<float>(2, {count}).begin(), expected_count);
  };
}

Kernel PrepareAll(const Attrs& attrs) {
  return [columns = attrs.IntAtLeast("num_true", 1), count = attrs.IntAtLeast("num_sampled", 1)](KernelContext& c) {
    const Tensor& classes = TrueClasses(c, columns);
    RequireInRange(classes, count);
    const std::span<int64_t> candidates = c.Output<int64_t>(0, {count});
    PacedIota(candidates.begin(), candidates.end(), int64_t{0});
    PacedFill(c.Output<float>(1, classes.shape()), 1.0F);
    PacedFill(c.Output<float>(2, {count}), 1.0F);
  };
}

// Of equal candidates, the last is the one that is hit.
Kernel PrepareAccidentalHits(const Attrs& attrs) {
  return [columns = attrs.Int("num_true")](KernelContext& c) {
    const std::span<const int64_t> classes = TrueClasses(c, columns).Values<int64_t>();
    const std::span<const int64_t> candidates = c.Input(1, "sampled_candidates", 1).Values<int64_t>();
    const std::span<int64_t> order = c.Scratch<int64_t>(std::ssize(candidates));
    PacedIota(order.begin(), order.end(), int64_t{0});
    PacedSort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return std::pair(candidates[a], -a) < std::pair(candidates[b], -b); });
    ChargedVector<int32_t> rows(c.account());
    ChargedVector<int64_t> places(c.account());
    for (const int64_t i : Paced(std::ssize(classes))) {
      const auto hit =
          std::ranges::lower_bound(order, classes[i], {}, [&](int64_t place) { return candidates[place]; });
      if (hit == order.end() || candidates[*hit] != classes[i]) continue;
      rows.push_back(static_cast<int32_t>(i / columns));
      places.push_back(*hit);
    }
    c.SetVectorOutput<int32_t>(0, rows);
    c.SetVectorOutput<int64_t>(1, places);
    PacedFill(c.Output<float>(2, {std::ssize(rows)}), -FLT_MAX);
  };
}

constexpr std::string_view kSamplerSignature =
    "true_classes: int64 -> sampled_candidates: int64, true_expected_count: float32, sampled_expected_count: float32; "
    "num_true, num_sampled, unique, range_max, seed = 0, seed2 = 0";

constexpr OpDef kOps[] = {
    {"UniformCandidateSampler", kSamplerSignature, PrepareSampler<Uniform>, kStateful},
    {"LogUniformCandidateSampler", kSamplerSignature, PrepareSampler<LogUniform>, kStateful},
    {"AllCandidateSampler",
     "true_classes: int64 -> sampled_candidates: int64, true_expected_count: float32, sampled_expected_count: float32; "
     "num_true, num_sampled, unique, seed = 0, seed2 = 0",
     PrepareAll},
    {"ComputeAccidentalHits",
     "true_classes: int64, sampled_candidates: int64 -> indices: int32, ids: int64, weights: float32; num_true, seed = "
     "0, seed2 = 0",
     PrepareAccidentalHits},
};
const OpFamily kFamily("Random numbers", kOps);

}  // namespace
}  // namespace plateau::core
