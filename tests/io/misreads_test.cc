// Files with a slip that could shift or change a row without an error.
#include <gmock/gmock.h>

#include "tests/io/reading.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

testing::AssertionResult IsRefused(std::string_view text, const Schema& schema, const char* message,
                                   const ReadOptions& options = {}) {
  return test::Throws(Code::kInvalidArgument, message, [&] { Read(text, schema, options); });
}

const Schema& Pair() {
  static const Schema kSchema("s", {Input("a", DType::kFloat32, {-1}), Input("b", DType::kFloat32, {-1})});
  return kSchema;
}

TEST(Misreads, AStrayDecimalCommaDoesNotMakeThousandsOfOtherNumbers) {
  const Reading reading = Read("a,b\n\"24,99\",1\n1.25,2\n1.5,2\n7.125,1\n", Pair(), {.skips_bad_rows = true});
  EXPECT_EQ(reading.batches, "[1.25,1.5,7.125] [2.0,2.0,1.0]");
  EXPECT_EQ(reading.bad_rows, "2:\"24,99\",1\n");
  EXPECT_TRUE(IsRefused("a,b\n1.234,2\n\"1,5\",1\n", Pair(), "'1.234' may be 1.234 or 1234"));
  EXPECT_TRUE(IsRefused("a;b\n1.234;2\n1,5;1\n2.5;1\n", Pair(), "'1.234' may be 1.234 or 1234"));
  EXPECT_TRUE(IsRefused("x\n1.000\n250\n", Schema("s", {Input("x", DType::kInt64, {-1})}), "may be 1.000 or 1000"));
}

TEST(Misreads, ARowOfEmptyCellsCountsWhereTheFileIsKnownToLackValues) {
  constexpr std::string_view kText = "id,name,price\n1,a,2\n,,\n3,b,4\n,,\n";
  EXPECT_EQ(Read(kText, ProductSchema(), {.skips_bad_rows = true}).bad_rows, "3:\n");
  EXPECT_TRUE(IsRefused(kText, ProductSchema(), "line 3: the row is empty", {.missing_as_nan = true}));
}

TEST(Misreads, AFirstRowWithAMissingValueIsNoHeaderAndNoTitle) {
  EXPECT_TRUE(IsRefused("1,NA\na,b\n3,4\n", Pair(), "line 1: this may be a row", {.missing_as_nan = true}));
  EXPECT_TRUE(IsRefused("1,2,NA\n4,5,6\n", Schema("s", {Input("x", DType::kFloat32, {-1, 3})}), "this is a row",
                        {.missing_as_nan = true, .by_position = true}));
}

TEST(Misreads, StrayQuotesShowByAWholeRowBetweenThem) {
  EXPECT_TRUE(IsRefused("id,price,name\n1,2,\"red, big\n2,3,green\n3,4,nail 12\"\n", ProductSchema(), "stray quotes"));
  EXPECT_EQ(Read("id,price,name\n1,2,\"one\nred, big, new\ntwo\"\n", ProductSchema()).batches,
            R"([1] ["one\nred, big, new\ntwo"] [2.0])");
}

TEST(Misreads, AListOfTextsHasNoNullsAndOneKindOfQuote) {
  const Schema schema("s", {Input("x", DType::kString, {-1, -1})});
  const ReadOptions options{.list_delimiter = ','};
  for (const char* text : {"x\n\"['a', None]\"\n", "x\n\"{a,NULL}\"\n", "x\n\"['a', \"\"it's\"\"]\"\n"})
    EXPECT_TRUE(IsRefused(text, schema, "is not a plain list", options)) << text;
  EXPECT_EQ(Read("x\n\"['a', 'None']\"\n\"{a,\"\"b c\"\"}\"\n", schema, options).batches,
            R"([["a","None"],["a","b c"]])");
}

TEST(Misreads, ARowOfJsonIsNotTakenForARequest) {
  const Schema schema("s", {Input("x", DType::kString, {-1})});
  for (const char* text : {R"({"inputs": "raw", "x": "text"})", R"({"examples": [], "x": "text"})"})
    EXPECT_TRUE(IsRefused(text, schema, "may be a request, or a row with 'x'")) << text;
  EXPECT_EQ(Read(R"({"x": "text", "inputs": "raw"})", schema).batches, R"(["text"])");
}

TEST(Misreads, BareListsForOneElementAreARowEachOrOneListOfAll) {
  const Schema schema("s", {Input("x", DType::kInt64, {-1, 1})});
  for (const char* text : {"[1]\n[]\n[4]\n", "[1]\n[2,3]\n", "[2,3]\n[1]\n"})
    EXPECT_TRUE(IsRefused(text, schema, "line 2: each list may be one row or several")) << text;
  for (const char* text : {"[1]\n[4]\n", "[1,4]\n"}) EXPECT_EQ(Read(text, schema).batches, "[[1],[4]]");
}

}  // namespace
}  // namespace plateau::core
