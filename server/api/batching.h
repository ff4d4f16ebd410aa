// Running the requests of several callers as one, along the first axis of their tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/api/inference.h"
#include "server/options.h"

namespace plateau::core {

// The rows of an inference that may be batched. Any other runs alone, as it would without batching.
std::optional<int64_t> BatchableRows(const Inference& inference, const BatchingOptions& options);

// For two that may be batched.
bool CanShareBatch(const Inference& first, const Inference& second, const BatchingOptions& options);

// How many rows a batch runs with, once it is filled up to an allowed size.
int64_t RowsToRun(int64_t rows, const BatchingOptions& options);

// Gives the outputs of each. Throws if the run fails, or if an output turns out not to have a part for each row.
std::vector<std::vector<Output>> RunTogether(std::span<const Inference* const> inferences,
                                             const BatchingOptions& options, const Account& account,
                                             const RunOptions& run_options);

}  // namespace plateau::core
