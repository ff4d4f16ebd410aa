// Dense tensors, in row-major order.
#pragma once

#include "tf_datatype.h"
#include "tf_status.h"

// Both give null if `length` bytes are too few for the numbers of that type and shape.
PLATEAU_TF_API TF_Tensor* TF_AllocateTensor(TF_DataType type, const int64_t* dims, int rank, size_t length);
// Takes ownership of `data`, and calls `deallocator` when it is no longer needed. If `data` is not aligned to
// TF_TensorDefaultAlignment(), it is copied and `deallocator` is called at once.
PLATEAU_TF_API TF_Tensor* TF_NewTensor(TF_DataType type, const int64_t* dims, int rank, void* data, size_t length,
                                       void (*deallocator)(void* data, size_t length, void* argument), void* argument);
PLATEAU_TF_API void TF_DeleteTensor(TF_Tensor* tensor);

PLATEAU_TF_API TF_DataType TF_TensorType(const TF_Tensor* tensor);
PLATEAU_TF_API int TF_NumDims(const TF_Tensor* tensor);
PLATEAU_TF_API int64_t TF_Dim(const TF_Tensor* tensor, int axis);
PLATEAU_TF_API int64_t TF_TensorElementCount(const TF_Tensor* tensor);
PLATEAU_TF_API size_t TF_TensorByteSize(const TF_Tensor* tensor);
PLATEAU_TF_API void* TF_TensorData(const TF_Tensor* tensor);
PLATEAU_TF_API bool TF_TensorIsAligned(const TF_Tensor* tensor);
PLATEAU_TF_API size_t TF_TensorDefaultAlignment(void);

// Returns the tensor if the library owns its memory and nothing else shares it. Otherwise returns null.
PLATEAU_TF_API TF_Tensor* TF_TensorMaybeMove(TF_Tensor* tensor);
PLATEAU_TF_API void TF_SetShape(TF_Tensor* tensor, const int64_t* dims, int rank);
PLATEAU_TF_API void TF_TensorBitcastFrom(const TF_Tensor* from, TF_DataType type, TF_Tensor* to, const int64_t* dims,
                                         int rank, TF_Status* status);
PLATEAU_TF_API void TF_TensorFromProto(const TF_Buffer* tensor_proto, TF_Tensor* to, TF_Status* status);
