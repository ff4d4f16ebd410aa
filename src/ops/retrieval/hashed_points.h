#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "ops/retrieval/nearest.h"
#include "ops/retrieval/scann_messages.h"

namespace plateau::core::scann {

// Points under asymmetric hashing: each block of a point's dimensions is replaced by the code of a centre, so that its
// distance is a sum of entries in a table that is made once for a query. Safe on any thread.
class HashedPoints {
 public:
  struct Table {
    explicit Table(const Account& account) : entries(account), bytes(account) {}

    ChargedVector<float> entries;
    ChargedVector<uint8_t> bytes;  // The entries, shifted to be positive, for packed codes.
    float unit = 1;                // The distance that an entry of 1 stands for.
  };

  // `codes` has a row for each point, and `order` lists them all. `order` and `account` must outlive this.
  HashedPoints(std::string_view codebook, Tensor codes, std::span<const int32_t> order, const Config::Hashing& options,
               Distance distance, const Account& account);

  // Of all blocks together. A narrower query is padded with zeros.
  int64_t width() const { return width_; }

  void Prepare(std::span<const float> query, Table& table) const;
  // Offers the points in the places [begin, end) of the order, with `offset` added to their distances.
  void Offer(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const;
  // Must follow the offers. It gives the nearest their ids, where they were offered by their places.
  void Identify(std::span<Neighbor> nearest) const;

 private:
  void ReadCodebook(std::string_view codebook, const Account& account);
  void Pack();
  float FillTable(std::span<const float> query, float* entries) const;
  void OfferPacked(const Table& table, int64_t begin, int64_t end, float offset, Nearest& nearest) const;
  // ScaNN settles a tie between these by the partitions, and between any others by the ids.
  bool offers_places() const { return options_.is_residual && !packed_.empty(); }
  int64_t pair_count() const { return (std::ssize(block_widths_) + 1) / 2; }

  const Config::Hashing options_;
  const Distance distance_;
  const Tensor codes_;
  const std::span<const int32_t> order_;
  ChargedVector<int64_t> block_widths_;
  int64_t width_ = 0;
  int64_t center_count_ = 0;       // In each block.
  int64_t stride_ = 0;             // That count, rounded up for vectors.
  ChargedVector<float> centers_;   // A row for each dimension, and a column for each code.
  ChargedVector<uint8_t> packed_;  // Empty unless the codes have four bits and the entries eight.
};

}  // namespace plateau::core::scann
