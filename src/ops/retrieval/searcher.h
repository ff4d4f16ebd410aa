#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ops/retrieval/hashed_points.h"
#include "ops/retrieval/partitioner.h"
#include "ops/retrieval/points.h"

namespace plateau::core::scann {

// The tensors in which ScaNN saves a searcher, in the order of its op. One that is absent is a scalar.
struct SavedSearcher {
  Tensor points;
  Tensor config;
  Tensor partitioner;
  Tensor partition_of_point;
  Tensor codebook;
  Tensor codes;
  Tensor int8_points;
  Tensor int8_multipliers;
  Tensor squared_norms;
};

// Finds the approximate nearest neighbours that ScaNN would. It shares the large tensors, and is safe on any thread.
class Searcher final : public Object {
 public:
  static constexpr std::string_view kKind = "ScaNN searcher";

  // In each count, -1 stands for what the searcher was built with.
  struct Request {
    int64_t neighbors;
    int64_t candidates;  // To reorder.
    int64_t partitions;
    bool has_several_queries;
  };
  // What one thread needs for one query at a time.
  struct Scratch {
    explicit Scratch(const Account& account)
        : partitioner(account), table(account), scaled(account), candidates(account), nearest(account) {}

    Partitioner::Scratch partitioner;
    HashedPoints::Table table;
    ChargedVector<float> scaled;
    ChargedVector<int32_t> candidates;
    Nearest nearest;
  };

  Searcher(const SavedSearcher& saved, Account account);
  Searcher(const Searcher&) = delete;
  Searcher& operator=(const Searcher&) = delete;

  std::string_view kind() const override { return kKind; }
  int64_t width() const { return width_; }
  // Fills in the defaults, and lowers the counts to what a search can find.
  Request Settle(Request request) const;
  // About the number of simple operations for one query.
  int64_t Cost(const Request& settled) const;

  // From the nearest on, with dot products as they are. The results last until `scratch` is used again.
  std::span<const Neighbor> Search(std::span<const float> query, const Request& settled, Scratch& scratch) const;

 private:
  void GroupByPartition(std::span<const int32_t> partition_of_point);
  Points ReadPoints(const SavedSearcher& saved, Precision precision, Distance distance) const;
  void OfferCandidates(std::span<const float> query, const Request& settled, Scratch& scratch) const;

  const Account account_;
  const Config config_;
  int64_t width_ = 0;
  std::optional<Partitioner> partitioner_;
  ChargedVector<int32_t> order_;  // The points, one partition after another.
  ChargedVector<int32_t> starts_;
  std::optional<HashedPoints> hashed_;
  std::optional<Points> brute_force_;  // Where there is no hashing.
  std::optional<Points> reordering_;
};

}  // namespace plateau::core::scann
