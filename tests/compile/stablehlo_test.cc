// What the oracle cannot show of XlaCallModule. tools/oracle/test_modules.py writes the modules.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <fstream>

#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using testing::ElementsAre;

// The node "call" takes the placeholder "x".
GraphText CallOfModule(std::string_view name, const std::string& attrs = "", int version = 9) {
  std::ifstream file(fmt::format("tests/compile/modules/{}.mlirbc", name), std::ios::binary);
  std::string escaped;
  for (char byte = 0; file.get(byte);) escaped += fmt::format("\\{:03o}", static_cast<uint8_t>(byte));
  GraphText graph;
  graph.Node("call", "XlaCallModule", {graph.Placeholder("x")},
             Attr("module", "s: \"" + escaped + "\"") + Attr("version", fmt::format("i: {}", version)) +
                 Attr("Tin", "list { type: DT_FLOAT }") + Attr("Tout", "list { type: DT_FLOAT }") + attrs);
  return graph;
}

TEST(StableHlo, LayersAreFusedAndNoShapeIsComputed) {
  GraphSession session(CallOfModule("layers"));
  EXPECT_THAT(session.Steps({{"x", FloatTensor({3, 4}, {1})}}, {"call"}),
              testing::UnorderedElementsAre("_XlaArgument", "_XlaDimension", "Cast", "GreaterEqual", "_XlaAssert",
                                            "_Dense", "_Gelu", "Softmax"));
}

TEST(StableHlo, ANewBatchSizeAddsNoPlan) {
  GraphSession session(CallOfModule("layers"));
  session.Run({{"x", FloatTensor({1, 4}, {1})}}, {"call"});
  const size_t bytes = session.Bytes(core::Use::kPlans);
  for (int64_t rows = 2; rows < 50; ++rows)
    EXPECT_EQ(session.Fetch({{"x", FloatTensor({rows, 4}, {1})}}, "call").size(), 4 * rows);
  EXPECT_EQ(session.Bytes(core::Use::kPlans), bytes);
}

TEST(StableHlo, OldVersionsPassDimensionsAsArguments) {
  GraphSession session(CallOfModule("dimension_argument", Attr("dim_args_spec", "list { s: '0.0' }"), 4));
  EXPECT_THAT(session.Fetch({{"x", FloatTensor({5}, {0})}}, "call"), ElementsAre(5));
}

TEST(StableHlo, WhatIsMissingIsNamed) {
  const std::pair<GraphText, std::string_view> kCases[] = {
      {CallOfModule("lacking"), "stablehlo.custom_call @my_kernel"},
      {CallOfModule("lacking"), "integers of under 8 bits"},
      {CallOfModule("layers", Attr("platforms", "list { s: 'TPU' }")), "exported for TPU"},
      {CallOfModule("layers", "", 99), "version 99"},
  };
  for (const auto& [graph, message] : kCases) {
    GraphSession session(graph);
    EXPECT_TRUE(Throws(Code::kUnimplemented, message, [&] { session.Run({{"x", FloatTensor({2}, {0})}}, {"call"}); }));
  }
}

}  // namespace
}  // namespace plateau::test
