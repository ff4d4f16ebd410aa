// Macros that let the other headers compile as both C99 and C++.
#pragma once

#define TF_CAPI_EXPORT __attribute__((visibility("default")))
#define TF_Bool unsigned char

#ifdef __cplusplus
#define PLATEAU_TF_API extern "C" TF_CAPI_EXPORT
// A caller may pass any number, which C++ allows only of an enumeration whose type is fixed.
#define PLATEAU_TF_ANY_INT : int
#else
#define PLATEAU_TF_API extern TF_CAPI_EXPORT
#define PLATEAU_TF_ANY_INT
#endif
