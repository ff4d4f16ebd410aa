// Fused convolutions against the unoptimised program, on the shapes that choose between their paths.
#include <gmock/gmock.h>

#include "tests/compile/same_outcome.h"
#include "tests/simd/each_target.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Shape;
using core::simd::SmallIntegers;

// A 3x3 convolution of x, with a bias, the residual r and an activation.
GraphText ConvolutionBlock(int64_t channels, int64_t outputs, std::string_view padding, const char* activation) {
  GraphText g;
  const std::string filter = g.Constant("w", {3, 3, channels, outputs}, SmallIntegers(9 * channels * outputs, 1));
  g.FloatOp("sums", "Conv2D", {g.Placeholder("x"), filter},
            Attr("strides", "list { i: [1, 1, 1, 1] }") + Attr("padding", padding));
  g.FloatOp("biased", "BiasAdd", {"sums", g.Constant("b", {outputs}, SmallIntegers(outputs, 2))});
  g.FloatOp("y", activation, {g.FloatOp("joined", "AddV2", {"biased", g.Placeholder("r")})});
  return g;
}

// Sums of small integers and their quarters are exact, so Winograd's method must match to the last bit.
TEST(Winograd, MatchesTheDirectConvolution) {
  const GraphText same = ConvolutionBlock(70, 81, "s: 'SAME'", "Relu");
  const GraphText valid = ConvolutionBlock(33, 32, "s: 'VALID'", "LeakyRelu");
  core::simd::OnEachTarget([&] {
    EXPECT_TRUE(ExpectSame(same, {{"x", Integers({1, 7, 8, 70}, 3)}, {"r", Integers({1, 7, 8, 81}, 4)}}, "y", 0));
    EXPECT_TRUE(ExpectSame(valid, {{"x", Integers({3, 12, 11, 33}, 5)}, {"r", Integers({}, 6)}}, "y", 0));
  });
}

TEST(Winograd, KeepsInfinitiesApartFromNaN) {
  core::Tensor x = Integers({1, 8, 8, 32}, 7);
  x.MutableValues<float>()[27 * 32] = core::simd::kInf;
  EXPECT_TRUE(ExpectSame(ConvolutionBlock(32, 32, "s: 'SAME'", "Relu"), {{"x", x}, {"r", Integers({}, 8)}}, "y", 0));
}

TEST(Swish, JoinsTheEpilogueOnlyWithAFactorOfOne) {
  for (const float factor : {1.0F, 2.0F}) {
    GraphText g = ConvolutionBlock(3, 5, "s: 'SAME'", "Identity");
    g.FloatOp("scaled", "Mul", {g.Constant("beta", {}, {factor}), "y"});
    g.FloatOp("swish", "Mul", {"y", g.FloatOp("gate", "Sigmoid", {"scaled"})});
    const GraphSession::Feeds feeds = {{"x", Integers({1, 4, 4, 3}, 1)}, {"r", Integers({}, 2)}};
    EXPECT_EQ(GraphSession(g).Steps(feeds, {"swish"}).size(), factor == 1 ? 1 : 2);
    EXPECT_TRUE(ExpectSame(g, feeds, "swish", 1e-6F));
  }
}

// A depthwise convolution of x between two others, either of which may be absent, and then a sum with r.
class RandomChain : Dice {
 public:
  explicit RandomChain(uint32_t seed) : Dice(seed) {
    const int64_t inner = OneOf({32, 48, 53}), outputs = OneOf({3, 16, 24});
    const bool expands = Below(4) > 0;
    input_ = {OneOf({1, 1, 2, 3}), OneOf({40, 57, 83}), OneOf({23, 42, 59}), expands ? OneOf({3, 8}) : inner};
    last_ = text_.Placeholder("x");
    if (expands) Append("Conv2D", {OneOf({1, 1, 3}), OneOf({1, 1, 1, 3}), input_[3], inner}, OneOf({1, 1, 1, 2}));
    Append("DepthwiseConv2dNative", {OneOf({1, 3, 3, 5}), OneOf({2, 3, 3, 5, 7}), inner, 1}, OneOf({1, 1, 2}));
    if (!expands || Below(4) > 0) Append("Conv2D", {1, OneOf({1, 1, 1, 1, 2}), inner, outputs}, 1);
    text_.FloatOp("y", "AddV2", {last_, text_.Placeholder("r")});
  }

  const GraphText& text() const { return text_; }

  GraphSession::Feeds Feeds() {
    const core::Tensor x = Integers(input_, Seed());
    const Shape output = GraphSession(text_).Run({{"x", x}}, {last_})[0].shape();
    return {{"x", x}, {"r", Integers(OneOf<Shape>({output, output, output, {}, {output[2], 1}}), Seed())}};
  }

  // Whether a run holds less than the largest inner image and the result together, as it does only in a chain.
  bool IsChained(const GraphSession::Feeds& feeds) const {
    const std::vector<core::Tensor> images = GraphSession(text_).Run(feeds, {"layer0", "y"});
    GraphSession session(text_, {.max_threads = 1});
    session.Run(feeds, {"y"});
    return session.session().budget()->usage(core::Use::kWorkspaces).peak_bytes <
           images[0].byte_size() + images[1].byte_size();
  }

 private:
  void Append(std::string_view op, const Shape& filter, int stride) {
    const std::string name = "layer" + std::to_string(count_++);
    std::string attrs = Attr("strides", fmt::format("list {{ i: [1, {0}, {0}, 1] }}", stride));
    const std::string_view padding = filter[0] * filter[1] == 1 ? "SAME" : OneOf({"SAME", "VALID", "EXPLICIT"});
    attrs += Attr("padding", fmt::format("s: '{}'", padding));
    if (padding == "EXPLICIT") {
      attrs += Attr("explicit_paddings",
                    fmt::format("list {{ i: [0, 0, {}, {}, {}, {}, 0, 0] }}", Below(7), Below(7), Below(5), Below(5)));
    }
    if (stride == 1 && Below(4) == 0) attrs += Attr("dilations", "list { i: [1, 2, 1, 1] }");
    const int64_t channels = filter[3] == 1 ? filter[2] : filter[3];
    text_.FloatOp(name, op, {last_, text_.Constant(name + "/w", filter, SmallIntegers(filter.size(), Seed()))}, attrs);
    last_ = text_.FloatOp(name + "/biased", "BiasAdd",
                          {name, text_.Constant(name + "/b", {channels}, SmallIntegers(channels, Seed()))});
    if (Below(3) == 0) last_ = text_.FloatOp(name + "/scaled", "Mul", {last_, text_.Constant(name + "/s", {}, {-0.5})});
    if (Below(2) == 0) last_ = text_.FloatOp(name + "/active", "Relu", {last_});
  }

  GraphText text_;
  Shape input_;
  std::string last_;
  int count_ = 0;
};

TEST(ConvolutionChains, GiveTheResultsOfTheirOps) {
  const int count = IsLongRun() ? 1000 : 60;
  int chained = 0;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomChain chain(seed);
    const GraphSession::Feeds feeds = chain.Feeds();
    EXPECT_TRUE(ExpectSame(chain.text(), feeds, "y", 0));
    chained += chain.IsChained(feeds);
  }
  EXPECT_GT(chained, count / 3);
}

GraphText ExpandingBlock() {
  GraphText g;
  const std::string window = Attr("strides", "list { i: [1, 1, 1, 1] }") + Attr("padding", "s: 'SAME'");
  g.FloatOp("expand", "Conv2D", {g.Placeholder("x"), g.Constant("a", {1, 1, 2, 64}, {1})}, window);
  g.FloatOp("mix", "DepthwiseConv2dNative", {"expand", g.Constant("b", {3, 3, 64, 1}, {1})}, window);
  g.FloatOp("y", "Conv2D", {"mix", g.Constant("c", {1, 1, 64, 2}, {1})}, window);
  return g;
}

TEST(ConvolutionChains, NeverHoldTheInnerImages) {
  const Shape input{1, 400, 100, 2};
  const size_t inner_bytes = input.size() / 2 * 64 * sizeof(float);
  GraphSession session(ExpandingBlock(), {.max_threads = 2});
  EXPECT_EQ(session.Fetch({{"x", FloatTensor(input, {1})}}, "y")[2 * 101], 2 * 9 * 64);
  EXPECT_LT(session.session().budget()->usage(core::Use::kWorkspaces).peak_bytes, inner_bytes / 8);
}

TEST(ConvolutionChains, BlameTheNodeThatDoesNotFit) {
  GraphSession session(ExpandingBlock());
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'expand'", [&] {
    session.Fetch({{"x", FloatTensor({1, 64, 64, 3}, {1})}}, "y");
  }));
}

}  // namespace
}  // namespace plateau::test
