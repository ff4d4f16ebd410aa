// Small graphs that stand for huge ones: each limit in docs/limits.md admits what is below it, and refuses what is
// above it before the memory or the stack is spent.
#include <gtest/gtest.h>

#include "tests/support/graph_session.h"
#include "tests/support/sizes.h"
#include "tests/support/small_stack.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

// The function "f<level>", from "x" to the value `result`.
void AddFunction(GraphText& g, int level, const GraphText& body, std::string_view result) {
  std::string nodes = body.text();
  for (size_t at = 0; (at = nodes.find("node {", at)) != std::string::npos;) nodes.replace(at, 4, "node_def");
  g.Append(
      fmt::format("library {{ function {{ signature {{ name: 'f{}' input_arg {{ name: 'x' type: DT_FLOAT }} "
                  "output_arg {{ name: 'y' type: DT_FLOAT }} }} {} ret {{ key: 'y' value: '{}' }} }} }}\n",
                  level, nodes, result));
}

// Each of these adds a node that applies "f<level>" to `input`, and returns the name of its output in a function.
using Caller = std::string (*)(GraphText& g, const std::string& name, int level, const std::string& input);

std::string Call(GraphText& g, const std::string& name, int level, const std::string& input) {
  return g.Node(name, fmt::format("f{}", level), {input}) + ":y:0";
}

std::string BranchWith(GraphText& g, const std::string& name, int level, const std::string& input,
                       std::string_view attrs) {
  const std::string function = fmt::format("func {{ name: 'f{}' {} }}", level, attrs), one = "list { type: DT_FLOAT }";
  return g.Node(name, "If", {input, input},
                Floats("Tcond") + Attr("Tin", one) + Attr("Tout", one) + Attr("then_branch", function) +
                    Attr("else_branch", function)) +
         ":output:0";
}

std::string Branch(GraphText& g, const std::string& name, int level, const std::string& input) {
  return BranchWith(g, name, level, input, "");
}

// "f0" negates, and each further function applies the one before it `fan` times. "y" applies the last to "x".
GraphText Tower(Caller caller, int levels, int fan, const std::string& name = "step") {
  GraphText g, first;
  first.FloatOp("neg", "Neg", {"x"});
  AddFunction(g, 0, first, "neg:y:0");
  for (int level = 1; level < levels; ++level) {
    GraphText body;
    std::string value = "x";
    for (int i = 0; i < fan; ++i) value = caller(body, name + std::to_string(i), level - 1, value);
    AddFunction(g, level, body, value);
  }
  caller(g, "y", levels - 1, g.Placeholder("x"));
  return g;
}

// Loops of TensorFlow 1's in each other, which pass a value through.
GraphText NestedFrames(int depth) {
  GraphText g;
  std::string value = g.Placeholder("x");
  for (int i = 0; i < depth; ++i)
    value = g.FloatOp(fmt::format("in{}", i), "Enter", {value}, Attr("frame_name", "s: 'loop'"));
  for (int i = 0; i < depth; ++i) value = g.FloatOp(fmt::format("out{}", i), "Exit", {value});
  g.FloatOp("y", "Neg", {value});
  return g;
}

// The graph must give -3 for 3.
void ExpectRuns(const GraphText& graph) {
  for (const bool optimize : {false, true}) {
    OnSmallStack([&] {
      EXPECT_EQ(GraphSession(graph, {.optimize = optimize}).Fetch({{"x", FloatTensor({}, {3})}}, "y")[0], -3);
    });
  }
}

void ExpectRefused(const GraphText& graph, Code code, std::string_view message) {
  OnSmallStack([&] {
    EXPECT_TRUE(Throws(code, message, [&] {
      GraphSession(graph, {.memory_limit = 32 * kMiB}).Fetch({{"x", FloatTensor({}, {3})}}, "y");
    }));
  });
}

TEST(HostileSizes, CallsBranchesAndLoopsNest64Deep) {
  for (const Caller caller : {Call, Branch}) {
    ExpectRuns(Tower(caller, 64, 1));
    for (const int levels : {65, 2000}) ExpectRefused(Tower(caller, levels, 1), Code::kInvalidArgument, "over 64 deep");
  }
  ExpectRuns(NestedFrames(64));
  for (const int depth : {65, 2000}) ExpectRefused(NestedFrames(depth), Code::kInvalidArgument, "over 64 deep");
}

TEST(HostileSizes, BranchesAndLoopsShareThatDepth) {
  const Caller within_frames = [](GraphText& g, const std::string& name, int level, const std::string& input) {
    if (name == "y") return Branch(g, name, level, input);
    std::string value = input;
    for (int i = 0; i < 60; ++i) {
      value = g.FloatOp(fmt::format("in{}", i), "Enter", {value}, Attr("frame_name", "s: 'loop'")) + ":output:0";
    }
    value = Branch(g, name, level, value);
    for (int i = 0; i < 60; ++i) value = g.FloatOp(fmt::format("out{}", i), "Exit", {value}) + ":output:0";
    return value;
  };
  ExpectRuns(Tower(within_frames, 2, 1));
  ExpectRefused(Tower(within_frames, 60, 1), Code::kInvalidArgument, "over 64 deep");
}

// Compiled from the bottom up, each function finds the one below it ready.
TEST(HostileSizes, FunctionsThatAreCompiledAlreadyCountTowardsIt) {
  constexpr int kLevels = 5000;
  GraphText g = Tower(Branch, kLevels, 1);
  std::string value = "x";
  for (int level = 0; level < kLevels; ++level) {
    const std::string name = fmt::format("call{}", level);
    Branch(g, name, level, std::exchange(value, name));
  }
  OnSmallStack([&] {
    EXPECT_TRUE(Throws(Code::kInvalidArgument, "over 64 deep", [&] { GraphSession(g).MakeCallable({"x"}, {value}); }));
  });
}

TEST(HostileSizes, RecursionIsRefused) {
  for (const Caller caller : {Call, Branch}) {
    GraphText g;
    for (const int level : {0, 1}) {
      GraphText body;
      const std::string result = caller(body, "second", 1 - level, caller(body, "first", 1 - level, "x"));
      AddFunction(g, level, body, result);
    }
    caller(g, "y", 0, g.Placeholder("x"));
    ExpectRefused(g, Code::kInvalidArgument, "call themselves");
  }
}

TEST(HostileSizes, ALongChainNeedsNoStack) {
  GraphText g;
  std::string value = g.Placeholder("x");
  for (int i = 0; i < 20'000; ++i) value = g.FloatOp(fmt::format("n{}", i), "Neg", {value});
  g.FloatOp("y", "Neg", {value});
  ExpectRuns(g);
}

TEST(HostileSizes, ATreeOfCallsIsCountedBeforeItIsInlined) {
  ExpectRuns(Tower(Call, 8, 3));
  ExpectRefused(Tower(Call, 60, 2), Code::kResourceExhausted, "over 2000000 nodes");
}

TEST(HostileSizes, CompilingIsCharged) {
  ExpectRefused(Tower(Call, 12, 3), Code::kResourceExhausted, "limit of 32.0 MiB");
  ExpectRefused(Tower(Call, 12, 2, std::string(10'000, 'n')), Code::kResourceExhausted, "limit of 32.0 MiB");

  GraphText ports;
  std::vector<std::string> parts;
  ports.Placeholder("x");
  for (int i = 0; i < 1000; ++i) {
    parts.push_back(ports.FloatOp(fmt::format("parts{}", i), "Unpack", {"x"}, Attr("num", "i: 1000000")));
  }
  ports.FloatOp("y", "AddN", parts, Attr("N", "i: 1000"));
  ExpectRefused(ports, Code::kResourceExhausted, "limit of 32.0 MiB");
}

TEST(HostileSizes, AnAttributeCannotDoubleWithEachCall) {
  const Caller doubling = [](GraphText& g, const std::string& name, int level, const std::string& input) {
    const std::string old = name == "y" ? "i: 0" : "placeholder: 'a'";
    return BranchWith(g, name, level, input, Attr("a", "func { " + Attr("left", old) + Attr("right", old) + " }"));
  };
  ExpectRefused(Tower(doubling, 60, 1), Code::kUnimplemented, "itself given functions");
}

TEST(HostileSizes, DeclaredSizesAreCheckedBeforeTheyAreBelieved) {
  const auto constant = [](int rank, int64_t dim) {
    std::string dims;
    for (int axis = 0; axis < rank; ++axis) dims += fmt::format(" dim {{ size: {} }}", dim);
    GraphText g;
    g.Placeholder("x");
    g.Node("y", "Const", {},
           Floats("dtype") + Attr("value", "tensor { dtype: DT_FLOAT float_val: -3 tensor_shape {" + dims + "} }"));
    return g;
  };
  ExpectRuns(constant(10, 1));
  ExpectRefused(constant(11, 1), Code::kInvalidArgument, "at most 10 dimensions");
  ExpectRefused(constant(255, 1), Code::kInvalidArgument, "more than 254 dimensions");
  ExpectRefused(constant(2, 1'000'000), Code::kResourceExhausted, "cannot allocate 3.6 TiB");
  ExpectRefused(constant(4, 1'000'000), Code::kInvalidArgument, "overflows");

  const auto with_attrs = [](std::string_view op, std::string_view attrs) {
    GraphText g;
    g.FloatOp("y", op, {g.Placeholder("x")}, attrs);
    return g;
  };
  ExpectRefused(with_attrs("Unpack", Attr("num", "i: 1048577")), Code::kInvalidArgument, "1048576");
  std::string hints;
  for (int i = 1; i < 1000; ++i) hints += Attr(fmt::format("_{}", i), "i: 0");
  ExpectRuns(with_attrs("Neg", hints));
  ExpectRefused(with_attrs("Neg", hints + Attr("_last", "i: 0")), Code::kInvalidArgument, "more than 1000 attributes");
}

TEST(HostileSizes, AnImagesHeaderIsCheckedBeforeItIsBelieved) {
  // Grey images 32,768 pixels wide, which end where their pixels should start.
  const auto png = [](std::string_view height, std::string_view checksum) {
    return fmt::format(R"(\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x80\0\0\0{}\x08\0\0\0\0{}\0\0\0\1IDAT)", height, checksum);
  };
  const auto jpeg = [](std::string_view height) {
    return fmt::format(R"(\xff\xd8\xff\xc0\0\x0b\x08{}\x80\0\1\1\x11\0\xff\xda\0\x08\1\1\0\0\x3f\0)", height);
  };
  const auto decoding = [](std::string_view op, const std::string& file) {
    GraphText g;
    g.Placeholder("x");
    const std::string value = "tensor { dtype: DT_STRING string_val: '" + file + "' }";
    g.Node("y", op, {g.Node("file", "Const", {}, Attr("dtype", "type: DT_STRING") + Attr("value", value))});
    return g;
  };
  ExpectRefused(decoding("DecodePng", png(R"(\x3f\xff)", R"(\xd3\xee\x68\x26)")), Code::kResourceExhausted,
                "limit of 32.0 MiB");
  ExpectRefused(decoding("DecodeJpeg", jpeg(R"(\x3f\xff)")), Code::kResourceExhausted, "limit of 32.0 MiB");
  ExpectRefused(decoding("DecodePng", png(R"(\x40\x00)", R"(\x2d\x0a\x63\x28)")), Code::kInvalidArgument,
                "16384 by 32768 pixels is too large");
  ExpectRefused(decoding("DecodeJpeg", jpeg(R"(\x40\x00)")), Code::kInvalidArgument,
                "16384 by 32768 pixels is too large");
}

TEST(HostileSizes, TheDeadlineHoldsWithinOneHugeNGram) {
  GraphText g;
  const std::string token = g.Node("token", "AsString", {g.Placeholder("x")}, Floats());
  g.Node("y", "StringNGrams", {token, g.IntConstant("splits", {2}, {0, 1})},
         Attr("Tsplits", "type: DT_INT32") + Attr("ngram_widths", "list {}") + Attr("pad_width", "i: 2147483647") +
             Attr("preserve_short_sequences", "b: true") + Attr("separator", "s: ' '") + Attr("left_pad", "s: ''") +
             Attr("right_pad", "s: ''"));
  GraphSession session(g, {.timeout_ms = 20, .memory_limit = 32 * kMiB});
  EXPECT_TRUE(Throws(Code::kDeadlineExceeded, "", [&] { session.Run({{"x", FloatTensor({1}, {3})}}, {"y"}); }));
}

}  // namespace
}  // namespace plateau::test
