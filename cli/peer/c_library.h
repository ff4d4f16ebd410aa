// The part of TensorFlow's C API that runs a model, looked up in a library at run time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

namespace plateau::peer {

struct Failure : std::runtime_error {
  static constexpr int kInvalidArgument = 3, kNotFound = 5, kUnimplemented = 12, kInternal = 13;

  Failure(int status_code, const std::string& message) : std::runtime_error(message), code(status_code) {}

  int code;
};

struct Output {
  void* operation;
  int index;
};

// An object of the library's, with the function that deletes it.
using Owned = std::unique_ptr<void, void (*)(void*)>;

class CLibrary {
 public:
  // It is never unloaded: TensorFlow does not survive that.
  explicit CLibrary(const std::string& path);

  // Calls `function` with a status as its last argument, and throws what that reports.
  template <class Result, class... Parameters, class... Arguments>
  Result Checked(Result (*function)(Parameters...), Arguments... arguments) const {
    const Owned status(NewStatus(), DeleteStatus);
    const auto check = [&] {
      if (const int code = GetCode(status.get())) throw Failure(code, StatusMessage(status.get()));
    };
    if constexpr (std::is_void_v<Result>) {
      function(arguments..., status.get());
      check();
    } else {
      Result result = function(arguments..., status.get());
      check();
      return result;
    }
  }

  const char* (*Version)();
  void* (*NewStatus)();
  void (*DeleteStatus)(void* status);
  int (*GetCode)(void* status);
  const char* (*StatusMessage)(void* status);
  void* (*NewBufferFromString)(const void* data, size_t size);
  void (*DeleteBuffer)(void* buffer);

  void* (*NewGraph)();
  void (*DeleteGraph)(void* graph);
  void* (*NewImportGraphDefOptions)();
  void (*DeleteImportGraphDefOptions)(void* options);
  void (*ImportGraphDefOptionsAddInputMapping)(void* options, const char* node, int index, Output replacement);
  void (*GraphImportGraphDef)(void* graph, void* graph_def, void* options, void* status);
  void* (*GraphOperationByName)(void* graph, const char* name);

  void* (*NewSessionOptions)();
  void (*DeleteSessionOptions)(void* options);
  void* (*NewSession)(void* graph, void* options, void* status);
  void* (*LoadSessionFromSavedModel)(void* options, void* run_options, const char* folder, const char* const* tags,
                                     int tag_count, void* graph, void* meta_graph, void* status);
  void (*CloseSession)(void* session, void* status);
  void (*DeleteSession)(void* session, void* status);
  void (*SessionRun)(void* session, void* run_options, const Output* feeds, void* const* values, int feed_count,
                     const Output* fetches, void** results, int fetch_count, void* const* targets, int target_count,
                     void* metadata, void* status);

  void* (*AllocateTensor)(int dtype, const int64_t* dims, int rank, size_t size);
  void (*DeleteTensor)(void* tensor);
  void* (*TensorData)(void* tensor);
  size_t (*TensorByteSize)(void* tensor);
  int (*TensorType)(void* tensor);
  int (*NumDims)(void* tensor);
  int64_t (*Dim)(void* tensor, int axis);

  // Null before TensorFlow 2.4, whose strings have another layout.
  void (*StringInit)(void* string);
  void (*StringCopy)(void* string, const char* text, size_t size);
  void (*StringDealloc)(void* string);
  const char* (*StringGetDataPointer)(const void* string);
  size_t (*StringGetSize)(const void* string);
};

}  // namespace plateau::peer
