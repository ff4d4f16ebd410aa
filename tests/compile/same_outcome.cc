#include "tests/compile/same_outcome.h"

#include <gtest/gtest.h>

#include "tests/simd/each_target.h"

namespace plateau::test {
namespace {

// The shape and the elements of a result, or the code of the error.
struct Outcome {
  Outcome(GraphSession& session, const GraphSession::Feeds& feeds, const std::string& fetch) {
    try {
      const core::Tensor result = session.Run(feeds, {fetch})[0];
      summary = result.shape().ToString();
      values = FloatsOf(result);
    } catch (const Error& error) {
      summary = CodeName(error.code());
    }
  }

  std::string summary;
  std::vector<float> values;
};

}  // namespace

bool ExpectSame(const GraphText& graph, const GraphSession::Feeds& feeds, const std::string& fetch, float tolerance) {
  GraphSession optimised(graph), reference(graph, {.optimize = false});
  const Outcome got(optimised, feeds, fetch), want(reference, feeds, fetch);
  EXPECT_EQ(got.summary, want.summary);
  for (size_t i = 0; i < want.values.size() && !testing::Test::HasFailure(); ++i) {
    if (core::simd::SameValue(got.values[i], want.values[i])) continue;
    EXPECT_NEAR(got.values[i], want.values[i], tolerance * (1 + std::abs(want.values[i]))) << "element " << i;
  }
  return !want.values.empty();
}

core::Tensor Integers(const core::Shape& shape, uint32_t seed) {
  return FloatTensor(shape, core::simd::SmallIntegers(shape.size() + 1, seed));
}

}  // namespace plateau::test
