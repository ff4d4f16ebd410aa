#include "cli/peer/c_library.h"

#include <dlfcn.h>

namespace plateau::peer {

CLibrary::CLibrary(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) throw Failure(Failure::kNotFound, dlerror());
  const auto find = [&]<class Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(dlsym(library, name));
    return function != nullptr;
  };
  const auto require = [&](auto& function, const char* name) {
    if (find(function, name)) return;
    throw Failure(Failure::kInvalidArgument,
                  std::string("it lacks ") + name + ", so it is not TensorFlow's C library, libtensorflow.so");
  };
  require(Version, "TF_Version");
  require(NewStatus, "TF_NewStatus");
  require(DeleteStatus, "TF_DeleteStatus");
  require(GetCode, "TF_GetCode");
  require(StatusMessage, "TF_Message");
  require(NewBufferFromString, "TF_NewBufferFromString");
  require(DeleteBuffer, "TF_DeleteBuffer");
  require(NewGraph, "TF_NewGraph");
  require(DeleteGraph, "TF_DeleteGraph");
  require(NewImportGraphDefOptions, "TF_NewImportGraphDefOptions");
  require(DeleteImportGraphDefOptions, "TF_DeleteImportGraphDefOptions");
  require(ImportGraphDefOptionsAddInputMapping, "TF_ImportGraphDefOptionsAddInputMapping");
  require(GraphImportGraphDef, "TF_GraphImportGraphDef");
  require(GraphOperationByName, "TF_GraphOperationByName");
  require(NewSessionOptions, "TF_NewSessionOptions");
  require(DeleteSessionOptions, "TF_DeleteSessionOptions");
  require(NewSession, "TF_NewSession");
  require(LoadSessionFromSavedModel, "TF_LoadSessionFromSavedModel");
  require(CloseSession, "TF_CloseSession");
  require(DeleteSession, "TF_DeleteSession");
  require(SessionRun, "TF_SessionRun");
  require(AllocateTensor, "TF_AllocateTensor");
  require(DeleteTensor, "TF_DeleteTensor");
  require(TensorData, "TF_TensorData");
  require(TensorByteSize, "TF_TensorByteSize");
  require(TensorType, "TF_TensorType");
  require(NumDims, "TF_NumDims");
  require(Dim, "TF_Dim");
  find(StringInit, "TF_StringInit");
  find(StringCopy, "TF_StringCopy");
  find(StringDealloc, "TF_StringDealloc");
  find(StringGetDataPointer, "TF_StringGetDataPointer");
  find(StringGetSize, "TF_StringGetSize");
}

}  // namespace plateau::peer
