#include "format/json_example.h"

#include <cmath>

#include "format/proto_writer.h"
#include "tests/format/format_test.h"

namespace plateau::core {
namespace {

using namespace std::string_literals;

class JsonExample : public FormatTest {
 protected:
  static std::string WithFeature(std::string_view feature) {
    return fmt::format(R"({{"features": {{"feature": {{"a": {}}}}}}})", feature);
  }
  static std::string Convert(std::string_view json, const Account& account) {
    ChargedString example(account);
    AppendExampleFromJson(json, example);
    return std::string(example);
  }
};

TEST_F(JsonExample, ReadsEachKindOfList) {
  const struct {
    const char* json;
    uint32_t kind;
    std::string values;
  } kCases[] = {
      {R"({"bytesList": {"value": ["YQ==", ""]}})", 1, ProtoWriter().Bytes(1, "a").Bytes(1, "").Take()},
      {R"({"floatList": {"value": [-2.5e-1, "3", -Infinity, 1e39]}})", 2,
       ProtoWriter().Fixed(1, -0.25F).Fixed(1, 3.0F).Fixed(1, -INFINITY).Fixed(1, INFINITY).Take()},
      {R"({"int64_list": {"value": [9007199254740993, "-1"]}})", 3,
       ProtoWriter().Int(1, 9007199254740993).Int(1, -1).Take()},
  };
  for (const auto& c : kCases) {
    const std::string features = ProtoWriter().Entry(1, "a", ProtoWriter().Bytes(c.kind, c.values).bytes()).Take();
    EXPECT_EQ(Convert(WithFeature(c.json), account_), ProtoWriter().Bytes(1, features).bytes()) << c.json;
  }
}

TEST_F(JsonExample, NamesTheFault) {
  const struct {
    std::string json, message;
  } kCases[] = {
      {"", "line 1, column 1"},
      {"{}\0{}"s, "line 1, column 3"},
      {"{\n\"other\": 1}", "line 2, column 8: expected the member 'features'"},
      {std::string(1'000'000, '['), "expected '{'"},
      {WithFeature("null"), "expected '{'"},
      {WithFeature(R"({"list": {}})"), "expected bytesList, floatList or int64List"},
      {WithFeature(R"({"floatList": {"value": 1}})"), "expected '['"},
      {WithFeature(R"({"floatList": {"value": [[1]]}})"), "expected a number"},
      {WithFeature(R"({"int64List": {"value": [1.5]}})"), "expected an integer, got '1.5'"},
      {WithFeature(R"({"bytesList": {"value": [1]}})"), "expected a quoted string"},
      {WithFeature(R"({"bytesList": {"value": ["a"]}})"), "base64"},
  };
  for (const auto& c : kCases)
    EXPECT_TRUE(Throws(Code::kInvalidArgument, c.message, [&] { Convert(c.json, account_); }));
}

TEST_F(JsonExample, ChargesItsCopyOfTheText) {
  const Account small{Budget::ForModel("small", 1000)};
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "small", [&] { Convert("{}" + std::string(2000, ' '), small); }));
  EXPECT_EQ(small.budget->used(), 0);
}

}  // namespace
}  // namespace plateau::core
