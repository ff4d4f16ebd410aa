#include <gmock/gmock.h>

#include "cli/runtime/difference.h"
#include "tests/cli/models.h"
#include "tests/cli/shell.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

const std::string kAgainst = " --against $BUILD/tests/libfaulty_tensorflow.so";

template <class T>
Tensor View(const std::vector<T>& values) {
  return Tensor::Borrow(kDTypeOf<T>, {std::ssize(values)}, values.data());
}

TEST(Compare, FloatsMatchWithinRoundingAndAllElseExactly) {
  EXPECT_EQ(Compare(View<float>({1.00001F, 1e-7F, NAN, INFINITY}), View<float>({1, 0, NAN, INFINITY}), {}).mismatches,
            0);
  EXPECT_EQ(Compare(View<float>({1, 1.01F}), View<float>({1, 1}), {}).first_mismatch,
            "element [1] is 1.01, against 1.0");
  EXPECT_EQ(Compare(View<float>({1, 1.01F}), View<float>({1, 1}), 0.1).mismatches, 0);
  EXPECT_EQ(Compare(View<float>({NAN, 1, -INFINITY}), View<float>({1, INFINITY, INFINITY}), 1e9).mismatches, 3);
  EXPECT_EQ(Compare(View<double>({1.00001}), View<double>({1}), {}).mismatches, 1);
  EXPECT_EQ(Compare(View<int64_t>({INT64_MAX}), View<int64_t>({INT64_MAX - 1}), {}).mismatches, 1);
  EXPECT_EQ(Compare(View<float>({1}), View<float>({1, 1}), {}).first_mismatch, "it is float32[1], against float32[2]");
}

TEST(Verify, ALibraryThatAgreesPasses) {
  const Outcome outcome = Shell("plateau verify $RANKER/model --json -i $RANKER/candidates.csv" + kAgainst);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.Json("/outputs/1"), R"({"key":"purchase","largest_difference":0,"elements":12,"mismatches":0})");
  for (const std::string runtime : {"/plateau", "/library"}) {
    EXPECT_GT(outcome.Number(runtime + "/p50_us"), 0);
    EXPECT_GT(outcome.Number(runtime + "/memory_bytes"), 1 << 20);
  }
}

TEST(Verify, AMismatchNamesTheFirstNodeThatDiffers) {
  const WorkingFolder folder;
  folder.Write("frozen.pbtxt", kFrozenGraph);
  const Outcome outcome =
      Shell("PLATEAU_TEST_FAULT=wrong:y,square plateau verify frozen.pbtxt --fetch y --json" + kAgainst);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_NEAR(outcome.Number("/outputs/0/largest_difference"), 0.25, 1e-6);
  EXPECT_EQ(outcome.Json("/first_mismatch/node"), "square");
}

TEST(Verify, ALoopOfTensorFlow1IsComparedWhereItEnds) {
  const WorkingFolder folder;
  folder.Write("frozen.pbtxt", kLoopGraph);
  folder.Write("x.csv", "x\n1.5\n");
  const Outcome outcome =
      Shell("PLATEAU_TEST_FAULT=wrong:exit,y plateau verify frozen.pbtxt --fetch y -i x.csv --json" + kAgainst);
  EXPECT_EQ(outcome.Json("/first_mismatch/node"), "exit") << outcome.out << outcome.err;
}

Outcome VerifyMixedPrecision(const std::string& faults, const std::string& flags) {
  const WorkingFolder folder;
  folder.Write("frozen.pbtxt", kMixedPrecisionGraph);
  folder.Write("x.csv", "x\n1.1\n1.2\n1.3\n1.05\n1.15\n1.25\n");
  return Shell("PLATEAU_TEST_FAULT=" + faults + " plateau verify frozen.pbtxt --fetch y -i x.csv --batch-size 1 " +
               flags + kAgainst);
}

TEST(Verify, TheRoundingOfHalvesIsExplained) {
  const Outcome outcome = VerifyMixedPrecision("nudge:square,y", "--json");
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
  EXPECT_EQ(outcome.Json("/rounding"), R"({"requests":6,"dtype":"bfloat16"})");
  EXPECT_THAT(VerifyMixedPrecision("nudge:square,y", "").out, HasSubstr("match within the rounding of bfloat16"));
}

TEST(Verify, AFaultIsNeverTakenForRounding) {
  const struct {
    const char* name;
    const char* faults;
    const char* flags;
    const char* message;
  } kCases[] = {
      {"an op of halves", "wrong:square/nudge:y", "",
       "'square' (Square):\n  output 0: element [0] is 1.2109375, against 1.3046875\n  in the function inner\n  called "
       "by the function outer\n"},
      {"a small one in an op of floats", "nudge:square,negate,y", "", "'negate' (Neg)"},
      {"only in a later request", "nudge:square,y/late:widen", "", "'widen' (Cast)"},
      {"no half differs", "nudge:y", "", "arises only when they run together"},
      {"too large", "nudge:square/wrong:y", "", "further apart than the rounding of bfloat16"},
      {"beyond the user's tolerance", "nudge:square,y", "--tolerance 1e-4", "more than --tolerance allows"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.name);
    const Outcome outcome = VerifyMixedPrecision(c.faults, c.flags);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.out, testing::AllOf(HasSubstr("MISMATCH"), HasSubstr(c.message)));
  }
  EXPECT_EQ(VerifyMixedPrecision("wrong:widen,y", "--json").Json("/first_mismatch/functions"), R"(["outer","inner"])");
}

TEST(Verify, RequestsThatBothRefuseProveNothing) {
  const Outcome outcome =
      Shell("sed -n '1p; s/^140,/9140,/p' $RANKER/candidates.csv | plateau verify $RANKER/model -i -" + kAgainst);
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.out, HasSubstr("Both refused 1 request"));
}

TEST(Verify, ALibraryThatFailsIsAnErrorAndNoCrash) {
  const struct {
    std::string line;
    const char* message;
  } kCases[] = {
      {"PLATEAU_TEST_FAULT=crash plateau verify $RANKER/model" + kAgainst, "was ended by signal 9"},
      {"plateau verify $RANKER/model --against /absent/libtensorflow.so", "NOT_FOUND"},
      {"plateau verify $RANKER/model --against libm.so.6", "not TensorFlow's C library"},
  };
  for (const auto& c : kCases) {
    const Outcome outcome = Shell(c.line);
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, HasSubstr(c.message));
  }
}

// A virtual environment whose TensorFlow is the faulty library, in a folder whose name a shell would split.
class VerifyWithPython : public testing::Test {
 protected:
  void SetUp() override {
    const Outcome made = Shell(R"sh(
      python3 -m venv --without-pip 'an $env' && cd 'an $env'/lib/python3*/site-packages && mkdir tensorflow &&
      echo 'raise SystemExit("imported")' >tensorflow/__init__.py && echo 'import sys; print("hello")' >hello.pth &&
      ln -s "$BUILD/tests/libfaulty_tensorflow.so" tensorflow/libtensorflow_cc.so.2)sh");
    ASSERT_EQ(made.status, 0) << made.err;
  }

  const WorkingFolder folder_;
};

TEST_F(VerifyWithPython, ItsTensorFlowIsFoundAndNotImported) {
  folder_.Write("tensorflow/__init__.py", "");
  for (const std::string setting :
       {"PLATEAU_PYTHON='an $env/bin/python'", R"(PLATEAU_PYTHON= PATH='an $env/bin':$PATH)"}) {
    const Outcome outcome = Shell(setting + " plateau verify $RANKER/model --json -i - <$RANKER/candidates.csv");
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_EQ(outcome.Number("/rows"), 12);
    EXPECT_THAT(outcome.err, testing::ContainsRegex("comparing with /.*/libfaulty_tensorflow.so"));
  }
}

TEST_F(VerifyWithPython, TheFlagWins) {
  const Outcome outcome = Shell("PLATEAU_PYTHON='an $env/bin/python' plateau verify $RANKER/model --against libm.so.6");
  EXPECT_THAT(outcome.err, HasSubstr("not TensorFlow's C library"));
}

TEST_F(VerifyWithPython, AnErrorSaysWhatIsMissingAndWhatToDo) {
  const struct {
    std::string start;
    const char* message;
  } kCases[] = {
      {"PLATEAU_PYTHON=absent-python", "cannot start absent-python"},
      {"PLATEAU_PYTHON=false", "false exited with status 1"},
      {"rm an*/lib/*/*/tensorflow/*.so.2; PLATEAU_PYTHON='an $env/bin/python'", "has no libtensorflow_cc.so.2"},
      {"rm an*/lib/*/*/tensorflow/*.py; PLATEAU_PYTHON='an $env/bin/python'", "has no package tensorflow"},
  };
  for (const auto& c : kCases) {
    const Outcome outcome = Shell(c.start + " plateau verify $RANKER/model");
    EXPECT_EQ(outcome.status, 3);
    EXPECT_THAT(outcome.err, testing::AllOf(HasSubstr(c.message), HasSubstr("--against")));
  }
}

}  // namespace
}  // namespace plateau::core
