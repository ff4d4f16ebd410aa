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
      {"a delimiter after each line", "id,price,name,\n4,1234.5,thé,\n11,-0.25,🙂,\n"},
      {"details above", "Rows:,2\nItem,,Money\nid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n"},
      {"gzipped in two parts", Gzip("id,name,price\n4,thé,1234.5\n") + Gzip("11,🙂,-0.25\n")},
      {"UTF-16", Utf16(u"\uFEFFid\tname\tprice\r\n4\tthé\t1234.5\r\n11\t🙂\t-0.25\r\n", false)},
      {"UTF-16, big end first, gzipped", Gzip(Utf16(u"\uFEFFid,name,price\n4,thé,1234.5\n11,🙂,-0.25\n", true))},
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
      {"id,name,price\n1.23457E+17,a,1\n", "digits may have been lost"},
      {"id,name,price\n9223372036854775808,a,1\n", "fits int64"},
      {"id,name,price\n4,a,1e39\n", "fits float32"},
      {"id,name,price\n4,a,12%\n", "got '12%'"},
      {"id,name,price\n4,a,\n", "line 2, column 3: input 'price': the cell is empty; --missing-as-nan"},
      {"id,name,price\n4,a\n", "line 2, column 3: the row ends here"},
      {"id,name,price\n4,a,1,5\n", "line 2, column 4: the row has 4 cells under 3 names"},
      {"id,name,price,note\n4,a,1,\n5,a,1,024.5,\n", "line 3, column 5: the row has 5 cells under 4 names"},
      {"id,name,price,note\n5,a,1,024.5,\n4,a,1,\n", "line 2, column 5: the row has 5 cells under 4 names"},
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
      {"id,name,price,Price\n4,a,1,2\n", "line 1: column 4: 'Price' names input 'price', as column 3 does"},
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
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "may be one value or several", [&] {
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
  for (const char* text : {"x\n1.500\n2.25\n\n", "x\n\"1,5\"\n\"2,25\"\n", "X\nx\n1.5\nx\n2.25\n",
                           "x\n1.500,\n\"2.250\",\n,\n", "Report\n\nx\n1.5\n2.25"})
    EXPECT_EQ(Read(text, schema).batches, "[1.5,2.25]") << text;
}

TEST(Csv, AFileWithTwoReadingsIsRefusedUntilItsFlagSettlesIt) {
  using enum ReadOptions::Blanks;
  const Schema product = ProductSchema(), number("s", {Input("x", DType::kFloat32, {-1})}),
               text("s", {Input("text", DType::kString, {-1})}), pair("s", {Input("x", DType::kInt32, {-1, 2})}),
               any("s", {InputField("x", DType::kInt32, PartialShape())}),
               tags("s", {Input("tags", DType::kString, {-1, -1})}),
               texts("s", {Input("a", DType::kString, {-1}), Input("b", DType::kString, {-1})}),
               discount("s", {Input("price", DType::kInt32, {-1}), Input("discount", DType::kInt32, {-1}, false)});
  const struct {
    const Schema& schema;
    const char *text, *place, *flag;
    ReadOptions options;
    const char* batches;
  } kCases[] = {
      {product,
       "id,name,price\n4, a, 1\n",
       "line 2, column 2",
       "--blanks trim",
       {.blanks = kTrim},
       R"([4] ["a"] [1.0])"},
      {product,
       "id,name,price\n4,a ,1\n",
       "line 2, column 2",
       "--blanks keep",
       {.blanks = kKeep},
       R"([4] ["a "] [1.0])"},
      {product,
       "id,name,price\n4,\"a,1\n5,b,2\n6,c\",3\n",
       "line 2, column 2",
       "--verbatim",
       {.verbatim = true},
       R"([4] ["a,1\n5,b,2\n6,c"] [3.0])"},
      {product, "id,price,name\n4,1,a,\n", "line 2, column 4", "--verbatim", {.verbatim = true}, R"([4] ["a"] [1.0])"},
      {product,
       "4,a,1\nid,name,price\n5,b,2\n",
       "line 1",
       "--skip-lines 1",
       {.skipped_lines = 1},
       R"([5] ["b"] [2.0])"},
      {product,
       "4,a,\n\nid,name,price\n5,b,2\n",
       "line 1",
       "--skip-lines 2",
       {.skipped_lines = 2},
       R"([5] ["b"] [2.0])"},
      {product,
       "id,name,price\n4,a,\n5,b,NA\n",
       "line 2, column 3",
       "--missing-as-nan",
       {.missing_as_nan = true},
       R"([4,5] ["a","b"] [NaN,NaN])"},
      {number, "x\n1\n\n3\n", "line 3", "--missing-as-nan", {.missing_as_nan = true}, "[1.0,NaN,3.0]"},
      {number, "x\n\n3\n", "line 2", "--missing-as-nan", {.missing_as_nan = true}, "[NaN,3.0]"},
      {number,
       "x\n1\n4,5\n",
       "line 3, column 2",
       "--decimal comma",
       {.decimal_mark = DecimalMark::kComma},
       "[1.0,4.5]"},
      {number, "age\n1\n", "line 1", "--by-position", {.by_position = true}, "[1.0]"},
      {text, "text\na\n\nb\n", "line 3", "--verbatim", {.verbatim = true}, R"(["a","","b"])"},
      {text, "text\na\nText\n", "line 3, column 1", "--verbatim", {.verbatim = true}, R"(["a","Text"])"},
      {text, "text\na, b\n", "line 2, column 2", "--delimiter", {.delimiter = '\t'}, R"(["a, b"])"},
      {text, "hello\ntext\na\n", "line 1", "--skip-lines 1", {.skipped_lines = 1}, R"(["a"])"},
      {text, "Text\nid;text\n1;a\n", "line 2, column 1", "--skip-lines", {.skipped_lines = 1}, R"(["a"])"},
      {texts, "a,b\n,\nc,d\n", "line 2", "--verbatim", {.verbatim = true}, R"(["","c"] ["","d"])"},
      {pair, "id,age\n7,30\n", "line 1", "--by-position", {.by_position = true}, "[[7,30]]"},
      {pair, ",0,1\n0,7,30\n", "line 1", "--by-position", {.by_position = true}, "[[7,30]]"},
      {pair, "id,a,b\n1,7,30\n", "line 1", "--by-position", {.by_position = true, .kept = {"id"}}, "[[7,30]]"},
      {discount, "price,discont\n20,5\n", "line 1", "--ignore", {.ignored = {"discont"}}, "[20] -"},
      {discount, "price,Discount (%)\n20,5\n", "line 1", "--keep", {.kept = {"Discount (%)"}}, "[20] -"},
      {any, "x\n\"101,205\"\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = ','}, "[[101,205]]"},
      {any,
       "x\n\"101,205\"\n",
       "line 2, column 1",
       "--verbatim",
       {.verbatim = true, .decimal_mark = DecimalMark::kPoint},
       "[101205]"},
      {any, "x\n101 205\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = ' '}, "[[101,205]]"},
      {pair, "x\n[ 1  20]\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = ' '}, "[[1,20]]"},
      {pair, "x\n\"{1,2}\"\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = ','}, "[[1,2]]"},
      {tags,
       "tags\n\"{a,\"\"b, c\"\"}\"\n",
       "line 2, column 1",
       "--list-delimiter",
       {.list_delimiter = ','},
       R"([["a","b, c"]])"},
      {tags,
       "tags\n\"['a', 'b']\"\n",
       "line 2, column 1",
       "--list-delimiter",
       {.list_delimiter = ','},
       R"([["a","b"]])"},
      {tags, "tags\n\"[a, b]\"\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = ','}, R"([["a","b"]])"},
      {tags, "tags\na|b\n", "line 2, column 1", "--list-delimiter", {.list_delimiter = '|'}, R"([["a","b"]])"},
      {tags, "tags\n{a}\n", "line 2, column 1", "--verbatim", {.verbatim = true}, R"([["{a}"]])"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.text);
    for (const char* part : {c.place, c.flag})
      EXPECT_TRUE(Throws(Code::kInvalidArgument, part, [&] { Read(c.text, c.schema); }));
    EXPECT_EQ(Read(c.text, c.schema, c.options).batches, c.batches);
  }
}

TEST(Csv, WhatOnlyResemblesASlipIsRead) {
  const Schema text("s", {Input("text", DType::kString, {-1})});
  EXPECT_EQ(Read("id,text\n7,\"Hello\nbye, all\"\n8,text\n9,12\" nail\n", text).batches,
            R"(["Hello\nbye, all","text","12\" nail"])");
  EXPECT_EQ(Read("Reviews\n\ntext\n\" a \"\n", text).batches, R"([" a "])");
  const Schema discount("s", {Input("price", DType::kInt32, {-1}), Input("discount", DType::kInt32, {-1}, false)});
  const Reading reading = Read("Prices\nid,price\n4,20\n", discount);
  EXPECT_EQ(reading.batches, "[20] -");
  EXPECT_THAT(reading.notes,
              testing::AllOf(HasSubstr("line 2 is the header"), HasSubstr("the model does not read 'id'"),
                             HasSubstr("no column for input 'discount'")));
}

TEST(Csv, AWholeNumberMayHaveAnExponentUnlessItLooksRounded) {
  const Schema schema("s", {Input("n", DType::kInt64, {-1})});
  EXPECT_EQ(
      Read("n\n1e+05\n1.0E7\n4.000000000000000000e+00\n-1.5e+12\n1.2345E11\n1.23456789012E+11\n1.40E+02\n", schema)
          .batches,
      "[100000,10000000,4,-1500000000000,123450000000,123456789012,140]");
  for (const std::string number :
       {"1.23457E+17", "1.23457E+11", "1E+12", "1.23457e+06", "9.007199254740993000e+15", "1.55e1", "1e-3", "1e"})
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "expected a whole number", [&] { Read("n\n" + number, schema); }))
        << number;
}

TEST(Csv, AnEncodingIsNamedOrMarkedAndNeverGuessed) {
  const std::string unmarked = Utf16(u"id,name,price\n4,thé,1\n", false);
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "--encoding", [&] { Read(unmarked, ProductSchema()); }));
  EXPECT_EQ(Read(unmarked, ProductSchema(), {}, "utf-16le").batches, R"([4] ["thé"] [1.0])");
  EXPECT_EQ(Read("id,price,name\n4,1,th\xE9", ProductSchema(), {}, "windows-1252").batches, R"([4] ["thé"] [1.0])");
  EXPECT_EQ(Read("id,price,name\n4,1,tha", ProductSchema(), {}, "windows-1258").batches, R"([4] ["tha"] [1.0])");
  EXPECT_EQ(Read("\uFEFFid,price,name\n4,1,thé", ProductSchema(), {}, "latin1").batches, R"([4] ["thé"] [1.0])");
  EXPECT_TRUE(Throws(Code::kDataLoss, "line 3: the text is not utf-16le",
                     [&] { Read(unmarked + "5", ProductSchema(), {}, "utf-16le"); }));
  EXPECT_TRUE(
      Throws(Code::kInvalidArgument, "no encoding 'klingon'", [&] { Read(unmarked, ProductSchema(), {}, "klingon"); }));
}

TEST(Csv, AGzippedFileThatIsCutShortIsAnError) {
  const std::string packed = Gzip("id,name,price\n4,a,1\n");
  EXPECT_TRUE(Throws(Code::kDataLoss, "cut short",
                     [&] { Read(packed.substr(0, packed.size() - 1), ProductSchema(), {.skips_bad_rows = true}); }));
}

TEST(Csv, ABadRowCostsNoOtherRow) {
  const Reading reading = Read("id,name,price\n1,a,1\n2,b,cheap\n3,\"c,3\n4,\"d\",4\n5,e\n6,f,6\n7,\"g,7\n",
                               ProductSchema(), {.skips_bad_rows = true, .kept = {"ID"}});
  EXPECT_EQ(reading.batches, R"([1,4,6] ["a","d","f"] [1.0,4.0,6.0])");
  EXPECT_EQ(reading.kept, "'1' '4' '6' ");
  EXPECT_EQ(reading.bad_rows, "3:2,b,cheap\n4:3,\"c,3\n6:5,e\n8:7,\"g,7\n");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "line 3, column 1: this is a second header", [&] {
    Read("id,name,price\n1,a,2\nprice,name,id\n3,b,4\n", ProductSchema(), {.skips_bad_rows = true});
  }));
}

TEST(Csv, VectorsComeFromColumnsOrFromAList) {
  const Schema schema("s", {Input("x", DType::kInt32, {-1, 2, 2})});
  for (const char* text : {"x_0,x_1,x_2,x_3\n1,2,3,4\n", "x[3],x[1],x[2],x[0]\n4,2,3,1\n", "X1,X2,X3,X4\n1,2,3,4\n",
                           "x\n\"[[1, 2], [3, 4]]\"\n", "x\n\"[1,2,3,4]\"\n"}) {
    EXPECT_EQ(Read(text, schema).batches, "[[[1,2],[3,4]]]") << text;
  }
  const struct {
    const char *text, *message;
  } kRefused[] = {
      {"x_0,x_1,x_2\n1,2,3\n", "line 2, column 1: input 'x': expected the shape [2, 2], got the shape [3]"},
      {"x_0,x_1,x_3,x_4\n1,2,3,4\n", "input 'x' has no column for element 2"},
      {"x\n[1 2 3 4]\n", "line 2, column 1: input 'x': '[1 2 3 4]' is no JSON list"},
      {"5,6,7,8\n1,2,3,4\n", "a header that names 'x'"},
      {"5,6,7,8\na,b,c,d\n1,2,3,4\n", "a header that names 'x'"},
  };
  for (const auto& c : kRefused) EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Read(c.text, schema); }));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "needs a header",
                     [&] { Read("5,6,7,8\n1,2,3,4\n", schema, {.by_position = true}); }));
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
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "line 3: a row may have at most 67108864 bytes",
                     [&] { read('"' + std::string((64 << 20) + 1, 'a')); }));
}

TEST(Csv, AnEmptyCellLeavesAnOptionalInputToItsDefault) {
  const Schema schema("s", {Input("x", DType::kBool, {-1}), Input("bias", DType::kFloat64, {-1}, false)});
  EXPECT_EQ(Read("x,bias\nTRUE,\n0,NaN\n", schema).batches, "[true] -\n[false] [NaN]");
}

}  // namespace
}  // namespace plateau::core
