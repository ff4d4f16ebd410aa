#include <gmock/gmock.h>

#include "io/json_requests.h"
#include "tests/io/reading.h"
#include "tests/support/graph_session.h"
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
      {"{\"a\": [1, 2]}\n{\"a\": [1, 256]}",
       "line 2, column 11: input 'a': expected a whole number in plain digits that fits uint8"},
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
      {R"({"signature_name": "s"})", "a request needs"},
      {R"({"instances": [], "signature_name": "t"})", "the request is for the signature 't'"},
      {R"({"a": [1, 2,]})", "line 1, column 13: expected a JSON value, got ']'"},
      {R"({'a': [1, 2]})", "expected a key in double quotes"},
      {R"({"a": [1, 02]})", "got '02'"},
      {R"({"instances": [[1, 2])", "but the text ends"},
      {R"({"c": )" + std::string(100'000, '['), "nested more than 64 deep"},
  };
  for (const auto& c : kCases) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Read(c.text, schema); })) << c.text.substr(0, 80);
  }
}

TEST(Json, AStringHasALimit) {
  if (!test::IsLongRun()) GTEST_SKIP() << "it needs a file of 256 MiB";
  const Schema schema("s", {Input("x", DType::kString, {-1})});
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "line 1, column 7: a string may have at most 268435456 bytes",
                     [&] { Read(R"({"x": ")" + std::string((256 << 20) + 1, 'a'), schema); }));
}

TEST(Json, TheSignatureMayBeNamedAfterTheRows) {
  TextSource text(R"({"instances": [{"signature_name": "no"}], "signature_name": "yes"})");
  EXPECT_EQ(PeekSignatureName(text), "yes");
  EXPECT_EQ(text.Peek(), '{');
}

// A request that never ends.
class EndlessRequest final : public ByteSource {
 public:
  size_t Read(char* into, size_t size) override {
    const std::string_view piece = bytes_read == 0 ? R"({"instances": [)" : "[1, 2],";
    bytes_read += piece.size();
    return piece.copy(into, size);
  }

  size_t bytes_read = 0;
};

TEST(TextSource, LookingAheadAtEveryStepKeepsLittle) {
  EndlessRequest bytes;
  TextSource text(bytes);
  for (int i = 0; i < 10'000; ++i) {
    int ahead = 0;
    {
      const TextSource::Excursion excursion(text);
      ahead = text.Get();
      text.Get();
    }
    ASSERT_EQ(text.Get(), ahead);
  }
  EXPECT_LT(text.buffered_bytes(), 100);
}

TEST(Json, RowsAreStreamed) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1, 2})});
  const ReadOptions options{.batch_size = 100, .account = {Budget::ForModel("reader", 64 << 10), Use::kCallerTensors}};
  EndlessRequest bytes;
  TextSource text(bytes);
  auto reader = ReadJsonRequests(text, schema, options);
  for (int i = 0; i < 500; ++i) ASSERT_EQ(reader->Next()->rows, 100);
  EXPECT_LT(bytes.bytes_read, 7 * 50'100);
  reader.reset();
  EXPECT_EQ(options.account.budget->used(), 0);
}

TEST(Json, AMisspeltKeyIsNotedHoweverManyAreUnread) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1}), Input("bias", DType::kInt32, {-1}, false)});
  const std::string wide = R"({"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1,"h":1,"i":1,"x":1,)";
  const std::string notes = Read(wide + "\"bias\":2}\n" + wide + "\"bais\":2}\n", schema).notes;
  EXPECT_THAT(notes, testing::HasSubstr("does not read 'i'; further such keys are not listed"));
  EXPECT_THAT(notes, testing::HasSubstr("line 2, column 1: no value for input 'bias'"));
}

}  // namespace
}  // namespace plateau::core
