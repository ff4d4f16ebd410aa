// Eager execution.
#include <thread>

#include "tests/compat/c_api_fixture.h"

namespace plateau::test {
namespace {

using Handle = std::shared_ptr<TFE_TensorHandle>;

class Eager : public CApiFixture {
 protected:
  ~Eager() override { TFE_DeleteContext(context); }

  // Deletes the tensor.
  Handle Wrap(TF_Tensor* tensor) {
    Handle handle(TFE_NewTensorHandle(tensor, status), TFE_DeleteTensorHandle);
    TF_DeleteTensor(tensor);
    return handle;
  }
  TF_Tensor* Resolve(const Handle& handle) { return handle ? TFE_TensorHandleResolve(handle.get(), status) : nullptr; }

  // The first result, or null.
  Handle Call(const char* name, const std::vector<Handle>& inputs, const std::function<void(TFE_Op*)>& attrs = {}) {
    const std::unique_ptr<TFE_Op, void (*)(TFE_Op*)> op(TFE_NewOp(context, name, status), TFE_DeleteOp);
    if (!op) return nullptr;
    for (const Handle& input : inputs) {
      TFE_OpAddInput(op.get(), input.get(), status);
      if (TF_GetCode(status) != TF_OK) return nullptr;
    }
    if (attrs) attrs(op.get());
    TFE_TensorHandle* result = nullptr;
    int count = 1;
    TFE_Execute(op.get(), &result, &count, status);
    return result != nullptr ? Handle(result, TFE_DeleteTensorHandle) : nullptr;
  }

  Handle NewVariable(std::string_view name) {
    return Call("VarHandleOp", {}, [&](TFE_Op* op) {
      TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
      TFE_OpSetAttrShape(op, "shape", nullptr, -1, status);
      TFE_OpSetAttrString(op, "shared_name", name.data(), name.size());
    });
  }
  Handle Read(const Handle& variable) {
    return Call("ReadVariableOp", {variable}, [](TFE_Op* op) { TFE_OpSetAttrType(op, "dtype", TF_FLOAT); });
  }

  TFE_Context* context = TFE_NewContext(nullptr, status);
};

TEST_F(Eager, AnOpLeavesItsInputsAlone) {
  const Handle x = Wrap(NewFloats({1, -2}));
  const Handle y = Call("Relu", {x});
  EXPECT_THAT(Take(Resolve(Call("Mul", {y, Call("Neg", {x})}))), ElementsAre(-1, 0)) << Problem();
  EXPECT_THAT(Take(Resolve(x)), ElementsAre(1, -2));
  EXPECT_THAT(Take(Resolve(y)), ElementsAre(1, 0));
  EXPECT_EQ(TFE_TensorHandleDim(y.get(), 0, status), 2);
}

TEST_F(Eager, AListComesWholeOrOneByOne) {
  const Handle x = Wrap(NewFloats({1})), axis = Wrap(NewTensor<int32_t>(TF_INT32, {}, {0}));
  EXPECT_THAT(Take(Resolve(Call("ConcatV2", {x, x, x, axis}))), ElementsAre(1, 1, 1)) << Problem();

  TFE_Op* op = TFE_NewOp(context, "IdentityN", status);
  TFE_TensorHandle *list[] = {x.get(), axis.get()}, *results[3] = {};
  TFE_OpAddInputList(op, list, 2, status);
  EXPECT_EQ(TFE_OpGetInputLength(op, "input", status), 2);
  int count = 1;
  TFE_Execute(op, results, &count, status);
  EXPECT_THAT(Problem(), HasSubstr("gives 2 results, but there is room for 1"));
  TFE_OpAddInputList(op, list, 2, status);
  TFE_Execute(op, results, &(count = 3), status);
  ASSERT_EQ(count, 2);
  EXPECT_EQ(TFE_TensorHandleDataType(results[1]), TF_INT32);
  EXPECT_EQ(TFE_OpGetOutputLength(op, "output", status), 2);
  unsigned char is_list = 0;
  EXPECT_EQ(TFE_OpGetAttrType(op, "T", &is_list, status), TF_ATTR_TYPE);
  EXPECT_EQ(is_list, 1);
  for (TFE_TensorHandle* result : results) TFE_DeleteTensorHandle(result);
  TFE_DeleteOp(op);
}

TEST_F(Eager, TheInputsDecideTheirTypesWhateverABindingSets) {
  const Handle dims = Wrap(NewTensor<int64_t>(TF_INT64, {1}, {2})), value = Wrap(NewTensor<float>(TF_FLOAT, {}, {7}));
  const Handle filled = Call("Fill", {dims, value}, [](TFE_Op* op) { TFE_OpSetAttrType(op, "index_type", TF_INT32); });
  EXPECT_THAT(Take(Resolve(filled)), ElementsAre(7, 7)) << Problem();
}

TEST_F(Eager, AHandleSharesTheCallersMemoryUntilBothAreDeleted) {
  alignas(64) float memory[] = {1};
  int frees = 0;
  const int64_t one = 1;
  const auto count = [](void*, size_t, void* counter) { ++*static_cast<int*>(counter); };
  Handle handle = Wrap(TF_NewTensor(TF_FLOAT, &one, 1, memory, sizeof(memory), count, &frees));
  memory[0] = 2;
  const Handle same = Call("Identity", {handle});
  EXPECT_EQ(frees, 0);
  handle.reset();
  EXPECT_EQ(frees, 1);
  memory[0] = 3;
  EXPECT_THAT(Take(Resolve(same)), ElementsAre(2));
}

TEST_F(Eager, MistakesAreNamed) {
  const Handle two = Wrap(NewFloats({1, 2})), three = Wrap(NewFloats({1, 2, 3}));
  const auto problem = [&](const char* op, const std::vector<Handle>& inputs) {
    return Call(op, inputs) ? "ran" : Problem();
  };
  EXPECT_THAT(problem("AddV2", {two, three}), HasSubstr("INVALID_ARGUMENT: AddV2"));
  EXPECT_THAT(problem("AddV2", {two}), HasSubstr("the input 'y' is missing"));
  EXPECT_THAT(problem("AddV2", {two, Wrap(NewText("a"))}), HasSubstr("expected float32, got string"));
  EXPECT_THAT(problem("AddV2", {two, nullptr}), HasSubstr("an input is null"));
  EXPECT_THAT(problem("Sine", {two}), HasSubstr("NOT_FOUND"));
  EXPECT_THAT(problem("Assign", {two, two}), HasSubstr("runs only in a graph"));
  EXPECT_THAT(problem("Cast", {two}), HasSubstr("DstT"));
}

TEST_F(Eager, AVariableLastsBetweenCallsAndAReadKeepsItsValue) {
  Call("AssignVariableOp", {NewVariable("v"), Wrap(NewFloats({1}))});
  const Handle before = Read(NewVariable("v"));
  Call("AssignAddVariableOp", {NewVariable("v"), before});
  EXPECT_THAT(Take(Resolve(Read(NewVariable("v")))), ElementsAre(2)) << Problem();
  EXPECT_THAT(Take(Resolve(before)), ElementsAre(1));

  const char* anonymous = "cd2c89b7-88b7-44c8-ad83-06c2a9158347";
  Call("AssignVariableOp", {NewVariable(anonymous), before});
  EXPECT_EQ(Read(NewVariable(anonymous)), nullptr);

  const Handle orphan = NewVariable("v");
  TFE_DeleteContext(std::exchange(context, TFE_NewContext(nullptr, status)));
  EXPECT_EQ(Read(orphan), nullptr);
  EXPECT_THAT(Problem(), HasSubstr("belongs to another context"));
}

TEST_F(Eager, AFunctionCanBeReplacedByAnotherOfItsName) {
  for (const float factor : {2, 3}) {
    TF_Function* function = NewScaling("scale", factor);
    TFE_ContextAddFunction(context, function, status);
    TF_DeleteFunction(function);
    EXPECT_THAT(Take(Resolve(Call("scale", {Wrap(NewFloats({5}))}))), ElementsAre(5 * factor)) << Problem();
    TFE_ContextRemoveFunction(context, "scale", status);
    EXPECT_FALSE(TFE_ContextHasFunction(context, "scale"));
  }
}

TEST_F(Eager, AFunctionRunsItsEffectsAndStaysUntilItIsRemovedAsOftenAsItWasAdded) {
  const TF_Output variable = Add("Placeholder", {}, [](auto* node) { TF_SetAttrType(node, "dtype", TF_RESOURCE); });
  Add("AssignVariableOp", {variable, Constant(NewFloats({9}))});
  TF_Function* function =
      TF_GraphToFunction(graph, "set", 0, -1, nullptr, 1, &variable, 0, nullptr, nullptr, nullptr, nullptr, status);
  for (int i = 0; i < 2; ++i) TFE_ContextAddFunction(context, function, status);
  TF_DeleteFunction(function);
  TFE_ContextRemoveFunction(context, "set", status);
  Call("set", {NewVariable("v")});
  EXPECT_THAT(Take(Resolve(Read(NewVariable("v")))), ElementsAre(9)) << Problem();
}

TEST_F(Eager, ASeededStreamGoesOnUntilTheCachesAreCleared) {
  const Handle shape = Wrap(NewTensor<int32_t>(TF_INT32, {1}, {1}));
  const auto draw = [&](int seed) {
    return Take(Resolve(Call("RandomUniform", {shape}, [&](TFE_Op* op) {
      TFE_OpSetAttrType(op, "dtype", TF_FLOAT);
      TFE_OpSetAttrInt(op, "seed", seed);
    })));
  };
  const std::vector<float> first = draw(1);
  for (int seed = 2; seed < 10'000; ++seed) {
    if (draw(seed); seed % 2000 == 0) {
      EXPECT_NE(draw(1), first);
    }
  }
  TFE_ContextClearCaches(context);
  EXPECT_EQ(draw(1), first);
}

TEST_F(Eager, TheHostReadsAnyFile) {
  EXPECT_THAT(TakeText(Resolve(Call("ReadFile", {Wrap(NewText("LICENSE"))}))), HasSubstr("License")) << Problem();
}

TEST_F(Eager, NothingAccumulatesForAnAttributeAShapeOrAThread) {
  const auto held_after = [&](int first, int calls) {
    for (int i = first; i < first + calls; i += 64) {
      std::jthread([&] {
        for (int j = i; j < i + 64; ++j) {
          const auto slope = [&](TFE_Op* op) { TFE_OpSetAttrFloat(op, "alpha", static_cast<float>(j)); };
          ASSERT_EQ(Take(Resolve(Call("LeakyRelu", {Wrap(NewFloats(std::vector<float>(1 + j % 700, -1)))}, slope)))[0],
                    -j);
        }
      });
    }
    plateau_set_memory_limit(1);
    plateau_set_memory_limit(0);
    return ReadMemoryReport().process.bytes;
  };
  const size_t early = held_after(0, 1024);
  EXPECT_EQ(held_after(1024, 4096), early);
}

TEST_F(Eager, AListenerGetsWhatIsPrinted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto print = [&] {
    TF_RegisterLogListener([](const char* text) { std::fprintf(stderr, "heard <%s>", text); });
    Call("PrintV2", {Wrap(NewText("hello"))});
    std::_Exit(0);
  };
  EXPECT_EXIT(print(), testing::ExitedWithCode(0), "heard <hello>");
}

}  // namespace
}  // namespace plateau::test
