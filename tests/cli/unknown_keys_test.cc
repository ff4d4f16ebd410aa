#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/cli/shell.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

TEST(UnknownKeys, RunNotesThemAtItsEnd) {
  const WorkingFolder folder;
  const std::string note = "plateau: note: the table 'functional_1/string_lookup_1' did not know ";
  const struct {
    const char* name;
    std::vector<std::string> categories;
    std::string want;
  } kCases[] = {
      {"all known", {"kitchen", "toys"}, ""},
      {"one", {"Kitchen"}, note + "1 of 1 key: 'Kitchen'\n"},
      {"repeats", {"Kitchen", "toys", "Kitchen", "toys "}, note + "3 of 4 keys, such as 'Kitchen', 'toys '\n"},
      {"more than the sample holds",
       {"1", "2", "3", "4", "5", "6", "7", "8", "9"},
       note + "9 of 9 keys, such as '1', '2', '3', '4', '5', '6', '7', '8'\n"},
      {"control characters", {"\\u001b[2J\\n"}, note + "1 of 1 key: '\\x1B[2J\\x0A'\n"},
      {"long", {std::string(500, 'k')}, note + "1 of 1 key: '" + std::string(60, 'k') + "...'\n"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.name);
    std::string rows;
    for (const std::string& category : c.categories)
      rows += R"({"item_id": 4, "price": 1, "rating": 4, "query_match": 1, "category": ")" + category + "\"}\n";
    folder.Write("rows.jsonl", rows);
    for (const std::string environment : {"", "PLATEAU_OPTIMIZE=0 "}) {
      const Outcome outcome =
          Shell(environment + "plateau run $RANKER/model --input rows.jsonl --batch-size 2 --threads 1");
      EXPECT_EQ(outcome.status, 0);
      EXPECT_EQ(outcome.err, c.want);
    }
  }
}

}  // namespace
}  // namespace plateau::core
