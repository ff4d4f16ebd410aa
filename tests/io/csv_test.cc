#include <gmock/gmock.h>

#include "tests/io/reading.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

using test::Throws;
using testing::HasSubstr;

std::string Utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    const auto low = static_cast<char>(unit), high = static_cast<char>(unit >> 8);
    bytes += {big_endian ? high : low, big_endian ? low : high};
  }
  return bytes;
}

TEST(Csv, FilesAsPeopleSaveThemGiveTheSameRows) {
  const struct {
    const char* name;
    std::string text;
  } kCases[] = {
      {"clean", "id,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"no final line end", "id,name,price\n4,thé,1234.5\n11,🙂,-0.25"},
      {"byte-order mark", "\xEF\xBB\xBFid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"CRLF", "id,name,price\r\n4,thé,1234.5\r\n11,🙂,-0.25\r\n"},
      {"CR", "id,name,price\r4,thé,1234.5\r11,🙂,-0.25\r"},
      {"tabs", "id\tname\tprice\n4\tthé\t1234.5\n11\t🙂\t-0.25\n"},
      {"decimal commas", "id;name;price\n4;thé;1234,5\n11;🙂;-0,25\n"},
      {"grouped by points", "id;name;price\n4;thé;1.234,5\n11;🙂;-0,25\n"},
      {"grouped by commas", "id,name,price\n4,thé,\"1,234.5\"\n11,🙂,-0.25\n"},
      {"grouped by spaces", "id;name;price\n4;thé;1\u202F234,5\n11;🙂;\u22120,25\n"},
      {"all quoted", "\"id\",\"name\",\"price\"\n\"4\",\"thé\",\"1234.5\"\n\"11\",\"🙂\",\"-0.25\"\n"},
      {"title", "\"Spring\" price list\nsep=,\n\nid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"title in brackets", "[Export 2024]\nid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"title with an open quote", "\"Spring\nid,\"name\",price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"line break in a name", "id,\"Notes\r\n(internal)\",name,price\n4,x,thé,1234.5\n11,,🙂,-0.25\n"},
      {"title that is a field's name", "Price,,\nid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"empty rows", "\nid,name,price\n\n4,thé,1234.5\n,,\n  \n11,🙂,-0.25\n\n"},
      {"other columns", ",price,price_2019,name,id,\n0,1234.5,x,thé,4,\n1,-0.25,\"a,\nb\",🙂,11,\n"},
      {"letter case", "ID,Name,PRICE\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"padded", "id, name, price\n4, thé, 1234.5\n11, \"🙂\", -0.25\n"},
      {"other spellings", "id,name,price\n4.0,thé,1.2345E+03\n+11,🙂,-.25\n"},
      {"joined files", "id,name,price\n4,thé,1234.5\nid,name,price\n11,🙂,-0.25\n"},
      {"joined files with marks", "\uFEFFid,name,price\n4,thé,1234.5\n\uFEFFid,name,price\n11,🙂,-0.25\n"},
      {"a delimiter after some rows", "id,name,price\n4,thé,1234.5,\n11,🙂,-0.25\n"},
      {"a delimiter after each row", "id,price,name\n4,1234.5,thé,\n11,-0.25,🙂,\n"},
      {"UTF-16", Utf16(u"\uFEFFid\tname\tprice\r\n4\tthé\t1234.5\r\n11\t🙂\t-0.25\r\n", false)},
      {"UTF-16, big end first, no mark", Utf16(u"id,name,price\n4,thé,1234.5\n11,🙂,-0.25\n", true)},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.name);
    EXPECT_EQ(Read(c.text, ProductSchema()).batches, R"([4,11] ["thé","🙂"] [1234.5,-0.25])");
  }
}

TEST(Csv, WhatCannotBeReadIsNamedWithItsPlace) {
  const struct {
    const char *text, *message;
  } kCases[] = {
      {"id,name,price\n4,a,cheap\n",
       "line 2, column 3: input 'price': expected a number that fits float32, got 'cheap'"},
      {"id,name,price\r\n4,\"a\r\nb\",1\r\n4.5,a,1\r\n", "line 4, column 1: input 'id': expected a whole number"},
      {"id,name,price\n1.23457E+17,a,1\n", "in plain digits"},
      {"id,name,price\n9223372036854775808,a,1\n", "fits int64"},
      {"id,name,price\n4,a,1e39\n", "fits float32"},
      {"id,name,price\n4,a,12%\n", "got '12%'"},
      {"id,name,price\n4,a,\n", "line 2, column 3: input 'price': the cell is empty; write NaN"},
      {"id,name,price\n4,a\n", "line 2, column 3: the row ends here"},
      {"id,name,price\n4,a,1,5\n", "line 2, column 4: the row has more cells than the header"},
      {"id,name,price,note\n4,a,1,\n5,a,1,024.5,\n", "line 3, column 5: the row has 5 cells, and the first has 4"},
      {"id,name,price,note\n5,a,1,024.5,\n4,a,1,\n", "line 3, column 5: the row has 4 cells, and the first has 5"},
      {"id,name,price\n4,\"a,1\n", "line 2, column 2: the quote that opens this cell is never closed"},
      {"id,name,price\n4,\"a\"b,1\n", "line 2, column 2: text follows the closing quote"},
      {"id,name,price\n4,th\xE9,1\n", "line 2, column 2: input 'name': 'th\\xE9' is not UTF-8"},
      {"id;name;price\n4;a;1.234\n",
       "line 2, column 3: input 'price': '1.234' may be 1.234 or 1234; say which with --decimal"},
      {"id\tname\tprice\n4\ta\t1.299\n", "line 2, column 3: input 'price': '1.299' may be 1.299 or 1299"},
      {"id;name;price\n4.0;a;24,990\n", "line 2, column 3: input 'price': '24,990' may be 24990 or 24.990"},
      {"id,name,price\n4,a,\"1,234\"\n", "'1,234' may be 1234 or 1.234"},
      {"id;name;price\n4;a;1,5\n5;a;2.5\n", "line 3, column 3: input 'price': expected a number with a decimal comma"},
      {"id,name,cost\n4,a,1\n", "line 1: the header has no column for input 'price'; its other columns are 'cost'"},
      {"id,name,price,Price\n4,a,1,2\n", "line 1, column 4: 'Price' names input 'price', as column 3 does"},
      {"4,a,1\n", "a header that names 'id', 'name' and 'price'"},
      {"", "the file is empty"},
  };
  for (const auto& c : kCases) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Read(c.text, ProductSchema()); })) << c.text;
  }
}

TEST(Csv, AnAmbiguousNumberIsSettledByTheOthersOrByTheCaller) {
  EXPECT_EQ(Read("id;name;price\n4;a;1.250\n5;b;2,5\n", ProductSchema()).batches, R"([4,5] ["a","b"] [1250.0,2.5])");
  EXPECT_EQ(Read("id;name;price\n4;a;1.250\n5;b;2.5\n", ProductSchema()).batches, R"([4,5] ["a","b"] [1.25,2.5])");
  EXPECT_EQ(Read("id\tname\tprice\n4\ta\t1.250\n5\tb\t2,5\n", ProductSchema()).batches,
            R"([4,5] ["a","b"] [1250.0,2.5])");
  EXPECT_EQ(Read("id,name,price\n4,a,1.250\n", ProductSchema()).batches, R"([4] ["a"] [1.25])");
  EXPECT_EQ(Read("id;name;price\n4;a;1,250\n", ProductSchema(), {.decimal_mark = DecimalMark::kComma}).batches,
            R"([4] ["a"] [1.25])");
}

TEST(Csv, SeveralNumbersInACellAreNotTakenForOne) {
  const Schema schema("s", {Input("ids", DType::kInt64, {-1, -1}), Input("times", DType::kFloat32, {-1, -1})});
  for (const char* row : {"\"101,205\",1.5", "\"1,0\",1", "101 205,1", "1,\"1,2\""}) {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "may be one number or several", [&] {
      Read(std::string("ids,times\n") + row, schema);
    })) << row;
  }
  EXPECT_EQ(Read("ids,times\n\"[101,205]\",1.5\n", schema).batches, "[[101,205]] [[1.5]]");
  EXPECT_EQ(Read("ids;times\n7;1,5\n", schema).batches, "[[7]] [[1.5]]");
  EXPECT_EQ(Read("ids,times\n7,\"1,5\"\n", schema, {.decimal_mark = DecimalMark::kComma}).batches, "[[7]] [[1.5]]");
  const Schema mixed("s", {Input("times", DType::kFloat32, {-1, -1}), Input("stars", DType::kFloat32, {-1})});
  EXPECT_EQ(Read("times\tstars\n1,5\t4,5\n", mixed).batches, "[[1.5]] [4.5]");
}

TEST(Csv, OneColumnOfNumbersGivesTheSameRowsHoweverItIsSaved) {
  const Schema schema("s", {Input("x", DType::kFloat32, {-1})});
  const struct {
    const char *text, *note;
  } kCases[] = {
      {"x\n1.500\n2.25\n\n", ""},
      {"x\n\"1,5\"\n\"2,25\"\n", ""},
      {"X\nx\n1.5\nx\n2.25\n", ""},
      {"x\n1.500,\n\"2.250\",\n,\n", ""},
      {"x\n1,5\n2,25\n", "line 2, column 1: '1,5' is read as 1.5"},
      {"x\n1.5\n\n2.25\n", "line 3, column 1: an empty line gives no result"},
  };
  for (const auto& c : kCases) {
    const Reading reading = Read(c.text, schema);
    EXPECT_EQ(reading.batches, "[1.5,2.25]") << c.text;
    EXPECT_THAT(reading.notes, HasSubstr(c.note)) << c.text;
    EXPECT_EQ(reading.notes.empty(), *c.note == '\0') << c.text;
  }
}

TEST(Csv, OneColumnOfNumbersTakesNoSecondValueAndLosesNoFirstRow) {
  const Schema schema("s", {Input("x", DType::kFloat32, {-1})});
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "got '1,100'", [&] { Read("x\n1.5\n1,100\n", schema); }));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "more cells than the header",
                     [&] { Read("x\n1,100\n", schema, {.decimal_mark = DecimalMark::kPoint}); }));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "a header that names 'x'", [&] { Read("[nan]\n[1.0]\n", schema); }));
}

TEST(Csv, ATitleThatNamesTheOnlyInputIsNotTheHeader) {
  const Schema schema("s", {Input("text", DType::kString, {-1})});
  for (const char* text : {"Text\n\ntext\nhello\n", "Text;;\n;;\nid;text;lang\n1;hello;en\n", "Text\nid,text\n1,hello"})
    EXPECT_EQ(Read(text, schema).batches, R"(["hello"])") << text;
  for (const auto& [header, row] : {std::pair("text", "text"), {"text_0", "text_0"}, {"Text", "image|text"}}) {
    const Reading undecided = Read(fmt::format("{}\n{}\nhello\n", header, row), schema);
    EXPECT_EQ(undecided.batches, fmt::format(R"(["{}","hello"])", row));
    EXPECT_THAT(undecided.notes, HasSubstr(fmt::format("line 2, column 1: '{}' is read as a value", row)));
  }
}

TEST(Csv, WhatIsPassedOverIsNoted) {
  const Reading reading = Read("Prices\nid,name,price,colour\n4,a ,1,red\n", ProductSchema());
  EXPECT_EQ(reading.batches, R"([4] ["a "] [1.0])");
  EXPECT_THAT(reading.notes, HasSubstr("line 2 is the header"));
  EXPECT_THAT(reading.notes, HasSubstr("the model does not read 'colour'"));
  EXPECT_THAT(reading.notes, HasSubstr("line 3, column 2: the model gets 'a ' with its blanks"));
}

TEST(Csv, WhatLooksLikeASlipIsNoted) {
  EXPECT_THAT(Read("id,name,price,\n4,a,1,024.5\n", ProductSchema()).notes,
              HasSubstr("line 2, column 4: '024.5' has no header"));
  EXPECT_THAT(Read("id,name,price\n4,\"big,1\n5,12\",2", ProductSchema()).notes,
              HasSubstr("line 2, column 2: 'big,1\\x0A5,12' is read as one cell"));
  EXPECT_THAT(Read("id,name,price,note\n4,a,24,99,\n5,a,89,5,\n", ProductSchema()).notes,
              HasSubstr("line 2, column 5: the row has 5 cells, and the header has 4"));
  EXPECT_EQ(Read("id,name,price,\n4,\"a,\nb\",1,\n", ProductSchema()).notes, "");
}

TEST(Csv, VectorsComeFromColumnsOrFromAList) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1, 2, 2})});
  for (const char* text :
       {"x_0,x_1,x_2,x_3\n1,2,3,4\n", "x[3],x[1],x[2],x[0]\n4,2,3,1\n", "X1,X2,X3,X4\n1,2,3,4\n",
        "x\n\"[[1, 2], [3, 4]]\"\n", "x\n\"[1,2,3,4]\"\n", "a,b,c,d\n1,2,3,4\n", "0,1,2,3\n1,2,3,4\n"}) {
    EXPECT_EQ(Read(text, schema).batches, "[[[1,2],[3,4]]]") << text;
  }
  const struct {
    const char *text, *message;
  } kRefused[] = {
      {"x_0,x_1,x_2\n1,2,3\n", "line 2, column 1: input 'x': expected the shape [2, 2], got the shape [3]"},
      {"x_0,x_1,x_3,x_4\n1,2,3,4\n", "input 'x' has no column for element 2"},
      {"x\n[1 2 3 4]\n", "line 2, column 1: input 'x': in the JSON list '[1 2 3 4]'"},
      {"5,6,7,8\n1,2,3,4\n", "a header that names 'x'"},
      {"5,6,7,8\na,b,c,d\n1,2,3,4\n", "a header that names 'x'"},
  };
  for (const auto& c : kRefused) EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Read(c.text, schema); }));
}

TEST(Csv, ABatchEndsAtItsSizeOrAtARowOfAnotherShape) {
  const Schema schema("s", {Input("words", DType::kString, {-1, -1})});
  const char* text = R"(words
"[""a"",""b""]"
[urgent] call
""
c
d
)";
  EXPECT_EQ(Read(text, schema, {.batch_size = 3}).batches, R"([["a","b"]]
[["[urgent] call"],[""],["c"]]
[["d"]])");
}

TEST(Csv, ARowHasLimitsOnItsCellsAndItsBytes) {
  const Schema schema("s", {Input("x", DType::kString, {-1})});
  const auto read = [&](const std::string& row) { Read("x\na\n" + row, schema); };
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "line 3: a row may have at most 1048576 cells",
                     [&] { read(std::string(1 << 20, ',')); }));
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "line 3, column 1: a row may have at most 67108864 bytes",
                     [&] { read('"' + std::string((64 << 20) + 1, 'a')); }));
}

TEST(Csv, AnEmptyCellLeavesAnOptionalInputToItsDefault) {
  const Schema schema("s", {Input("x", DType::kBool, {-1}), Input("bias", DType::kFloat64, {-1}, false)});
  EXPECT_EQ(Read("x,bias\nTRUE,\n0,NaN\n", schema).batches, "[true] -\n[false] [NaN]");
}

}  // namespace
}  // namespace plateau::core
