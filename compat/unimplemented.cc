// Each function outside inference sets UNIMPLEMENTED with its own name. One that takes no status logs that, once.
#include <atomic>
#include <type_traits>

#include "compat/include/tensorflow/c/c_api_experimental.h"
#include "compat/parameters.h"
#include "compat/table.h"

#define PLATEAU_TF_MESSAGE(name) #name " is not supported: Plateau has TensorFlow's C API only for inference"

namespace {

void Report(const char* message, TF_Status* status, std::atomic<bool>& has_warned) {
  if (status != nullptr) return TF_SetStatus(status, TF_UNIMPLEMENTED, message);
  if (!has_warned.exchange(true)) plateau::compat::ForwardWarning(message);
}

template <class Result, class... Arguments>
Result Refuse(const char* message, std::atomic<bool>& has_warned, Arguments... arguments) {
  TF_Status* status = nullptr;
  [[maybe_unused]] const auto look_at = [&]<class T>(T argument) {
    if constexpr (std::is_same_v<T, TF_Status*>) status = argument;
  };
  (look_at(arguments), ...);
  Report(message, status, has_warned);
  // Bindings do not check the result of a function that takes no status. Such a function returns a harmless non-null
  // value, so that the binding continues to a function that can report the error.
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

#define PLATEAU_TF_FUNCTION(Result, name, ...)                                                         \
  extern "C" Result name(PARAMETERS(__VA_ARGS__)) {                                                    \
    static constinit std::atomic<bool> has_warned{false};                                              \
    return Refuse<Result>(PLATEAU_TF_MESSAGE(name), has_warned __VA_OPT__(, ) ARGUMENTS(__VA_ARGS__)); \
  }
#include "compat/unimplemented.def"

// Stubs for the functions that Plateau's headers do not declare. The caller passes and frees the arguments, so a stub
// needs to know only which argument is the status.
#define PLATEAU_TF_WITH_STATUS(name, ...)                                              \
  extern "C" TF_CAPI_EXPORT void* name(__VA_ARGS__ __VA_OPT__(, ) TF_Status* status) { \
    TF_SetStatus(status, TF_UNIMPLEMENTED, PLATEAU_TF_MESSAGE(name));                  \
    return nullptr;                                                                    \
  }
#define PLATEAU_TF_WITHOUT_STATUS(name)                    \
  extern "C" TF_CAPI_EXPORT void* name() {                 \
    static constinit std::atomic<bool> has_warned{false};  \
    Report(PLATEAU_TF_MESSAGE(name), nullptr, has_warned); \
    return nullptr;                                        \
  }
using Word = void*;
#include "compat/undeclared.def"
