#include "ops/retrieval/partitioner.h"

#include <cmath>

#include "format/proto_reader.h"
#include "ops/retrieval/scann_rounding.h"
#include "simd/distances.h"
#include "tensor/copy.h"

namespace plateau::core::scann {
namespace {

constexpr uint32_t kKMeans = 2, kProjection = 5, kUpperLevel = 6;  // Of a partitioner, and of its k-means.
constexpr uint32_t kCenters = 1, kMembers = 2, kChildren = 3;      // Of a node.

// The root of a tree of one level, in which the child at each place is the partition of that number.
std::string_view RootOf(std::string_view kmeans) {
  const std::string_view root = FindBytes(FindBytes(kmeans, 1), 1);
  for (ProtoReader child(root); child.Next(kChildren);) {
    if (ProtoReader(child.Bytes()).Next(kChildren))
      throw Unimplemented("a ScaNN searcher with partitions inside partitions is not supported");
  }
  return root;
}

}  // namespace

Partitioner::Partitioner(std::string_view message, const Config::Tree& options, const Account& account)
    : Partitioner(message, ReadCenters(RootOf(FindBytes(message, kKMeans)), kCenters, account), options, account) {}

Partitioner::Partitioner(std::string_view message, const Tensor& centers, const Config::Tree& options,
                         const Account& account)
    : options_(options), centers_(centers, options.precision, options.distance, account), branches_(account) {
  if (options.searched < 1 || (options.upper && options.upper->searched < 1))
    throw InvalidArgument("expected a positive number of partitions to search");
  if (options.projection == Config::Tree::kPca) {
    directions_ = ReadFeatureVectors(FindBytes(message, kProjection), 1, account);
    if (directions_.dim(0) != projected_width() || directions_.dim(1) != query_width())
      throw InvalidArgument("expected a projection from {} to {}, got {}", query_width(), projected_width(),
                            directions_);
  } else if (query_width() < projected_width()) {
    throw InvalidArgument("cannot truncate {} dimensions to {}", query_width(), projected_width());
  }
  for (const int64_t row : Paced(count())) {
    const std::span<const float> center = centers.Values<float>().subspan(row * projected_width(), projected_width());
    longest_center_ = std::max(longest_center_, std::sqrt(SquaredNorm(center)));
  }
  if (options.upper) ReadUpperTree(RootOf(FindBytes(FindBytes(message, kKMeans), kUpperLevel)), centers, account);
}

void Partitioner::ReadUpperTree(std::string_view root, const Tensor& centers, const Account& account) {
  const int64_t width = projected_width();
  upper_centers_.emplace(ReadCenters(root, kCenters, account), Precision::kFloat32, options_.distance, account);
  for (ProtoReader child(root); child.Next(kChildren);) {
    ChargedVector<int32_t> ids(account);
    for (ProtoReader field(child.Bytes()); field.Next(kMembers);) {
      field.ForEachInt([&](int64_t id) {
        if (id < 0 || id >= count()) throw InvalidArgument("the upper tree has partition {} of {}", id, count());
        ids.push_back(static_cast<int32_t>(id));
      });
    }
    Tensor members = Tensor::Allocate(account, DType::kFloat32, {std::ssize(ids), width});
    for (const int64_t i : Paced(std::ssize(ids))) CopyElements(centers, ids[i] * width, members, i * width, width);
    branches_.push_back({std::move(ids), {std::move(members), options_.upper->precision, options_.distance, account}});
  }
  if (upper_centers_->count() != std::ssize(branches_) || upper_centers_->width() != width)
    throw InvalidArgument("expected {} centres of width {} in the upper tree", branches_.size(), width);
}

std::span<const float> Partitioner::Project(std::span<const float> query, Scratch& scratch) const {
  if (!directions_.has_value()) return query.first(projected_width());
  scratch.projected.resize(projected_width());
  CountWork(directions_.size());
  for (int32_t row = 0; row < projected_width(); ++row)
    simd::DotProducts(query, directions_.Values<float>().data(), {&row, 1}, &scratch.projected[row]);
  return scratch.projected;
}

std::span<const Neighbor> Partitioner::Choose(std::span<const float> query, int64_t wanted, bool is_one_of_several,
                                              Scratch& scratch) const {
  constexpr int64_t kSpare = 16;  // Centres beyond the last, which may tie with it.
  wanted = std::min(wanted > 0 ? wanted : options_.searched, count());
  if (upper_centers_) return ChooseInBranches(query, wanted, scratch);
  scratch.chosen.Start(wanted + kSpare);
  centers_.OfferAll(centers_.Prepare(query, scratch.scaled), scratch.chosen);
  const std::span<Neighbor> nearest = scratch.chosen.FinishSorted();
  if (options_.precision == Precision::kFloat32) SettleNearTies(query, is_one_of_several, nearest, wanted);
  return nearest.first(std::min<size_t>(wanted, nearest.size()));
}

// Measures again the centres among the first `wanted` whose order rounding could change.
void Partitioner::SettleNearTies(std::span<const float> query, bool is_one_of_several, std::span<Neighbor> nearest,
                                 int64_t wanted) const {
  constexpr float kRoundingError = 4e-6;
  const float length = std::sqrt(SquaredNorm(query));
  const float doubt = kRoundingError * (options_.distance == Distance::kDotProduct
                                            ? length * longest_center_
                                            : (length + longest_center_) * (length + longest_center_));
  for (auto first = nearest.begin(), end = first; first != nearest.end() && first - nearest.begin() < wanted;
       first = end) {
    for (++end; end != nearest.end() && end->distance - end[-1].distance <= doubt;) ++end;
    if (end - first == 1) continue;
    for (Neighbor& center : std::span(first, end)) {
      CountWork(std::ssize(query));
      const float distance = DistanceAsScann(options_.distance, query, centers_.values().Values<float>().data(),
                                             count(), center.id, is_one_of_several);
      if (!std::isnan(distance)) center.distance = distance;
    }
    PacedSort(first, end);
  }
}

std::span<const Neighbor> Partitioner::ChooseInBranches(std::span<const float> query, int64_t wanted,
                                                        Scratch& scratch) const {
  scratch.upper.Start(options_.upper->searched);
  upper_centers_->OfferAll({query}, scratch.upper);
  scratch.chosen.Start(static_cast<int64_t>(static_cast<float>(wanted) * options_.upper->surplus));
  for (const Neighbor& near : scratch.upper.Finish()) {
    const Branch& branch = branches_[near.id];
    branch.centers.OfferAll(branch.centers.Prepare(query, scratch.scaled), scratch.chosen, branch.ids);
  }
  // A centre that was found twice was rounded in two ways, and counts with their mean.
  const std::span<Neighbor> found = scratch.chosen.Finish();
  PacedSort(found.begin(), found.end(), [](const Neighbor& a, const Neighbor& b) { return a.id < b.id; });
  scratch.upper.Start(wanted);
  for (size_t first = 0, end = 0; first < found.size(); first = end) {
    while (end < found.size() && found[end].id == found[first].id) ++end;
    scratch.upper.Offer(found[first].distance / 2 + found[end - 1].distance / 2, found[first].id);
  }
  return scratch.upper.Finish();
}

}  // namespace plateau::core::scann
