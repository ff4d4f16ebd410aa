// Which outputs are known to have no rows. All values here are int32, so that any op can follow any other.
#include <gmock/gmock.h>

#include "session/model.h"
#include "tests/support/model_text.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using Names = std::vector<std::string>;

std::string Ints(std::string_view name) { return Attr(name, "type: DT_INT32"); }
std::string Number(std::string_view name, int value) { return Attr(name, fmt::format("i: {}", value)); }
std::string True(std::string_view name) { return Attr(name, "b: true"); }

class FirstAxis : public testing::Test {
 protected:
  std::string Input(const std::vector<int>& dims, std::string_view dtype = "DT_INT32") {
    std::string shape;
    for (const int dim : dims) shape += fmt::format("dim {{ size: {} }} ", dim);
    return inputs.emplace_back(
        g.Node(NewName(), "Placeholder", {},
               Attr("dtype", fmt::format("type: {}", dtype)) + Attr("shape", "shape { " + shape + "}")));
  }
  std::string Op(std::string_view op, const Names& of, const std::string& attrs = "") {
    return g.Node(NewName(), op, of, Ints("T") + attrs);
  }
  std::string Int(int value) { return g.IntConstant(NewName(), {}, {value}); }
  std::string List(const std::vector<int>& values) { return g.IntConstant(NewName(), {std::ssize(values)}, values); }
  std::string Cast(const std::string& x, std::string_view from) {
    return g.Node(NewName(), "Cast", {x}, Attr("SrcT", fmt::format("type: {}", from)) + Ints("DstT"));
  }
  std::string Pack(const Names& parts) { return Op("Pack", parts, Number("N", static_cast<int>(parts.size()))); }
  std::string Concat(const std::string& a, const std::string& b) {
    return Op("ConcatV2", {a, b, Int(0)}, Number("N", 2));
  }
  std::string Slice(const std::string& x, const std::string& begin, const std::string& end,
                    const std::string& masks = "", int stride = 1) {
    return Op("StridedSlice", {x, Pack({begin}), Pack({end}), List({stride})}, Ints("Index") + masks);
  }
  std::string Head(const std::string& x, int end) { return Slice(x, Int(0), Int(end)); }
  std::string Tail(const std::string& x, int begin) { return Slice(x, Int(begin), Int(0), Number("end_mask", 1)); }
  std::string At(const std::string& x, int i) { return Slice(x, Int(i), Int(i + 1), Number("shrink_axis_mask", 1)); }
  std::string Length(const std::string& x) { return At(Op("Shape", {x}), 0); }
  std::string Flat(const std::string& x) { return Op("Reshape", {x, List({-1})}); }
  std::string Transposed(const std::string& x) { return Op("Transpose", {x, List({1, 0})}); }
  std::string Range(const std::string& limit) { return g.Node(NewName(), "Range", {Int(0), limit, Int(1)}); }
  std::string Gather(const std::string& x, const std::string& indices) {
    return g.Node(NewName(), "GatherV2", {x, indices, Int(0)}, Ints("Tparams") + Ints("Tindices") + Ints("Taxis"));
  }
  // The places of the elements that are not zero, as if `x` were flat.
  std::string Where(const std::string& x) { return Flat(Cast(Op("Where", {Flat(x)}), "DT_INT64")); }

  // Each is checked in a signature of its own, so that a failure gives its place in the list.
  void Expect(const Names& with_rows, const Names& without_rows) {
    for (const Names* outputs : {&with_rows, &without_rows}) {
      for (const std::string& output : *outputs) g.Signature(output, inputs, {output});
    }
    g.Save("model");
    const core::Model model("model");
    for (const Names* outputs : {&with_rows, &without_rows}) {
      for (size_t i = 0; i < outputs->size(); ++i) {
        const core::Signature& signature = model.FindSignature((*outputs)[i]);
        EXPECT_NO_THROW(signature.RequireRunnable()) << i;
        EXPECT_EQ(signature.definition().outputs[0].has_rows, outputs == &with_rows) << "place " << i;
      }
    }
  }

  std::string NewName() { return fmt::format("n{}", count++); }

  core::WorkingFolder folder;
  ModelText g;
  Names inputs;
  int count = 0;
};

TEST_F(FirstAxis, IsLostByAnOpAlongTheBatch) {
  const std::string x = Input({-1, -1});
  const std::string centred = Op("Sub", {x, Op("Mean", {x, Int(0)}, True("keep_dims"))});
  const std::string similarities = Op("MatMul", {x, x}, True("transpose_b"));
  Expect({centred, Op("ArgMax", {x, Int(1)}), Transposed(Op("Neg", {Transposed(x)})), At(Transposed(x), 0),
          Op("Max", {similarities, Int(0)}), Op("Sum", {Pack({x, x}), Int(0)})},
         {Op("ArgMax", {x, Int(0)}), Op("Mean", {Op("Square", {centred}), Int(0)}), At(x, 0), Transposed(x),
          Op("MatMul", {x, x}, True("transpose_a")),
          Op("Einsum", {x, x}, Number("N", 2) + Attr("equation", "s: 'bi,bj->ij'"))});
}

TEST_F(FirstAxis, OfAReshapeFollowsFromTheDeclaredShapes) {
  const std::string column = Input({-1, 1}), three = Input({-1, 3}), any = Input({-1, -1});
  Expect({Flat(column), Op("Reshape", {Flat(three), List({-1, 3})}), Op("Reshape", {any, List({-1, 3})}),
          Op("Reshape", {any, List({-1, 1})}), Op("Reshape", {Flat(any), Op("Shape", {any})}),
          Op("Reshape", {Flat(any), List({-1, 3})}), Slice(Flat(three), Int(0), Int(0), Number("end_mask", 1), 3)},
         {Flat(three), Flat(any), Op("Reshape", {three, List({-1, 1})})});
}

TEST_F(FirstAxis, IsCountedThroughSlicesAndJoins) {
  const std::string x = Input({-1}), twice = Concat(x, x);
  const std::string steps = Op("Sub", {Tail(x, 1), Head(x, -1)});
  Expect({Concat(Head(x, 1), steps), Concat(Head(x, 3), Tail(x, 3)), Slice(twice, Int(0), Length(x)),
          Op("Split", {Int(0), twice}, Number("num_split", 2)), Op("TopKV2", {x, Length(x)}), Range(Length(x))},
         {steps, twice, Head(x, 3), Op("Tile", {x, List({2})}),
          Op("TopKV2", {x, Op("Minimum", {Int(5), Op("Size", {x})})})});
}

TEST_F(FirstAxis, DoesNotCountRowsIfValuesDecideIt) {
  const std::string x = Input({-1}), distinct = Op("Unique", {x}), largest = Op("Max", {x, Int(0)});
  const std::string sums = Op("UnsortedSegmentSum", {x, distinct + ":1", Length(distinct)}, Ints("Tindices"));
  const std::string any = Cast(Op("Greater", {Op("Size", {x}), Int(0)}), "DT_BOOL");
  const std::string bins = Op("Mul", {any, Op("AddV2", {largest, Int(1)})});
  Expect({Gather(sums, distinct + ":1"), Op("SegmentSum", {x, Range(Length(x))}, Ints("Tindices")),
          Op("Mul", {Range(largest), Op("ExpandDims", {x, Int(1)})})},
         {Op("TopKV2", {distinct, Length(distinct)}), Range(largest), sums, Op("SegmentSum", {x, x}, Ints("Tindices")),
          Op("DenseBincount", {x, bins, List({})}, Ints("Tidx")), Concat(distinct, distinct)});
}

TEST_F(FirstAxis, OfASelectionCountsRowsIfItPicksOneFromEach) {
  const std::string x = Input({-1, 3}), labels = Input({-1});
  const std::string hot = Op("OneHot", {labels, Int(3), Int(1), Int(0)}, Ints("TI"));
  const std::string both_sides = Concat(Where(labels), Where(Op("Sub", {Int(1), labels})));
  Expect({Gather(Flat(x), Where(hot)), Where(Cast(Op("Greater", {hot, Int(0)}), "DT_BOOL")), both_sides},
         {Gather(Flat(x), Where(x)), Where(Op("Mul", {hot, x}))});
}

TEST_F(FirstAxis, TellsTheWordsOfTextsFromTheirRows) {
  const std::string split = g.Node("split", "StringSplitV2", {Input({-1}, "DT_STRING"), g.Text("space", " ")});
  const std::string words = g.Node("lengths", "StringLength", {split + ":1"});
  const std::string row_ids = At(Transposed(Cast(split, "DT_INT64")), 0), rows = At(Cast(split + ":2", "DT_INT64"), 0);
  const std::string last = Op("AddV2", {Op("Max", {row_ids, Int(0)}), Int(1)});
  const std::string bins = Op("Minimum", {rows, Op("Maximum", {rows, last})});
  const std::string counts = Op("DenseBincount", {row_ids, bins, List({})}, Ints("Tidx"));
  const std::string splits = Concat(List({0}), Op("Cumsum", {counts, Int(0)}));
  Expect({counts, Op("Sub", {Tail(splits, 1), Head(splits, -1)}), Gather(words, Head(splits, -1)),
          Op("SegmentSum", {words, row_ids}, Ints("Tindices")), Range(last), Op("Reshape", {words, List({-1, 2})})},
         {words, row_ids, splits, Head(words, 3), Slice(words, At(splits, 0), At(splits, 1))});
}

TEST_F(FirstAxis, MayHaveTheFixedLengthOfTheBatch) {
  const std::string x = Input({4, -1});
  Expect({Op("Neg", {x}), Head(Concat(x, x), 4)}, {Concat(x, x), Flat(x)});
}

}  // namespace
}  // namespace plateau::test
