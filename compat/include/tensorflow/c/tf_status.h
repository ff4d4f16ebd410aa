// The outcome of a call. A function that takes a status always sets it, so one status serves call after call.
#pragma once

#include "plateau_types.h"

PLATEAU_TF_API TF_Status* TF_NewStatus(void);
PLATEAU_TF_API void TF_DeleteStatus(TF_Status* status);

PLATEAU_TF_API TF_Code TF_GetCode(const TF_Status* status);
// Valid until the status next changes.
PLATEAU_TF_API const char* TF_Message(const TF_Status* status);

PLATEAU_TF_API void TF_SetStatus(TF_Status* status, TF_Code code, const char* message);
PLATEAU_TF_API void TF_SetStatusFromIOError(TF_Status* status, int error_number, const char* context);
PLATEAU_TF_API void TF_SetPayload(TF_Status* status, const char* key, const char* value);
PLATEAU_TF_API void TF_ForEachPayload(const TF_Status* status, TF_PayloadVisitor visit, void* capture);
