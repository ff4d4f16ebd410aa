// Building graphs, functions and loops.
#include <atomic>
#include <filesystem>
#include <thread>

#include "format/proto_reader.h"
#include "tests/compat/c_api_fixture.h"

namespace plateau::test {
namespace {

class Building : public CApiFixture {
 protected:
  ~Building() override { std::filesystem::remove_all(folder); }

  std::string ShapeOf(TF_Output tensor) {
    const int rank = TF_GraphGetTensorNumDims(graph, tensor, status);
    std::vector<int64_t> dims(std::max(rank, 0));
    TF_GraphGetTensorShape(graph, tensor, dims.data(), rank, status);
    return rank < 0 ? "unknown" : testing::PrintToString(dims);
  }
  TF_Output Integers(const std::vector<int32_t>& values) {
    return Constant(NewTensor(TF_INT32, {std::ssize(values)}, values));
  }

  // Replaces the graph by one that has imported it.
  void Reimport() {
    TF_Buffer* bytes = TF_NewBuffer();
    TF_GraphToGraphDef(graph, bytes, status);
    TF_DeleteSession(std::exchange(session, nullptr), status);
    TF_DeleteGraph(std::exchange(graph, TF_NewGraph()));
    TF_ImportGraphDefOptions* import = TF_NewImportGraphDefOptions();
    TF_GraphImportGraphDef(graph, bytes, import, status);
    TF_DeleteImportGraphDefOptions(import);
    TF_DeleteBuffer(bytes);
  }

  const std::string folder = std::filesystem::temp_directory_path() / fmt::format("plateau-building-{}", getpid());
};

TEST_F(Building, TypesAndCountsFollowFromTheInputsAndASessionSeesLaterNodes) {
  const TF_Output x = Placeholder({-1});
  const TF_Output doubled = Add("AddV2", {x, x});
  EXPECT_THAT(Take(Fetch(doubled, x, NewFloats({1, 2}))), ElementsAre(2, 4)) << Problem();

  const TF_Output parts[] = {x, doubled, x};
  const TF_Output sum = Add("AddN", {}, [&](auto* node) { TF_AddInputList(node, parts, 3); });
  int64_t count = 0;
  TF_OperationGetAttrInt(sum.oper, "N", &count, status);
  EXPECT_EQ(count, 3);
  EXPECT_EQ(TF_OperationOutputType(sum), TF_FLOAT);
  EXPECT_EQ(TF_OperationOutputNumConsumers(x), 4);
  EXPECT_THAT(Take(Fetch(sum, x, NewFloats({1, 2}))), ElementsAre(4, 8)) << Problem();

  Reimport();
  EXPECT_THAT(Take(Fetch({Op("AddN_2"), 0}, {Op("Placeholder_0"), 0}, NewFloats({3}))), ElementsAre(12)) << Problem();
}

TEST_F(Building, AMistakeIsNamedAndAddsNothing) {
  const TF_Output x = Placeholder({2}), index = Integers({0});
  TF_Graph* other = TF_NewGraph();
  const TF_Output stranger = Placeholder({2}, other);
  const auto problem = [&](const char* op, const std::vector<TF_Output>& inputs, const Attrs& attrs = {}) {
    return Add(op, inputs, attrs).oper == nullptr ? Problem() : "added";
  };
  EXPECT_THAT(problem("Sine", {x}), HasSubstr("INVALID_ARGUMENT: node 'Sine_3' (Sine): 'Sine' is neither an op"));
  EXPECT_THAT(problem("_Missing", {}), HasSubstr("is neither an op"));
  EXPECT_THAT(problem("AddV2", {x}), HasSubstr("expected 2 inputs, got 1"));
  EXPECT_THAT(problem("AddV2", {x, index}), HasSubstr("input 1: expected float32, got int32"));
  EXPECT_THAT(problem("AddV2", {x, stranger}), HasSubstr("belongs to another graph"));
  EXPECT_THAT(problem("Neg", {{x.oper, 1}}), testing::ContainsRegex("INVALID_ARGUMENT.*has no output 1"));
  EXPECT_THAT(problem("Neg", {{nullptr, 0}}), HasSubstr("an operation is null"));
  EXPECT_THAT(problem("Cast", {x}), HasSubstr("the attribute 'DstT' is missing"));
  EXPECT_THAT(problem("Assign", {x, x}), HasSubstr("expected a variable's reference"));
  EXPECT_THAT(problem("Neg", {x}, [](auto* node) { TF_SetAttrInt(node, "k", 1); }), HasSubstr("no attribute 'k'"));
  EXPECT_THAT(problem("LeakyRelu", {x}, [](auto* node) { TF_SetAttrInt(node, "alpha", 1); }),
              HasSubstr("of type float"));
  EXPECT_THAT(problem("Squeeze", {x}, [](auto* node) { TF_SetAttrIntList(node, "squeeze_dims", nullptr, 2); }),
              HasSubstr("got none"));
  EXPECT_EQ(TF_FinishOperation(TF_NewOperation(graph, "NoOp", "Placeholder_0"), status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("already has a node named"));
  EXPECT_EQ(TF_FinishOperation(TF_NewOperation(graph, "NoOp", ""), status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("needs a name"));
  EXPECT_EQ(TF_FinishOperation(TF_NewOperation(graph, "NoOp", "a:1"), status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("would be taken for that of an output"));
  size_t position = 2;
  EXPECT_EQ(TF_GraphNextOperation(graph, &position), nullptr);
  EXPECT_THAT(Take(Fetch(Add("Neg", {x}), x, NewFloats({1, 2}))), ElementsAre(-1, -2)) << Problem();
  TF_DeleteGraph(other);
}

TEST_F(Building, AQueueForTrainingCanBeBuiltAndFedPastButNotRun) {
  const TF_DataType type = TF_FLOAT;
  const auto of_floats = [&](auto* node) { TF_SetAttrTypeList(node, "component_types", &type, 1); };
  const TF_Output batch = Add("QueueDequeueV2", {Add("FIFOQueueV2", {}, of_floats)}, of_floats);
  const TF_Output negated = Add("Neg", {batch});
  EXPECT_THAT(Take(Fetch(negated, batch, NewFloats({1}))), ElementsAre(-1)) << Problem();
  EXPECT_EQ(Fetch(negated), nullptr);
  EXPECT_THAT(Problem(), testing::ContainsRegex("UNIMPLEMENTED.*FIFOQueueV2"));

  const TF_Output abort = Add("Abort", {});
  TF_SessionRun(session, nullptr, nullptr, nullptr, 0, nullptr, nullptr, 0, &abort.oper, 1, nullptr, status);
  EXPECT_THAT(Problem(), HasSubstr("may not end the process"));
}

TEST_F(Building, AnyDeviceOfThisProcessIsTheCpu) {
  const TF_Output one = Constant(NewFloats({1}));
  EXPECT_THAT(Take(Fetch(Add("Neg", {one}, [](auto* node) { TF_SetDevice(node, "/device:GPU:0"); }))), ElementsAre(-1));
  EXPECT_EQ(Fetch(Add("Neg", {one}, [](auto* node) { TF_SetDevice(node, "/job:ps/task:3"); })), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("is in another process"));
}

TEST_F(Building, AGraphGrowsWhileOtherThreadsRunIt) {
  const TF_Output one = Constant(NewFloats({1}));
  TF_DeleteTensor(Fetch(one));
  std::atomic<TF_Operation*> latest = one.oper;
  std::jthread runner([&](const std::stop_token& stop) {
    TF_Status* own = TF_NewStatus();
    while (!stop.stop_requested()) {
      const TF_Output fetch{TF_GraphOperationByName(graph, TF_OperationName(latest)), 0};
      TF_Tensor* result = nullptr;
      TF_SessionRun(session, nullptr, nullptr, nullptr, 0, &fetch, &result, 1, nullptr, 0, nullptr, own);
      EXPECT_THAT(Take(result), ElementsAre(1)) << TF_Message(own);
    }
    TF_DeleteStatus(own);
  });
  for (int i = 0; i < 3000; ++i) latest = Add("Abs", {one}).oper;
}

TEST_F(Building, ShapesFollowFromTheOpsAndFromWhatTheHostSays) {
  const TF_Output x = Placeholder({-1, 4, 6});
  const TF_Output rows = Add("StridedSlice", {Add("Shape", {x}), Integers({0}), Integers({2}), Integers({1})});
  const TF_Output pieces[] = {rows, Integers({2, 3})}, axis = Constant(NewTensor<int32_t>(TF_INT32, {}, {0}));
  const TF_Output target = Add("ConcatV2", {}, [&](auto* node) {
    TF_AddInputList(node, pieces, 2);
    TF_AddInput(node, axis);
  });
  EXPECT_EQ(ShapeOf(Add("Relu", {Add("Reshape", {x, target})})), "{ -1, 4, 2, 3 }");

  const int64_t known[] = {5, -1, -1}, wrong[] = {5, 5, 5};
  TF_GraphSetTensorShape(graph, x, known, 3, status);
  EXPECT_EQ(ShapeOf(Add("Sum", {x, Integers({-1})})), "{ 5, 4 }");
  TF_GraphSetTensorShape(graph, x, wrong, 3, status);
  EXPECT_THAT(Problem(), HasSubstr("cannot have [5, 5, 5]"));
  TF_GraphGetTensorNumDims(graph, {x.oper, 1}, status);
  EXPECT_THAT(Problem(), HasSubstr("OUT_OF_RANGE"));
}

TEST_F(Building, AConstantCanBeEvaluated) {
  TF_Tensor* value = nullptr;
  EXPECT_TRUE(TF_TryEvaluateConstant(graph, Add("Neg", {Constant(NewFloats({2}))}), &value, status));
  EXPECT_THAT(Take(value), ElementsAre(-2));
  EXPECT_FALSE(TF_TryEvaluateConstant(graph, Add("Neg", {Placeholder({})}), &value, status));
  EXPECT_EQ(Problem(), "");
}

TEST_F(Building, TheHostsOwnNodesUseAnyFileButImportedOnesDoNot) {
  const TF_Output path = Constant(NewText(folder + "/note"));
  TF_Operation* write = Add("WriteFile", {path, Constant(NewText("hello"))}).oper;
  const TF_Output read = Add("ReadFile", {path}, [&](auto* node) { TF_AddControlInput(node, write); });
  EXPECT_EQ(TakeText(Fetch(read)), "hello") << Problem();
  const std::string name = TF_OperationName(read.oper);
  Reimport();
  EXPECT_EQ(Fetch({Op(name.c_str()), 0}), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("PERMISSION_DENIED"));
  EXPECT_EQ(TakeText(Fetch(Add("ReadFile", {Constant(NewText(folder + "/note"))}))), "hello") << Problem();
}

TEST_F(Building, AnIteratorOfTheHostLendsNoFilesToAnImportedDataset) {
  const auto lines = [&](TF_Output dataset) {
    const auto elements = [](auto* node) {
      const TF_DataType type = TF_STRING;
      const int64_t* dims = nullptr;
      const int rank = 0;
      TF_SetAttrTypeList(node, "output_types", &type, 1);
      TF_SetAttrShapeList(node, "output_shapes", &dims, &rank, 1);
    };
    const TF_Output iterator = Add("AnonymousIterator", {}, elements);
    TF_Operation* start = Add("MakeIterator", {dataset, iterator}).oper;
    return Fetch(Add("IteratorGetNext", {iterator}, [&](auto* node) {
      elements(node);
      TF_AddControlInput(node, start);
    }));
  };
  const TF_Output dataset = Add("TextLineDataset", {Constant(NewText("README.md")), Constant(NewText("")),
                                                    Constant(NewTensor<int64_t>(TF_INT64, {}, {0}))});
  EXPECT_EQ(TakeText(lines(dataset)), "# Plateau") << Problem();
  const std::string name = TF_OperationName(dataset.oper);
  Reimport();
  EXPECT_EQ(lines({Op(name.c_str()), 0}), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("PERMISSION_DENIED"));
}

TEST_F(Building, AFunctionIsExportedImportedListedAndCalled) {
  TF_Function* made = NewScaling("triple", 3);
  TF_FunctionSetAttrValueProto(made, "_note", "\x18\x07", 2, status);
  TF_Buffer *proto = TF_NewBuffer(), *note = TF_NewBuffer();
  TF_FunctionToFunctionDef(made, proto, status);
  TF_Function* imported = TF_FunctionImportFunctionDef(proto->data, proto->length, status);
  TF_FunctionGetAttrValueProto(imported, "_note", note, status);
  EXPECT_EQ(std::string(static_cast<const char*>(note->data), note->length), "\x18\x07");
  TF_GraphCopyFunction(graph, imported, nullptr, status);
  TF_GraphCopyFunction(graph, made, nullptr, status);
  EXPECT_EQ(Problem(), "");
  TF_Function* namesake = NewScaling("triple", 4);
  TF_GraphCopyFunction(graph, namesake, nullptr, status);
  EXPECT_THAT(Problem(), HasSubstr("two functions are named 'triple'"));

  TF_Function* listed[2] = {};
  ASSERT_EQ(TF_GraphGetFunctions(graph, listed, 2, status), 1);
  EXPECT_STREQ(TF_FunctionName(listed[0]), "triple");
  const TF_Output direct = Add("triple", {Constant(NewFloats({2}))});
  const TF_Output called = Add("PartitionedCall", {}, [&](auto* node) {
    const TF_DataType result = TF_FLOAT;
    TF_AddInputList(node, &direct, 1);
    TF_SetAttrTypeList(node, "Tout", &result, 1);
    TF_SetAttrFuncName(node, "f", "triple", 6);
  });
  EXPECT_THAT(Take(Fetch(called)), ElementsAre(18)) << Problem();
  for (TF_Function* function : {made, imported, namesake, listed[0]}) TF_DeleteFunction(function);
  for (TF_Buffer* buffer : {proto, note}) TF_DeleteBuffer(buffer);
}

TEST_F(Building, AFunctionNeedsAllThatItsBodyReads) {
  const TF_Output x = Placeholder({}), y = Placeholder({}), sum = Add("AddV2", {x, y});
  EXPECT_EQ(TF_GraphToFunction(graph, "f", 1, 1, &sum.oper, 1, &x, 1, &sum, nullptr, nullptr, nullptr, status),
            nullptr);
  EXPECT_THAT(Problem(), HasSubstr("needs 'Placeholder_1', which is neither in its body nor an argument"));
  EXPECT_EQ(TF_FunctionImportFunctionDef("\x0a\x7f", 2, status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("INVALID_ARGUMENT"));
}

TEST_F(Building, ALoopRunsUntilItsConditionFails) {
  TF_Output start = Placeholder({}), end{};
  const auto scalar = [](float value) { return NewTensor<float>(TF_FLOAT, {}, {value}); };
  TF_WhileParams loop = TF_NewWhile(graph, &start, 1, status);
  loop.cond_output = Add("Less", {loop.cond_inputs[0], Constant(scalar(100), loop.cond_graph)}, {}, loop.cond_graph);
  loop.body_outputs[0] = Add("Square", {loop.body_inputs[0]}, {}, loop.body_graph);
  loop.name = "squares";
  TF_FinishWhile(&loop, status, &end);
  EXPECT_THAT(Take(Fetch(end, start, scalar(2))), ElementsAre(256)) << Problem();

  const TF_WhileParams aborted = TF_NewWhile(graph, &start, 1, status);
  TF_AbortWhile(&aborted);
  TF_WhileParams unfinished = TF_NewWhile(graph, &start, 1, status);
  unfinished.name = "empty";
  TF_FinishWhile(&unfinished, status, &end);
  EXPECT_THAT(Problem(), HasSubstr("cond_output is null"));
}

TEST_F(Building, ATraceListsTheSteps) {
  TF_Output x = Placeholder({1}), y = Add("Erf", {x});
  TF_Tensor *input = NewFloats({0}), *result = nullptr;
  TF_Buffer *config = TF_CreateConfig(0, 1, 1), *trace = TF_CreateRunOptions(1), *metadata = TF_NewBuffer();
  TF_SetConfig(options, config->data, config->length, status);
  session = TF_NewSession(graph, options, status);
  TF_SessionRun(session, trace, &x, &input, 1, &y, &result, 1, nullptr, 0, metadata, status);
  EXPECT_THAT(Take(result), ElementsAre(0));
  const std::string_view bytes(static_cast<const char*>(metadata->data), metadata->length);
  EXPECT_EQ(core::FindBytes(core::FindBytes(core::FindBytes(core::FindBytes(bytes, 1), 1), 2), 1), "Erf_1");
  TF_DeleteTensor(input);
  for (TF_Buffer* buffer : {config, trace, metadata}) TF_DeleteBuffer(buffer);
}

TEST_F(Building, ACheckpointCanBeReadWithoutAGraph) {
  const TF_Output names = Constant(NewText("w")), values = Constant(NewFloats({1, 2, 3}));
  const TF_Output flat = Integers({1});
  const std::vector inputs = {Constant(NewText(folder + "/saved")), Add("Reshape", {names, flat}),
                              Add("Reshape", {Constant(NewText("")), flat})};
  TF_Operation* save = Add("SaveV2", inputs, [&](auto* node) { TF_AddInputList(node, &values, 1); }).oper;
  TF_DeleteTensor(Fetch(Add("Identity", {values}, [&](auto* node) { TF_AddControlInput(node, save); })));
  ASSERT_EQ(Problem(), "");

  TF_CheckpointReader* reader = TF_NewCheckpointReader((folder + "/saved").c_str(), status);
  ASSERT_EQ(TF_CheckpointReaderSize(reader), 1);
  EXPECT_STREQ(TF_CheckpointReaderGetVariable(reader, 0), "w");
  EXPECT_EQ(TF_CheckpointReaderGetVariableNumDims(reader, "w"), 1);
  EXPECT_THAT(Take(TF_CheckpointReaderGetTensor(reader, "w", status)), ElementsAre(1, 2, 3));
  EXPECT_FALSE(TF_CheckpointReaderHasTensor(reader, "v"));
  TF_DeleteCheckpointReader(reader);
  EXPECT_EQ(TF_NewCheckpointReader((folder + "/absent").c_str(), status), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("NOT_FOUND"));
}

}  // namespace
}  // namespace plateau::test
