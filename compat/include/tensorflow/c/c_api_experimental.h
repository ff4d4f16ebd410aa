// The part of TensorFlow's header of this name that bindings use.
#pragma once

#include "c_api.h"
#include "eager/c_api.h"

// Settings

PLATEAU_TF_API TF_Buffer* TF_CreateConfig(unsigned char enable_xla, unsigned char allow_gpu_growth,
                                          unsigned int cpu_devices);
PLATEAU_TF_API TF_Buffer* TF_CreateRunOptions(unsigned char enable_full_trace);
PLATEAU_TF_API void TF_MakeInternalErrorStatus(TF_Status* status, const char* message);
PLATEAU_TF_API void TF_InitMain(const char*, int*, char***);
PLATEAU_TF_API void TF_EnableXLACompilation(TF_SessionOptions*, unsigned char);
PLATEAU_TF_API unsigned char TF_SetXlaEnableLazyCompilation(unsigned char);
PLATEAU_TF_API unsigned char TF_SetTfXlaCpuGlobalJit(unsigned char);
PLATEAU_TF_API void TF_SetXlaAutoJitMode(const char*);
PLATEAU_TF_API unsigned char TF_GetXlaAutoJitEnabled(void);
PLATEAU_TF_API void TF_SetXlaMinClusterSize(int);
PLATEAU_TF_API unsigned char TF_GetXlaConstantFoldingDisabled(void);
PLATEAU_TF_API void TF_SetXlaConstantFoldingDisabled(unsigned char);
PLATEAU_TF_API void TF_ImportGraphDefOptionsSetValidateColocationConstraints(TF_ImportGraphDefOptions*, unsigned char);

// Reading checkpoints

PLATEAU_TF_API TF_CheckpointReader* TF_NewCheckpointReader(const char* prefix, TF_Status* status);
PLATEAU_TF_API void TF_DeleteCheckpointReader(TF_CheckpointReader* reader);
PLATEAU_TF_API int TF_CheckpointReaderSize(TF_CheckpointReader* reader);
PLATEAU_TF_API const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index);
PLATEAU_TF_API int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name);
PLATEAU_TF_API TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name);
PLATEAU_TF_API int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name);
PLATEAU_TF_API void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name, int64_t* dims,
                                                        int rank, TF_Status* status);
PLATEAU_TF_API TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name,
                                                       TF_Status* status);

// Single facts and values

PLATEAU_TF_API int TF_OpIsStateful(const char* op, TF_Status* status);
PLATEAU_TF_API const char* TF_GetNumberAttrForOpListInput(const char* op, int input, TF_Status* status);
PLATEAU_TF_API TFE_TensorHandle* TFE_NewTensorHandleFromScalar(TF_DataType type, void* data, size_t length,
                                                               TF_Status* status);

// Not implemented. These behave like the functions in plateau_left_out.h.

PLATEAU_TF_API void TF_DeletePluggableDeviceLibraryHandle(TF_Library*);
PLATEAU_TF_API TF_Library* TF_LoadPluggableDeviceLibrary(const char*, TF_Status*);
