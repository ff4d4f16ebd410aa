// Each function that Plateau has jumps to its entry in the table.
#include "compat/include/tensorflow/c/c_api_experimental.h"
#include "compat/include/tensorflow/c/eager/c_api_experimental.h"
#include "compat/parameters.h"
#include "compat/table.h"

// With C linkage, a signature that differs from the header's is an error and not an overload.
#define PLATEAU_TF_FUNCTION(Result, name, ...) \
  extern "C" Result name(PARAMETERS(__VA_ARGS__)) { return plateau_private_compat_table.name(ARGUMENTS(__VA_ARGS__)); }
#include "compat/functions.def"

void plateau::compat::ForwardWarning(const char* message) { plateau_private_compat_table.warn_of_missing(message); }
