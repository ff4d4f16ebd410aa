// Bytes, most often a serialised protocol buffer.
#pragma once

#include "plateau_types.h"

// An empty one, for a function to fill.
PLATEAU_TF_API TF_Buffer* TF_NewBuffer(void);
// Copies the bytes.
PLATEAU_TF_API TF_Buffer* TF_NewBufferFromString(const void* data, size_t length);
PLATEAU_TF_API void TF_DeleteBuffer(TF_Buffer* buffer);
PLATEAU_TF_API TF_Buffer TF_GetBuffer(TF_Buffer* buffer);
