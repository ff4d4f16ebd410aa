// TensorFlow's C API, through libtensorflow.so.2 as a user links it.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <string>
#include <vector>

#include "compat/include/tensorflow/c/c_api_experimental.h"
#include "compat/include/tensorflow/c/eager/c_api_experimental.h"
#include "plateau/error.h"
#include "plateau/memory.h"

namespace plateau::test {

using testing::ElementsAre;
using testing::HasSubstr;

template <class T>
TF_Tensor* NewTensor(TF_DataType type, const std::vector<int64_t>& dims, const std::vector<T>& values) {
  TF_Tensor* tensor = TF_AllocateTensor(type, dims.data(), static_cast<int>(dims.size()), values.size() * sizeof(T));
  std::ranges::copy(values, static_cast<T*>(TF_TensorData(tensor)));
  return tensor;
}

inline TF_Tensor* NewFloats(const std::vector<float>& values) {
  return NewTensor(TF_FLOAT, {std::ssize(values)}, values);
}

inline TF_TString* StringAt(const TF_Tensor* tensor, int i) {
  return static_cast<TF_TString*>(TF_TensorData(tensor)) + i;
}

inline TF_Tensor* NewText(const std::string& text) {
  TF_Tensor* tensor = TF_AllocateTensor(TF_STRING, nullptr, 0, sizeof(TF_TString));
  TF_StringCopy(StringAt(tensor, 0), text.data(), text.size());
  return tensor;
}

// These two delete the tensor.
inline std::vector<float> Take(TF_Tensor* tensor) {
  if (tensor == nullptr) return {};
  const auto* first = static_cast<const float*>(TF_TensorData(tensor));
  std::vector<float> values(first, first + TF_TensorElementCount(tensor));
  TF_DeleteTensor(tensor);
  return values;
}

inline std::string TakeText(TF_Tensor* tensor) {
  if (tensor == nullptr) return "";
  std::string text(TF_StringGetDataPointer(StringAt(tensor, 0)), TF_StringGetSize(StringAt(tensor, 0)));
  TF_DeleteTensor(tensor);
  return text;
}

class CApiFixture : public testing::Test {
 protected:
  using Attrs = std::function<void(TF_OperationDescription*)>;

  ~CApiFixture() override {
    TF_DeleteGraph(graph);
    TF_DeleteSession(session, status);
    TF_DeleteSessionOptions(options);
    TF_DeleteStatus(status);
    plateau_set_memory_limit(1);  // Drops the caches.
    plateau_set_memory_limit(0);
    EXPECT_EQ(ReadMemoryReport().process.bytes, 0);
  }

  std::string Problem() const {
    return TF_GetCode(status) == TF_OK
               ? ""
               : fmt::format("{}: {}", CodeName(static_cast<Code>(TF_GetCode(status))), TF_Message(status));
  }
  TF_Operation* Op(const char* name) const { return TF_GraphOperationByName(graph, name); }

  // Each of these adds a node to `graph`, unless it is given another.
  TF_Output Add(const char* op, const std::vector<TF_Output>& inputs, const Attrs& attrs = {},
                TF_Graph* into = nullptr) {
    const std::string name = fmt::format("{}_{}", op, nodes_++);
    TF_OperationDescription* description = TF_NewOperation(into != nullptr ? into : graph, op, name.c_str());
    for (const TF_Output input : inputs) TF_AddInput(description, input);
    if (attrs) attrs(description);
    return {TF_FinishOperation(description, status), 0};
  }
  TF_Output Constant(TF_Tensor* value, TF_Graph* into = nullptr) {
    const auto attrs = [&](TF_OperationDescription* node) {
      TF_SetAttrType(node, "dtype", TF_TensorType(value));
      TF_SetAttrTensor(node, "value", value, status);
      TF_DeleteTensor(value);
    };
    return Add("Const", {}, attrs, into);
  }
  TF_Output Placeholder(const std::vector<int64_t>& dims, TF_Graph* into = nullptr) {
    const auto attrs = [&](TF_OperationDescription* node) {
      TF_SetAttrType(node, "dtype", TF_FLOAT);
      TF_SetAttrShape(node, "shape", dims.data(), static_cast<int>(dims.size()));
    };
    return Add("Placeholder", {}, attrs, into);
  }

  // Opens the session if there is none, and deletes the input.
  TF_Tensor* Fetch(TF_Output fetch, TF_Output feed = {}, TF_Tensor* input = nullptr) {
    if (session == nullptr) session = TF_NewSession(graph, options, status);
    TF_Tensor* result = input;
    TF_SessionRun(session, nullptr, &feed, &input, feed.oper != nullptr || input != nullptr ? 1 : 0, &fetch, &result, 1,
                  nullptr, 0, nullptr, status);
    TF_DeleteTensor(input);
    return result;
  }

  // A function that takes a vector and gives it times `factor`.
  TF_Function* NewScaling(const char* name, float factor) {
    TF_Graph* body = TF_NewGraph();
    const TF_Output x = Placeholder({-1}, body);
    const TF_Output y = Add("Mul", {x, Constant(NewFloats({factor}), body)}, {}, body);
    TF_Function* function =
        TF_GraphToFunction(body, name, 0, -1, nullptr, 1, &x, 1, &y, nullptr, nullptr, nullptr, status);
    TF_DeleteGraph(body);
    return function;
  }

  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = nullptr;

 private:
  int nodes_ = 0;
};

}  // namespace plateau::test
