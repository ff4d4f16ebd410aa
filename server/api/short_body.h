// A shortcut for the commonest body of a prediction: a short one, of plain numbers. For a model with many inputs, the
// general reader takes longer than the run.
#pragma once

#include <optional>
#include <string_view>

#include "io/batch.h"
#include "io/schema.h"

namespace plateau::core {

// What the general reader would give, in one allocation. Nothing for any other body, and so for every bad one.
std::optional<Batch> ReadShortBody(std::string_view body, const Schema& schema, const Account& account);

}  // namespace plateau::core
