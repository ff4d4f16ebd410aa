#include "ops/retrieval/hashed_points.h"

#include <cmath>

#include "format/proto_reader.h"
#include "simd/distances.h"

namespace plateau::core::scann {
namespace {

using simd::kCodeGroup;
using simd::kCodeValues;

constexpr int kByteOfZero = 128;

}  // namespace

HashedPoints::HashedPoints(std::string_view codebook, Tensor codes, std::span<const int32_t> order,
                           const Config::Hashing& options, Distance distance, const Account& account)
    : options_(options),
      distance_(distance),
      codes_(std::move(codes)),
      order_(order),
      centers_(account),
      packed_(account) {
  for (ProtoReader field(codebook); field.Next(1);) {
    const Tensor& block = centers_.emplace_back(ReadFeatureVectors(field.Bytes(), 1, account));
    center_count_ = centers_[0].dim(0);
    if (block.dim(0) != center_count_)
      throw InvalidArgument("ah_codebook: expected {} centres in each block, got {}", center_count_, block.dim(0));
    width_ += block.dim(1);
  }
  if (centers_.empty() || codes_.rank() != 2 || codes_.dim(0) != std::ssize(order) ||
      codes_.dim(1) != std::ssize(centers_)) {
    throw InvalidArgument("hashed_dataset: expected {} points of {} blocks, got {}", order.size(), centers_.size(),
                          codes_);
  }
  for (const uint8_t code : Paced(codes_.Values<uint8_t>())) {
    if (code >= center_count_)
      throw InvalidArgument("hashed_dataset: expected codes below {}, got {}", center_count_, code);
  }
  if (center_count_ == kCodeValues && options.largest_entry == INT8_MAX) Pack();
}

void HashedPoints::Pack() {
  const int64_t blocks = std::ssize(centers_);
  packed_.resize((std::ssize(order_) + kCodeGroup - 1) / kCodeGroup * kCodeGroup * pair_count());
  for (const int64_t place : Paced(std::ssize(order_))) {
    const uint8_t* codes = &codes_.Values<uint8_t>()[order_[place] * blocks];
    uint8_t* out =
        &packed_[place / kCodeGroup * kCodeGroup * pair_count() + simd::PlaceInCodeGroup(place % kCodeGroup)];
    for (const int64_t block : Paced(blocks)) out[block / 2 * kCodeGroup] |= codes[block] << block % 2 * 4;
  }
}

void HashedPoints::Prepare(std::span<const float> query, Table& table) const {
  table.entries.resize(centers_.size() * center_count_);
  float* entry = table.entries.data();
  float largest = std::sqrt(std::numeric_limits<float>::epsilon());
  int64_t first = 0;
  for (const Tensor& block : centers_) {
    CountWork(block.size());
    const float* center = block.Values<float>().data();
    const int64_t end = first + block.dim(1);
    for (int64_t code = 0; code < center_count_; ++code) {
      float sum = 0;
      for (int64_t i = first; i < end; ++i) {
        const float a = i < std::ssize(query) ? query[i] : 0, b = *center++;
        sum = distance_ == Distance::kDotProduct ? sum - a * b : sum + (a - b) * (a - b);
      }
      *entry++ = sum;
      largest = std::max(largest, std::abs(sum));
    }
    first = end;
  }
  if (options_.largest_entry == 0) return;
  const float multiplier = options_.largest_entry / largest;
  table.unit = 1 / multiplier;
  for (float& value : Paced(table.entries)) {
    // Half a unit is added in double precision, where that is exact.
    const double scaled = value * multiplier;
    if (std::isnan(scaled)) table.unit = std::numeric_limits<float>::quiet_NaN();
    const double nudged = options_.rounds ? scaled + std::copysign(0.5, scaled) : scaled;
    value = std::isfinite(scaled) ? static_cast<float>(static_cast<int32_t>(nudged)) : 0;
  }
  if (packed_.empty()) return;
  table.bytes.assign(2 * pair_count() * kCodeValues, kByteOfZero);
  PacedTransform(table.entries, table.bytes.begin(),
                 [](float value) { return static_cast<uint8_t>(value + kByteOfZero); });
}

void HashedPoints::Offer(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const {
  if (!packed_.empty()) return OfferPacked(table, begin, end, offset, nearest);
  const int64_t blocks = std::ssize(centers_);
  const uint8_t* const all_codes = codes_.Values<uint8_t>().data();
  Pace pace;
  for (const int32_t id : order_.subspan(begin, end - begin)) {
    pace.Step(blocks);
    const uint8_t* codes = all_codes + id * blocks;
    float sum = 0;
    for (int64_t block = 0; block < blocks; ++block) sum += table.entries[block * center_count_ + codes[block]];
    nearest.Offer(sum * table.unit + offset, id);
  }
}

void HashedPoints::Identify(std::span<Neighbor> nearest) const {
  if (!offers_places()) return;
  for (Neighbor& neighbor : Paced(nearest)) neighbor.id = order_[neighbor.id];
  PacedSort(nearest.begin(), nearest.end());
}

void HashedPoints::OfferPacked(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const {
  const int64_t pairs = pair_count();
  const float unit = table.unit;
  const bool by_place = offers_places();
  for (int64_t first = begin - begin % kCodeGroup; first < end; first += kCodeGroup) {
    CountWork(kCodeGroup + pairs);
    float sums[kCodeGroup] = {};
    for (int64_t pair = 0; pair < pairs; pair += simd::kMostCodePairs) {
      const auto count = static_cast<int32_t>(std::min(simd::kMostCodePairs, pairs - pair));
      uint16_t parts[kCodeGroup];
      simd::SumSelectedBytes(&table.bytes[2 * pair * kCodeValues], &packed_[first * pairs + pair * kCodeGroup], count,
                             parts);
      for (int64_t i = 0; i < kCodeGroup; ++i) sums[i] += static_cast<float>(parts[i] - 2 * count * kByteOfZero);
    }
    for (float& sum : sums) sum = sum * unit + offset;
    for (int64_t place = std::max(first, begin), last = std::min(first + kCodeGroup, end); place < last; ++place)
      nearest.Offer(sums[place - first], by_place ? static_cast<int32_t>(place) : order_[place]);
  }
}

}  // namespace plateau::core::scann
