// Every type of TensorFlow's C API, with its layout. Plateau's implementation is compiled with these too. TensorFlow
// has no header of this name, so include c_api.h.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "c_api_macros.h"

// NOLINTBEGIN(modernize-use-using): this is C.

typedef struct TF_DeviceList TF_DeviceList;
typedef struct TF_Graph TF_Graph;
typedef struct TF_ImportGraphDefOptions TF_ImportGraphDefOptions;
typedef struct TF_ImportGraphDefResults TF_ImportGraphDefResults;
typedef struct TF_Library TF_Library;
typedef struct TF_Operation TF_Operation;
typedef struct TF_Session TF_Session;
typedef struct TF_SessionOptions TF_SessionOptions;
typedef struct TF_Status TF_Status;
typedef struct TF_Tensor TF_Tensor;

typedef enum TF_Code PLATEAU_TF_ANY_INT {
  TF_OK = 0,
  TF_CANCELLED = 1,
  TF_UNKNOWN = 2,
  TF_INVALID_ARGUMENT = 3,
  TF_DEADLINE_EXCEEDED = 4,
  TF_NOT_FOUND = 5,
  TF_ALREADY_EXISTS = 6,
  TF_PERMISSION_DENIED = 7,
  TF_RESOURCE_EXHAUSTED = 8,
  TF_FAILED_PRECONDITION = 9,
  TF_ABORTED = 10,
  TF_OUT_OF_RANGE = 11,
  TF_UNIMPLEMENTED = 12,
  TF_INTERNAL = 13,
  TF_UNAVAILABLE = 14,
  TF_DATA_LOSS = 15,
  TF_UNAUTHENTICATED = 16,
} TF_Code;

// The dtype of a reference to a TensorFlow 1 variable is the dtype of its elements plus 100.
typedef enum TF_DataType PLATEAU_TF_ANY_INT {
  TF_FLOAT = 1,
  TF_DOUBLE = 2,
  TF_INT32 = 3,
  TF_UINT8 = 4,
  TF_INT16 = 5,
  TF_INT8 = 6,
  TF_STRING = 7,
  TF_COMPLEX64 = 8,
  TF_COMPLEX = TF_COMPLEX64,
  TF_INT64 = 9,
  TF_BOOL = 10,
  TF_QINT8 = 11,
  TF_QUINT8 = 12,
  TF_QINT32 = 13,
  TF_BFLOAT16 = 14,
  TF_QINT16 = 15,
  TF_QUINT16 = 16,
  TF_UINT16 = 17,
  TF_COMPLEX128 = 18,
  TF_HALF = 19,
  TF_RESOURCE = 20,
  TF_VARIANT = 21,
  TF_UINT32 = 22,
  TF_UINT64 = 23,
  TF_FLOAT8_E5M2 = 24,
  TF_FLOAT8_E4M3FN = 25,
  TF_FLOAT8_E4M3FNUZ = 26,
  TF_FLOAT8_E4M3B11FNUZ = 27,
  TF_FLOAT8_E5M2FNUZ = 28,
  TF_INT4 = 29,
  TF_UINT4 = 30,
} TF_DataType;

typedef enum TF_AttrType PLATEAU_TF_ANY_INT {
  TF_ATTR_STRING,
  TF_ATTR_INT,
  TF_ATTR_FLOAT,
  TF_ATTR_BOOL,
  TF_ATTR_TYPE,
  TF_ATTR_SHAPE,
  TF_ATTR_TENSOR,
  TF_ATTR_PLACEHOLDER,
  TF_ATTR_FUNC,
} TF_AttrType;

// Where the text of a TF_TString lies.
typedef enum TF_TString_Type PLATEAU_TF_ANY_INT {
  TF_TSTR_SMALL = 0,   // Inside the struct.
  TF_TSTR_LARGE = 1,   // In heap memory that the string owns.
  TF_TSTR_OFFSET = 2,  // At an offset from the struct.
  TF_TSTR_VIEW = 3,    // In memory that the string does not own.
  TF_TSTR_TYPE_MASK = 3,
} TF_TString_Type;

// An element of a TF_STRING tensor. Only the functions of tf_tstring.h know what is inside.
typedef struct TF_TString {
  uint64_t opaque[3];
} TF_TString;

typedef struct TF_StringView {
  const char* data;
  size_t len;
} TF_StringView;

typedef void (*TF_PayloadVisitor)(const char* key, const char* value, void* capture);

typedef struct TF_Buffer {
  const void* data;
  size_t length;
  void (*data_deallocator)(void* data, size_t length);  // For TF_DeleteBuffer to call. It may be null.
} TF_Buffer;

typedef struct TF_Input {
  TF_Operation* oper;
  int index;
} TF_Input;

// The tensor "dense/Relu:0" is output 0 of the operation "dense/Relu".
typedef struct TF_Output {
  TF_Operation* oper;
  int index;
} TF_Output;

typedef struct TF_AttrMetadata {
  unsigned char is_list;
  int64_t list_size;
  TF_AttrType type;
  int64_t total_size;  // The bytes of its strings, or the dimensions of its shapes.
} TF_AttrMetadata;

typedef struct TF_CheckpointReader TF_CheckpointReader;
typedef struct TF_Function TF_Function;
typedef struct TF_FunctionOptions TF_FunctionOptions;
typedef struct TF_OperationDescription TF_OperationDescription;
typedef struct TFE_Context TFE_Context;
typedef struct TFE_ContextOptions TFE_ContextOptions;
typedef struct TFE_Executor TFE_Executor;
typedef struct TFE_Op TFE_Op;
typedef struct TFE_TensorDebugInfo TFE_TensorDebugInfo;
typedef struct TFE_TensorHandle TFE_TensorHandle;

typedef enum TFE_ContextDevicePlacementPolicy PLATEAU_TF_ANY_INT {
  TFE_DEVICE_PLACEMENT_EXPLICIT,
  TFE_DEVICE_PLACEMENT_WARN,
  TFE_DEVICE_PLACEMENT_SILENT,
  TFE_DEVICE_PLACEMENT_SILENT_FOR_INT32,
} TFE_ContextDevicePlacementPolicy;

typedef struct TF_WhileParams {
  const int ninputs;
  TF_Graph* const cond_graph;
  const TF_Output* const cond_inputs;
  TF_Output cond_output;
  TF_Graph* const body_graph;
  const TF_Output* const body_inputs;
  TF_Output* const body_outputs;
  const char* name;
} TF_WhileParams;

// Only functions that Plateau leaves out take these.
typedef struct TF_ApiDefMap TF_ApiDefMap;
typedef struct TF_DeprecatedSession TF_DeprecatedSession;
typedef struct TF_Server TF_Server;

// NOLINTEND(modernize-use-using)
