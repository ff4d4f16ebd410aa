// A shortcut for the commonest body of a prediction: a short one, of plain numbers. For a model with many inputs, the
// general reader takes longer than the run.
#pragma once

#include <optional>
#include <string_view>

#include "io/batch.h"
#include "io/schema.h"

namespace plateau::core {

// Returns what the general reader would, using one allocation. Returns nothing for a body that it does not handle,
// which includes every invalid body.
std::optional<Batch> ReadShortBody(std::string_view body, const Schema& schema, const Account& account);

}  // namespace plateau::core
