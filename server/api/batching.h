// Running the requests of several callers as one, along the first axis of their tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "server/api/inference.h"
#include "server/options.h"

namespace plateau::core {

// Returns the number of rows if the inference can be batched. Otherwise it returns nothing, and the inference runs
// alone.
std::optional<int64_t> BatchableRows(const Inference& inference, const BatchingOptions& options);

// Both inferences must be batchable.
bool CanShareBatch(const Inference& first, const Inference& second, const BatchingOptions& options);

// How many rows a batch runs with, once it is filled up to an allowed size.
int64_t RowsToRun(int64_t rows, const BatchingOptions& options);

// Returns the outputs of each inference. Throws if the run fails, or if an output does not have one entry for each row.
std::vector<std::vector<Output>> RunTogether(std::span<const Inference* const> inferences,
                                             const BatchingOptions& options, const Account& account,
                                             const RunOptions& run_options);

}  // namespace plateau::core
