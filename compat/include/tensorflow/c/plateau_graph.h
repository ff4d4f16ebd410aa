// Graphs: importing them, and looking inside. TensorFlow has no header of this name, so include c_api.h.
#pragma once

#include "plateau_types.h"

PLATEAU_TF_API TF_Graph* TF_NewGraph(void);
// A session keeps its graph alive.
PLATEAU_TF_API void TF_DeleteGraph(TF_Graph* graph);

// Null if there is none. Operations belong to their graph.
PLATEAU_TF_API TF_Operation* TF_GraphOperationByName(TF_Graph* graph, const char* name);
// Start with a position of 0. Null after the last.
PLATEAU_TF_API TF_Operation* TF_GraphNextOperation(TF_Graph* graph, size_t* position);
// What the file declares and what follows from the ops, with -1 for what is unknown.
PLATEAU_TF_API int TF_GraphGetTensorNumDims(TF_Graph* graph, TF_Output output, TF_Status* status);
PLATEAU_TF_API void TF_GraphGetTensorShape(TF_Graph* graph, TF_Output output, int64_t* dims, int rank,
                                           TF_Status* status);
PLATEAU_TF_API void TF_GraphToGraphDef(TF_Graph* graph, TF_Buffer* graph_def, TF_Status* status);
PLATEAU_TF_API void TF_GraphVersions(TF_Graph* graph, TF_Buffer* version_def, TF_Status* status);

// Importing a serialised GraphDef

PLATEAU_TF_API void TF_GraphImportGraphDef(TF_Graph* graph, const TF_Buffer* graph_def,
                                           const TF_ImportGraphDefOptions* options, TF_Status* status);
PLATEAU_TF_API TF_ImportGraphDefResults* TF_GraphImportGraphDefWithResults(TF_Graph* graph, const TF_Buffer* graph_def,
                                                                           const TF_ImportGraphDefOptions* options,
                                                                           TF_Status* status);
PLATEAU_TF_API void TF_GraphImportGraphDefWithReturnOutputs(TF_Graph* graph, const TF_Buffer* graph_def,
                                                            const TF_ImportGraphDefOptions* options, TF_Output* outputs,
                                                            int count, TF_Status* status);

PLATEAU_TF_API TF_ImportGraphDefOptions* TF_NewImportGraphDefOptions(void);
PLATEAU_TF_API void TF_DeleteImportGraphDefOptions(TF_ImportGraphDefOptions* options);
PLATEAU_TF_API void TF_ImportGraphDefOptionsSetPrefix(TF_ImportGraphDefOptions* options, const char* prefix);
PLATEAU_TF_API void TF_ImportGraphDefOptionsSetDefaultDevice(TF_ImportGraphDefOptions* options, const char* device);
PLATEAU_TF_API void TF_ImportGraphDefOptionsSetUniquifyNames(TF_ImportGraphDefOptions* options, unsigned char enable);
PLATEAU_TF_API void TF_ImportGraphDefOptionsSetUniquifyPrefix(TF_ImportGraphDefOptions* options, unsigned char enable);
PLATEAU_TF_API void TF_ImportGraphDefOptionsAddInputMapping(TF_ImportGraphDefOptions* options, const char* name,
                                                            int index, TF_Output replacement);
PLATEAU_TF_API void TF_ImportGraphDefOptionsRemapControlDependency(TF_ImportGraphDefOptions* options, const char* name,
                                                                   TF_Operation* replacement);
PLATEAU_TF_API void TF_ImportGraphDefOptionsAddControlDependency(TF_ImportGraphDefOptions* options,
                                                                 TF_Operation* operation);
PLATEAU_TF_API void TF_ImportGraphDefOptionsAddReturnOutput(TF_ImportGraphDefOptions* options, const char* name,
                                                            int index);
PLATEAU_TF_API int TF_ImportGraphDefOptionsNumReturnOutputs(const TF_ImportGraphDefOptions* options);
PLATEAU_TF_API void TF_ImportGraphDefOptionsAddReturnOperation(TF_ImportGraphDefOptions* options, const char* name);
PLATEAU_TF_API int TF_ImportGraphDefOptionsNumReturnOperations(const TF_ImportGraphDefOptions* options);

// The arrays that these point to belong to `results`.
PLATEAU_TF_API void TF_ImportGraphDefResultsReturnOutputs(TF_ImportGraphDefResults* results, int* count,
                                                          TF_Output** outputs);
PLATEAU_TF_API void TF_ImportGraphDefResultsReturnOperations(TF_ImportGraphDefResults* results, int* count,
                                                             TF_Operation*** operations);
PLATEAU_TF_API void TF_ImportGraphDefResultsMissingUnusedInputMappings(TF_ImportGraphDefResults* results, int* count,
                                                                       const char*** names, int** indices);
PLATEAU_TF_API void TF_DeleteImportGraphDefResults(TF_ImportGraphDefResults* results);

// Operations. A function that fills an array writes at most `capacity` elements.

PLATEAU_TF_API const char* TF_OperationName(TF_Operation* operation);
PLATEAU_TF_API const char* TF_OperationOpType(TF_Operation* operation);
PLATEAU_TF_API const char* TF_OperationDevice(TF_Operation* operation);
PLATEAU_TF_API void TF_OperationToNodeDef(TF_Operation* operation, TF_Buffer* node_def, TF_Status* status);

PLATEAU_TF_API int TF_OperationNumInputs(TF_Operation* operation);
PLATEAU_TF_API TF_DataType TF_OperationInputType(TF_Input input);
PLATEAU_TF_API int TF_OperationInputListLength(TF_Operation* operation, const char* argument_name, TF_Status* status);
PLATEAU_TF_API TF_Output TF_OperationInput(TF_Input input);
PLATEAU_TF_API void TF_OperationAllInputs(TF_Operation* operation, TF_Output* sources, int capacity);
PLATEAU_TF_API int TF_OperationNumControlInputs(TF_Operation* operation);
PLATEAU_TF_API int TF_OperationGetControlInputs(TF_Operation* operation, TF_Operation** sources, int capacity);

PLATEAU_TF_API int TF_OperationNumOutputs(TF_Operation* operation);
PLATEAU_TF_API TF_DataType TF_OperationOutputType(TF_Output output);
PLATEAU_TF_API int TF_OperationOutputListLength(TF_Operation* operation, const char* argument_name, TF_Status* status);
PLATEAU_TF_API int TF_OperationOutputNumConsumers(TF_Output output);
PLATEAU_TF_API int TF_OperationOutputConsumers(TF_Output output, TF_Input* consumers, int capacity);
PLATEAU_TF_API int TF_OperationNumControlOutputs(TF_Operation* operation);
PLATEAU_TF_API int TF_OperationGetControlOutputs(TF_Operation* operation, TF_Operation** consumers, int capacity);

// Attributes. TF_OperationGetAttrMetadata tells how much room each needs.

PLATEAU_TF_API int TF_OperationGetNumAttrs(TF_Operation* operation);
PLATEAU_TF_API int TF_OperationGetAttrNameLength(TF_Operation* operation, int index);
PLATEAU_TF_API void TF_OperationGetAttrName(TF_Operation* operation, int index, char* name, TF_Status* status);
PLATEAU_TF_API TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name,
                                                           TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* attr_value,
                                                  TF_Status* status);

PLATEAU_TF_API void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                                            TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values,
                                                int capacity, TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value,
                                           TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values, int capacity,
                                               TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value,
                                             TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values, int capacity,
                                                 TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                                            TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values,
                                                int capacity, TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* text, size_t capacity,
                                              TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims, int rank,
                                             TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name,
                                                        TF_Buffer* shape_proto, TF_Status* status);

// These two pack the values into `storage`, and point into it.
PLATEAU_TF_API void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** texts,
                                                  size_t* lengths, int capacity, void* storage, size_t storage_size,
                                                  TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims, int* ranks,
                                                 int capacity, int64_t* storage, int storage_size, TF_Status* status);

// The caller deletes what these three give.
PLATEAU_TF_API void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name,
                                                            TF_Buffer** shape_protos, int capacity, TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** value,
                                              TF_Status* status);
PLATEAU_TF_API void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** values,
                                                  int capacity, TF_Status* status);
