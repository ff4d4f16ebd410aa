// Fused convolutions against the unoptimised program, on the shapes that choose between their paths.
#include <gmock/gmock.h>

#include "tests/compile/same_outcome.h"
#include "tests/simd/each_target.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Shape;
using core::simd::SmallIntegers;

// A convolution of x, with a bias, the residual r and an activation.
GraphText ConvolutionBlock(const Shape& shape, std::string_view padding, const char* activation) {
  GraphText g;
  const int64_t outputs = shape.last();
  std::vector<float> weights = SmallIntegers(shape.size(), 1);
  for (float& weight : weights) weight = (weight + 0.5F) / 256;
  const std::string filter = g.Constant("w", shape, weights);
  g.FloatOp("sums", "Conv2D", {g.Placeholder("x"), filter},
            Attr("strides", "list { i: [1, 1, 1, 1] }") + Attr("padding", padding));
  g.FloatOp("biased", "BiasAdd", {"sums", g.Constant("b", {outputs}, SmallIntegers(outputs, 2))});
  g.FloatOp("y", activation, {g.FloatOp("joined", "AddV2", {"biased", g.Placeholder("r")})});
  return g;
}

// A tenth of what an answer may differ from TensorFlow's.
constexpr float kWinogradTolerance = 1e-5F;

TEST(Winograd, MatchesTheDirectConvolution) {
  const std::pair<Shape, Shape> filters_and_images[] = {
      {{3, 3, 70, 81}, {1, 15, 13, 70}}, {{3, 3, 33, 32}, {3, 22, 21, 33}},  {{3, 3, 64, 64}, {9, 2, 8, 64}},
      {{5, 5, 32, 40}, {2, 13, 14, 32}}, {{1, 3, 50, 270}, {2, 1, 190, 50}}, {{1, 4, 64, 64}, {1, 2, 61, 64}},
      {{1, 5, 64, 65}, {1, 1, 201, 64}}};
  for (const auto& [filter, images] : filters_and_images) {
    SCOPED_TRACE(filter.ToString());
    const GraphText same = ConvolutionBlock(filter, "s: 'SAME'", "Relu"),
                    valid = ConvolutionBlock(filter, "s: 'VALID'", "Tanh");
    const core::Tensor x = Integers(images, 3), residual = Integers(images.WithLastDim(filter.last()), 4);
    const GraphSession::Feeds feeds = {{"x", x}, {"r", residual}};
    // The direct sums are exact, so a difference shows that the method was taken.
    EXPECT_NE(GraphSession(same).Fetch(feeds, "y"), GraphSession(same, {.optimize = false}).Fetch(feeds, "y"));
    core::simd::OnEachTarget([&] { EXPECT_TRUE(ExpectSame(same, feeds, "y", kWinogradTolerance)); });
    ExpectSame(valid, {{"x", x}, {"r", Integers({}, 6)}}, "y", kWinogradTolerance);
  }
}

TEST(Winograd, KeepsAnOutlierFromTheWindowsThatLackIt) {
  for (const float outlier : {1e6F, 3e38F, core::simd::kInf, core::simd::kNan}) {
    for (const Shape& filter : {Shape{3, 3, 32, 48}, Shape{1, 3, 32, 48}, Shape{5, 5, 32, 48}}) {
      core::Tensor x = Integers({1, 15, 18, 32}, 7);
      for (const int64_t pixel : {58, 269}) x.MutableValues<float>()[pixel * 32] = outlier;
      EXPECT_TRUE(
          ExpectSame(ConvolutionBlock(filter, "s: 'SAME'", "Elu"), {{"x", x}, {"r", Integers({}, 8)}}, "y", 1e-4F));
    }
  }
}

// A filter that sees only the pixels before its centre, and one whose first output is loud and ignores the outlier.
TEST(Winograd, FindsAnOutlierThatItsOutputsDoNotShow) {
  for (const bool is_masked : {true, false}) {
    const Shape filter{5, 5, 32, 32};
    std::vector<float> weights = SmallIntegers(filter.size(), 1);
    for (int64_t i = 0; i < filter.size(); ++i) {
      const float loudness = i % 32 != 0 ? 1 : i / 32 % 32 == 0 ? 0 : 0x1p30F;
      weights[i] = (weights[i] + 0.5F) / 256 * (is_masked ? static_cast<float>(i < 12 * 32 * 32) : loudness);
    }
    GraphText g;
    g.FloatOp("y", "Conv2D", {g.Placeholder("x"), g.Constant("w", filter, weights)},
              Attr("strides", "list { i: [1, 1, 1, 1] }") + Attr("padding", "s: 'SAME'"));
    core::Tensor x = Integers({1, 16, 16, 32}, 2);
    x.MutableValues<float>()[119 * 32] = 1e6F;
    EXPECT_TRUE(ExpectSame(g, {{"x", x}}, "y", 1e-4F));
  }
}

TEST(Winograd, GivesEqualOutputsInAFlatPartOfTheImage) {
  for (const Shape& filter : {Shape{3, 3, 32, 48}, Shape{1, 3, 32, 48}, Shape{5, 5, 32, 48}}) {
    constexpr int64_t kSide = 23, kBusyColumns = 7;
    core::Tensor x = Integers({1, kSide, kSide, 32}, 1);
    for (int64_t i = 0; i < x.size(); ++i) {
      if (i / 32 % kSide >= kBusyColumns) x.MutableValues<float>()[i] = std::sqrt(static_cast<float>(i % 32));
    }
    const GraphText g = ConvolutionBlock(filter, "s: 'SAME'", "Tanh");
    const GraphSession::Feeds feeds = {{"x", x}, {"r", Integers({}, 2)}};
    const std::vector<float> y = GraphSession(g).Fetch(feeds, "y");
    const auto pixel = [&](int64_t row, int64_t column) {
      return std::span(y).subspan((row * kSide + column) * 48, 48);
    };
    for (int64_t row = 0; row < kSide; ++row) {
      const int64_t like = row >= 2 && row < kSide - 2 ? 2 : row;
      for (int64_t column = kBusyColumns + 2; column < kSide - 2; ++column)
        ASSERT_THAT(pixel(row, column), testing::ElementsAreArray(pixel(like, 15))) << row << ", " << column;
    }
    EXPECT_TRUE(ExpectSame(g, feeds, "y", kWinogradTolerance));
  }
}

TEST(Swish, JoinsTheEpilogueOnlyWithAFactorOfOne) {
  for (const float factor : {1.0F, 2.0F}) {
    GraphText g = ConvolutionBlock({3, 3, 3, 5}, "s: 'SAME'", "Identity");
    g.FloatOp("scaled", "Mul", {g.Constant("beta", {}, {factor}), "y"});
    g.FloatOp("swish", "Mul", {"y", g.FloatOp("gate", "Sigmoid", {"scaled"})});
    const GraphSession::Feeds feeds = {{"x", Integers({1, 4, 4, 3}, 1)}, {"r", Integers({}, 2)}};
    EXPECT_EQ(GraphSession(g).Steps(feeds, {"swish"}).size(), factor == 1 ? 1 : 2);
    EXPECT_TRUE(ExpectSame(g, feeds, "swish", 1e-6F));
  }
}

// The reference is the same convolution in float64, which gathers its patches.
TEST(Convolutions, ReadTheirWindowsInPlaceOrFromAPaddedCopy) {
  for (uint32_t seed = 0; seed < (IsLongRun() ? 3000 : 150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const Shape filter{dice.OneOf({1, 2, 3}), dice.OneOf({1, 3, 7}), dice.OneOf({1, 3, 9}), dice.OneOf({2, 20, 140})};
    const Shape images{dice.OneOf({1, 2, 13}), dice.OneOf({1, 5, 9}), dice.OneOf({3, 8, 31}) * (seed % 9 == 0 ? 30 : 1),
                       filter[2]};
    const auto spatial = [&] {
      return fmt::format("list {{ i: [1, {}, {}, 1] }}", 1 + dice.Below(3), 1 + dice.Below(2));
    };
    const std::string window = Attr("strides", spatial()) + Attr("dilations", spatial()) +
                               Attr("padding", dice.OneOf({"s: 'SAME'", "s: 'VALID'"}));
    GraphText g;
    const std::string x = g.Placeholder("x"), w = g.Constant("w", filter, SmallIntegers(filter.size(), seed + 1));
    const auto widen = [&](const std::string& name) {
      return g.Node(name + "/wide", "Cast", {name}, Floats("SrcT") + Attr("DstT", "type: DT_DOUBLE"));
    };
    g.FloatOp("y", "Conv2D", {x, w}, window);
    g.Node("sums", "Conv2D", {widen(x), widen(w)}, window + Attr("T", "type: DT_DOUBLE"));
    g.Node("want", "Cast", {"sums"}, Attr("SrcT", "type: DT_DOUBLE") + Floats("DstT"));
    const GraphSession::Feeds feeds = {{"x", Integers(images, seed + 2)}};
    GraphSession session(g, {.max_threads = dice.OneOf({1, 2})});
    if (ExpectSame(g, feeds, "y", 0)) {
      EXPECT_EQ(session.Fetch(feeds, "y"), session.Fetch(feeds, "want"));
    }
  }
}

TEST(TransposedConvolutions, GiveTheResultsOfTheirOpsInOneStep) {
  for (const auto& [images, channels] :
       {std::pair<Shape, int>{{1, 40, 37, 8}, 3}, {{70, 2, 3, 64}, 40}, {{3, 20, 20, 6}, 12}}) {
    const int groups = images.last() == 6 ? 2 : 1;
    const Shape filter{3, 4, channels / groups, images.last()};
    const std::vector<int> sizes = {static_cast<int>(images[0]), static_cast<int>(2 * images[1]),
                                    static_cast<int>(2 * images[2]), channels};
    GraphText g;
    g.FloatOp("sums", "Conv2DBackpropInput",
              {g.IntConstant("sizes", {4}, sizes), g.Constant("w", filter, SmallIntegers(filter.size(), 1)),
               g.Placeholder("x")},
              Attr("strides", "list { i: [1, 2, 2, 1] }") + Attr("padding", "s: 'SAME'"));
    g.FloatOp("y", "Relu",
              {g.FloatOp("biased", "BiasAdd", {"sums", g.Constant("b", {channels}, SmallIntegers(channels, 2))})});
    const GraphSession::Feeds feeds = {{"x", Integers(images, 3)}};
    EXPECT_THAT(GraphSession(g).Steps(feeds, {"y"}), testing::ElementsAre("_Conv2DTranspose"));
    EXPECT_TRUE(ExpectSame(g, feeds, "y", 0));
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
