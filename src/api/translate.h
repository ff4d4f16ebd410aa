#pragma once

#include <optional>

#include "base/error.h"

namespace plateau::core {

[[noreturn]] void ThrowToCaller(Error& error);

// Every entry point of the C++ API goes through this, so that callers see no exception but Error. Only the caller can
// catch what it throws, so one entry point must not call another that may fail.
template <class Action>
decltype(auto) OnlyErrors(const Action& action) {
  std::optional<Error> error;
  try {
    return action();
  } catch (...) {
    error = CurrentError();
  }
  ThrowToCaller(*error);
}

}  // namespace plateau::core
