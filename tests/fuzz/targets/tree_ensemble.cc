// The boosted trees of an Estimator, which then predict for one row and for a batch.
#include "ops/forests/tree_ensemble.h"

#include "tests/fuzz/parts.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

void Predict(std::string_view input, const Account& account) {
  const TreeEnsemble ensemble(input, 0, account);
  for (const int64_t rows : {1, 9}) {
    Tensor buckets = Tensor::Allocate(account, DType::kInt32, {rows, 3});
    for (int32_t i = 0; i < buckets.size(); ++i) buckets.MutableValues<int32_t>()[i] = i % 7 - 1;
    for (const int64_t width : {1, 3}) {
      const auto predict = [&](KernelContext& c) { ensemble.Predict(c, width); };
      Attempt([&] { CallKernel(predict, std::vector(4, buckets), 1, account); });
    }
  }
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("boosted_trees")) {
    for (const oracle::RecordedRun& run : recorded.runs) {
      for (const oracle::RecordedTensor& result : run.results)
        seeds.insert(seeds.end(), result.strings.begin(), result.strings.end());
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("tree_ensemble", {Predict, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
