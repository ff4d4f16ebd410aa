// What the oracle cannot show of the numeric ops: forms that TensorFlow's CPU kernels lack, threads, and absurd sizes.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "graph/attr.h"
#include "ops/file_access.h"
#include "ops/registry.h"
#include "resource/container.h"
#include "resource/packed_matrix.h"
#include "tests/support/throws.h"

namespace plateau::core {
namespace {

using Ints = std::vector<int64_t>;
using Attributes = std::vector<AttrMap::Entry>;
using namespace std::string_literals;

constexpr int64_t kHuge = int64_t{1} << 40;

class NumericOps : public testing::Test {
 protected:
  ~NumericOps() override { EXPECT_EQ(account_.budget->used(), 0); }

  // Small integers, whose sums are exact in any order.
  Tensor Floats(const Shape& shape) {
    Tensor tensor = Tensor::Allocate(account_, DType::kFloat32, shape);
    for (float& value : tensor.MutableValues<float>()) value = static_cast<float>(random_() % 9) - 4;
    return tensor;
  }

  template <class T>
  Tensor Literal(const Shape& shape, const std::vector<T>& values) {
    Tensor tensor = Tensor::Allocate(account_, kDTypeOf<T>, shape);
    std::ranges::copy(values, tensor.MutableValues<T>().begin());
    return tensor;
  }

  // The first output of an op on float32.
  Tensor Compute(std::string_view name, std::vector<Tensor> inputs, const Attributes& attributes = {}, int threads = 1,
                 Deadline deadline = {}) {
    const Op& op = *FindOp(name);
    AttrMap attrs;
    if (op.parsed.Declares("T")) attrs.Set("T", DType::kFloat32);
    for (const auto& [key, value] : attributes) attrs.Set(key, value);
    Workspace workspace(account_.budget);
    ResourceContainer resources;
    const FileAccess files;
    const DeadlineScope scope(deadline);
    core::Run run{workspace, resources, files, threads};
    std::vector<Tensor> outputs(op.parsed.OutputTypes(attrs).size());
    MakeKernel(op, attrs, "op").Call(run, inputs, outputs);
    return outputs[0];
  }

  Tensor ToChannelsFirst(const Tensor& images) {
    const int64_t channels = images.dim(3), pixels = images.dim(1) * images.dim(2);
    Tensor moved = Floats({images.dim(0), channels, images.dim(1), images.dim(2)});
    for (int64_t i = 0; i < images.size(); ++i) {
      const int64_t image = i / channels / pixels, pixel = i / channels % pixels;
      moved.MutableValues<float>()[(image * channels + i % channels) * pixels + pixel] = images.Values<float>()[i];
    }
    return moved;
  }

  static bool Same(const Tensor& a, const Tensor& b) {
    return a.shape() == b.shape() && std::ranges::equal(a.Values<float>(), b.Values<float>());
  }

  const Account account_{Budget::ForModel("numeric", 1 << 28)};
  std::minstd_rand random_;
};

TEST_F(NumericOps, ChannelsFirstGivesTheSameImages) {
  const Attributes last = {
      {"strides", Ints{1, 2, 1, 1}}, {"padding", "EXPLICIT"s}, {"explicit_paddings", Ints{0, 0, 1, 0, 1, 1, 0, 0}}};
  const Attributes first = {{"strides", Ints{1, 1, 2, 1}},
                            {"padding", "EXPLICIT"s},
                            {"explicit_paddings", Ints{0, 0, 0, 0, 1, 0, 1, 1}},
                            {"data_format", "NCHW"s}};
  const Tensor x = Floats({2, 5, 19, 3}), moved = ToChannelsFirst(x), filter = Floats({2, 3, 3, 2});
  for (const std::string_view op : {"Conv2D", "DepthwiseConv2dNative"}) {
    SCOPED_TRACE(op);
    const Tensor y = Compute(op, {x, filter}, last);
    EXPECT_TRUE(Same(Compute(op, {moved, filter}, first), ToChannelsFirst(y)));
    const std::string transposed = std::string(op) + "BackpropInput";
    EXPECT_TRUE(Same(Compute(transposed, {Literal<int32_t>({4}, {2, 3, 5, 19}), filter, ToChannelsFirst(y)}, first),
                     ToChannelsFirst(Compute(transposed, {Literal<int32_t>({4}, {2, 5, 19, 3}), filter, y}, last))));
  }
  for (const std::string_view op : {"MaxPool", "AvgPool"}) {
    const Tensor y =
        Compute(op, {x}, {{"ksize", Ints{1, 3, 2, 1}}, {"strides", Ints{1, 2, 1, 1}}, {"padding", "SAME"s}});
    EXPECT_TRUE(Same(Compute(op, {moved},
                             {{"ksize", Ints{1, 1, 3, 2}},
                              {"strides", Ints{1, 1, 2, 1}},
                              {"padding", "SAME"s},
                              {"data_format", "NCHW"s}}),
                     ToChannelsFirst(y)))
        << op;
  }
}

// <conv(x), y> = <x, transposed(y)> defines the transposed convolution, for groups and dilations too.
TEST_F(NumericOps, TransposedConvolutionIsTheAdjoint) {
  const Attributes attrs = {{"strides", Ints{1, 1, 2, 1}}, {"dilations", Ints{1, 2, 3, 1}}, {"padding", "SAME"s}};
  const Tensor x = Floats({2, 6, 9, 4}), filter = Floats({3, 2, 2, 6});
  const Tensor forward = Compute("Conv2D", {x, filter}, attrs), y = Floats(forward.shape());
  const Tensor backward = Compute("Conv2DBackpropInput", {Literal<int32_t>({4}, {2, 6, 9, 4}), filter, y}, attrs);
  const auto dot = [](const Tensor& a, const Tensor& b) {
    return std::inner_product(a.Values<float>().begin(), a.Values<float>().end(), b.Values<float>().begin(), 0.0);
  };
  EXPECT_EQ(dot(forward, y), dot(x, backward));
}

struct Call {
  std::string_view op;
  std::vector<Tensor> inputs;
  Attributes attrs;
};

TEST_F(NumericOps, ThreadsDoNotChangeAnswers) {
  const Attributes window = {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"s}};
  const Call calls[] = {
      {"Sub", {Floats({37, 1, 301}), Floats({59, 301})}},
      {"Max", {Floats({37, 59, 301}), Literal<int32_t>({2}, {0, 2})}},
      {"Softmax", {Floats({370, 301})}},
      {"TopKV2", {Floats({370, 301}), Literal<int32_t>({}, {7})}},
      {"MatMul", {Floats({1, 1500}), Floats({1500, 1100})}},
      {"MatMul", {Floats({401, 90}), Floats({90, 333})}},
      {"BatchMatMulV2", {Floats({5, 7, 40, 61}), Floats({7, 40, 61})}, {{"adj_y", true}}},
      {"Conv2D", {Floats({2, 23, 23, 9}), Floats({3, 3, 9, 70})}, window},
      {"Conv2D", {Floats({1, 7, 7, 64}), Floats({3, 3, 64, 200})}, window},
      {"DepthwiseConv2dNative", {Floats({2, 47, 47, 40}), Floats({3, 3, 40, 1})}, window},
  };
  for (const Call& call : calls) {
    EXPECT_TRUE(Same(Compute(call.op, call.inputs, call.attrs, 5), Compute(call.op, call.inputs, call.attrs)))
        << call.op;
  }
}

TEST_F(NumericOps, EmptyTensorsMayHaveHugeDimensions) {
  const Attributes window = {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"s}};
  const Tensor empty = Floats({kHuge, 0}), images = Floats({kHuge, 2, 0, 1}), axis = Literal<int32_t>({}, {0});
  const Call calls[] = {
      {"Mul", {empty, Floats({1})}},
      {"Sum", {empty, axis}},
      {"Cumsum", {empty, axis}},
      {"Softmax", {empty}},
      {"TopKV2", {empty, axis}},
      {"MatMul", {empty, Floats({0, 0})}},
      {"BatchMatMulV2", {images, Floats({1, 3})}},
      {"Einsum", {empty, empty}, {{"N", int64_t{2}}, {"equation", "ab,ab->b"s}}},
      {"Conv2D", {images, Floats({2, 2, 1, 3})}, window},
      {"LRN", {images}},
  };
  for (const Call& call : calls) EXPECT_EQ(Compute(call.op, call.inputs, call.attrs).size(), 0) << call.op;
}

TEST_F(NumericOps, AbsurdSizesAreErrors) {
  const Tensor x = Floats({1, 2, 2, 1});
  const auto padded = [&](int64_t amount) {
    Compute("Conv2D", {x, Floats({1, 1, 1, 1})},
            {{"strides", Ints{1, 1, 1, 1}},
             {"padding", "EXPLICIT"s},
             {"explicit_paddings", Ints{0, 0, amount, 0, amount, 0, 0, 0}}});
  };
  EXPECT_TRUE(test::Throws(Code::kResourceExhausted, "", [&] { padded(1 << 20); }));
  EXPECT_TRUE(test::Throws(Code::kInvalidArgument, "explicit_paddings", [&] { padded(INT64_MAX); }));
  EXPECT_TRUE(test::Throws(Code::kInvalidArgument, "strides", [&] {
    Compute("AvgPool", {x}, {{"ksize", Ints{1, 1, 1, 1}}, {"strides", Ints{1, 0, 1, 1}}, {"padding", "SAME"s}});
  }));
  const Tensor widest =
      Compute("MaxPool", {x},
              {{"ksize", Ints{1, INT32_MAX, INT32_MAX, 1}}, {"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"s}});
  EXPECT_EQ(widest.Values<float>()[3], std::ranges::max(x.Values<float>()));
}

TEST_F(NumericOps, DividingTheLowestIntegerByMinusOneWraps) {
  const std::vector<Tensor> inputs = {Literal<int32_t>({}, {INT32_MIN}), Literal<int32_t>({}, {-1})};
  EXPECT_EQ(Compute("FloorDiv", inputs, {{"T", DType::kInt32}}).Values<int32_t>()[0], INT32_MIN);
  EXPECT_EQ(Compute("FloorMod", inputs, {{"T", DType::kInt32}}).Values<int32_t>()[0], 0);
}

TEST_F(NumericOps, SlowKernelsNoticeCancellation) {
  const std::atomic<bool> cancelled = true;
  const Call calls[] = {
      {"MatMul", {Floats({300, 300}), Floats({300, 300})}},
      {"Conv2D", {Floats({1, 9, 9, 2}), Floats({3, 3, 2, 2})}, {{"strides", Ints{1, 1, 1, 1}}, {"padding", "SAME"s}}},
      {"LRN", {Floats({1, 1, 1, 5000})}, {{"depth_radius", int64_t{5000}}}},
  };
  for (const Call& call : calls) {
    EXPECT_TRUE(test::Throws(Code::kCancelled, "", [&] {
      Compute(call.op, call.inputs, call.attrs, 1, Deadline(0, &cancelled));
    })) << call.op;
  }
}

TEST_F(NumericOps, PackedWeightsUnpackToTheirSource) {
  for (const Shape& shape :
       {Shape{70, 3}, Shape{3, 70}, Shape{33, 18}, Shape{0, 7}, Shape{kHuge, 0}, Shape{2, 3, 4, 17}}) {
    const Tensor source = Floats(shape);
    for (const Packing packing :
         {Packing::kLastAxis, shape.rank() == 2 ? Packing::kTransposed : Packing::kLastTwoAxes}) {
      EXPECT_TRUE(Same(PackedMatrix(account_, source, packing).Unpack(account_), source)) << shape.ToString();
    }
  }
  EXPECT_TRUE(test::Throws(Code::kInvalidArgument, "matrix",
                           [&] { const PackedMatrix packed(account_, Floats({4}), Packing::kLastAxis); }));
}

}  // namespace
}  // namespace plateau::core
