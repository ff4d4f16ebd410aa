#include "ops/retrieval/hashed_points.h"

#include <bit>
#include <cmath>

#include "format/proto_reader.h"
#include "simd/distances.h"

namespace plateau::core::scann {
namespace {

using simd::kCodeGroup;
using simd::kCodeValues;

constexpr int kByteOfZero = 128;

// A point with a larger sum of bytes is certain to be further away than `limit`, however its distance is rounded.
uint16_t LargestUsefulSum(float limit, float offset, float unit, int64_t sum_of_zeros) {
  const float rounding = (std::abs(limit) + std::abs(offset)) * 1e-6F;
  const float sum = (limit - offset + rounding) / unit + static_cast<float>(sum_of_zeros + 1);
  return sum < UINT16_MAX ? static_cast<uint16_t>(std::max(sum, 0.F)) : UINT16_MAX;
}

}  // namespace

HashedPoints::HashedPoints(std::string_view codebook, Tensor codes, std::span<const int32_t> order,
                           const Config::Hashing& options, Distance distance, const Account& account)
    : options_(options),
      distance_(distance),
      codes_(std::move(codes)),
      order_(order),
      block_widths_(account),
      centers_(account),
      packed_(account) {
  ReadCodebook(codebook, account);
  const int64_t blocks = std::ssize(block_widths_);
  if (blocks == 0 || codes_.rank() != 2 || codes_.dim(0) != std::ssize(order) || codes_.dim(1) != blocks)
    throw InvalidArgument("hashed_dataset: expected {} points of {} blocks, got {}", order.size(), blocks, codes_);
  for (const uint8_t code : Paced(codes_.Values<uint8_t>())) {
    if (code >= center_count_)
      throw InvalidArgument("hashed_dataset: expected codes below {}, got {}", center_count_, code);
  }
  if (center_count_ == kCodeValues && options.largest_entry == INT8_MAX) Pack();
}

void HashedPoints::ReadCodebook(std::string_view codebook, const Account& account) {
  for (ProtoReader field(codebook); field.Next(1);) {
    const Tensor block = ReadFeatureVectors(field.Bytes(), 1, account);
    if (center_count_ > 0 && block.dim(0) != center_count_)
      throw InvalidArgument("ah_codebook: expected {} centres in each block, got {}", center_count_, block.dim(0));
    center_count_ = block.dim(0);
    stride_ = (center_count_ + kCodeValues - 1) / kCodeValues * kCodeValues;
    const int64_t first = width_, width = block_widths_.emplace_back(block.dim(1));
    width_ += width;
    centers_.resize(width_ * stride_);
    for (const int64_t i : Paced(width * stride_)) {
      const int64_t code = std::min(i % stride_, center_count_ - 1);
      centers_[first * stride_ + i] = block.Values<float>()[code * width + i / stride_];
    }
  }
}

void HashedPoints::Pack() {
  const int64_t blocks = std::ssize(block_widths_);
  packed_.resize((std::ssize(order_) + kCodeGroup - 1) / kCodeGroup * kCodeGroup * pair_count());
  for (const int64_t place : Paced(std::ssize(order_))) {
    const uint8_t* codes = &codes_.Values<uint8_t>()[order_[place] * blocks];
    uint8_t* out = &packed_[place / kCodeGroup * kCodeGroup * pair_count() + place % kCodeGroup];
    for (const int64_t block : Paced(blocks)) out[block / 2 * kCodeGroup] |= codes[block] << block % 2 * 4;
  }
}

// Returns the largest magnitude, which is not finite unless all are. Loops of fixed length become vector instructions.
float HashedPoints::FillTable(std::span<const float> query, float* entries) const {
  int32_t largest[kCodeValues] = {};  // The bits of magnitudes are ordered as those are, with NaN last.
  int64_t first = 0;
  for (const int64_t width : block_widths_) {
    for (int64_t code = 0; code < stride_; code += kCodeValues, entries += kCodeValues) {
      float sums[kCodeValues] = {};
      for (int64_t i = first; i < first + width; ++i) {
        const float x = i < std::ssize(query) ? query[i] : 0, *centers = &centers_[i * stride_ + code];
        if (distance_ == Distance::kDotProduct) {
          for (int64_t lane = 0; lane < kCodeValues; ++lane) sums[lane] -= x * centers[lane];
        } else {
          for (int64_t lane = 0; lane < kCodeValues; ++lane) sums[lane] += (x - centers[lane]) * (x - centers[lane]);
        }
      }
      for (int64_t lane = 0; lane < kCodeValues; ++lane) {
        const int32_t magnitude = std::bit_cast<int32_t>(sums[lane]) & INT32_MAX;
        largest[lane] = magnitude > largest[lane] ? magnitude : largest[lane];
      }
      std::ranges::copy(sums, entries);
    }
    first += width;
  }
  return std::bit_cast<float>(std::ranges::max(largest));
}

void HashedPoints::Prepare(std::span<const float> query, Table& table) const {
  CountWork(std::ssize(centers_));
  table.entries.resize(block_widths_.size() * stride_);
  table.bytes.assign(packed_.empty() ? 0 : 2 * pair_count() * kCodeValues, kByteOfZero);
  const float largest = FillTable(query, table.entries.data());
  if (options_.largest_entry == 0) return;
  table.unit = std::numeric_limits<float>::quiet_NaN();
  if (!std::isfinite(largest)) return;
  const float multiplier = options_.largest_entry / std::max(largest, std::sqrt(std::numeric_limits<float>::epsilon()));
  table.unit = 1 / multiplier;
  // Adding just under a half and truncating rounds exactly as std::round does.
  const float nudge = options_.rounds ? 0.49999997F : 0;
  for (size_t first = 0; first < table.entries.size(); first += kCodeValues) {
    float* const entries = &table.entries[first];
    uint8_t bytes[kCodeValues];
    for (int64_t lane = 0; lane < kCodeValues; ++lane) {
      const auto whole = static_cast<int32_t>(entries[lane] * multiplier + std::copysign(nudge, entries[lane]));
      entries[lane] = static_cast<float>(whole);
      bytes[lane] = static_cast<uint8_t>(whole + kByteOfZero);
    }
    if (!packed_.empty()) std::ranges::copy(bytes, &table.bytes[first]);
  }
}

void HashedPoints::Offer(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const {
  if (!packed_.empty()) return OfferPacked(table, begin, end, offset, nearest);
  const int64_t blocks = std::ssize(block_widths_);
  const uint8_t* const all_codes = codes_.Values<uint8_t>().data();
  Pace pace;
  for (const int32_t id : order_.subspan(begin, end - begin)) {
    pace.Step(blocks);
    const uint8_t* codes = all_codes + id * blocks;
    float sum = 0;
    for (int64_t block = 0; block < blocks; ++block) sum += table.entries[block * stride_ + codes[block]];
    nearest.Offer(sum * table.unit + offset, id);
  }
}

void HashedPoints::Identify(std::span<Neighbor> nearest) const {
  if (!offers_places()) return;
  for (Neighbor& neighbor : Paced(nearest)) neighbor.id = order_[neighbor.id];
}

void HashedPoints::OfferPacked(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const {
  const int64_t pairs = pair_count(), sum_of_zeros = 2 * pairs * kByteOfZero;
  const bool by_place = offers_places();
  CountWork((end - begin) * pairs / 16 + 1);
  uint16_t limit = LargestUsefulSum(nearest.limit(), offset, table.unit, sum_of_zeros);
  for (int64_t first = begin - begin % kCodeGroup; first < end; first += kCodeGroup) {
    uint64_t wanted = ~uint64_t{0} << std::max<int64_t>(begin - first, 0);
    if (end - first < kCodeGroup) wanted &= ~(~uint64_t{0} << (end - first));
    // No part of a sum is negative, so each can rule points out.
    uint16_t last[kCodeGroup];
    int64_t earlier[kCodeGroup];
    for (int64_t pair = 0; pair < pairs && wanted != 0; pair += simd::kMostCodePairs) {
      for (int64_t i = 0; pair > 0 && i < kCodeGroup; ++i)
        earlier[i] = last[i] + (pair > simd::kMostCodePairs ? earlier[i] : 0);
      wanted &=
          simd::SumSelectedBytes(&table.bytes[2 * pair * kCodeValues], &packed_[first * pairs + pair * kCodeGroup],
                                 std::min(simd::kMostCodePairs, pairs - pair), limit, last);
    }
    if (wanted == 0) continue;
    for (; wanted != 0; wanted &= wanted - 1) {
      const int64_t place = first + std::countr_zero(wanted), i = simd::PlaceOfSum(place - first);
      const int64_t sum = last[i] + (pairs > simd::kMostCodePairs ? earlier[i] : 0) - sum_of_zeros;
      nearest.Offer(static_cast<float>(sum) * table.unit + offset,
                    by_place ? static_cast<int32_t>(place) : order_[place]);
    }
    limit = LargestUsefulSum(nearest.limit(), offset, table.unit, sum_of_zeros);
  }
}

}  // namespace plateau::core::scann
