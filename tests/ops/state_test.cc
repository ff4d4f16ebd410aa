// What the oracle cannot show of lists, arrays, printing and random numbers: memory, limits and threads.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <limits>
#include <thread>

#include "graph/attr.h"
#include "ops/control/tensor_list.h"
#include "ops/file_access.h"
#include "ops/random/samplers.h"
#include "ops/registry.h"
#include "resource/container.h"
#include "resource/variable.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using Attributes = std::vector<AttrMap::Entry>;

class StateOps : public testing::Test {
 protected:
  ~StateOps() override { EXPECT_EQ(account_.budget->used(), 0); }

  template <class T>
  Tensor Literal(const Shape& shape, const std::vector<T>& values) const {
    Tensor tensor = Tensor::Allocate(account_, kDTypeOf<T>, shape);
    std::ranges::copy(values, tensor.MutableValues<T>().begin());
    return tensor;
  }
  Tensor Int(int32_t value) const { return Literal<int32_t>({}, {value}); }

  // The first output of an op, which may take over the inputs that are moved in.
  template <class... Inputs>
  Tensor Compute(std::string_view name, const Attributes& attributes, Inputs... given) {
    const Op& op = *FindOp(name);
    AttrMap attrs;
    for (const auto& [key, value] : attributes) attrs.Set(key, value);
    Workspace workspace(account_.budget);
    ResourceContainer resources;
    core::Run run{workspace, resources, files_, threads_};
    Tensor inputs[] = {std::move(given)...};
    std::vector<Tensor> outputs(op.parsed.OutputTypes(attrs).size());
    MakeKernel(op, attrs, "op").Call(run, inputs, outputs);
    return outputs.empty() ? Tensor() : outputs[0];
  }

  Tensor NewList(DType dtype, int32_t size) {
    return Compute("TensorListReserve", {{"element_dtype", dtype}, {"shape_type", DType::kInt32}}, Int(-1), Int(size));
  }
  Tensor SetFirst(Tensor list, Tensor item) {
    const Attributes attributes = {{"element_dtype", item.dtype()}};
    return Compute("TensorListSetItem", attributes, std::move(list), Int(0), std::move(item));
  }

  const Account account_{Budget::ForModel("state"), Use::kCallerTensors};
  FileAccess files_;
  int threads_ = 1;
};

TEST_F(StateOps, AListIsCopiedOnlyWhenItIsShared) {
  Tensor list = NewList(DType::kInt32, 1);
  const TensorList* original = &list.As<TensorList>();
  list = SetFirst(std::move(list), Int(1));
  EXPECT_EQ(&list.As<TensorList>(), original);

  const Tensor copy = SetFirst(list, Int(2));
  EXPECT_EQ(list.As<TensorList>().at(0).Values<int32_t>()[0], 1);
  EXPECT_EQ(copy.As<TensorList>().at(0).Values<int32_t>()[0], 2);
}

TEST_F(StateOps, AListIsCharged) {
  account_.budget->set_limit(1 << 20);
  EXPECT_TRUE(test::Throws(Code::kResourceExhausted, "", [&] { NewList(DType::kInt32, 1 << 20); }));
}

TEST_F(StateOps, ListsCannotNestWithoutEnd) {
  EXPECT_TRUE(test::Throws(Code::kResourceExhausted, "nested", [&] {
    Tensor list = NewList(DType::kVariant, 1);
    for (int depth = 0; depth < 1000; ++depth) list = SetFirst(list, list);
  }));
}

TEST_F(StateOps, AStackCannotHoldItself) {
  const Tensor stack = Compute("StackV2", {{"elem_type", DType::kResource}}, Int(-1));
  EXPECT_TRUE(test::Throws(Code::kUnimplemented, "cannot be stored", [&] {
    Compute("StackPushV2", {{"T", DType::kResource}}, stack, stack);
  }));
}

TEST_F(StateOps, PrintingToAFileNeedsPermission) {
  const WorkingFolder folder;
  Tensor text = Tensor::Allocate(account_, DType::kString, {});
  text.SetString(0, "line");
  const auto print = [&] { Compute("PrintV2", {{"output_stream", "file://" + folder.path() + "/log"}}, text); };
  EXPECT_TRUE(test::Throws(Code::kPermissionDenied, "", print));

  files_.AllowReadingAndWriting(folder.path());
  print();
  print();
  std::string printed;
  std::getline(std::ifstream("log"), printed, '\0');
  EXPECT_EQ(printed, "line\nline\n");
}

TEST_F(StateOps, ThreadsDoNotChangeRandomNumbers) {
  for (const char* op : {"StatelessRandomUniform", "StatelessRandomNormal", "StatelessTruncatedNormal"}) {
    const auto draw = [&](int threads) {
      threads_ = threads;
      return Compute(op, {}, Literal<int32_t>({1}, {100'001}), Literal<int64_t>({2}, {1, 2}));
    };
    const Tensor alone = draw(1), shared = draw(4);
    EXPECT_TRUE(std::ranges::equal(alone.Values<float>(), shared.Values<float>())) << op;
  }
}

TEST_F(StateOps, VariablesAreUpdatedTogetherInAnyOrder) {
  constexpr int kUpdates = 5000;
  Variable a(account_.budget, "a", DType::kInt32), b(account_.budget, "b", DType::kInt32);
  a.Assign(Int(0));
  b.Assign(Int(0));
  const auto count = [](Variable* first, Variable* second) {
    for (int i = 0; i < kUpdates; ++i) {
      Variable::UpdateTogether(std::array{first, second}, [](std::span<Tensor* const> values) {
        values[0]->MutableValues<int32_t>()[0] = ++values[1]->MutableValues<int32_t>()[0];
      });
    }
  };
  std::thread other(count, &a, &b);
  count(&b, &a);
  other.join();
  EXPECT_EQ(a.Read().Values<int32_t>()[0], 2 * kUpdates);
  EXPECT_TRUE(test::Throws(Code::kInvalidArgument, "twice", [&] { count(&a, &a); }));
}

TEST(Samplers, EndWhereTensorFlowsWouldNot) {
  constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
  EXPECT_TRUE(std::isnan(SampleGamma(kNaN, {})));
  EXPECT_TRUE(std::isnan(SampleGamma(-1, {})));
  EXPECT_TRUE(std::isnan(SamplePoisson(kNaN, 100, {})));
  EXPECT_EQ(SamplePoisson(1e9, 100, {}), 100);
  EXPECT_TRUE(std::isnan(SampleSmallBinomial(kNaN, 0.5, {})));
}

}  // namespace
}  // namespace plateau::core
