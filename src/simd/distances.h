// How far a query is from the points of a nearest-neighbour search.
#pragma once

#include <cstdint>
#include <span>

namespace plateau::core::simd {

// `points` is a matrix as wide as the query. Each of these writes one result for each row that `rows` names.
void DotProducts(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out);
void DotProducts(std::span<const float> query, const int8_t* points, std::span<const int32_t> rows, float* out);
void SquaredDistances(std::span<const float> query, const float* points, std::span<const int32_t> rows, float* out);

// Points whose codes have four bits are packed in groups. For each pair of codes, a group has one byte for each of its
// points, with the first code in the low bits.
inline constexpr int64_t kCodeGroup = 64;
inline constexpr int64_t kCodeValues = 16;
inline constexpr int64_t kMostCodePairs = 128;  // With more, a sum could overflow.
constexpr int64_t PlaceOfSum(int64_t point) { return point % 2 * (kCodeGroup / 2) + point / 2; }

// For each point of a group, sums the bytes that its codes select, at its PlaceOfSum. `tables` has kCodeValues bytes
// for each code. Returns a bit for each point whose sum is at most `limit`.
uint64_t SumSelectedBytes(const uint8_t* tables, const uint8_t* group, int64_t pairs, uint16_t limit, uint16_t* sums);

}  // namespace plateau::core::simd
