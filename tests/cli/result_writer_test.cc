#include "cli/scoring/result_writer.h"

#include <gtest/gtest.h>

#include "tests/support/throws.h"

namespace plateau::core {
namespace {

Tensor FromJson(DType dtype, std::string_view json) {
  const ReadOptions options;
  ValueList values(options.account, dtype);
  ByteStream text(json, options.account);
  Shape shape;
  JsonReader(text).Read([&](JsonValue value, int depth) {
    if (depth == 0) shape = ReadJsonTensor(value, "", options, values);
    return JsonReader::Then::kKeep;
  });
  return values.Take(shape);
}

TensorSpec SpecOf(const std::string& key, const std::vector<int64_t>& dims, bool has_rows = true) {
  return {.key = key, .shape = PartialShape(dims), .has_rows = has_rows};
}

std::string Write(OutputFormat format, const std::vector<TensorSpec>& outputs, const Batch& batch,
                  const std::vector<Tensor>& results) {
  std::string text;
  ResultWriter(format, {.inputs = {SpecOf("x", {-1})}, .outputs = outputs}).Write(batch, results, text);
  return text;
}

TEST(ResultWriter, WritesALineForEachRow) {
  const std::vector outputs = {SpecOf("p", {-1, 2}), SpecOf("ids", {-1, -1}), SpecOf("raw_bytes", {-1})};
  const std::vector results = {FromJson(DType::kFloat32, "[[0.1, NaN], [1, 2]]"),
                               FromJson(DType::kInt64, "[[1, 2], [3, 4]]"),
                               FromJson(DType::kString, R"(["a", {"b64": "/w=="}])")};
  EXPECT_EQ(Write(OutputFormat::kJsonLines, outputs, {.rows = 2}, results),
            R"({"p":[0.1,NaN],"ids":[1,2],"raw_bytes":{"b64":"YQ=="}}
{"p":[1.0,2.0],"ids":[3,4],"raw_bytes":{"b64":"/w=="}}
)");
  EXPECT_EQ(Write(OutputFormat::kCsv, outputs, {.rows = 2}, results), R"(p_0,p_1,ids,raw_bytes
0.1,NaN,"[1,2]",a
1.0,2.0,"[3,4]","{""b64"":""/w==""}"
)");
}

TEST(ResultWriter, TextStaysTextInASpreadsheet) {
  const Tensor labels = FromJson(DType::kString, R"json(["=1+1", "@SUM(A1)", "-2+3", "-2.5", "a,\"b\"\n", ""])json");
  EXPECT_EQ(Write(OutputFormat::kCsv, {SpecOf("+key", {-1})}, {.rows = 6}, {labels}),
            "'+key\n'=1+1\n'@SUM(A1)\n'-2+3\n-2.5\n\"a,\"\"b\"\"\n\"\n\"\"\n");
}

TEST(ResultWriter, AResultWithoutRowsIsWrittenWhole) {
  const std::vector outputs = {SpecOf("each", {-1}), SpecOf("total", {}, false)};
  const Tensor one = FromJson(DType::kInt32, "[1]"), two = FromJson(DType::kInt32, "[1, 2]"),
               total = FromJson(DType::kInt32, "3");
  EXPECT_EQ(Write(OutputFormat::kJsonLines, outputs, {.inputs = {two}}, {two, total}),
            "{\"each\":[1,2],\"total\":3}\n");
  EXPECT_EQ(Write(OutputFormat::kJsonLines, outputs, {.rows = 1}, {one, total}), "{\"each\":1,\"total\":3}\n");
  EXPECT_TRUE(test::Throws(Code::kFailedPrecondition, "use --whole-outputs", [&] {
    Write(OutputFormat::kJsonLines, outputs, {.rows = 2}, {two, total});
  }));
}

TEST(ResultWriter, TheFormOfALineNeverFollowsFromALengthThatFits) {
  const Tensor one = FromJson(DType::kInt32, "[1]"), two = FromJson(DType::kInt32, "[1, 2]");
  const std::vector list = {SpecOf("ids", {-1}, false)}, rows = {SpecOf("ids", {-1})};
  EXPECT_EQ(Write(OutputFormat::kJsonLines, list, {.rows = 1}, {one}), "{\"ids\":[1]}\n");
  EXPECT_EQ(Write(OutputFormat::kJsonLines, list, {.inputs = {two}}, {two}), "{\"ids\":[1,2]}\n");
  EXPECT_EQ(Write(OutputFormat::kJsonLines, rows, {.rows = 1, .is_stacked = false}, {one}), "{\"ids\":[1]}\n");
  EXPECT_TRUE(test::Throws(Code::kFailedPrecondition, "use --whole-outputs",
                           [&] { Write(OutputFormat::kJsonLines, rows, {.rows = 1}, {two}); }));
  std::string text;
  ResultWriter(OutputFormat::kJsonLines, {.outputs = rows}, /*whole_outputs=*/true).Write({.rows = 1}, {&one, 1}, text);
  EXPECT_EQ(text, "{\"ids\":[1]}\n");
}

}  // namespace
}  // namespace plateau::core
