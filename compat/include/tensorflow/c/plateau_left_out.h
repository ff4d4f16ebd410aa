// What lies outside inference, declared so that bindings compile. Each function sets TF_UNIMPLEMENTED, or logs a
// warning if it takes no status. TensorFlow has no header of this name, so include c_api.h.
#pragma once

#include "plateau_types.h"

// Gradients
PLATEAU_TF_API void TF_AddGradients(TF_Graph*, TF_Output*, int, TF_Output*, int, TF_Output*, TF_Status*, TF_Output*);
PLATEAU_TF_API void TF_AddGradientsWithPrefix(TF_Graph*, const char*, TF_Output*, int, TF_Output*, int, TF_Output*,
                                              TF_Status*, TF_Output*);

// Changing operations that were finished
PLATEAU_TF_API void TF_AddOperationControlInput(TF_Graph*, TF_Operation*, TF_Operation*);
PLATEAU_TF_API void TF_AddWhileInputHack(TF_Graph*, TF_Output, TF_Operation*, TF_Status*);
PLATEAU_TF_API void TF_SetAttr(TF_Graph*, TF_Operation*, const char*, TF_Buffer*, TF_Status*);
PLATEAU_TF_API void TF_ClearAttr(TF_Graph*, TF_Operation*, const char*, TF_Status*);
PLATEAU_TF_API TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResultsNoSerialization(
    TF_Graph*, const TF_Buffer*, const TF_ImportGraphDefOptions*, TF_Status*);
PLATEAU_TF_API void TF_RemoveAllControlInputs(TF_Graph*, TF_Operation*);
PLATEAU_TF_API void TF_SetFullType(TF_Graph*, TF_Operation*, const TF_Buffer*);
PLATEAU_TF_API void TF_SetRequestedDevice(TF_Graph*, TF_Operation*, const char*);
PLATEAU_TF_API void TF_UpdateEdge(TF_Graph*, TF_Output, TF_Input, TF_Status*);

// The shapes behind handles
PLATEAU_TF_API TF_Buffer* TF_GetHandleShapeAndType(TF_Graph*, TF_Output);
PLATEAU_TF_API void TF_SetHandleShapeAndType(TF_Graph*, TF_Output, const void*, size_t, TF_Status*);

// The documentation of ops
PLATEAU_TF_API TF_Buffer* TF_ApiDefMapGet(TF_ApiDefMap*, const char*, size_t, TF_Status*);
PLATEAU_TF_API void TF_ApiDefMapPut(TF_ApiDefMap*, const char*, size_t, TF_Status*);
PLATEAU_TF_API void TF_DeleteApiDefMap(TF_ApiDefMap*);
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
