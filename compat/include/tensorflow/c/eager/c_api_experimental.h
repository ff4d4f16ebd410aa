// The part of TensorFlow's header of this name that bindings use.
#pragma once

#include "c_api.h"

PLATEAU_TF_API TF_Function* TFE_ContextGetFunction(TFE_Context* context, const char* name, TF_Status* status);
PLATEAU_TF_API void TFE_ContextGetFunctionDef(TFE_Context* context, const char* name, TF_Buffer* function_def,
                                              TF_Status* status);
PLATEAU_TF_API void TFE_ContextSetSoftDevicePlacement(TFE_Context*, unsigned char, TF_Status* status);
PLATEAU_TF_API void TFE_ContextSetLogDevicePlacement(TFE_Context*, unsigned char, TF_Status* status);
PLATEAU_TF_API void TFE_ContextAsyncWait(TFE_Context*, TF_Status* status);
PLATEAU_TF_API TFE_Executor* TFE_NewExecutor(bool, bool, int);
PLATEAU_TF_API TFE_Executor* TFE_ContextGetExecutorForThread(TFE_Context*);
PLATEAU_TF_API void TFE_ContextSetExecutorForThread(TFE_Context*, TFE_Executor*);
PLATEAU_TF_API void TFE_DeleteExecutor(TFE_Executor*);
PLATEAU_TF_API bool TFE_ExecutorIsAsync(TFE_Executor*);
PLATEAU_TF_API void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor*, TF_Status* status);
PLATEAU_TF_API void TFE_ExecutorClearError(TFE_Executor*);
PLATEAU_TF_API TFE_TensorHandle* TFE_NewTensorHandleFromTensor(TFE_Context*, TF_Tensor* tensor, TF_Status* status);
PLATEAU_TF_API TF_Tensor* TFE_AllocateHostTensor(TFE_Context*, TF_DataType type, const int64_t* dims, int rank,
                                                 TF_Status* status);
PLATEAU_TF_API void* TFE_TensorHandleDevicePointer(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API const char* TFE_TensorHandleDeviceType(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API int TFE_TensorHandleDeviceID(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API void TFE_TensorHandleGetStatus(TFE_TensorHandle* handle, TF_Status* status);
PLATEAU_TF_API void TFE_OpReset(TFE_Op* op, const char* name, const char* device, TF_Status* status);
PLATEAU_TF_API void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* name, const void* proto, size_t length,
                                            TF_Status* status);
