// Every registered op must have been compared with TensorFlow.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "graph/import.h"
#include "ops/attr_types.h"
#include "ops/private_ops.h"
#include "ops/registry.h"
#include "tests/oracle/recording.h"

namespace plateau::core::oracle {
namespace {

// Ops that cannot succeed in TensorFlow either. Each needs a case that fails.
constexpr std::string_view kAlwaysFail[] = {
    "Placeholder",  // A run that reaches one was not fed.
    "PlaceholderV2",
};

using RecordedOps = std::map<std::string, RecordedOp, std::less<>>;

RecordedOps ReadRecordedOps() {
  RecordedOps ops;
  for (const std::filesystem::path& path : RecordingPaths()) {
    for (const RecordedOp& op : ReadRecording(path).ops) {
      RecordedOp& total = ops[op.name];
      total.signature = op.signature;
      total.successes += op.successes;
      total.failures += op.failures;
    }
  }
  return ops;
}

bool IsListed(std::span<const std::string_view> list, std::string_view name) {
  return std::find(list.begin(), list.end(), name) != list.end();
}

TEST(OracleCoverage, EveryOpHasACase) {
  RecordedOps recorded = ReadRecordedOps();
  std::string missing;
  for (const Op& op : AllOps()) {
    if (IsPrivateOp(op.name)) continue;
    const RecordedOp& counts = recorded[std::string(op.name)];
    if (counts.successes > 0 || (counts.failures > 0 && IsListed(kAlwaysFail, op.name))) continue;
    missing += fmt::format(" {}", op.name);
  }
  EXPECT_TRUE(missing.empty()) << "no succeeding case in tools/oracle/cases for:" << missing;
}

TEST(OracleCoverage, SignaturesAreTensorFlows) {
  const RecordedOps recorded = ReadRecordedOps();
  ASSERT_FALSE(recorded.empty()) << "no recordings: run from the root of the checkout";
  for (const auto& [name, expected] : recorded) {
    if (const Op* op = FindOp(name)) {
      EXPECT_EQ(op->signature, expected.signature) << name;
    }
  }
}

TEST(OracleCoverage, EveryAttributeHasTheTypeThatTensorFlowGaveIt) {
  const Account account{Budget::Process(), Use::kGraph};
  std::set<std::string> wrong;
  for (const Op& op : AllOps()) {
    for (const std::string_view name : op.parsed.attr_names()) {
      if (!IsPrivateOp(op.name) && AttrTypeOf(op, name).empty()) wrong.insert(fmt::format("{}.{}", op.name, name));
    }
  }
  for (const std::filesystem::path& path : RecordingPaths()) {
    for (const RecordedCase& recorded : ReadRecording(path).cases) {
      if (recorded.runs.empty() || recorded.runs[0].code != Code::kOk) continue;
      const auto blob = Blob::Copy(account, recorded.graph_def);
      const auto graph = ImportGraphDef(Graph(), blob, blob->bytes(), account);
      for (int32_t id = 0; id < graph->size(); ++id) {
        const Op* op = FindOp(graph->node(id).op);
        for (const auto& [name, value] : graph->node(id).attrs.entries()) {
          const std::string_view type = AttrTypeOf(value);
          if (op != nullptr && op->parsed.Declares(name) && !type.empty() && type != AttrTypeOf(*op, name))
            wrong.insert(fmt::format("{}.{} is {}", op->name, name, type));
        }
      }
    }
  }
  EXPECT_TRUE(wrong.empty()) << "list these in src/ops/attr_types.cc: " << JoinTexts(wrong, ", ");
}

}  // namespace
}  // namespace plateau::core::oracle
