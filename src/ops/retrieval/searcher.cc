#include "ops/retrieval/searcher.h"

namespace plateau::core::scann {
namespace {

std::string_view MessageIn(const Tensor& tensor, std::string_view name) {
  if (tensor.size() != 1) throw InvalidArgument("{}: expected one message, got {}", name, tensor);
  return tensor.Values<String>()[0];
}

int64_t CountPoints(const SavedSearcher& saved) {
  for (const Tensor* tensor : {&saved.points, &saved.codes, &saved.int8_points}) {
    if (tensor->rank() == 2 && tensor->dim(0) <= INT32_MAX && tensor->dim(1) > 0) return tensor->dim(0);
  }
  throw InvalidArgument("the searcher was saved without its points, as happens to those that ScaNN rounds to bfloat16");
}

}  // namespace

Searcher::Searcher(const SavedSearcher& saved, Account account)
    : account_(std::move(account)),
      config_(MessageIn(saved.config, "scann_config")),
      order_(CountPoints(saved), account_),
      starts_(account_) {
  if (config_.tree) {
    partitioner_.emplace(MessageIn(saved.partitioner, "serialized_partitioner"), *config_.tree, account_);
    GroupByPartition(saved.partition_of_point.Values<int32_t>());
    width_ = partitioner_->query_width();
  } else {
    PacedIota(order_.begin(), order_.end(), 0);
  }
  if (config_.hashing) {
    const Config::Hashing& hashing = *config_.hashing;
    hashed_.emplace(MessageIn(saved.codebook, "ah_codebook"), saved.codes, order_, hashing, config_.first_distance,
                    account_);
    if (!partitioner_) width_ = hashing.width > 0 ? hashing.width : hashed_->width();
    const int64_t hashed_width = hashing.is_residual ? partitioner_->projected_width() : width_;
    if (hashed_->width() < hashed_width)
      throw InvalidArgument("ah_codebook: expected blocks for {} dimensions, got {}", hashed_width, hashed_->width());
    if (hashing.is_residual && config_.first_distance != Distance::kDotProduct)
      throw InvalidArgument("residual quantisation works only with dot products");
  } else {
    brute_force_ = ReadPoints(saved, config_.precision, config_.first_distance);
    width_ = brute_force_->width();
  }
  if (config_.reordering) reordering_ = ReadPoints(saved, config_.reordering->precision, config_.distance);
}

Points Searcher::ReadPoints(const SavedSearcher& saved, Precision precision, Distance distance) const {
  Points points = precision == Precision::kInt8 && saved.int8_points.rank() > 0
                      ? Points(saved.int8_points, saved.int8_multipliers, saved.squared_norms, distance)
                      : Points(saved.points, precision, distance, account_);
  if (points.count() != std::ssize(order_) || (width_ > 0 && points.width() != width_)) {
    throw InvalidArgument("expected {} points of {} dimensions, got {} of {}", order_.size(), width_, points.count(),
                          points.width());
  }
  return points;
}

void Searcher::GroupByPartition(std::span<const int32_t> partition_of_point) {
  if (partition_of_point.size() != order_.size())
    throw InvalidArgument("datapoint_to_token: expected {} points, got {}", order_.size(), partition_of_point.size());
  // Each start is counted two places late, and moves into its own place as its partition fills.
  starts_.resize(partitioner_->count() + 2);
  for (const int32_t partition : Paced(partition_of_point)) {
    if (partition < 0 || partition >= partitioner_->count())
      throw InvalidArgument("datapoint_to_token: expected one of {} partitions, got {}", partitioner_->count(),
                            partition);
    ++starts_[partition + 2];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  for (const int64_t point : Paced(std::ssize(order_)))
    order_[starts_[partition_of_point[point] + 1]++] = static_cast<int32_t>(point);
}

Searcher::Request Searcher::Settle(Request request) const {
  if (request.neighbors == -1) request.neighbors = config_.neighbors;
  if (!config_.reordering) request.candidates = request.neighbors;
  if (config_.reordering && request.candidates == -1) request.candidates = config_.reordering->candidates;
  if (request.neighbors < 1 || request.candidates < 1) {
    throw InvalidArgument("expected positive numbers of neighbours before and after reordering, got {} and {}",
                          request.candidates, request.neighbors);
  }
  request.candidates = std::min(request.candidates, std::max<int64_t>(std::ssize(order_), 1));
  request.neighbors = std::min(request.neighbors, request.candidates);
  return request;
}

int64_t Searcher::Cost(const Request& settled) const {
  int64_t points = std::ssize(order_);
  if (partitioner_) {
    const int64_t all = partitioner_->count();
    points = all + points / all * std::min(settled.partitions > 0 ? settled.partitions : config_.tree->searched, all);
  }
  return (points + settled.candidates) * std::min<int64_t>(width_, INT16_MAX);
}

void Searcher::OfferCandidates(std::span<const float> query, const Request& settled, Scratch& scratch) const {
  const std::span<const float> projected = partitioner_ ? partitioner_->Project(query, scratch.partitioner) : query;
  const bool is_residual = config_.hashing && config_.hashing->is_residual;
  if (hashed_) hashed_->Prepare(is_residual ? projected : query, scratch.table);
  const Points::Query prepared = brute_force_ ? brute_force_->Prepare(query, scratch.scaled) : Points::Query();
  const auto offer = [&](int64_t begin, int64_t end, float offset) {
    if (hashed_) hashed_->Offer(scratch.table, begin, end, offset, scratch.nearest);
    if (brute_force_) brute_force_->Offer(prepared, std::span(order_).subspan(begin, end - begin), scratch.nearest);
  };
  if (!partitioner_) return offer(0, std::ssize(order_), 0);
  for (const auto& [distance, id] :
       partitioner_->Choose(projected, settled.partitions, settled.has_several_queries, scratch.partitioner))
    offer(starts_[id], starts_[id + 1], is_residual ? distance : 0);
}

std::span<const Neighbor> Searcher::Search(std::span<const float> query, const Request& settled,
                                           Scratch& scratch) const {
  scratch.nearest.Start(settled.candidates);
  OfferCandidates(query, settled, scratch);
  std::span<Neighbor> found = scratch.nearest.Finish();
  if (hashed_) hashed_->Identify(found);
  if (reordering_) {
    scratch.candidates.resize(found.size());
    PacedTransform(found, scratch.candidates.begin(), [](const Neighbor& neighbor) { return neighbor.id; });
    scratch.nearest.Start(settled.neighbors);
    reordering_->Offer(reordering_->Prepare(query, scratch.scaled), scratch.candidates, scratch.nearest);
    found = scratch.nearest.Finish();
  }
  PacedSort(found.begin(), found.end());
  if (config_.distance == Distance::kDotProduct) {
    for (Neighbor& neighbor : Paced(found)) neighbor.distance = -neighbor.distance;
  }
  return found;
}

}  // namespace plateau::core::scann
