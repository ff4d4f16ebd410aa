// What lies outside inference, declared so that bindings compile. Each function sets TF_UNIMPLEMENTED, or does nothing
// if it takes no status. TensorFlow has no header of this name, so include c_api.h.
#pragma once

#include "plateau_types.h"

// Building graphs
PLATEAU_TF_API void TF_AbortWhile(const TF_WhileParams*);
PLATEAU_TF_API void TF_AddControlInput(TF_OperationDescription*, TF_Operation*);
PLATEAU_TF_API void TF_AddGradients(TF_Graph*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status*, TF_Output*);
PLATEAU_TF_API void TF_AddGradientsWithPrefix(TF_Graph*, const char*, TF_Output*, int, TF_Output*, int, TF_Output*,
                                              TF_Status*, TF_Output*);
PLATEAU_TF_API void TF_AddInput(TF_OperationDescription*, TF_Output);
PLATEAU_TF_API void TF_AddInputList(TF_OperationDescription*, const TF_Output*, int);
PLATEAU_TF_API void TF_AddOperationControlInput(TF_Graph*, TF_Operation*, TF_Operation*);
PLATEAU_TF_API void TF_AddWhileInputHack(TF_Graph*, TF_Output, TF_Operation*, TF_Status*);
PLATEAU_TF_API void TF_ColocateWith(TF_OperationDescription*, TF_Operation*);
PLATEAU_TF_API TF_Operation* TF_FinishOperation(TF_OperationDescription*, TF_Status*);
PLATEAU_TF_API TF_Operation* TF_FinishOperationLocked(TF_OperationDescription*, TF_Status*);
PLATEAU_TF_API void TF_FinishWhile(const TF_WhileParams*, TF_Status*, TF_Output*);
PLATEAU_TF_API TF_OperationDescription* TF_NewOperation(TF_Graph*, const char*, const char*);
PLATEAU_TF_API TF_OperationDescription* TF_NewOperationLocked(TF_Graph*, const char*, const char*);
PLATEAU_TF_API TF_WhileParams TF_NewWhile(TF_Graph*, TF_Output*, int, TF_Status*);
PLATEAU_TF_API void TF_SetAttr(TF_Graph*, TF_Operation*, const char*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API void TF_SetAttrBool(TF_OperationDescription*, const char*, unsigned char);
PLATEAU_TF_API void TF_SetAttrBoolList(TF_OperationDescription*, const char*, const unsigned char*, int);
PLATEAU_TF_API void TF_SetAttrFloat(TF_OperationDescription*, const char*, float);
PLATEAU_TF_API void TF_SetAttrFloatList(TF_OperationDescription*, const char*, const float*, int);
PLATEAU_TF_API void TF_SetAttrFuncName(TF_OperationDescription*, const char*, const char*, size_t);
PLATEAU_TF_API void TF_SetAttrInt(TF_OperationDescription*, const char*, int64_t);
PLATEAU_TF_API void TF_SetAttrIntList(TF_OperationDescription*, const char*, const int64_t*, int);
PLATEAU_TF_API void TF_SetAttrPlaceholder(TF_OperationDescription*, const char*, const char*);
PLATEAU_TF_API void TF_SetAttrShape(TF_OperationDescription*, const char*, const int64_t*, int);
PLATEAU_TF_API void TF_SetAttrShapeList(TF_OperationDescription*, const char*, const int64_t* const*, const int*, int);
PLATEAU_TF_API void TF_SetAttrString(TF_OperationDescription*, const char*, const void*, size_t);
PLATEAU_TF_API void TF_SetAttrStringList(TF_OperationDescription*, const char*, const void* const*, const size_t*, int);
PLATEAU_TF_API void TF_SetAttrTensor(TF_OperationDescription*, const char*, TF_Tensor*, TF_Status*);
PLATEAU_TF_API void TF_SetAttrTensorList(TF_OperationDescription*, const char*, TF_Tensor* const*, int, TF_Status*);
PLATEAU_TF_API void TF_SetAttrTensorShapeProto(TF_OperationDescription*, const char*, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TF_SetAttrTensorShapeProtoList(TF_OperationDescription*, const char*, const void* const*,
                                                   const size_t*, int, TF_Status*);
PLATEAU_TF_API void TF_SetAttrType(TF_OperationDescription*, const char*, TF_DataType);
PLATEAU_TF_API void TF_SetAttrTypeList(TF_OperationDescription*, const char*, const TF_DataType*, int);
PLATEAU_TF_API void TF_SetAttrValueProto(TF_OperationDescription*, const char*, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TF_SetDevice(TF_OperationDescription*, const char*);

// Changing graphs
PLATEAU_TF_API void TF_ClearAttr(TF_Graph*, TF_Operation*, const char*, TF_Status*);
PLATEAU_TF_API void TF_ExtendSession(TF_Session*, TF_Status*);
PLATEAU_TF_API TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph*, const TF_Buffer*, const TF_ImportGraphDefOptions*, TF_Status*);
PLATEAU_TF_API void TF_RemoveAllControlInputs(TF_Graph*, TF_Operation*);
PLATEAU_TF_API void TF_SetFullType(TF_Graph*, TF_Operation*, const TF_Buffer*);
PLATEAU_TF_API void TF_SetRequestedDevice(TF_Graph*, TF_Operation*, const char*);
PLATEAU_TF_API void TF_UpdateEdge(TF_Graph*, TF_Output, TF_Input, TF_Status*);

// Inferring shapes and constants
PLATEAU_TF_API TF_Buffer* TF_GetHandleShapeAndType(TF_Graph*, TF_Output);
PLATEAU_TF_API void TF_GraphSetTensorShape(TF_Graph*, TF_Output, const int64_t*, int, TF_Status*);
PLATEAU_TF_API void TF_SetHandleShapeAndType(TF_Graph*, TF_Output, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TF_SetRequireShapeInferenceFns(TF_Graph*, bool);
PLATEAU_TF_API unsigned char TF_TryEvaluateConstant(TF_Graph*, TF_Output, TF_Tensor**, TF_Status*);

// Functions
PLATEAU_TF_API void TF_DeleteFunction(TF_Function*);
PLATEAU_TF_API void TF_FunctionGetAttrValueProto(TF_Function*, const char*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API TF_Function* TF_FunctionImportFunctionDef(const void*, size_t, TF_Status*);
PLATEAU_TF_API const char* TF_FunctionName(TF_Function*);
PLATEAU_TF_API void TF_FunctionSetAttrValueProto(TF_Function*, const char*, const void*, size_t, TF_Status*);
PLATEAU_TF_API void TF_FunctionToFunctionDef(TF_Function*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API void TF_GraphCopyFunction(TF_Graph*, const TF_Function*, const TF_Function*, TF_Status*);
PLATEAU_TF_API int TF_GraphGetFunctions(TF_Graph*, TF_Function**, int, TF_Status*);
PLATEAU_TF_API int TF_GraphNumFunctions(TF_Graph*);
PLATEAU_TF_API TF_Function* TF_GraphToFunction(const TF_Graph*, const char*, unsigned char, int,
                                               const TF_Operation* const*, int, const TF_Output*, int, const TF_Output*,
                                               const char* const*, const TF_FunctionOptions*, const char*, TF_Status*);
PLATEAU_TF_API TF_Function* TF_GraphToFunctionWithControlOutputs(const TF_Graph*, const char*, unsigned char, int,
                                                                 const TF_Operation* const*, int, const TF_Output*, int,
                                                                 const TF_Output*, const char* const*, int,
                                                                 const TF_Operation* const*, const char* const*,
                                                                 const TF_FunctionOptions*, const char*, TF_Status*);

// Definitions of ops and kernels
PLATEAU_TF_API TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status*);
PLATEAU_TF_API void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status*);
PLATEAU_TF_API void TF_DeleteApiDefMap(TF_ApiDefMap*);
PLATEAU_TF_API TF_Buffer* TF_GetAllOpList(void);
PLATEAU_TF_API TF_Buffer* TF_GetAllRegisteredKernels(TF_Status*);
PLATEAU_TF_API TF_Buffer TF_GetOpList(TF_Library*);
PLATEAU_TF_API TF_Buffer* TF_GetRegisteredKernelsForOp(const char*, TF_Status*);
PLATEAU_TF_API void TF_GraphGetOpDef(TF_Graph*, const char*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API TF_ApiDefMap* TF_NewApiDefMap(TF_Buffer*, TF_Status*);

// Partial runs
PLATEAU_TF_API void TF_DeletePRunHandle(const char*);
PLATEAU_TF_API void TF_PRun(TF_DeprecatedSession*, const char*, const char**, TF_Tensor**, int, const char**,
                            TF_Tensor**, int, const char**, int, TF_Status*);
PLATEAU_TF_API void TF_PRunSetup(TF_DeprecatedSession*, const char**, int, const char**, int, const char**, int,
                                 const char**, TF_Status*);
PLATEAU_TF_API void TF_SessionPRun(TF_Session*, const char*, const TF_Output*, TF_Tensor* const*, int, const TF_Output*,
                                   TF_Tensor**, int, const TF_Operation* const*, int, TF_Status*);
PLATEAU_TF_API void TF_SessionPRunSetup(TF_Session*, const TF_Output*, int, const TF_Output*, int,
                                        const TF_Operation* const*, int, const char**, TF_Status*);

// The deprecated session
PLATEAU_TF_API void TF_CloseDeprecatedSession(TF_DeprecatedSession*, TF_Status*);
PLATEAU_TF_API void TF_DeleteDeprecatedSession(TF_DeprecatedSession*, TF_Status*);
PLATEAU_TF_API TF_DeviceList* TF_DeprecatedSessionListDevices(TF_DeprecatedSession*, TF_Status*);
PLATEAU_TF_API void TF_ExtendGraph(TF_DeprecatedSession*, const void*, size_t, TF_Status*);
PLATEAU_TF_API TF_DeprecatedSession* TF_NewDeprecatedSession(const TF_SessionOptions*, TF_Status*);
PLATEAU_TF_API void TF_Reset(const TF_SessionOptions*, const char**, int, TF_Status*);
PLATEAU_TF_API void TF_Run(TF_DeprecatedSession*, const TF_Buffer*, const char**, TF_Tensor**, int, const char**,
                           TF_Tensor**, int, const char**, int, TF_Buffer*, TF_Status*);

// Servers
PLATEAU_TF_API void TF_DeleteServer(TF_Server*);
PLATEAU_TF_API TF_Server* TF_NewServer(const void*, size_t, TF_Status*);
PLATEAU_TF_API void TF_ServerJoin(TF_Server*, TF_Status*);
PLATEAU_TF_API void TF_ServerStart(TF_Server*, TF_Status*);
PLATEAU_TF_API void TF_ServerStop(TF_Server*, TF_Status*);
PLATEAU_TF_API const char* TF_ServerTarget(TF_Server*);

// Plug-ins
PLATEAU_TF_API void TF_RegisterFilesystemPlugin(const char*, TF_Status*);
PLATEAU_TF_API void TF_RegisterLogListener(void (*)(const char*));
