// Embedding lookups that write into their concatenation, against the unoptimised program.
#include <gmock/gmock.h>

#include <cmath>

#include "tests/compile/same_outcome.h"
#include "tests/support/throws.h"

namespace plateau::test {
namespace {

using core::Shape;
using testing::ElementsAre;

constexpr int kTableRows = 9;

std::string CastToIndices(GraphText& g, const std::string& x, std::string_view dtype = "type: DT_FLOAT") {
  return g.Node(x + "/indices", "Cast", {x}, Attr("SrcT", dtype) + Attr("DstT", "type: DT_INT64"));
}

// A join of fed tensors and lookups. Most shapes and indices fit, and a few do not.
class RandomJoin : Dice {
 public:
  explicit RandomJoin(uint32_t seed)
      : Dice(seed), rows_(OneOf({0, 1, 1, 3, 40, 3000})), width_(OneOf({1, 3, 8, 72})), flattens_(Below(2) == 0) {
    std::vector<std::string> parts;
    for (size_t count = 2 + Below(4); count > 0; --count) {
      const std::string name = "part" + std::to_string(count);
      parts.push_back(Below(4) == 0 ? Fed(name, flattens_ ? Shape{rows_, 2 * width_} : Shape{rows_, 2, width_})
                                    : Lookup(name));
    }
    const int axis = OneOf({-4, -2, -1, -1, 0, 1, 1, 2});
    const std::string count = Attr("N", "i: " + std::to_string(parts.size()));
    if (Below(3) == 0) {
      text_.FloatOp("y", "Pack", parts, count + Attr("axis", "i: " + std::to_string(axis)));
    } else {
      parts.push_back(text_.IntConstant("axis", {}, {axis}));
      text_.FloatOp("y", "ConcatV2", parts, count);
    }
  }

  const GraphText& text() const { return text_; }
  const GraphSession::Feeds& feeds() const { return feeds_; }

 private:
  std::string Fed(const std::string& name, const Shape& shape) {
    feeds_.emplace_back(text_.Placeholder(name), Integers(shape, Seed()));
    return name;
  }

  std::string Lookup(const std::string& name) {
    const int64_t picks = OneOf({2, 2, 2, 2, 2, 1}), width = Below(12) == 0 ? 2 : width_;
    const std::string table = Fed(name + "/table", {kTableRows, width});
    const std::string ids = Fed(name + "/ids", {rows_, picks});
    const std::span<float> values = feeds_.back().second.MutableValues<float>();
    for (float& value : values) value = static_cast<float>(Below(kTableRows)) + OneOf({-0.5F, 0.0F, 0.9F});
    if (!values.empty() && Below(16) == 0) values.back() = OneOf<float>({-1, kTableRows, NAN, 1e30F});
    // Only the last cast joins the lookup, which then gets indices of this dtype.
    const std::string_view dtype = OneOf({"type: DT_FLOAT", "type: DT_INT32", "type: DT_INT64"});
    text_.Node(ids + "/typed", "Cast", {ids}, Floats("SrcT") + Attr("DstT", dtype));
    text_.Node(name, "GatherV2",
               {table, CastToIndices(text_, ids + "/typed", dtype), text_.IntConstant(name + "/axis", {}, {0})},
               Floats("Tparams") + Attr("Tindices", "type: DT_INT64") + Attr("Taxis", "type: DT_INT32"));
    if (!flattens_) return name;
    const auto columns = static_cast<int>(Below(12) == 0 ? 1 : picks * width);
    return text_.FloatOp(name + "/flat", "Reshape", {name, text_.IntConstant(name + "/shape", {2}, {-1, columns})});
  }

  const int64_t rows_;
  const int64_t width_;
  const bool flattens_;
  GraphText text_;
  GraphSession::Feeds feeds_;
};

TEST(JoinedLookups, GiveTheResultsAndErrorsOfTheirOps) {
  const int count = IsLongRun() ? 10'000 : 400;
  int fused_results = 0;
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    const RandomJoin join(seed);
    if (ExpectSame(join.text(), join.feeds(), "y", 0))
      fused_results += GraphSession(join.text()).Steps(join.feeds(), {"y"}).back() == "_Lookups";
  }
  EXPECT_GT(fused_results, count / 4);
}

// Joins the rows `ids` of the variable "table" with x, which waits for `before_x`.
GraphText VariableLookup(const std::vector<std::string>& before_x) {
  GraphText g;
  g.Variable("table", g.Placeholder("value"));
  g.Node("rows", "ResourceGather", {"table", CastToIndices(g, g.Placeholder("ids"))},
         Floats("dtype") + Attr("Tindices", "type: DT_INT64"));
  g.Node("overwrite", "AssignVariableOp", {"table", g.Constant("zeros", {2, 2}, {0}), "^rows"}, Floats("dtype"));
  g.Variable("count", g.Constant("zero", {}, {0}));
  g.Node("increase", "AssignAddVariableOp", {"count", g.Constant("one", {}, {1}), "^rows"}, Floats("dtype"));
  std::vector<std::string> inputs = {g.Placeholder("x")};
  inputs.insert(inputs.end(), before_x.begin(), before_x.end());
  g.FloatOp("y", "ConcatV2", {"rows", g.FloatOp("late", "Identity", inputs), g.IntConstant("axis", {}, {1})},
            Attr("N", "i: 2"));
  return g;
}

void Assign(GraphSession& session, const std::vector<float>& values) {
  session.Run({{"value", FloatTensor({2, 2}, values)}}, {}, {"table/assign"});
}

GraphSession::Feeds FeedsWithId(float id) { return {{"ids", FloatTensor({1}, {id})}, {"x", FloatTensor({1, 1}, {7})}}; }

TEST(JoinedLookups, AreOneStepThatSeesEachNewValueOfTheVariable) {
  GraphSession session(VariableLookup({}));
  EXPECT_TRUE(Throws(Code::kFailedPrecondition, "'rows'", [&] { session.Fetch(FeedsWithId(1), "y"); }));
  Assign(session, {1, 2, 3, 4});
  EXPECT_THAT(session.Steps(FeedsWithId(1), {"y"}), ElementsAre("_Lookups"));
  EXPECT_THAT(session.Fetch(FeedsWithId(1), "y"), ElementsAre(3, 4, 7));
  Assign(session, {5, 6, 8, 9});
  EXPECT_THAT(session.Fetch(FeedsWithId(1), "y"), ElementsAre(8, 9, 7));
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'rows'", [&] { session.Fetch(FeedsWithId(2), "y"); }));
}

TEST(JoinedLookups, StopLaterEffectsWithABadIndex) {
  GraphSession session(VariableLookup({"^increase"}));
  Assign(session, {1, 2, 3, 4});
  session.Run({}, {}, {"count/assign"});
  session.Fetch(FeedsWithId(1), "y");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'rows'", [&] { session.Fetch(FeedsWithId(2), "y"); }));
  EXPECT_THAT(session.Fetch({}, "count/read"), ElementsAre(1));
}

TEST(JoinedLookups, DoNotMovePastAWrite) {
  GraphSession session(VariableLookup({"^overwrite"}));
  Assign(session, {1, 2, 3, 4});
  EXPECT_THAT(session.Fetch(FeedsWithId(1), "y"), ElementsAre(3, 4, 7));
}

}  // namespace
}  // namespace plateau::test
