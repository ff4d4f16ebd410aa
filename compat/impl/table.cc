#include "compat/table.h"

#include "compat/impl/entry_points.h"

constinit const plateau::compat::Table plateau_private_compat_table = {
#define PLATEAU_TF_FUNCTION(Result, name, ...) &plateau::compat::name,
#include "compat/functions.def"
    &plateau::compat::WarnOfMissing,
};
