// A tokeniser, a forest, a searcher or a StableHLO module with a few bytes changed or cut off gives an answer or an
// Error, and leaves nothing charged.
#include <gtest/gtest.h>

#include <random>

#include "tests/fuzz/target.h"
#include "tests/support/graph_session.h"

namespace plateau::core::fuzz {
namespace {

TEST(Fuzz, DamagedAssetsFailCleanly) {
  constexpr size_t kLargest = 32 << 10, kHeaderSize = 200;
  std::mt19937 random;
  for (const std::string_view name : {"fast_tokenizer", "proto_descriptors", "scann_searcher", "sentencepiece",
                                      "stablehlo", "tree_ensemble", "ydf_model"}) {
    const Target& target = Targets().at(name);
    int accepted = 0, refused = 0;
    const std::vector<std::string> seeds = target.seeds();
    const size_t rounds = test::IsLongRun() ? std::min<size_t>(2000, 40'000 / seeds.size()) : 10;
    for (const std::string& seed : seeds) {
      for (size_t round = rounds; round > 0 && !seed.empty() && seed.size() < kLargest; --round) {
        std::string damaged = seed;
        for (int changes = 1 << random() % 6; changes > 0; --changes)
          damaged[random() % (round % 2 == 0 ? seed.size() : std::min(seed.size(), kHeaderSize))] ^= 1 << random() % 8;
        if (round % 10 == 0) damaged.resize(random() % seed.size());
        ++(fuzz::Run(target, damaged) ? accepted : refused);
      }
    }
    EXPECT_GT(accepted, 0) << name;
    EXPECT_GT(refused, 0) << name;
  }
}

}  // namespace
}  // namespace plateau::core::fuzz
