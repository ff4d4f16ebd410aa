#include "eager/tape.h"

#include <gmock/gmock.h>

#include <thread>

#include "eager/algebra.h"
#include "tests/eager/values.h"
#include "tests/support/throws.h"

namespace plateau::core::eager {
namespace {

using test::Throws;
using testing::ElementsAre;

Value On(const Tape& tape, std::string_view op, std::initializer_list<Value> inputs) {
  return tape.Call(op, inputs).at(0);
}

size_t Held(Use use = Use::kCallerTensors) { return Budget::Process()->usage(use).bytes; }

TEST(Execute, RefusesWhatItCannotRun) {
  const Value x = Doubles({1, 2}), index = Integers({{0}});
  const struct {
    const char* op;
    std::vector<Value> inputs;
    Code code;
    const char* message;
  } kCases[] = {
      {"Nonesuch", {x}, Code::kUnimplemented, "no op named 'Nonesuch'"},
      {"_Dense", {x}, Code::kUnimplemented, "no op named"},
      {"RandomUniform; dtype = float32", {index}, Code::kUnimplemented, "only in a graph"},
      {"Neg; colour = 3", {x}, Code::kUnimplemented, "colour"},
      {"Mul", {x}, Code::kInvalidArgument, "the input 'y' is missing"},
      {"ConcatV2", {index}, Code::kInvalidArgument, "expected the dtype of 'values'"},
      {"Neg", {x, x}, Code::kInvalidArgument, "expected 1 inputs, got 2"},
      {"Mul", {x, index}, Code::kInvalidArgument, "Mul: input 1: expected float64, got int64"},
      {"Mul", {x, Doubles({1, 2, 3})}, Code::kInvalidArgument, "Mul: "},
  };
  for (const auto& c : kCases) EXPECT_TRUE(Throws(c.code, c.message, [&] { Tape(0).Call(c.op, c.inputs); })) << c.op;
}

TEST(Execute, LeavesInputsAloneAndBorrowsNothing) {
  std::vector<double> elements = {1, 2};
  const Value owned = Doubles(elements), borrowed(Tensor::Borrow(DType::kFloat64, {2}, elements.data()));
  const Tape tape(1);
  const Value negated = -owned, same = Call("Identity", {borrowed});
  const Value product = On(tape, "Mul", {tape.Watch(owned, 0), borrowed});
  elements[0] = 9;
  EXPECT_THAT(Read(owned), ElementsAre(1, 2));
  EXPECT_THAT(Read(negated), ElementsAre(-1, -2));
  EXPECT_THAT(Read(same), ElementsAre(1, 2));
  EXPECT_THAT(Read(tape.Gradients(product).at(0)), ElementsAre(1, 2));
}

TEST(Execute, KeepsABoundedNumberOfOperations) {
  const auto run = [x = Doubles({-1})](int first, int last) {
    for (int i = first; i < last; ++i) ASSERT_EQ(Read(Call(fmt::format("LeakyRelu; alpha = {}.0", i), {x}))[0], -i);
  };
  run(0, 1000);
  const size_t peak = Budget::Process()->usage(Use::kPlans).peak_count;
  run(1000, 3000);
  EXPECT_EQ(Budget::Process()->usage(Use::kPlans).peak_count, peak);
}

TEST(Tape, AddsUpEveryUseOfAKey) {
  const Tape tape(1);
  const Value x = tape.Watch(Doubles({3}), 5), again = tape.Watch(x, 5), unused = tape.Watch(x, 6);
  const Value square = On(tape, "Mul", {x, again});
  const std::map<int64_t, Value> gradients = tape.Gradients(On(tape, "Mul", {square, On(tape, "AddV2", {square, x})}));
  ASSERT_EQ(gradients.size(), 1);
  EXPECT_THAT(Read(gradients.at(5)), ElementsAre(4 * 27 + 3 * 9));
}

TEST(Tape, TakesForConstantWhatIsStoppedOrAnotherTapes) {
  const Tape tape(1), other(2);
  const Value x = tape.Watch(Doubles({3}), 0), foreign = On(other, "Neg", {other.Watch(x, 0)});
  const Value y = On(tape, "Mul", {On(tape, "Mul", {x, On(tape, "StopGradient", {x})}), foreign});
  EXPECT_THAT(Read(tape.Gradients(y).at(0)), ElementsAre(-9));
  EXPECT_EQ(On(Tape(0), "Neg", {x}).origin(), nullptr);
}

TEST(Tape, RefusesWhatItCannotDifferentiate) {
  const Tape tape(1);
  const Value x = tape.Watch(Doubles({3}), 0), y = On(tape, "Neg", {x});
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "only floats", [&] { tape.Watch(Integers({{1}}), 0); }));
  EXPECT_TRUE(Throws(Code::kFailedPrecondition, "watched", [&] { tape.Gradients(-x); }));
  EXPECT_TRUE(
      Throws(Code::kUnimplemented, "Digamma has no gradient", [&] { tape.Gradients(On(tape, "Digamma", {y})); }));
  EXPECT_THAT(Read(tape.Gradients(y).at(0)), ElementsAre(-1));
  EXPECT_TRUE(Throws(Code::kFailedPrecondition, "an earlier gradient", [&] { tape.Gradients(y); }));
}

TEST(Tape, FreesALongChainWithItsLastValue) {
  const size_t before = Held();
  for (const bool differentiate : {false, true}) {
    const Tape tape(1);
    Value y = tape.Watch(Doubles({1}), 0);
    for (int i = 0; i < 50'000; ++i) y = On(tape, "Maximum", {y, y});
    EXPECT_GT(Held(), before + 1'000'000);
    if (!differentiate) continue;
    EXPECT_THAT(Read(tape.Gradients(y).at(0)), ElementsAre(1));
    EXPECT_LT(Held(), before + 2000);
  }
  EXPECT_EQ(Held(), before);
}

TEST(Tape, CanBeTriedAgainAfterALimit) {
  const Tape tape(1);
  const Value y = On(tape, "Square", {tape.Watch(Doubles(std::vector<double>(1 << 18, 2)), 0)});
  Budget::Process()->set_limit(Held() + (1 << 20));
  EXPECT_TRUE(Throws(Code::kResourceExhausted, "", [&] { tape.Gradients(y); }));
  Budget::Process()->set_limit(Budget::kUnlimited);
  EXPECT_EQ(Read(tape.Gradients(y).at(0)).back(), 4);
}

TEST(Tape, ThreadsShareValuesAndKeepNothing) {
  const Value shared = Doubles(std::vector<double>(1000, 3));
  const size_t before = Held();
  std::vector<std::jthread> threads;
  for (int number = 1; number <= 4; ++number) {
    threads.emplace_back([&shared, number] {
      const Tape tape(number);
      for (int i = 0; i < 200; ++i) {
        const Value y = On(tape, "Mul", {On(tape, "Square", {tape.Watch(shared, 0)}), Constant(number, shared)});
        ASSERT_EQ(Read(tape.Gradients(y).at(0)).back(), 6 * number);
      }
    });
  }
  threads.clear();
  EXPECT_EQ(Held(), before);
}

}  // namespace
}  // namespace plateau::core::eager
