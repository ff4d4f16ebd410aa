#pragma once

#include <optional>
#include <string>

#include "session/options.h"
#include "tensor/tensor.h"
#include "tests/oracle/recording.h"

namespace plateau::core::oracle {

Tensor ToTensor(const Account& account, const RecordedTensor& recorded);

// Runs a case in a session of its own. Returns the first thing that is wrong: an answer that is not the recorded one,
// a feed that was written to, or memory that is still charged at the end.
std::optional<std::string> Replay(const RecordedCase& recorded, const SessionOptions& options);

}  // namespace plateau::core::oracle
