#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "ops/retrieval/points.h"

namespace plateau::core::scann {

// Chooses the partitions in which to look for a query's neighbours. Safe on any thread.
class Partitioner {
 public:
  // What one thread needs for one query at a time.
  struct Scratch {
    explicit Scratch(const Account& account) : projected(account), scaled(account), upper(account), chosen(account) {}

    ChargedVector<float> projected;
    ChargedVector<float> scaled;
    Nearest upper;
    Nearest chosen;
  };

  // `account` must outlive it.
  Partitioner(std::string_view message, const Config::Tree& options, const Account& account);

  int64_t count() const { return centers_.count(); }
  int64_t projected_width() const { return centers_.width(); }
  int64_t query_width() const { return options_.projection ? options_.unprojected_width : projected_width(); }

  std::span<const float> Project(std::span<const float> query, Scratch& scratch) const;
  // The partitions nearest to a projected query: `wanted` of them if that is positive, and else the usual number.
  std::span<const Neighbor> Choose(std::span<const float> query, int64_t wanted, bool is_one_of_several,
                                   Scratch& scratch) const;

 private:
  // The centres in one partition of the upper tree.
  struct Branch {
    ChargedVector<int32_t> ids;
    Points centers;
  };

  Partitioner(std::string_view message, const Tensor& centers, const Config::Tree& options, const Account& account);
  void ReadUpperTree(std::string_view root, const Tensor& centers, const Account& account);
  void SettleNearTies(std::span<const float> query, bool is_one_of_several, std::span<Neighbor> nearest,
                      int64_t wanted) const;
  std::span<const Neighbor> ChooseInBranches(std::span<const float> query, int64_t wanted, Scratch& scratch) const;

  const Config::Tree options_;
  const Points centers_;
  float longest_center_ = 0;
  Tensor directions_;  // Of PCA.
  std::optional<Points> upper_centers_;
  ChargedVector<Branch> branches_;
};

}  // namespace plateau::core::scann
