// Distances that are rounded at the same steps as in ScaNN's builds for x86, so that they agree to the last bit.
//
// ScaNN's training splits a cluster into centres that differ only in their last bits. Rounding then decides which of
// those partitions a query searches, and so which neighbours it finds.
#pragma once

#include <cstdint>
#include <span>

#include "ops/retrieval/scann_messages.h"

namespace plateau::core::scann {

// `centers` has `count` rows as wide as the query. ScaNN takes other steps for a query that is one of several.
float DistanceAsScann(Distance distance, std::span<const float> query, const float* centers, int64_t count, int64_t row,
                      bool is_one_of_several);

}  // namespace plateau::core::scann
