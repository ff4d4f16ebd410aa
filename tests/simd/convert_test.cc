#include "simd/convert.h"

#include <bit>

#include "tests/simd/each_target.h"

namespace plateau::core::simd {
namespace {

template <class Half>
void CheckEveryHalfAndThePointsBetween() {
  std::vector<Half> halves((1 << 16) - 1);
  for (size_t i = 0; i < halves.size(); ++i) halves[i].bits = static_cast<uint16_t>(i);
  std::vector<float> floats(halves.size()), between = {65520, 1e30f, 1e-10f};
  Convert(halves.data(), floats.data(), std::ssize(halves));
  for (size_t i = 0; i < halves.size(); ++i) {
    ASSERT_TRUE(SameValue(floats[i], static_cast<float>(halves[i]))) << i;
    const auto tie = static_cast<float>((double{floats[i]} + floats[(i + 1) % floats.size()]) / 2);
    between.insert(between.end(), {floats[i], tie, std::nextafter(tie, 0.0f), std::nextafter(tie, tie * 2)});
  }
  halves.resize(between.size());
  Convert(between.data(), halves.data(), std::ssize(between));
  for (size_t i = 0; i < between.size(); ++i) {
    if (std::isnan(between[i])) {
      ASSERT_TRUE(std::isnan(static_cast<float>(halves[i])));
    } else {
      ASSERT_EQ(halves[i].bits, Half(between[i]).bits) << between[i];
    }
  }
}

TEST(Convert, RoundsHalvesAsTheirTypesDo) {
  OnEachTarget([] {
    CheckEveryHalfAndThePointsBetween<Float16>();
    CheckEveryHalfAndThePointsBetween<BFloat16>();
  });
}

TEST(Convert, TakesTheLowByteOfAFloat) {
  const std::vector<float> x = {1.9f, -1.9f, 127, -128, 128, 300, -129, 3e9f, -3e9f, kNan, kInf};
  OnEachTarget([&] {
    std::vector<int8_t> bytes(x.size() + 1, 7);
    Convert(x.data(), bytes.data(), std::ssize(x));
    EXPECT_EQ(bytes, (std::vector<int8_t>{1, -1, 127, -128, -128, 44, 127, 0, 0, 0, 0, 7}));
  });
}

}  // namespace
}  // namespace plateau::core::simd
