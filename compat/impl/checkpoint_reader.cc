#include "session/checkpoint_reader.h"

#include <algorithm>

#include "compat/impl/tensor.h"

struct TF_CheckpointReader : plateau::core::CheckpointReader {
  using CheckpointReader::CheckpointReader;
};

namespace plateau::compat {
namespace {

const CheckpointReader::Saved& Find(TF_CheckpointReader* reader, const char* name) {
  return Required(reader, "the reader").Find(TextOf(name, "the tensor's name"));
}

}  // namespace

TF_CheckpointReader* TF_NewCheckpointReader(const char* prefix, TF_Status* status) noexcept {
  return Guard<TF_CheckpointReader*>(status, nullptr,
                                     [&] { return new TF_CheckpointReader(&Required(prefix, "the prefix")); });
}

void TF_DeleteCheckpointReader(TF_CheckpointReader* reader) noexcept { delete reader; }

int TF_CheckpointReaderSize(TF_CheckpointReader* reader) noexcept { return static_cast<int>(reader->tensors().size()); }

const char* TF_CheckpointReaderGetVariable(TF_CheckpointReader* reader, int index) noexcept {
  return index >= 0 && index < TF_CheckpointReaderSize(reader) ? reader->tensors()[index].name.c_str() : nullptr;
}

int TF_CheckpointReaderHasTensor(TF_CheckpointReader* reader, const char* name) noexcept {
  return TF_CheckpointReaderGetVariableNumDims(reader, name) >= 0;
}

TF_DataType TF_CheckpointReaderGetVariableDataType(TF_CheckpointReader* reader, const char* name) noexcept {
  return Guard<TF_DataType>(nullptr, {}, [&] { return static_cast<TF_DataType>(Find(reader, name).dtype); });
}

int TF_CheckpointReaderGetVariableNumDims(TF_CheckpointReader* reader, const char* name) noexcept {
  return Guard<int>(nullptr, -1, [&] { return Find(reader, name).shape.rank(); });
}

void TF_CheckpointReaderGetVariableShape(TF_CheckpointReader* reader, const char* name, int64_t* dims, int rank,
                                         TF_Status* status) noexcept {
  Guard(status, [&] {
    const Shape& shape = Find(reader, name).shape;
    if (shape.rank() != rank) throw InvalidArgument("the tensor has rank {}, not {}", shape.rank(), rank);
    std::ranges::copy(shape.dims(), dims);
  });
}

TF_Tensor* TF_CheckpointReaderGetTensor(TF_CheckpointReader* reader, const char* name, TF_Status* status) noexcept {
  return Guard<TF_Tensor*>(status, nullptr, [&] {
    return WrapResult(Required(reader, "the reader").Read(TextOf(name, "the tensor's name")));
  });
}

}  // namespace plateau::compat
