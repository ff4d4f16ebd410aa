// Scores two products with the example ranker, through TensorFlow's C API. Run it from the root of the checkout, or
// give it the model's folder.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

enum { kRows = 2, kInputs = 5 };

static void Fail(const char* message) {
  fprintf(stderr, "%s\n", message);
  exit(EXIT_FAILURE);
}

static void Check(const TF_Status* status) {
  if (TF_GetCode(status) != TF_OK) Fail(TF_Message(status));
}

static TF_Output FirstOutput(TF_Graph* graph, const char* name) {
  const TF_Output output = {TF_GraphOperationByName(graph, name), 0};
  if (output.oper == NULL) Fail("this model is not the example ranker");
  return output;
}

static TF_Tensor* NewColumn(TF_DataType type, size_t element_size) {
  const int64_t rows = kRows;
  TF_Tensor* tensor = TF_AllocateTensor(type, &rows, 1, kRows * element_size);
  if (tensor == NULL) Fail("out of memory");
  return tensor;
}

static TF_Tensor* NewNumbers(TF_DataType type, const void* values) {
  TF_Tensor* tensor = NewColumn(type, TF_DataTypeSize(type));
  memcpy(TF_TensorData(tensor), values, TF_TensorByteSize(tensor));
  return tensor;
}

static TF_Tensor* NewTexts(const char* const* values) {
  TF_Tensor* tensor = NewColumn(TF_STRING, sizeof(TF_TString));
  TF_TString* texts = TF_TensorData(tensor);
  for (int row = 0; row < kRows; ++row) {
    TF_StringInit(&texts[row]);
    TF_StringAssignView(&texts[row], values[row], strlen(values[row]));
  }
  return tensor;
}

int main(int argc, char** argv) {
  const char* const folder = argc > 1 ? argv[1] : "examples/ranker/model";
  const char* const tag = "serve";
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_SessionOptions* options = TF_NewSessionOptions();
  TF_Session* session = TF_LoadSessionFromSavedModel(options, NULL, folder, &tag, 1, graph, NULL, status);
  TF_DeleteSessionOptions(options);
  Check(status);

  // `plateau show` gives the tensor behind each input and output of a signature.
  const TF_Output feeds[kInputs] = {
      FirstOutput(graph, "serving_default_item_id"),     FirstOutput(graph, "serving_default_category"),
      FirstOutput(graph, "serving_default_price"),       FirstOutput(graph, "serving_default_rating"),
      FirstOutput(graph, "serving_default_query_match"),
  };
  TF_Tensor* const values[kInputs] = {
      NewNumbers(TF_INT64, (int64_t[]){4, 21}),       NewTexts((const char*[]){"kitchen", "books"}),
      NewNumbers(TF_FLOAT, (float[]){24.99F, 14.2F}), NewNumbers(TF_FLOAT, (float[]){4.7F, 4.8F}),
      NewNumbers(TF_FLOAT, (float[]){0.93F, 0.66F}),
  };
  const TF_Output fetch = FirstOutput(graph, "StatefulPartitionedCall");
  TF_Tensor* result = NULL;
  TF_SessionRun(session, NULL, feeds, values, kInputs, &fetch, &result, 1, NULL, 0, NULL, status);
  Check(status);

  const float* clicks = TF_TensorData(result);
  for (int64_t row = 0; row < TF_TensorElementCount(result); ++row) printf("click %.3f\n", clicks[row]);

  TF_DeleteTensor(result);
  for (int i = 0; i < kInputs; ++i) TF_DeleteTensor(values[i]);
  TF_DeleteSession(session, status);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
  return EXIT_SUCCESS;
}
