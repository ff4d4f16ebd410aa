#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include "base/environment.h"
#include "ops/private_ops.h"
#include "ops/registry.h"

namespace plateau::core {
namespace {

constexpr const char* kPath = "docs/ops.md";
constexpr std::string_view kMarker = "<!-- `make ops-doc` writes the rest from the registry. -->\n";

constexpr std::string_view kIdleHeading = "Accepted, with nothing to do";

// These only tell TensorFlow when, where or how fast to run other ops, or manage what Plateau frees by itself.
constexpr std::string_view kIdleOps[] = {"AutoShardDataset",
                                         "BytesProducedStatsDataset",
                                         "ChooseFastestDataset",
                                         "ControlTrigger",
                                         "DeleteMemoryCache",
                                         "DeleteRandomSeedGenerator",
                                         "DeleteSeedGenerator",
                                         "DisableCopyOnRead",
                                         "DummyMemoryCache",
                                         "DummySeedGenerator",
                                         "ExperimentalAutoShardDataset",
                                         "ExperimentalBytesProducedStatsDataset",
                                         "ExperimentalChooseFastestDataset",
                                         "ExperimentalLatencyStatsDataset",
                                         "ExperimentalMaxIntraOpParallelismDataset",
                                         "ExperimentalNonSerializableDataset",
                                         "ExperimentalPrivateThreadPoolDataset",
                                         "ExperimentalThreadPoolDataset",
                                         "ExperimentalThreadPoolHandle",
                                         "FinalizeDataset",
                                         "LatencyStatsDataset",
                                         "MaxIntraOpParallelismDataset",
                                         "ModelDataset",
                                         "NoOp",
                                         "NonSerializableDataset",
                                         "OptimizeDataset",
                                         "OptimizeDatasetV2",
                                         "OptionsDataset",
                                         "PrefetchDataset",
                                         "PrivateThreadPoolDataset",
                                         "RewriteDataset",
                                         "Snapshot",
                                         "ThreadPoolDataset",
                                         "ThreadPoolHandle",
                                         "UnwrapDatasetVariant",
                                         "WrapDatasetVariant"};

bool IsIdle(const Op& op) { return op.Has(kForwardsInputs) || std::ranges::count(kIdleOps, op.name) > 0; }

std::string Section(std::string_view heading, std::span<const std::string_view> names) {
  std::string text = fmt::format("\n## {}\n", heading);
  size_t column = 120;
  for (const std::string_view name : names) {
    const bool wraps = column + name.size() + 3 > 120;
    text += fmt::format("{}`{}`", wraps ? '\n' : ' ', name);
    column = (wraps ? 0 : column + 1) + name.size() + 2;
  }
  return text + '\n';
}

std::string ListOfOps() {
  std::map<std::string_view, std::vector<std::string_view>> families;
  std::vector<std::string_view> idle;
  size_t count = 0;
  for (const Op& op : AllOps()) {
    if (IsPrivateOp(op.name)) continue;
    (IsIdle(op) ? idle : families[op.family]).push_back(op.name);
    ++count;
  }
  std::string text = fmt::format(
      "\nThere are {} ops. The last section lists {} more that are not counted, because they only hand on their inputs "
      "or\n"
      "give TensorFlow a hint that Plateau has no use for.\n",
      count - idle.size(), idle.size());
  for (const auto& [family, names] : families) text += Section(family, names);
  return text + Section(kIdleHeading, idle);
}

TEST(OpsDoc, NamesOnlyRegisteredOpsAsIdle) {
  for (const std::string_view name : kIdleOps) EXPECT_NE(FindOp(name), nullptr) << name;
}

TEST(OpsDoc, ListsTheRegistry) {
  std::ostringstream file;
  file << std::ifstream(kPath).rdbuf();
  const std::string present = file.str();
  ASSERT_NE(present.find(kMarker), std::string::npos);
  const std::string wanted = present.substr(0, present.find(kMarker) + kMarker.size()) + ListOfOps();
  if (Environment("PLATEAU_WRITE_DOCS") == "1") {
    std::ofstream(kPath) << wanted;
  } else {
    EXPECT_TRUE(present == wanted) << kPath << " is out of date: run `make ops-doc`";
  }
}

}  // namespace
}  // namespace plateau::core
