#include <gmock/gmock.h>

#include "io/json_requests.h"
#include "tests/io/reading.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

using test::Throws;

TEST(Json, EveryFormGivesTheSameRows) {
  const char* const kUntidyLines =
      "\xEF\xBB\xBF"
      R"({"Price": "1.5", "ID": "4", "name": {"b64": "w6k="}, "extra": {"a": [null]}})"
      "\r\n\r\n\xEF\xBB\xBF"
      R"({"id": 11, "name": "🙂", "price": 2})";
  const char* const kTexts[] = {
      R"({"instances": [{"id": 4, "name": "é", "price": 1.5}, {"id": 11, "name": "🙂", "price": 2}]})",
      R"({"inputs": {"id": [4, 11], "name": ["é", "🙂"], "price": [1.5, 2]}, "signature_name": "serving_default"})",
      R"({"model": "m", "examples": [{"id": 4, "name": "é", "price": 1.5}, {"id": 11, "name": "🙂", "price": 2}]})",
      R"([{"id": 4, "name": "\u00e9", "price": 15e-1}, {"id": 11.0, "name": "\ud83d\ude42", "price": [2]}])",
      kUntidyLines,
  };
  for (const char* text : kTexts)
    EXPECT_EQ(Read(text, ProductSchema()).batches, R"([4,11] ["é","🙂"] [1.5,2.0])") << text;
}

TEST(Json, TheOnlyInputNeedsNoName) {
  const Schema schema("s", {Input("inputs", DType::kInt32, {-1, 2})});
  for (const char* text : {R"({"instances": [[1, 2], [3, 4]]})", R"({"inputs": [[1, 2], [3, 4]]})",
                           R"({"inputs": {"inputs": [[1, 2], [3, 4]]}})", "[[1, 2], [3, 4]]", "[1, 2]\n[3, 4]\n",
                           "{\"inputs\": [1, 2]}\n{\"inputs\": [3, 4]}\n"}) {
    EXPECT_EQ(Read(text, schema).batches, "[[1,2],[3,4]]") << text;
  }
}

TEST(Json, ElementsKeepTheirValues) {
  const struct {
    DType dtype;
    const char* list;
  } kCases[] = {
      {DType::kFloat32, "[NaN,Infinity,-Infinity,-0.0,3.4028235e+38,1e-45]"},
      {DType::kFloat64, "[0.1,1.7976931348623157e+308]"},
      {DType::kFloat16, "[0.5,65504.0]"},
      {DType::kInt64, "[-9223372036854775808,9007199254740993]"},
      {DType::kUInt64, "[18446744073709551615]"},
      {DType::kInt8, "[-128,127]"},
      {DType::kBool, "[true,false]"},
      {DType::kComplex64, R"(["1.0-2.5j","1e-10+0.0j"])"},
      {DType::kString, R"(["a\"\\\n\u0000",{"b64":"/wA="},""])"},
  };
  for (const auto& c : kCases) {
    EXPECT_EQ(Read(fmt::format(R"({{"instances": {}}})", c.list), Schema("s", {Input("x", c.dtype, {-1})})).batches,
              c.list);
  }
}

TEST(Json, InputsWithoutABatchDimensionAreGivenWholeInEachRow) {
  const Schema schema(
      "s", {Input("k", DType::kInt32, {}), Input("m", DType::kInt32, {2, 1}), Input("x", DType::kInt32, {-1})});
  EXPECT_EQ(Read(R"({"k": 1, "m": [2, 3], "x": 4} {"k": 5, "m": [[6], [7]], "x": [8, 9]})", schema).batches,
            "1 [[2],[3]] [4]\n5 [[6],[7]] [8,9]");
}

TEST(Json, WhatCannotBeReadIsNamedWithItsPlace) {
  const Schema schema("s", {Input("a", DType::kUInt8, {-1, 2}), Input("b", DType::kString, {-1}, false)});
  const struct {
    std::string text;
    const char* message;
  } kCases[] = {
      {"{\"a\": [1, 2]}\n{\"a\": [1, 256]}", "line 2, column 11: input 'a': expected a whole number that fits uint8"},
      {R"({"b": "é", "a": [1, null]})", "line 1, column 21: input 'a': expected uint8, got null"},
      {R"({"a": [1, 2, 3]})", "line 1, column 7: input 'a': expected the shape [2], got the shape [3]"},
      {R"({"a": [1, 2], "b": 7})", "input 'b': expected string, got a number"},
      {R"({"a": [1, 2], "b": {"b64": "a*"}})", "expected base64"},
      {R"({"a": [1, 2], "b": "\ud83d"})", "surrogate"},
      {R"({"a": [1, 2], "A": [3, 4]})", "input 'a' is given twice"},
      {R"({"b": "x"})", "line 1: input 'a' is missing"},
      {R"({"c": 1})", "the model reads no key of this row; it takes 'a' and 'b'"},
      {R"({"inputs": {"a": [[1, 2], [3]]}})",
       "column 27: input 'a': expected a list of 2 like the one before, got one of 1"},
      {R"({"inputs": {"a": [[1, 2], 3]}})", "expected a list like the one before, got a number"},
      {R"({"inputs": {"a": [[1, 2]], "c": 1}})", "there is no input 'c'"},
      {R"({"instances": [], "inputs": []})", "not both"},
      {R"({"instances": 3})", "expected a list of rows"},
      {R"({"signature_name": "s"})", "the request needs"},
      {R"({"instances": [], "signature_name": "t"})", "the request is for the signature 't'"},
      {R"({"a": [1, 2,]})", "line 1, column 13: this is not JSON, at ']}'"},
      {R"({'a': [1, 2]})", "Missing a name for object member"},
      {R"({"a": [1, 02]})", "line 1, column 12: this is not JSON"},
      {R"({"instances": [[1, 2])", "at the end of the text"},
      {R"({"c": )" + std::string(100'000, '['), "nested more than 64 deep"},
  };
  for (const auto& c : kCases) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Read(c.text, schema); })) << c.text.substr(0, 80);
  }
}

TEST(Json, ANumberInPiecesIsNotSeveralRows) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1})});
  EXPECT_EQ(Read("[1]\n2\n3 \n", schema).batches, "[1,2,3]");
  for (const std::string line : {"101 205", "007", "2024-01-02", "1,5"})
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "line 2, column 1: expected one JSON value on the line",
                       [&] { Read("[1]\n" + line, schema); }));
}

TEST(Json, ListsOnSeveralLinesAreAmbiguousForAnUnknownRank) {
  const Schema schema("s", {InputField("x", DType::kInt32, PartialShape())});
  EXPECT_EQ(Read("[1, 2]", schema).batches, "[1,2]");
  EXPECT_EQ(Read("{\"x\": [1, 2]}\n{\"x\": [3, 4]}", schema).batches, "[[1,2],[3,4]]");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "one row or several", [&] { Read("[1, 2]\n[3, 4]", schema); }));
}

TEST(Json, TheSignatureMayBeNamedAfterTheRows) {
  const ReadOptions options;
  const std::string_view request = R"({"instances": [{"signature_name": "no"}], "signature_name": "yes"})";
  ByteStream text(request, options.account);
  EXPECT_EQ(PeekSignatureName(text, 1000), "yes");
  EXPECT_EQ(PeekSignatureName(text, 10), "");
  EXPECT_EQ(text.buffered(), request);
}

TEST(Json, RowsAreStreamedInWhateverPiecesTheyCome) {
  const Schema schema("s", {Input("x", DType::kString, {-1, 2})});
  const ReadOptions options{.batch_size = 100, .account = {Budget::ForModel("reader", 128 << 10), Use::kCallerTensors}};
  std::string request = R"({"instances": [)";
  for (int row = 0; row < 20'000; ++row) request += fmt::format(R"({}["a", "\u00e9{}"])", row == 0 ? "" : ",\r\n", row);
  request += "]}";
  int64_t rows = 0;
  {
    std::string_view rest = request;
    const auto trickle = [&](std::span<char> into, bool) {
      const size_t size = rest.copy(into.data(), 1 + rest.size() % 5);
      rest.remove_prefix(size);
      return size;
    };
    ByteStream text(trickle, options.account);
    RowBatcher batcher(schema, options, "line", [&](const Batch& batch) {
      rows += batch.rows.value_or(0);
      EXPECT_EQ(batch.inputs[0].Values<String>().back().view(), fmt::format("é{}", rows - 1));
      EXPECT_EQ(batch.places.back(), rows);
    });
    ReadJsonRequests(text, batcher);
  }
  EXPECT_EQ(rows, 20'000);
  EXPECT_EQ(options.account.budget->used(), 0);
}

TEST(Json, AMisspeltOptionalKeyIsRefusedHoweverManyAreUnread) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1}), Input("bias", DType::kInt32, {-1}, false)});
  const std::string wide = R"({"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"j":1,"x":1,)";
  const std::string text = wide + "\"bias\":2}\n" + wide + "\"bais\":2}\n";
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "line 2, column 68: 'bais' may be a misspelling of input 'bias'",
                     [&] { Read(text, schema); }));
  const Reading ignored = Read(text, schema, {.ignored = {"bais"}});
  EXPECT_EQ(ignored.batches, "[1] [2]\n[1] -");
  EXPECT_THAT(ignored.notes, testing::HasSubstr("does not read 'i'; further such keys are not listed"));
  EXPECT_EQ(Read(R"({"x": 1, "bias": null, "bias_2019": 3})", schema).batches, "[1] -");
}

TEST(Json, NullIsNaNOnRequest) {
  const Schema schema("s", {Input("x", DType::kFloat32, {-1, 2}), Input("bias", DType::kFloat32, {-1}, false)});
  const std::string text = R"({"x": [1, null], "bias": null})";
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "--missing-as-nan", [&] { Read(text, schema); }));
  EXPECT_EQ(Read(text, schema, {.missing_as_nan = true}).batches, "[[1.0,NaN]] [NaN]");
}

TEST(Json, KeptValuesStayAsTheyAreSpelt) {
  const std::string text = R"({"id": 4, "name": "a\u00e9", "price": 1.50, "Order": [12345678901234567890123]})";
  EXPECT_EQ(Read(text, ProductSchema(), {.kept = {"order", "name", "price"}}).kept,
            "[12345678901234567890123] 'aé' 1.50 ");
  EXPECT_TRUE(
      Throws(Code::kInvalidArgument, "no 'sku' to keep", [&] { Read(text, ProductSchema(), {.kept = {"sku"}}); }));
}

TEST(Json, ABadLineCostsNoOtherRow) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1})});
  const Reading lines =
      Read("{\"x\": \n{\"x\": 1}\n{\"x\": \"a\"}\noops\n{\"x\": 2}\n{\"x\": 3", schema, {.skips_bad_rows = true});
  EXPECT_EQ(lines.batches, "[1,2]");
  EXPECT_EQ(lines.bad_rows, "1:{\"x\":\n3:{\"x\": \"a\"}\n4:oops\n6:{\"x\": 3\n");
  EXPECT_EQ(Read(R"({"instances": [1, "a", 2]})", schema, {.skips_bad_rows = true}).batches, "[1,2]");
  for (const char* text : {R"({"instances": [1, oops, 2]})", "{\n  \"x\": oops\n}\n{\"x\": 1}"})
    EXPECT_TRUE(
        Throws(Code::kInvalidArgument, "this is not JSON", [&] { Read(text, schema, {.skips_bad_rows = true}); }));
}

}  // namespace
}  // namespace plateau::core
