// The loops that search trees and points.
#include "simd/distances.h"
#include "simd/sweep.h"
#include "tests/simd/each_target.h"

namespace plateau::core::simd {
namespace {

TEST(SweepTree, FindsTheLowestLeafThatIsLeft) {
  // Row r has r in its first column and bit r % 31 in its second. A row that is above i cannot reach leaf i.
  std::vector<int32_t> columns(size_t{2} * kSweepRows);
  for (int row = 0; row < kSweepRows; ++row) columns[row] = row, columns[kSweepRows + row] = 1 << row % 31;
  std::vector<SweepTest> tests = {{kSweepRows, 0b1000, 0, 0b11000}};
  for (int leaf = 0; leaf < kSweepLeaves - 1; ++leaf) tests.push_back({0, ~0, leaf, 1U << leaf});
  OnEachTarget([&] {
    for (const int rows : {1, 17, kSweepRows}) {
      std::vector<int32_t> leaves(kSweepRows);
      SweepTree(tests, columns.data(), rows, 100, leaves.data());
      for (int row = 0; row < rows; ++row) EXPECT_EQ(leaves[row], 100 + (row == 3 ? 5 : std::min(row, 31))) << row;
    }
  });
}

TEST(Distances, MatchPlainLoops) {
  const std::vector<int32_t> rows = {2, 0, 1, 2, 0};
  OnEachTarget([&] {
    for (const int64_t width : kLengths) {
      const std::vector<float> query = SmallIntegers(width, 1), points = SmallIntegers(3 * width, 2);
      const std::vector<int8_t> bytes(points.begin(), points.end());
      std::vector<float> products(5), squares(5), got(5);
      for (int64_t i = 0; i < 5 * width; ++i) {
        const float a = query[i % width], b = points[rows[i / width] * width + i % width];
        products[i / width] += a * b;
        squares[i / width] += (a - b) * (a - b);
      }
      DotProducts(query, points.data(), rows, got.data());
      EXPECT_EQ(got, products) << width;
      SquaredDistances(query, points.data(), rows, got.data());
      EXPECT_EQ(got, squares) << width;
      DotProducts(query, bytes.data(), rows, got.data());
      EXPECT_EQ(got, products) << width;
    }
  });
}

TEST(SumSelectedBytes, MatchesAPlainLoopUpToTheLargestSum) {
  std::minstd_rand random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  for (const int64_t pairs : {int64_t{1}, int64_t{5}, kMostCodePairs}) {
    std::vector<uint8_t> tables(2 * pairs * kCodeValues), group(pairs * kCodeGroup);
    for (uint8_t& entry : tables) entry = 255 - random() % (pairs == kMostCodePairs ? 2 : 256);
    for (uint8_t& codes : group) codes = random();
    std::vector<uint16_t> wanted(kCodeGroup), got(kCodeGroup);
    for (int64_t point = 0; point < kCodeGroup; ++point) {
      for (int64_t code = 0; code < 2 * pairs; ++code) {
        const uint8_t codes = group[code / 2 * kCodeGroup + point];
        wanted[PlaceOfSum(point)] += tables[code * kCodeValues + (code % 2 == 0 ? codes % 16 : codes / 16)];
      }
    }
    uint64_t within = 0;
    for (int64_t point = 0; point < kCodeGroup; ++point)
      within |= uint64_t{wanted[PlaceOfSum(point)] <= wanted[9]} << point;
    OnEachTarget([&] {
      EXPECT_EQ(SumSelectedBytes(tables.data(), group.data(), pairs, wanted[9], got.data()), within);
      EXPECT_EQ(got, wanted) << pairs;
    });
  }
}

}  // namespace
}  // namespace plateau::core::simd
