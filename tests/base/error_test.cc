#include "base/error.h"

#include <gtest/gtest.h>

#include <utility>

namespace plateau::core {
namespace {

TEST(Error, StaysUsableOnceMovedFrom) {
  Error error(Code::kNotFound, "no such thing");
  const Error taken = std::move(error);
  EXPECT_EQ(taken.message(), "no such thing");
  EXPECT_EQ(error.message(), "");  // NOLINT(bugprone-use-after-move, clang-analyzer-cplusplus.Move)
}

}  // namespace
}  // namespace plateau::core
