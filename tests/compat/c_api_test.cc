// Importing, loading and running.
#include <malloc.h>

#include <cstring>

#include "format/text_format.h"
#include "tests/compat/c_api_fixture.h"
#include "tests/support/graph_text.h"

// As TensorFlow's env.h declares it.
extern "C" void TF_CreateDir(const char* path, TF_Status* status);

namespace plateau::test {
namespace {

class CApi : public CApiFixture {
 protected:
  ~CApi() override { TF_DeleteImportGraphDefOptions(import_options); }

  void Import(const GraphText& text) {
    const core::Account account{core::Budget::Process(), core::Use::kGraph};
    const core::ChargedString bytes =
        core::TextToBinary("GraphDef", text.text() + "versions { producer: 2000 }", account);
    const TF_Buffer buffer{bytes.data(), bytes.size(), nullptr};
    TF_GraphImportGraphDef(graph, &buffer, import_options, status);
  }

  void Start() {
    GraphText g;
    g.Node("x", "Placeholder", {}, Floats("dtype") + Attr("shape", "shape { dim { size: -1 } }"));
    g.FloatOp("y", "Mul", {"x", g.Constant("two", {}, {2})});
    g.FloatOp("leaky", "LeakyRelu", {"y", "^two"});
    g.Node("echo", "Identity", {g.Placeholder("text", "DT_STRING")}, Attr("T", "type: DT_STRING"));
    Import(g);
    session = TF_NewSession(graph, options, status);
    ASSERT_EQ(Problem(), "");
  }

  // Deletes the input.
  TF_Tensor* Run(const char* feed, TF_Tensor* input, const char* fetch) {
    return Fetch({Op(fetch), 0}, {Op(feed), 0}, input);
  }

  TF_ImportGraphDefOptions* import_options = TF_NewImportGraphDefOptions();
};

TEST_F(CApi, RunsAnImportedGraphAndWhatIsImportedLater) {
  Start();
  EXPECT_THAT(Take(Run("x", NewFloats({1, 2}), "y")), ElementsAre(2, 4));
  GraphText more;
  more.FloatOp("y", "Neg", {more.Placeholder("x")});
  Import(more);
  EXPECT_THAT(Problem(), HasSubstr("INVALID_ARGUMENT"));
  TF_ImportGraphDefOptionsSetPrefix(import_options, "more");
  TF_ImportGraphDefOptionsAddInputMapping(import_options, "x", 0, {Op("y"), 0});
  Import(more);
  EXPECT_THAT(Take(Run("x", NewFloats({1, 2}), "more/y")), ElementsAre(-2, -4));
}

TEST_F(CApi, BadCallsAreErrorsAndLeaveNoOutput) {
  Start();
  EXPECT_EQ(Run("x", NewFloats({1}), "missing"), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("an operation is null"));
  EXPECT_EQ(Run("x", nullptr, "y"), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("has no value"));
  EXPECT_EQ(Run("text", NewFloats({1}), "echo"), nullptr);
  EXPECT_EQ(Problem(), "INVALID_ARGUMENT: input 'text:0': expected string, got float32[1]");
  const std::vector<int64_t> ones(30, 1);
  EXPECT_EQ(Run("x", TF_AllocateTensor(TF_FLOAT, ones.data(), 30, 4), "y"), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("at most"));
  TF_SetConfig(options, "\xff", 1, status);
  EXPECT_THAT(Problem(), HasSubstr("not a ConfigProto"));
  TF_CloseSession(session, status);
  EXPECT_EQ(Run("x", NewFloats({1}), "y"), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("CANCELLED"));
}

TEST_F(CApi, AnInputOverTheLimitCanBeFilledAndFailsItsRun) {
  Start();
  plateau_set_memory_limit(1 << 20);
  EXPECT_EQ(Run("x", NewFloats(std::vector<float>(1 << 20, 1)), "y"), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("RESOURCE_EXHAUSTED: input 'x': cannot allocate 4.0 MiB"));
  EXPECT_THAT(Take(Run("x", NewFloats({3}), "y")), ElementsAre(6));
  plateau_set_memory_limit(0);
}

TEST_F(CApi, TheCallersMemoryIsDeallocatedOnce) {
  Start();
  alignas(4) char memory[9] = {};
  const int64_t two = 2;
  int deallocations = 0;
  const auto count = [](void*, size_t, void* counter) { ++*static_cast<int*>(counter); };
  for (char* data : {memory, memory + 1})
    EXPECT_THAT(Take(Run("x", TF_NewTensor(TF_FLOAT, &two, 1, data, 8, count, &deallocations), "y")),
                ElementsAre(0, 0));
  EXPECT_EQ(TF_NewTensor(TF_FLOAT, &two, 1, memory, 7, count, &deallocations), nullptr);
  EXPECT_EQ(deallocations, 3);
}

TEST_F(CApi, ABufferThatTensorFlowWouldCopyCanBeReusedAtOnce) {
  alignas(64) float memory[32];
  const int64_t one = 1;
  for (int offset = 0; offset <= 16; ++offset) {
    bool is_released = false;
    memory[offset] = 1;
    TF_Tensor* tensor = TF_NewTensor(
        TF_FLOAT, &one, 1, memory + offset, sizeof(float),
        [](void*, size_t, void* flag) { *static_cast<bool*>(flag) = true; }, &is_released);
    memory[offset] = 2;
    EXPECT_EQ(is_released, offset % 16 != 0);
    EXPECT_EQ(*static_cast<float*>(TF_TensorData(tensor)), is_released ? 1 : 2);
    TF_DeleteTensor(tensor);
  }
}

TEST_F(CApi, ATensorHasAllTheBytesThatWereAskedFor) {
  const int64_t two = 2;
  for (const TF_DataType type : {TF_FLOAT, TF_STRING}) {
    TF_Tensor* tensor = TF_AllocateTensor(type, &two, 1, 100);
    EXPECT_EQ(TF_TensorByteSize(tensor), 100);
    EXPECT_EQ(TF_TensorElementCount(tensor), 2);
    TF_DeleteTensor(tensor);
  }
}

TEST_F(CApi, AMissingModelIsReportedInTensorFlowsWords) {
  EXPECT_EQ(TF_LoadSessionFromSavedModel(options, nullptr, "absent", nullptr, 0, graph, nullptr, status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("NOT_FOUND: Could not find SavedModel, or a part of it: 'absent' does not exist"));
}

TEST_F(CApi, DeletingAStringTensorFreesItsStringsWhetherOrNotTheCallerDid) {
  Start();
  const std::string text(10'000, 'x');
  const int64_t two = 2;
  const size_t held = mallinfo2().uordblks;
  for (int round = 0; round < 1000; ++round) {
    TF_Tensor* input = TF_AllocateTensor(TF_STRING, &two, 1, 2 * sizeof(TF_TString));
    TF_StringCopy(StringAt(input, 0), text.data(), text.size());
    TF_StringCopy(StringAt(input, 1), text.data(), text.size());
    TF_StringDealloc(StringAt(input, 1));
    TF_Tensor* output = Run("text", input, "echo");
    ASSERT_EQ(std::string(TF_StringGetDataPointer(StringAt(output, 0)), TF_StringGetSize(StringAt(output, 0))), text);
    if (round % 2 == 0) TF_StringDealloc(StringAt(output, 0));
    TF_DeleteTensor(output);
  }
  EXPECT_LT(mallinfo2().uordblks, held + (1 << 20));
}

TEST_F(CApi, AStringCanBeSetToAPartOfItself) {
  const std::string letters = "abcdefghijklmnopqrstuvwxyz0123456789";
  for (size_t size = 1; size <= letters.size(); ++size) {
    TF_TString string;
    TF_StringInit(&string);
    TF_StringCopy(&string, letters.data(), size);
    TF_StringCopy(&string, TF_StringGetDataPointer(&string) + 1, size - 1);
    EXPECT_EQ(TF_StringGetSize(&string), size - 1);
    EXPECT_EQ(TF_StringGetDataPointer(&string), letters.substr(1, size - 1));
    TF_StringDealloc(&string);
  }
}

TEST_F(CApi, OperationsCanBeInspected) {
  Start();
  size_t position = 0;
  EXPECT_EQ(TF_GraphNextOperation(graph, &position), Op("x"));
  EXPECT_STREQ(TF_OperationOpType(Op("y")), "Mul");
  EXPECT_EQ(TF_OperationNumOutputs(Op("y")), 1);
  EXPECT_EQ(TF_OperationOutputType({Op("echo"), 0}), TF_STRING);
  EXPECT_EQ(TF_OperationInput({Op("y"), 1}).oper, Op("two"));
  EXPECT_EQ(TF_OperationOutputNumConsumers({Op("two"), 0}), 1);
  EXPECT_EQ(TF_OperationNumControlOutputs(Op("two")), 1);
  int64_t dim = 0;
  TF_GraphGetTensorShape(graph, {Op("x"), 0}, &dim, 1, status);
  EXPECT_EQ(dim, -1);

  float alpha = 0;
  TF_OperationGetAttrFloat(Op("leaky"), "alpha", &alpha, status);
  EXPECT_EQ(alpha, 0.2F);
  EXPECT_EQ(TF_OperationGetAttrMetadata(Op("x"), "shape", status).total_size, 1);
  TF_Tensor* value = nullptr;
  TF_OperationGetAttrTensor(Op("two"), "value", &value, status);
  EXPECT_THAT(Take(value), ElementsAre(2));
  TF_OperationGetAttrInt(Op("leaky"), "alpha", &dim, status);
  EXPECT_THAT(Problem(), HasSubstr("another type"));
}

TEST_F(CApi, LoadsASavedModelWithItsMetaGraph) {
  const char* tags[] = {"serve", "gpu"};
  EXPECT_EQ(TF_LoadSessionFromSavedModel(options, nullptr, "examples/ranker/model", tags, 2, graph, nullptr, status),
            nullptr);
  EXPECT_THAT(Problem(), HasSubstr("NOT_FOUND"));
  TF_Buffer* meta_graph = TF_NewBuffer();
  session = TF_LoadSessionFromSavedModel(options, nullptr, "examples/ranker/model", tags, 1, graph, meta_graph, status);
  ASSERT_EQ(Problem(), "");
  EXPECT_THAT(std::string(static_cast<const char*>(meta_graph->data), meta_graph->length),
              HasSubstr("serving_default"));
  EXPECT_NE(Op("serving_default_price"), nullptr);
  TF_DeleteBuffer(meta_graph);
}

TEST_F(CApi, TheLeakReportListsWhatWasNeverDeleted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  setenv("PLATEAU_LEAK_REPORT", "1", 1);
  const auto leak = [this] {
    Start();
    static TF_Tensor* volatile leaked[3];
    leaked[0] = NewFloats({1, 2, 3});
    for (int i = 1; i < 3; ++i) leaked[i] = Run("x", NewFloats({1}), "y");
    std::exit(leaked[2] == nullptr);
  };
  EXPECT_EXIT(leak(), testing::ExitedWithCode(0),
              "never deleted\n  1 x input float32\\[3\\], 12 B\n  2 x output 'y:0' of model 'imported graph', 8 B\n");
  unsetenv("PLATEAU_LEAK_REPORT");
}

TEST_F(CApi, ALibraryOfOpsThatAreBuiltInLoads) {
  for (const auto& [path, op] :
       {std::pair("ops/_normalize_ops.so", "CaseFoldUTF8"), {"inference.so", "SimpleMLInferenceOp"}}) {
    TF_Library* library = TF_LoadLibrary(path, status);
    const TF_Buffer ops = TF_GetOpList(library);
    EXPECT_THAT(std::string(static_cast<const char*>(ops.data), ops.length), HasSubstr(op)) << Problem();
    TF_DeleteLibraryHandle(library);
  }
  EXPECT_EQ(TF_LoadLibrary("my_ops.so", status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("UNIMPLEMENTED: TF_LoadLibrary: cannot load 'my_ops.so'"));
}

TEST(OutsideInference, AFunctionSetsUnimplementedWithItsName) {
  TF_Status* status = TF_NewStatus();
  TF_Graph* graph = TF_NewGraph();
  TF_AddGradients(graph, nullptr, 0, nullptr, 0, nullptr, status, nullptr);
  EXPECT_EQ(TF_GetCode(status), TF_UNIMPLEMENTED);
  EXPECT_THAT(TF_Message(status), HasSubstr("TF_AddGradients"));
  TF_CreateDir("folder", status);
  EXPECT_THAT(TF_Message(status), HasSubstr("TF_CreateDir is not supported"));
  testing::internal::CaptureStderr();
  for (int i = 0; i < 2; ++i) TF_DeleteServer(nullptr);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::MatchesRegex("[^\n]*TF_DeleteServer is not[^\n]*\n"));
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}

}  // namespace
}  // namespace plateau::test
