// Eager execution: one op at a time, without a graph.
#pragma once

#include "../c_api.h"

// Contexts

PLATEAU_TF_API TFE_ContextOptions* TFE_NewContextOptions(void);
PLATEAU_TF_API void TFE_DeleteContextOptions(TFE_ContextOptions* options);
PLATEAU_TF_API void TFE_ContextOptionsSetConfig(TFE_ContextOptions* options, const void* proto, size_t length,
                                                TF_Status* status);
PLATEAU_TF_API void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions* options,
                                                               TFE_ContextDevicePlacementPolicy policy);
PLATEAU_TF_API TFE_Context* TFE_NewContext(const TFE_ContextOptions* options, TF_Status* status);
PLATEAU_TF_API void TFE_DeleteContext(TFE_Context* context);
PLATEAU_TF_API TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context* context);
PLATEAU_TF_API TF_DeviceList* TFE_ContextListDevices(TFE_Context*, TF_Status* status);
PLATEAU_TF_API void TFE_ContextClearCaches(TFE_Context* context);
PLATEAU_TF_API void TFE_ContextAddFunction(TFE_Context* context, TF_Function* function, TF_Status* status);
PLATEAU_TF_API void TFE_ContextAddFunctionDef(TFE_Context* context, const char* proto, size_t length,
                                              TF_Status* status);
PLATEAU_TF_API void TFE_ContextRemoveFunction(TFE_Context* context, const char* name, TF_Status* status);
PLATEAU_TF_API unsigned char TFE_ContextHasFunction(TFE_Context* context, const char* name);
PLATEAU_TF_API void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char);
PLATEAU_TF_API void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context*, TFE_ContextDevicePlacementPolicy);
PLATEAU_TF_API void TFE_ContextStartStep(TFE_Context*);
PLATEAU_TF_API void TFE_ContextEndStep(TFE_Context*);

// Eager tensors

PLATEAU_TF_API TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor* tensor, TF_Status* status);
PLATEAU_TF_API TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle* handle, TFE_Context*,
                                                              const char* device, TF_Status* status);
PLATEAU_TF_API void TFE_DeleteTensorHandle(TFE_TensorHandle* handle);
// The caller deletes the tensor, and must not write to it.
PLATEAU_TF_API TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle* handle);
PLATEAU_TF_API int TFE_TensorHandleNumDims(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API int64_t TFE_TensorHandleDim(TFE_TensorHandle* handle, int axis, TF_Status* status);
PLATEAU_TF_API int64_t TFE_TensorHandleNumElements(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API const char* TFE_TensorHandleDeviceName(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo* info);
PLATEAU_TF_API int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo* info);
PLATEAU_TF_API int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo* info, int axis);

// Eager ops

PLATEAU_TF_API TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char* op, const char* name, unsigned char* is_list,
                                                 TF_Status* status);
// `name` is that of an op, or of a function that the context has.
PLATEAU_TF_API TFE_Op* TFE_NewOp(TFE_Context* context, const char* name, TF_Status* status);
PLATEAU_TF_API void TFE_DeleteOp(TFE_Op* op);
PLATEAU_TF_API const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status);
PLATEAU_TF_API TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status);
PLATEAU_TF_API void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status);
PLATEAU_TF_API const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status);
PLATEAU_TF_API void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status);
PLATEAU_TF_API void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status);
PLATEAU_TF_API int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status);
// The handle belongs to the op, until that is executed.
PLATEAU_TF_API TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status);
PLATEAU_TF_API int TFE_OpGetInputLength(TFE_Op* op, const char* name, TF_Status* status);
PLATEAU_TF_API int TFE_OpGetOutputLength(TFE_Op* op, const char* name, TF_Status* status);
PLATEAU_TF_API TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list, TF_Status* status);
// On entry, `count` is the capacity of `results`. On return, it is the number of results, which the caller must delete.
// The op's inputs are cleared.
PLATEAU_TF_API void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status);
PLATEAU_TF_API void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* text, size_t length);
PLATEAU_TF_API void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* texts,
                                            const size_t* lengths, int count);
PLATEAU_TF_API void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value);
PLATEAU_TF_API void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count);
PLATEAU_TF_API void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value);
PLATEAU_TF_API void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count);
PLATEAU_TF_API void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value);
PLATEAU_TF_API void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count);
PLATEAU_TF_API void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value);
PLATEAU_TF_API void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count);
PLATEAU_TF_API void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int rank, TF_Status* status);
PLATEAU_TF_API void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* ranks,
                                           int count, TF_Status* status);
PLATEAU_TF_API void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function, size_t length);
PLATEAU_TF_API void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* function);
PLATEAU_TF_API void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** functions, int count);
PLATEAU_TF_API void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status);

// Not implemented. These behave like the functions in plateau_left_out.h.

PLATEAU_TF_API void TFE_ContextDisableRunMetadata(TFE_Context*);
PLATEAU_TF_API void TFE_ContextEnableRunMetadata(TFE_Context*);
PLATEAU_TF_API void TFE_ContextExportRunMetadata(TFE_Context*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API void TFE_ContextSetServerDef(TFE_Context*, int, const void*, size_t, TF_Status*);
