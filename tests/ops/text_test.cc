// What the oracle cannot hold of TensorFlow Text's ops: chance, and inputs on which the library hangs or crashes.
#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "tests/support/graph_session.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Tensor;

Tensor Texts(const core::Shape& shape, std::string_view text) {
  Tensor tensor = Tensor::Allocate({core::Budget::Process()}, DType::kString, shape);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetString(i, text);
  return tensor;
}

GraphText RegexSplitGraph() {
  GraphText g;
  g.Node("split", "RegexSplitWithOffsets",
         {g.Placeholder("text", "DT_STRING"), g.Placeholder("pattern", "DT_STRING"), "pattern"});
  return g;
}

std::vector<int64_t> SplitOffsets(GraphSession& session, std::string_view text, std::string_view pattern) {
  std::vector<int64_t> offsets;
  for (const Tensor& result :
       session.Run({{"text", Texts({1}, text)}, {"pattern", Texts({}, pattern)}}, {"split:1", "split:2"})) {
    std::ranges::copy(result.Values<int64_t>(), std::back_inserter(offsets));
  }
  return offsets;
}

TEST(RegexSplit, RefusesAPatternOnWhichTensorFlowTextHangsOrCrashes) {
  GraphSession session(RegexSplitGraph());
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "the empty string", [&] { SplitOffsets(session, "a b", "( *)"); }));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "first group", [&] { SplitOffsets(session, "a b", "(x)|b"); }));
}

// A group that does not capture makes the op search for each match.
TEST(RegexSplit, ScansAsASearchWould) {
  constexpr std::string_view kAlternatives[] = {"a",   "b+",       "\\s+", "[^a ]", "[]|(]+",   "\\pL",
                                                "é+",  ".",        "ab",   "a+b",   "\\S+?",    "\\x61+",
                                                "\\|", "b(a|\\))", "a\\b", "b$",    "\\p{So}+", "[\\]-a]"};
  constexpr std::string_view kCharacters[] = {"a",   "a", "b", "b", " ", "\n", "é", "]", "|", ")", "🙂", "\xed\xa0\x80",
                                              "\xc3"};
  GraphSession session(RegexSplitGraph());
  std::mt19937 random;
  for (int round = 0; round < 150; ++round) {
    std::string pattern, text;
    for (int i = random() % 4; i >= 0; --i)
      pattern.append(kAlternatives[random() % std::size(kAlternatives)]).append(i > 0 ? "|" : "");
    for (int i = 0; i < 60; ++i) text += kCharacters[random() % std::size(kCharacters)];
    EXPECT_EQ(SplitOffsets(session, text, "(" + pattern + ")"), SplitOffsets(session, text, "((?:" + pattern + "))"))
        << pattern << " in " << text;
  }
}

// The pieces are "<unk>", then "a", "b" and "ab" with the scores -1, -2 and -2. No space is added.
std::string OpenSentencePiece(GraphText& g, std::string_view method) {
  const std::string model = fmt::format(
      R"(\n\t\n\5<unk>\030\2\n\10\n\1a\025\0\0\200\277\n\10\n\1b\025\0\0\0\300\n\t\n\2ab\025\0\0\0\300\022\2\030{}\032\2\030\0)",
      method == "unigram" ? "\\1" : "\\2");
  return g.Node("model", "SentencepieceOp", {}, Attr("model", fmt::format("s: '{}'", model)));
}

TEST(SentencePiece, SamplesByTheWeightOfEachWay) {
  constexpr int64_t kRows = 20'000;
  const struct {
    const char* method;
    int count;
    float alpha;
    double chance_of_one_piece;
  } kCases[] = {
      {"unigram", -1, 1, 1 / (1 + std::exp(-1))},
      {"unigram", -1, 0, 0.5},
      {"unigram", 2, 2, 1 / (1 + std::exp(-2))},
      {"bpe", -1, 0.25, 0.75},
  };
  for (const auto& c : kCases) {
    GraphText g;
    const std::string no = g.Node(
        "no", "Const", {}, Attr("dtype", "type: DT_BOOL") + Attr("value", "tensor { dtype: DT_BOOL bool_val: false }"));
    g.Node("ids", "SentencepieceTokenizeOp",
           {OpenSentencePiece(g, c.method), g.Placeholder("text", "DT_STRING"), g.IntConstant("count", {}, {c.count}),
            g.Constant("alpha", {}, {c.alpha}), no, no, no});
    const int64_t pieces = GraphSession(g).Run({{"text", Texts({kRows}, "ab")}}, {"ids"})[0].size();
    // Seven standard deviations.
    EXPECT_NEAR(static_cast<double>(2 * kRows - pieces) / kRows, c.chance_of_one_piece, 0.025) << c.method << c.count;
  }
}

TEST(SentencePiece, IsChargedOnceForAllPlansAndRefusesAStrangeId) {
  GraphText g;
  g.Node("size", "SentencepieceVocabSizeOp", {OpenSentencePiece(g, "unigram")});
  g.Node("text", "SentencepieceIdToStringOp", {"model", g.IntConstant("id", {}, {4})});
  GraphSession session(g);
  EXPECT_EQ(session.Run({}, {"size"})[0].Values<int32_t>()[0], 4);
  const size_t bytes = session.Bytes(core::Use::kTables);
  EXPECT_GT(bytes, 0);
  EXPECT_TRUE(Throws(Code::kOutOfRange, "[0, 4), got 4", [&] { session.Run({}, {"text"}); }));
  EXPECT_EQ(session.Bytes(core::Use::kTables), bytes);
}

}  // namespace
}  // namespace plateau::test
