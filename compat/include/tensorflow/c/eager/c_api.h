// Eager execution, which is left out: each function sets TF_UNIMPLEMENTED, or does nothing if it takes no status.
#pragma once

#include "../c_api.h"

PLATEAU_TF_API void TFE_ContextAddFunction(TFE_Context*, TF_Function*, TF_Status*);
PLATEAU_TF_API void TFE_ContextAddFunctionDef(TFE_Context*, const char*, size_t, TF_Status*);
PLATEAU_TF_API void TFE_ContextClearCaches(TFE_Context*);
PLATEAU_TF_API void TFE_ContextDisableRunMetadata(TFE_Context*);
PLATEAU_TF_API void TFE_ContextEnableRunMetadata(TFE_Context*);
PLATEAU_TF_API void TFE_ContextEndStep(TFE_Context*);
PLATEAU_TF_API void TFE_ContextExportRunMetadata(TFE_Context*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API TFE_ContextDevicePlacementPolicy TFE_ContextGetDevicePlacementPolicy(TFE_Context*);
PLATEAU_TF_API unsigned char TFE_ContextHasFunction(TFE_Context*, const char*);
PLATEAU_TF_API TF_DeviceList* TFE_ContextListDevices(TFE_Context*, TF_Status*);
PLATEAU_TF_API void TFE_ContextOptionsSetAsync(TFE_ContextOptions*, unsigned char);
PLATEAU_TF_API void TFE_ContextOptionsSetConfig(TFE_ContextOptions*, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TFE_ContextOptionsSetDevicePlacementPolicy(TFE_ContextOptions*, TFE_ContextDevicePlacementPolicy);
PLATEAU_TF_API void TFE_ContextRemoveFunction(TFE_Context*, const char*, TF_Status*);
PLATEAU_TF_API void TFE_ContextSetServerDef(TFE_Context*, int, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TFE_ContextSetThreadLocalDevicePlacementPolicy(TFE_Context*, TFE_ContextDevicePlacementPolicy);
PLATEAU_TF_API void TFE_ContextStartStep(TFE_Context*);
PLATEAU_TF_API void TFE_DeleteContext(TFE_Context*);
PLATEAU_TF_API void TFE_DeleteContextOptions(TFE_ContextOptions*);
PLATEAU_TF_API TFE_Context* TFE_NewContext(const TFE_ContextOptions*, TF_Status*);
PLATEAU_TF_API TFE_ContextOptions* TFE_NewContextOptions(void);

PLATEAU_TF_API void TFE_DeleteTensorDebugInfo(TFE_TensorDebugInfo*);
PLATEAU_TF_API void TFE_DeleteTensorHandle(TFE_TensorHandle*);
PLATEAU_TF_API TFE_TensorHandle* TFE_NewTensorHandle(const TF_Tensor*, TF_Status*);
PLATEAU_TF_API int64_t TFE_TensorDebugInfoOnDeviceDim(TFE_TensorDebugInfo*, int);
PLATEAU_TF_API int TFE_TensorDebugInfoOnDeviceNumDims(TFE_TensorDebugInfo*);
PLATEAU_TF_API const char* TFE_TensorHandleBackingDeviceName(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API TFE_TensorHandle* TFE_TensorHandleCopySharingTensor(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API TFE_TensorHandle* TFE_TensorHandleCopyToDevice(TFE_TensorHandle*, TFE_Context*, const char*, TF_Status*);
PLATEAU_TF_API TF_DataType TFE_TensorHandleDataType(TFE_TensorHandle*);
PLATEAU_TF_API const char* TFE_TensorHandleDeviceName(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API int64_t TFE_TensorHandleDim(TFE_TensorHandle*, int, TF_Status*);
PLATEAU_TF_API int TFE_TensorHandleNumDims(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API int64_t TFE_TensorHandleNumElements(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API TF_Tensor* TFE_TensorHandleResolve(TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API TFE_TensorDebugInfo* TFE_TensorHandleTensorDebugInfo(TFE_TensorHandle*, TF_Status*);

PLATEAU_TF_API void TFE_DeleteOp(TFE_Op*);
PLATEAU_TF_API void TFE_Execute(TFE_Op*, TFE_TensorHandle**, int*, TF_Status*);
PLATEAU_TF_API TFE_Op* TFE_NewOp(TFE_Context*, const char*, TF_Status*);
PLATEAU_TF_API void TFE_OpAddInput(TFE_Op*, TFE_TensorHandle*, TF_Status*);
PLATEAU_TF_API void TFE_OpAddInputList(TFE_Op*, TFE_TensorHandle**, int, TF_Status*);
PLATEAU_TF_API TF_AttrType TFE_OpGetAttrType(TFE_Op*, const char*, unsigned char*, TF_Status*);
PLATEAU_TF_API TFE_Context* TFE_OpGetContext(const TFE_Op*, TF_Status*);
PLATEAU_TF_API const char* TFE_OpGetDevice(const TFE_Op*, TF_Status*);
PLATEAU_TF_API TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op*, int, TF_Status*);
PLATEAU_TF_API int TFE_OpGetFlatInputCount(const TFE_Op*, TF_Status*);
PLATEAU_TF_API int TFE_OpGetInputLength(TFE_Op*, const char*, TF_Status*);
PLATEAU_TF_API const char* TFE_OpGetName(const TFE_Op*, TF_Status*);
PLATEAU_TF_API int TFE_OpGetOutputLength(TFE_Op*, const char*, TF_Status*);
PLATEAU_TF_API TF_AttrType TFE_OpNameGetAttrType(TFE_Context*, const char*, const char*, unsigned char*, TF_Status*);
PLATEAU_TF_API void TFE_OpSetAttrBool(TFE_Op*, const char*, unsigned char);
PLATEAU_TF_API void TFE_OpSetAttrBoolList(TFE_Op*, const char*, const unsigned char*, int);
PLATEAU_TF_API void TFE_OpSetAttrFloat(TFE_Op*, const char*, float);
PLATEAU_TF_API void TFE_OpSetAttrFloatList(TFE_Op*, const char*, const float*, int);
PLATEAU_TF_API void TFE_OpSetAttrFunction(TFE_Op*, const char*, const TFE_Op*);
PLATEAU_TF_API void TFE_OpSetAttrFunctionList(TFE_Op*, const char*, const TFE_Op**, int);
PLATEAU_TF_API void TFE_OpSetAttrFunctionName(TFE_Op*, const char*, const char*, size_t);
PLATEAU_TF_API void TFE_OpSetAttrInt(TFE_Op*, const char*, int64_t);
PLATEAU_TF_API void TFE_OpSetAttrIntList(TFE_Op*, const char*, const int64_t*, int);
PLATEAU_TF_API void TFE_OpSetAttrShape(TFE_Op*, const char*, const int64_t*, int, TF_Status*);
PLATEAU_TF_API void TFE_OpSetAttrShapeList(TFE_Op*, const char*, const int64_t**, const int*, int, TF_Status*);
PLATEAU_TF_API void TFE_OpSetAttrString(TFE_Op*, const char*, const void*, size_t);
PLATEAU_TF_API void TFE_OpSetAttrStringList(TFE_Op*, const char*, const void* const*, const size_t*, int);
PLATEAU_TF_API void TFE_OpSetAttrTensor(TFE_Op*, const char*, TF_Tensor*, TF_Status*);
PLATEAU_TF_API void TFE_OpSetAttrType(TFE_Op*, const char*, TF_DataType);
PLATEAU_TF_API void TFE_OpSetAttrTypeList(TFE_Op*, const char*, const TF_DataType*, int);
PLATEAU_TF_API void TFE_OpSetDevice(TFE_Op*, const char*, TF_Status*);
