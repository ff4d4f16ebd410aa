// The elements of a TF_STRING tensor: any bytes, with no final zero promised.
#pragma once

// Programs test this macro to learn that strings are TF_TStrings, as they have been since TensorFlow 2.4.
#define TENSORFLOW_C_TF_TSTRING_H_

// Programs count on getting these from TensorFlow's header.
#include <stdlib.h>
#include <string.h>

#include "plateau_types.h"

// Initialises raw memory as an empty string. Call it before any other function here.
PLATEAU_TF_API void TF_StringInit(TF_TString* string);
PLATEAU_TF_API void TF_StringCopy(TF_TString* string, const char* text, size_t size);
// Does not copy, so `text` must outlive the string.
PLATEAU_TF_API void TF_StringAssignView(TF_TString* string, const char* text, size_t size);
PLATEAU_TF_API void TF_StringDealloc(TF_TString* string);

PLATEAU_TF_API const char* TF_StringGetDataPointer(const TF_TString* string);
PLATEAU_TF_API size_t TF_StringGetSize(const TF_TString* string);
PLATEAU_TF_API size_t TF_StringGetCapacity(const TF_TString* string);
PLATEAU_TF_API TF_TString_Type TF_StringGetType(const TF_TString* string);

// The same, by the names that are inline in TensorFlow.
static inline void TF_TString_Init(TF_TString* string) { TF_StringInit(string); }
static inline void TF_TString_Copy(TF_TString* string, const char* text, size_t size) {
  TF_StringCopy(string, text, size);
}
static inline void TF_TString_AssignView(TF_TString* string, const char* text, size_t size) {
  TF_StringAssignView(string, text, size);
}
static inline void TF_TString_Dealloc(TF_TString* string) { TF_StringDealloc(string); }
static inline const char* TF_TString_GetDataPointer(const TF_TString* string) {
  return TF_StringGetDataPointer(string);
}
static inline size_t TF_TString_GetSize(const TF_TString* string) { return TF_StringGetSize(string); }
static inline size_t TF_TString_GetCapacity(const TF_TString* string) { return TF_StringGetCapacity(string); }
static inline TF_TString_Type TF_TString_GetType(const TF_TString* string) { return TF_StringGetType(string); }
