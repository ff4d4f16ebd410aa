// Building graphs and functions. TensorFlow has no header of this name, so include c_api.h.
#pragma once

#include "plateau_types.h"

// Adding operations

// `op` may name a function that the graph has. Add the inputs in the order of the op's arguments. Attributes that the
// inputs imply, such as T and N, need not be set.
PLATEAU_TF_API TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name);
// Frees the description. If an earlier call on it that takes no status was wrong, this reports it and returns null.
PLATEAU_TF_API TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status);
PLATEAU_TF_API TF_OperationDescription* TF_NewOperationLocked(TF_Graph* graph, const char* op, const char* name);
PLATEAU_TF_API TF_Operation* TF_FinishOperationLocked(TF_OperationDescription* description, TF_Status* status);
PLATEAU_TF_API void TF_AddInput(TF_OperationDescription* description, TF_Output input);
PLATEAU_TF_API void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count);
PLATEAU_TF_API void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input);
PLATEAU_TF_API void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other);
PLATEAU_TF_API void TF_SetDevice(TF_OperationDescription* description, const char* device);
PLATEAU_TF_API void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* text,
                                     size_t length);
PLATEAU_TF_API void TF_SetAttrStringList(TF_OperationDescription* description, const char* name,
                                         const void* const* texts, const size_t* lengths, int count);
PLATEAU_TF_API void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value);
PLATEAU_TF_API void TF_SetAttrIntList(TF_OperationDescription* description, const char* name, const int64_t* values,
                                      int count);
PLATEAU_TF_API void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value);
PLATEAU_TF_API void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name, const float* values,
                                        int count);
PLATEAU_TF_API void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value);
PLATEAU_TF_API void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name,
                                       const unsigned char* values, int count);
PLATEAU_TF_API void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value);
PLATEAU_TF_API void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name,
                                       const TF_DataType* values, int count);
PLATEAU_TF_API void TF_SetAttrPlaceholder(TF_OperationDescription* description, const char* name,
                                          const char* placeholder);
PLATEAU_TF_API void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name, const char* function,
                                       size_t length);
// A length or a rank of -1 is unknown.
PLATEAU_TF_API void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims,
                                    int rank);
PLATEAU_TF_API void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name,
                                        const int64_t* const* dims, const int* ranks, int count);
PLATEAU_TF_API void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name,
                                               const void* proto, size_t length, TF_Status* status);
PLATEAU_TF_API void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name,
                                                   const void* const* protos, const size_t* lengths, int count,
                                                   TF_Status* status);
PLATEAU_TF_API void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                                     TF_Status* status);
PLATEAU_TF_API void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name,
                                         TF_Tensor* const* values, int count, TF_Status* status);
PLATEAU_TF_API void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* proto,
                                         size_t length, TF_Status* status);

// Shapes and constants

// Adds to what is known of the shape. A length or a rank of -1 is unknown.
PLATEAU_TF_API void TF_GraphSetTensorShape(TF_Graph* graph, TF_Output output, const int64_t* dims, int rank,
                                           TF_Status* status);
PLATEAU_TF_API void TF_SetRequireShapeInferenceFns(TF_Graph*, bool);
// Returns 0 if the tensor depends on a feed or on state.
PLATEAU_TF_API unsigned char TF_TryEvaluateConstant(TF_Graph* graph, TF_Output output, TF_Tensor** result,
                                                    TF_Status* status);

// Loops

// Build the condition and the body in the two graphs that this gives, and set their outputs and the name. Then finish
// or abort the loop.
PLATEAU_TF_API TF_WhileParams TF_NewWhile(TF_Graph* graph, TF_Output* inputs, int count, TF_Status* status);
PLATEAU_TF_API void TF_FinishWhile(const TF_WhileParams* parameters, TF_Status* status, TF_Output* outputs);
PLATEAU_TF_API void TF_AbortWhile(const TF_WhileParams* parameters);

// Functions

// A `body_count` of -1 means every operation except those that produce the inputs. The names and the description may be
// null.
PLATEAU_TF_API TF_Function* TF_GraphToFunctionWithControlOutputs(
    const TF_Graph* graph, const char* name, unsigned char append_hash, int body_count, const TF_Operation* const* body,
    int input_count, const TF_Output* inputs, int output_count, const TF_Output* outputs,
    const char* const* output_names, int control_output_count, const TF_Operation* const* control_outputs,
    const char* const* control_output_names, const TF_FunctionOptions*, const char* description, TF_Status* status);
PLATEAU_TF_API TF_Function* TF_GraphToFunction(const TF_Graph* graph, const char* name, unsigned char append_hash,
                                               int body_count, const TF_Operation* const* body, int input_count,
                                               const TF_Output* inputs, int output_count, const TF_Output* outputs,
                                               const char* const* output_names, const TF_FunctionOptions* options,
                                               const char* description, TF_Status* status);
PLATEAU_TF_API TF_Function* TF_FunctionImportFunctionDef(const void* proto, size_t length, TF_Status* status);
PLATEAU_TF_API void TF_DeleteFunction(TF_Function* function);
PLATEAU_TF_API const char* TF_FunctionName(TF_Function* function);
PLATEAU_TF_API void TF_FunctionToFunctionDef(TF_Function* function, TF_Buffer* function_def, TF_Status* status);
PLATEAU_TF_API void TF_FunctionSetAttrValueProto(TF_Function* function, const char* name, const void* proto,
                                                 size_t length, TF_Status* status);
PLATEAU_TF_API void TF_FunctionGetAttrValueProto(TF_Function* function, const char* name, TF_Buffer* proto,
                                                 TF_Status* status);
PLATEAU_TF_API void TF_GraphCopyFunction(TF_Graph* graph, const TF_Function* function, const TF_Function* gradient,
                                         TF_Status* status);
PLATEAU_TF_API int TF_GraphNumFunctions(TF_Graph* graph);
// Returns the number of functions that it stored. The caller must delete them.
PLATEAU_TF_API int TF_GraphGetFunctions(TF_Graph* graph, TF_Function** functions, int capacity, TF_Status* status);

// Definitions of ops and kernels

PLATEAU_TF_API TF_Buffer* TF_GetAllOpList(void);
PLATEAU_TF_API void TF_GraphGetOpDef(TF_Graph* graph, const char* op, TF_Buffer* op_def, TF_Status* status);
PLATEAU_TF_API TF_Buffer* TF_GetAllRegisteredKernels(TF_Status* status);
PLATEAU_TF_API TF_Buffer* TF_GetRegisteredKernelsForOp(const char* op, TF_Status* status);
