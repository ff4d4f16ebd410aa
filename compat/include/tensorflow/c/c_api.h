// TensorFlow's C API, as Plateau's libtensorflow.so.2 exports it. docs/c-api.md lists where the two differ.
#pragma once

#include "plateau_building.h"
#include "plateau_graph.h"
#include "plateau_left_out.h"
#include "tf_attrtype.h"
#include "tf_buffer.h"
#include "tf_datatype.h"
#include "tf_status.h"
#include "tf_tensor.h"
#include "tf_tstring.h"

// The version string contains "plateau", which distinguishes this library from TensorFlow.
PLATEAU_TF_API const char* TF_Version(void);

PLATEAU_TF_API TF_SessionOptions* TF_NewSessionOptions(void);
PLATEAU_TF_API void TF_DeleteSessionOptions(TF_SessionOptions* options);
PLATEAU_TF_API void TF_SetConfig(TF_SessionOptions* options, const void* config_proto, size_t length,
                                 TF_Status* status);
PLATEAU_TF_API void TF_SetTarget(TF_SessionOptions* options, const char* target);

// Loads the meta graph that has these tags, usually just "serve", into `graph`, which must be empty. `meta_graph_def`
// gets its signatures. That and `run_options` may be null.
PLATEAU_TF_API TF_Session* TF_LoadSessionFromSavedModel(const TF_SessionOptions* options, const TF_Buffer* run_options,
                                                        const char* folder, const char* const* tags, int tag_count,
                                                        TF_Graph* graph, TF_Buffer* meta_graph_def, TF_Status* status);
PLATEAU_TF_API TF_Session* TF_NewSession(TF_Graph* graph, const TF_SessionOptions* options, TF_Status* status);
// Cancels the runs in progress, and refuses new ones.
PLATEAU_TF_API void TF_CloseSession(TF_Session* session, TF_Status* status);
PLATEAU_TF_API void TF_DeleteSession(TF_Session* session, TF_Status* status);

// Computes `fetches` from `feeds`, and runs `targets` for their effects. Any number of threads may call it at once.
// The caller keeps `feed_values`, and deletes `results`, which are null after a failure. `run_options` and
// `run_metadata` may be null.
PLATEAU_TF_API void TF_SessionRun(TF_Session* session, const TF_Buffer* run_options, const TF_Output* feeds,
                                  TF_Tensor* const* feed_values, int feed_count, const TF_Output* fetches,
                                  TF_Tensor** results, int fetch_count, const TF_Operation* const* targets,
                                  int target_count, TF_Buffer* run_metadata, TF_Status* status);

// The one device is the CPU.
PLATEAU_TF_API TF_DeviceList* TF_SessionListDevices(TF_Session* session, TF_Status* status);
PLATEAU_TF_API void TF_DeleteDeviceList(TF_DeviceList* devices);
PLATEAU_TF_API int TF_DeviceListCount(const TF_DeviceList* devices);
PLATEAU_TF_API const char* TF_DeviceListName(const TF_DeviceList* devices, int index, TF_Status* status);
PLATEAU_TF_API const char* TF_DeviceListType(const TF_DeviceList* devices, int index, TF_Status* status);
PLATEAU_TF_API int64_t TF_DeviceListMemoryBytes(const TF_DeviceList* devices, int index, TF_Status* status);
PLATEAU_TF_API uint64_t TF_DeviceListIncarnation(const TF_DeviceList* devices, int index, TF_Status* status);

// Opens no file. It accepts the name of a library whose ops Plateau has built in, and any other is TF_UNIMPLEMENTED.
PLATEAU_TF_API TF_Library* TF_LoadLibrary(const char* path, TF_Status* status);
// The bytes belong to the library.
PLATEAU_TF_API TF_Buffer TF_GetOpList(TF_Library* library);
PLATEAU_TF_API void TF_DeleteLibraryHandle(TF_Library* library);

// The log, and sessions that follow their graph

// The listener gets Plateau's messages, and the text of print ops in place of their stream.
PLATEAU_TF_API void TF_RegisterLogListener(void (*listener)(const char* message));
PLATEAU_TF_API void TF_ExtendSession(TF_Session* session, TF_Status* status);
