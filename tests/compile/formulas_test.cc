// Formulas against the unoptimised program, on the shapes that choose between their paths.
#include <gmock/gmock.h>

#include "tests/compile/same_outcome.h"

namespace plateau::test {
namespace {

using core::Shape;
using testing::ElementsAre;

// A random expression in the placeholders a, b and c, of the ops that a formula takes.
class RandomFormula : Dice {
 public:
  explicit RandomFormula(uint32_t seed) : Dice(seed) {
    for (const char* name : {"a", "b", "c"}) values_.push_back(text_.Placeholder(name));
    for (size_t count = 2 + Below(Below(8) == 0 ? 40 : 8); count > 0; --count) values_.push_back(NewValue());
  }

  const GraphText& text() const { return text_; }
  const std::string& result() const { return values_.back(); }

  GraphSession::Feeds Feeds() {
    const Shape wholes[] = {{1, 6}, {5, 6}, {2, 3, 6}, {700, 6}, {3, 3000}, {90, 400}, {4, 1}, {6}, {0, 6}};
    const Shape& whole = wholes[Below(std::size(wholes))];
    const Shape others[] = {whole, whole, {}, {whole.last()}, whole.WithLastDim(1), {1, 1, 1, whole.last()}, {2, 1, 1}};
    const auto other = [&] { return Integers(others[Below(std::size(others))], Seed()); };
    return {{"a", Integers(whole, Seed())}, {"b", other()}, {"c", other()}};
  }

 private:
  std::string Name() { return "n" + std::to_string(count_++); }
  std::string Ints(const Shape& shape, const std::vector<int>& values) {
    return text_.IntConstant(Name(), shape, values);
  }
  std::string Op(std::string_view op, const std::vector<std::string>& inputs, std::string_view attrs = "") {
    return text_.FloatOp(Name(), op, inputs, attrs);
  }
  std::string AnyValue() { return values_[Below(values_.size())]; }

  std::string NewValue() {
    const std::string x = values_.back();
    const char* binary = OneOf({"AddV2", "Sub", "Mul", "Maximum", "Minimum"});
    switch (Below(12)) {
      case 0:
        return Op(OneOf({"Sum", "Mean", "Max", "Min"}), {Op("Tanh", {x}), Ints({}, {OneOf({-1, -1, 1, 2})})},
                  Attr("keep_dims", "b: true"));
      case 1: {
        const std::string parts = Op("Split", {Ints({}, {OneOf({-1, 1})}), AnyValue()}, Attr("num_split", "i: 2"));
        return Op(binary, {Op("Sigmoid", {parts + ":1"}), parts});
      }
      case 2: {
        const auto [begin, end] = OneOf<std::pair<int, int>>({{0, 1}, {-1, 9999}, {1, -2}, {2, 2}});
        const std::string slice =
            Op("StridedSlice", {AnyValue(), Ints({2}, {0, begin}), Ints({2}, {0, end}), Ints({2}, {1, 1})},
               Attr("Index", "type: DT_INT32") + Attr(OneOf({"ellipsis_mask", "end_mask"}), "i: 1"));
        return Op(binary, {x, slice});
      }
      case 3:
        return Op(Below(4) == 0 ? "BiasAdd" : binary, {x, AnyValue()});
      case 4:
      case 5:
        return Op(OneOf({"Neg", "Abs", "Relu", "Tanh", "LeakyRelu", "Erfc"}), {x});
      default:
        return Op(binary, {AnyValue(), x});
    }
  }

  GraphText text_;
  std::vector<std::string> values_;
  int count_ = 0;
};

TEST(Formulas, GiveTheResultsAndErrorsOfTheirOps) {
  const int count = IsLongRun() ? 20'000 : 500;
  int results = 0;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    RandomFormula formula(seed);
    results += ExpectSame(formula.text(), formula.Feeds(), formula.result(), 1e-5F);
  }
  EXPECT_GT(results, count / 3);
}

TEST(Formulas, LayerNormIsOneStep) {
  GraphText g;
  const std::string last_axis = g.IntConstant("axis", {1}, {-1}), keep = Attr("keep_dims", "b: true");
  g.FloatOp("centred", "Sub", {g.Placeholder("x"), g.FloatOp("mean", "Mean", {"x", last_axis}, keep)});
  g.FloatOp("variance", "Mean", {g.FloatOp("squares", "Square", {"centred"}), last_axis}, keep);
  g.FloatOp("y", "Mul", {"centred", g.FloatOp("scale", "Rsqrt", {"variance"})});
  GraphSession session(g);
  const GraphSession::Feeds feeds = {{"x", FloatTensor({2, 2}, {1, 5, 8, 0})}};
  EXPECT_THAT(session.Steps(feeds, {"y"}), ElementsAre("_Formula"));
  EXPECT_THAT(session.Fetch(feeds, "y"), ElementsAre(-1, 1, 1, -1));
}

}  // namespace
}  // namespace plateau::test
