#include "base/name_index.h"

#include <gtest/gtest.h>

#include <string>
#include <vector>

namespace plateau::core {
namespace {

// So many that some share their hash.
TEST(NameIndex, NumbersEachNameOnce) {
  std::vector<std::string> names = {""};
  while (names.size() < 200'000) names.push_back("node_" + std::to_string(names.size()));
  NameIndex index;
  for (const std::string& name : names) {
    ASSERT_EQ(index.Find(name), std::nullopt);
    ASSERT_TRUE(index.Add(name));
    ASSERT_FALSE(index.Add(name));
  }
  ASSERT_EQ(index.size(), names.size());
  for (int32_t i = 0; i < index.size(); ++i) ASSERT_EQ(index.Find(names[i]), i);
}

}  // namespace
}  // namespace plateau::core
