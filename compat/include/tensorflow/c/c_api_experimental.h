// The two experimental functions that bindings link. They are left out, as those of plateau_left_out.h are.
#pragma once

#include "c_api.h"
#include "eager/c_api.h"

PLATEAU_TF_API void TF_DeletePluggableDeviceLibraryHandle(TF_Library*);
PLATEAU_TF_API TF_Library* TF_LoadPluggableDeviceLibrary(const char*, TF_Status*);
