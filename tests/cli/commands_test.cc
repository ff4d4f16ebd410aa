#include <gmock/gmock.h>

#include "base/text.h"
#include "tests/cli/models.h"
#include "tests/cli/shell.h"
#include "tests/support/model_text.h"
#include "tests/support/working_folder.h"

namespace plateau::core {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Commands : public testing::Test {
 protected:
  Commands() {
    folder_.Write("frozen.pbtxt", kFrozenGraph);
    folder_.Write("partly runnable/saved_model.pbtxt", kPartlyRunnableModel);
    folder_.Write("examples/saved_model.pbtxt", kExampleModel);
  }

  WorkingFolder folder_;
};

TEST_F(Commands, TheExampleGivesTensorFlowsAnswers) {
  const Outcome ours =
      Shell("plateau run $RANKER/model --input $RANKER/candidates.csv --output scores.csv; cat scores.csv");
  const std::string recorded = Shell("cat $RANKER/tensorflow_answers.csv").out;
  const auto got = SplitText(TrimSpaces(ours.out), '\n'), want = SplitText(TrimSpaces(recorded), '\n');
  EXPECT_THAT(ours.err, testing::MatchesRegex("plateau: note: [^\n]* 1 of 12 keys: 'stationery'\n"));
  ASSERT_EQ(got.size(), 13);
  ASSERT_EQ(want.size(), 13);
  EXPECT_EQ(got[0], want[0]);
  for (size_t line = 1; line < want.size(); ++line) {
    for (const size_t column : {0, 1}) {
      const auto cell = [&](std::string_view row) { return std::stod(std::string(SplitText(row, ',').at(column))); };
      EXPECT_NEAR(cell(got[line]), cell(want[line]), 1e-6) << "line " << line;
    }
  }
}

TEST_F(Commands, TheSampleThatShowPrintsRunsWhenPasted) {
  for (const std::string model : {"$RANKER/model", "frozen.pbtxt", "'partly runnable'", "examples"}) {
    const Outcome pasted = Shell("plateau show " + model + " | grep 'plateau run' | sh");
    EXPECT_EQ(pasted.status, 0) << pasted.err;
    EXPECT_THAT(pasted.out, testing::MatchesRegex("\\{\".*\\}\n")) << model;
  }
}

TEST_F(Commands, AnOutputThatHasNoRowsIsWrittenWholeForEachRow) {
  test::ModelText g;
  g.Signature("distinct", {g.Placeholder("x")}, {g.FloatOp("y", "Unique", {"x"})});
  g.Signature("padded", {"x"}, {g.FloatOp("z", "AddV2", {"x", g.Constant("steps", {2}, {10, 20})})});
  g.Save("model");
  const std::string run = R"(printf '1\n2\n' | plateau run model --input - --input-format jsonl --signature )";
  EXPECT_EQ(Shell(run + "distinct").out, "{\"y\":[1.0]}\n{\"y\":[2.0]}\n");
  EXPECT_EQ(Shell(run + "padded --whole-outputs").out, "{\"z\":[11.0,21.0]}\n{\"z\":[12.0,22.0]}\n");
  EXPECT_THAT(Shell(run + "padded --batch-size 1").err, HasSubstr("use --whole-outputs"));
  EXPECT_EQ(Shell("plateau show model --signature padded | grep 'plateau run' | sh").status, 0);
}

TEST_F(Commands, ShowDescribesTheModel) {
  const Outcome shown = Shell("plateau show $RANKER/model --json");
  EXPECT_EQ(shown.Json("/tags"), R"(["serve"])");
  EXPECT_GT(shown.Number("/weight_bytes"), 24'000);
  EXPECT_EQ(shown.Json("/signatures/0/inputs/1/key"), "item_id");
  EXPECT_EQ(shown.Json("/signatures/0/inputs/1/dtype"), "int64");
  EXPECT_EQ(shown.Json("/signatures/0/outputs/0/shape"), "[-1]");
  EXPECT_EQ(Shell("plateau show examples --json").Json("/signatures/0/example_features/0"),
            R"({"key":"age","dtype":"int64","shape":[]})");
}

TEST_F(Commands, CheckListsAllThatIsMissing) {
  EXPECT_EQ(Shell("plateau check $RANKER/model").out, "Signature serving_default runs\n");
  EXPECT_EQ(Shell("plateau check frozen.pbtxt").out, "The graph runs\n");
  const Outcome checked = Shell("plateau check 'partly runnable' --json");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.Json("/signatures/0/problems"), AllOf(HasSubstr("Frobnicate"), HasSubstr("Transmogrify")));
  EXPECT_EQ(checked.Json("/signatures/1/runs"), "true");
}

TEST_F(Commands, CheckTakesAnIncompleteCopyOrAFileOfDataForAnError) {
  const Outcome incomplete = Shell("mkdir copy && cp $RANKER/model/saved_model.pb copy && plateau check copy");
  EXPECT_EQ(incomplete.status, 3);
  EXPECT_THAT(incomplete.err, HasSubstr("holds no checkpoint"));
  EXPECT_THAT(Shell("plateau check $RANKER/candidates.csv").err, HasSubstr("a file of data, not a model"));
}

TEST_F(Commands, CheckMissesAnAssetThatOnlyARunWouldRead) {
  std::string model(kPartlyRunnableModel);
  model.replace(model.find("# more"), 6, R"(asset_file_def { tensor_info { name: "x:0" } filename: "prices.csv" })");
  folder_.Write("assets/saved_model.pbtxt", model);
  const Outcome checked = Shell("plateau check assets");
  EXPECT_EQ(checked.status, 3);
  EXPECT_THAT(checked.err, HasSubstr("assets/assets/prices.csv is missing"));
  EXPECT_THAT(Shell("plateau check assets --json").out, HasSubstr(R"("ok":false)"));
  folder_.Write("assets/assets/prices.csv", "");
  EXPECT_EQ(Shell("plateau check assets").err, "");
}

TEST_F(Commands, TheSampleHasTheWidthThatASparseInputNeeds) {
  folder_.Write("sparse/saved_model.pbtxt", kSparseModel);
  EXPECT_EQ(Shell("plateau show sparse --sample").Json("/inputs/x~1dense_shape"), "[1,200]");
}

TEST_F(Commands, CheckGoesOnWhenTheLoadLacksAnOp) {
  std::string model(kPartlyRunnableModel);
  model.replace(model.find("# more"), 6,
                R"(collection_def { key: "legacy_init_op" value { node_list { value: "init" } } })");
  folder_.Write("unloadable/saved_model.pbtxt", model);
  const Outcome checked = Shell("plateau check unloadable");
  EXPECT_EQ(checked.status, 1);
  EXPECT_THAT(checked.out, AllOf(HasSubstr("cannot load"), HasSubstr("WarmUpTheFlux"), HasSubstr("Frobnicate")));
}

TEST_F(Commands, RunTakesTensorsOfAGraph) {
  EXPECT_EQ(Shell("echo '[2, 3]' | plateau run frozen.pbtxt --fetch y --fetch square:0 -i -").out,
            "{\"y\":-4.0,\"square\":4.0}\n{\"y\":-9.0,\"square\":9.0}\n");
  EXPECT_EQ(Shell("printf 'square\\n5\\n' | plateau run frozen.pbtxt --feed square --fetch y -i - --format csv").out,
            "y\n-5.0\n");
}

TEST_F(Commands, RunTakesTheSignatureFromTheRequest) {
  folder_.Write("request.json", R"({"instances": [1.5], "signature_name": "it's fine"})");
  EXPECT_EQ(Shell("plateau run 'partly runnable' --tags custom --input request.json").out, "{\"y\":-1.5}\n");
}

TEST_F(Commands, RunMakesExamplesOfRows) {
  folder_.Write("rows.csv", "Age,tags\n41,\"[\"\"a\"\", \"\"b\"\"]\"\n,\"[\"\"c\"\", \"\"d\"\"]\"\n");
  EXPECT_EQ(Shell("plateau run examples --input rows.csv").out,
            "{\"age\":41,\"tags\":[\"a\",\"b\"]}\n{\"age\":-1,\"tags\":[\"c\",\"d\"]}\n");
}

TEST_F(Commands, RunAnswersAPipeBeforeItEnds) {
  const Outcome outcome = Shell(
      "(echo '{\"x\": 3}'; for i in $(seq 600); do [ -s out ] && exit; sleep 0.05; done; echo late >&2) |"
      "plateau run frozen.pbtxt --fetch y -i - > out; cat out");
  EXPECT_EQ(outcome.out, "{\"y\":-9.0}\n");
  EXPECT_EQ(outcome.err, "");
}

TEST_F(Commands, RunShowsProgressOnATerminalAndNowhereElse) {
  // The rows before the pause overfill the pipe, so the run has begun by then.
  folder_.Write("slow.sh",
                "{ echo x; yes 1 | head -n 200000; sleep 1; echo 1; } |"
                " plateau run frozen.pbtxt --fetch y --input - --output scores.csv");
  const Outcome on_terminal = Shell("script --quiet --return --command 'sh slow.sh' /dev/null");
  EXPECT_EQ(on_terminal.status, 0);
  EXPECT_THAT(on_terminal.out, AllOf(HasSubstr(" rows, "), HasSubstr(" a second"), testing::EndsWith("\r\x1b[K")));
  const Outcome logged = Shell("sh slow.sh && wc -l <scores.csv");
  EXPECT_EQ(logged.out, "200002\n");
  EXPECT_EQ(logged.err, "");
}

TEST_F(Commands, RunKeepsToAMemoryLimitFarBelowTheFilesSize) {
  const Outcome outcome =
      Shell("(echo x; seq 300000) | PLATEAU_MEMORY_LIMIT=1M plateau run frozen.pbtxt --fetch y -i - | wc -l");
  EXPECT_EQ(outcome.out, "300000\n") << outcome.err;
}

TEST_F(Commands, ErrorsHaveACodeAndAPlace) {
  const struct {
    const char* line;
    int status;
    const char* message;
  } kCases[] = {
      {"sed s/^140,/9140,/ $RANKER/candidates.csv > bad.csv; plateau run $RANKER/model -i bad.csv", 3,
       "INVALID_ARGUMENT: bad.csv: line 8: "},
      {"sed s/4.6/good/ $RANKER/candidates.csv | plateau run $RANKER/model -i -", 3,
       "INVALID_ARGUMENT: standard input: line 5, column 4: input 'rating'"},
      {"plateau run $RANKER/model", 3, "give them with --input"},
      {"plateau run $RANKER/model -i absent.csv", 3, "NOT_FOUND: absent.csv"},
      {"plateau run $RANKER/model -i $RANKER/candidates.csv --signature other", 3, "serving_default"},
      {"plateau run $RANKER/model -i $RANKER/candidates.csv -o /dev/full", 3, "cannot write to /dev/full"},
      {"cp $RANKER/candidates.csv same.csv; plateau run $RANKER/model -i same.csv -o ./same.csv", 3,
       "would destroy it"},
      {"plateau run $RANKER/model -i - -o same.csv <same.csv", 3, "would destroy it"},
      {"plateau run $RANKER/model -i same.csv >>same.csv", 3, "standard output is the input"},
      {"plateau bench 'partly runnable' --signature exotic", 3, "UNIMPLEMENTED: signature 'exotic' cannot run"},
      {"plateau bench frozen.pbtxt", 3, "--fetch"},
      {"plateau show $RANKER/model --tags train", 3, "NOT_FOUND"},
      {"plateau show absent", 3, "NOT_FOUND"},
      {"plateau run", 64, "MODEL is required"},
      {"plateau bench $RANKER/model --batch-size 0", 64, "--batch-size: expected a whole number from 1"},
      {"plateau soak $RANKER/model --duration soon", 64, "expected a time such as 30s"},
      {"plateau watch", 64, "--pid"},
      {"plateau", 64, "Subcommands"},
  };
  for (const auto& c : kCases) {
    SCOPED_TRACE(c.line);
    const Outcome outcome = Shell(c.line);
    EXPECT_EQ(outcome.status, c.status);
    EXPECT_THAT(outcome.err, HasSubstr(c.message));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Commands, BenchReportsLatencyThroughputAndSteps) {
  const Outcome bench = Shell("plateau bench $RANKER/model --batch-size 4 --threads 2 --duration 200ms --json");
  EXPECT_GT(bench.Number("/p50_us"), 0);
  EXPECT_GE(bench.Number("/p99_us"), bench.Number("/p50_us"));
  EXPECT_NEAR(bench.Number("/rows_per_second") / bench.Number("/requests_per_second"), 4, 1e-6);
  EXPECT_GE(bench.Number("/steps/0/median_us"), bench.Number("/steps/1/median_us"));
  EXPECT_THAT(Shell("plateau bench $RANKER/model -i $RANKER/candidates.csv --duration 50ms").out,
              HasSubstr("Time per step"));
}

TEST_F(Commands, BenchCountsArithmeticAndNamesSlowPaths) {
  folder_.Write("square.pbtxt", R"(
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } }
             attr { key: "shape" value { shape { dim { size: 8 } dim { size: 8 } } } } }
      node { name: "y" op: "MatMul" input: "x" input: "x" attr { key: "T" value { type: DT_FLOAT } } })");
  const std::string command = "plateau bench square.pbtxt --fetch y --duration 50ms";
  const Outcome bench = Shell(command + " --json");
  EXPECT_EQ(bench.Number("/steps/0/flops"), 2 * 8 * 8 * 8);
  EXPECT_EQ(bench.Number("/ops/0/calls"), 1);
  EXPECT_EQ(bench.Number("/input_bytes"), 256);
  EXPECT_EQ(bench.Number("/output_bytes"), 256);
  EXPECT_GT(bench.Number("/peak_gflops"), 0);
  EXPECT_THAT(Shell(command).out, AllOf(HasSubstr("MatMul [1]"), HasSubstr("\n  [1] the right operand")));
}

TEST_F(Commands, TheInstructionSetCanBeCapped) {
  const std::string command = " plateau bench $RANKER/model --duration 10ms";
#if defined(__x86_64__)
  EXPECT_THAT(Shell("PLATEAU_MAX_ISA=SSE4" + command).out, HasSubstr("on one core, with sse4\n"));
  EXPECT_THAT(Shell("PLATEAU_MAX_ISA=baseline" + command).out, HasSubstr("on one core, with baseline\n"));
#endif
  const Outcome refused = Shell("PLATEAU_MAX_ISA=avx3" + command);
  EXPECT_NE(refused.status, 0);
  EXPECT_THAT(refused.err, HasSubstr("PLATEAU_MAX_ISA: expected avx512, avx2, sse4 or baseline, got 'avx3'"));
}

TEST_F(Commands, EachHelpHasAnExample) {
  for (const std::string command : {"show", "check", "run", "bench", "verify", "soak", "watch"}) {
    const Outcome help = Shell("plateau " + command + " --help");
    EXPECT_EQ(help.status, 0);
    EXPECT_THAT(help.out, HasSubstr("\n  plateau " + command + " "));
  }
}

TEST(Run, AFloat8IsReadAndWrittenAsANumber) {
  const WorkingFolder folder;
  folder.Write("frozen.pbtxt", kFloat8Graph);
  const std::string run = " | plateau run frozen.pbtxt --fetch y -i -";
  EXPECT_EQ(Shell(R"(printf 'x\n0.3\n-3\n448\n')" + run).out, "{\"y\":0.3125}\n{\"y\":-3.0}\n{\"y\":448.0}\n");
  EXPECT_THAT(Shell(R"(printf 'x\n500\n')" + run).err, testing::HasSubstr("a number that fits float8_e4m3fn"));
}

}  // namespace
}  // namespace plateau::core
