#pragma once

#include <cstdint>
#include <span>

#include "ops/retrieval/nearest.h"
#include "ops/retrieval/scann_messages.h"

namespace plateau::core::scann {

float SquaredNorm(std::span<const float> values);

// Points whose distances are computed one by one. Safe on any thread.
class Points {
 public:
  // A query in the form that Offer takes. It lasts as long as the query and the buffer that it was made from.
  struct Query {
    std::span<const float> values;
    float squared_norm = 0;
  };

  // Rounds a matrix of floats to the precision, as ScaNN does.
  Points(Tensor floats, Precision precision, Distance distance, const Account& account);
  // Takes a matrix that was rounded to int8 after its columns were multiplied. Only kSquaredL2 needs the norms.
  Points(Tensor bytes, Tensor multipliers, Tensor squared_norms, Distance distance);

  int64_t count() const { return values_.dim(0); }
  int64_t width() const { return values_.dim(1); }

  const Tensor& values() const { return values_; }

  Query Prepare(std::span<const float> query, ChargedVector<float>& buffer) const;
  // Offers the points in `rows`, by those numbers.
  void Offer(const Query& query, std::span<const int32_t> rows, Nearest& nearest) const;
  // Offers all points, by their `ids` if there are any.
  void OfferAll(const Query& query, Nearest& nearest, std::span<const int32_t> ids = {}) const;

 private:
  void Measure(const Query& query, std::span<const int32_t> rows, float* distances) const;
  void RoundToBytes(const Account& account);

  Tensor values_;
  Tensor multipliers_;
  Tensor squared_norms_;
  Distance distance_;
};

}  // namespace plateau::core::scann
