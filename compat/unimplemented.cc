// Each function outside inference sets UNIMPLEMENTED with its own name, or does nothing if it takes no status.
#include <type_traits>

#include "compat/include/tensorflow/c/c_api_experimental.h"
#include "compat/parameters.h"

namespace {

using LogListener = void (*)(const char*);

template <class T>
void Report(const char* message, T argument) {
  if constexpr (std::is_same_v<T, TF_Status*>) TF_SetStatus(argument, TF_UNIMPLEMENTED, message);
}

template <class Result, class... Arguments>
Result Refuse([[maybe_unused]] const char* message, Arguments... arguments) {
  (Report(message, arguments), ...);
  // Bindings trust a function that cannot fail, so it gives what lets them go on to one that can.
  constexpr bool kCanFail = (std::is_same_v<Arguments, TF_Status*> || ...);
  if constexpr (std::is_void_v<Result>) {
    return;
  } else if constexpr (kCanFail || !std::is_pointer_v<Result>) {
    return Result{};
  } else if constexpr (std::is_same_v<Result, TF_Buffer*>) {
    return TF_NewBuffer();
  } else {
    return reinterpret_cast<Result>(const_cast<char*>(""));
  }
}

}  // namespace

#define PLATEAU_TF_FUNCTION(Result, name, ...)                                                               \
  extern "C" Result name(PARAMETERS(__VA_ARGS__)) {                                                          \
    return Refuse<Result>(#name " is not supported: Plateau only runs graphs that were saved" __VA_OPT__(, ) \
                              ARGUMENTS(__VA_ARGS__));                                                       \
  }
#include "compat/unimplemented.def"
