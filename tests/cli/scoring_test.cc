#include <gmock/gmock.h>

#include <atomic>
#include <numeric>

#include "cli/scoring/ordered_pool.h"
#include "session/model.h"
#include "tests/cli/models.h"
#include "tests/cli/shell.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

// Each call adds its input to a variable, and gives the sum.
constexpr std::string_view kRunningSum = R"(
  versions { producer: 1000 }
  node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_INT32 } } attr { key: "shape" value { shape {} } } }
  node { name: "zero" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
         attr { key: "value" value { tensor { dtype: DT_INT32 tensor_shape {} int_val: 0 } } } }
  node { name: "sum" op: "VarHandleOp" attr { key: "dtype" value { type: DT_INT32 } } attr { key: "shape" value { shape {} } }
         attr { key: "shared_name" value { s: "sum" } } }
  node { name: "init" op: "AssignVariableOp" input: "sum" input: "zero" attr { key: "dtype" value { type: DT_INT32 } } }
  node { name: "add" op: "AssignAddVariableOp" input: "sum" input: "x" attr { key: "dtype" value { type: DT_INT32 } } }
  node { name: "y" op: "ReadVariableOp" input: "sum" input: "^add" attr { key: "dtype" value { type: DT_INT32 } } }
  node { name: "seen" op: "ReadVariableOp" input: "sum" attr { key: "dtype" value { type: DT_INT32 } } })";

class Scoring : public testing::Test {
 protected:
  Scoring() {
    folder_.Write("frozen.pbtxt", kFrozenGraph);
    folder_.Write("rows.csv", "sku,x\n007,2\n\"a,b\",3\n");
  }

  static Outcome Run(const std::string& rest) { return Shell("plateau run frozen.pbtxt --fetch y " + rest); }

  WorkingFolder folder_;
};

TEST_F(Scoring, KeptColumnsComeBeforeTheResults) {
  const Outcome kept = Run("-i rows.csv --keep sku");
  EXPECT_EQ(kept.out, "{\"sku\":\"007\",\"y\":-4.0}\n{\"sku\":\"a,b\",\"y\":-9.0}\n");
  EXPECT_EQ(kept.err, "");
  EXPECT_EQ(Run("-i rows.csv --keep sku,x --format csv").out, "sku,x,y\n007,2,-4.0\n\"a,b\",3,-9.0\n");
  EXPECT_THAT(Run("-i rows.csv --keep id").err, HasSubstr("no column 'id' to keep"));
  EXPECT_THAT(Run("-i rows.csv --keep y").err, HasSubstr("have a column 'y' already"));
}

TEST_F(Scoring, AStreamThatTheShellOpenedIsNotEmptied) {
  folder_.Write("log", "before\n");
  EXPECT_EQ(Run("-i rows.csv -o /dev/stdout >>log; cat log").out, "before\n{\"y\":-4.0}\n{\"y\":-9.0}\n");
}

TEST_F(Scoring, TheOutputsNameTellsItsFormat) {
  EXPECT_EQ(Run("-i rows.csv --keep x -o y.TSV && cat y.TSV").out, "x\ty\n2\t-4.0\n3\t-9.0\n");
  EXPECT_EQ(Run("-i rows.csv -o y.csv.gz && zcat y.csv.gz").out, "y\n-4.0\n-9.0\n");
  const Outcome refused = Run("-i rows.csv -o y.parquet; echo $?; ls y.parquet");
  EXPECT_EQ(refused.out, "3\n");
  EXPECT_THAT(refused.err, HasSubstr("does not write .parquet files"));
}

TEST_F(Scoring, TheOutputAppearsWholeOrNotAtAll) {
  Shell("mkdir out; echo old >out/y; chmod 640 out/y; ln -s out/y link; (echo x; seq 5000; echo oops) >bad.csv");
  EXPECT_EQ(Run("-i bad.csv -o link --bad-rows out/nowhere/z; ls -A out").out, "y\n");
  EXPECT_EQ(Run("-i bad.csv -o link; cat out/y; ls -A out").out, "old\ny\n");
  EXPECT_EQ(
      Shell("mkfifo pipe; plateau run frozen.pbtxt --fetch y -i pipe -o link & exec 3>pipe; (echo x; seq 99999) >&3;"
            "kill $!; wait; cat out/y; ls -A out")
          .out,
      "old\ny\n");
  EXPECT_EQ(Run("-i rows.csv -o link --format csv; cat out/y; ls -A out; stat -c %a out/y").out,
            "y\n-4.0\n-9.0\ny\n640\n");
}

TEST_F(Scoring, RowsThatTheReaderOrTheModelRefusesAreSetAside) {
  const std::string run = "plateau run $RANKER/model --keep item_id --format csv -i ";
  const Outcome scored = Shell("sed 's/^11,/9011,/; s/12.75/cheap/' $RANKER/candidates.csv >rows.csv; " + run +
                               "rows.csv --bad-rows bad.jsonl");
  EXPECT_EQ(scored.status, 1);
  EXPECT_THAT(scored.err, HasSubstr("10 rows scored, and 2 bad rows left out; bad.jsonl"));
  EXPECT_EQ(scored.out, Shell("sed 3,4d rows.csv | " + run + "- --batch-size 1").out);
  const Outcome first = Shell("head -n 1 bad.jsonl"), second = Shell("tail -n +2 bad.jsonl");
  EXPECT_EQ(first.Json("/line"), "3");
  EXPECT_THAT(first.Json("/reason"), HasSubstr("9011"));
  EXPECT_EQ(second.Json("/text"), "18,kitchen,cheap,3.1,0.81");
  EXPECT_EQ(Shell(run + "$RANKER/candidates.csv --bad-rows bad.jsonl >/dev/null && wc -c <bad.jsonl").out, "0\n");
  EXPECT_THAT(Run("-i rows.csv -o same --bad-rows ./same").err, HasSubstr("a file each"));
  EXPECT_THAT(Run("-i rows.csv --bad-rows rows.csv").err, HasSubstr("would destroy it"));
}

TEST_F(Scoring, AllCoresGiveWhatOneDoesUpToTheFirstBadRow) {
  Shell("(echo x; seq 30000; echo oops; seq 9) | gzip >many.csv.gz");
  const Outcome one = Run("-i many.csv.gz --batch-size 10 --threads 1"), all = Run("-i many.csv.gz --batch-size 10");
  EXPECT_EQ(std::ranges::count(one.out, '\n'), 30'000);
  EXPECT_TRUE(all.out == one.out);
  EXPECT_THAT(all.err, HasSubstr("many.csv.gz: line 30002"));
}

TEST_F(Scoring, AModelThatKeepsStateSeesTheRowsInOrder) {
  folder_.Write("sum/saved_model.pbtxt",
                fmt::format(R"(meta_graphs {{ meta_info_def {{ tags: "serve" }} graph_def {{ {} }}
      collection_def {{ key: "legacy_init_op" value {{ node_list {{ value: "init" }} }} }} }})",
                            kRunningSum));
  const Model model("sum");
  EXPECT_TRUE(model.DefineSignature({}, {{"y"}}).depends_on_order());
  EXPECT_FALSE(model.DefineSignature({}, {{"seen"}}).depends_on_order());
  std::string sums = "y\n";
  for (int n = 1; n <= 20'000; ++n) sums += fmt::format("{}\n", n * (n + 1) / 2);
  EXPECT_TRUE(Shell("(echo x; seq 20000) | plateau run sum --fetch y -i - --format csv").out == sums);
}

TEST(OrderedPool, FinishesInOrderAndThrowsInTurn) {
  for (const bool overlaps : {true, false}) {
    std::vector<int> finished, wanted(900);
    std::iota(wanted.begin(), wanted.end(), 0);
    std::atomic<int> started = 0;
    const auto add_all = [&] {
      OrderedPool pool(4, 16, overlaps);
      for (int i = 0; i < 1000; ++i) {
        pool.Add([&, i]() -> OrderedPool::Finish {
          EXPECT_TRUE(started++ == i || overlaps);
          if (i >= 900) throw InvalidArgument("task {}", i);
          return [&, i] { finished.push_back(i); };
        });
      }
      pool.FinishAll();
    };
    EXPECT_TRUE(test::Throws(Code::kInvalidArgument, "task 900", add_all));
    EXPECT_EQ(finished, wanted);
  }
}

}  // namespace
}  // namespace plateau::core
