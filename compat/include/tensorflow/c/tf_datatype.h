// TF_DataType, the type of a tensor's elements.
#pragma once

#include "plateau_types.h"

// The bytes of one element, or 0 where that varies, as for TF_STRING.
PLATEAU_TF_API size_t TF_DataTypeSize(TF_DataType type);
