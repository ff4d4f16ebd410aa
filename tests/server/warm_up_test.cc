#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"
#include "tests/support/model_text.h"

namespace plateau::core {
namespace {

class WarmUp : public ServerFixture {
 protected:
  // The model answers with the number of its runs.
  void SetUp() override {
    test::ModelText g;
    g.Variable("runs", g.Constant("zero", {}, {0}));
    g.InitOp("runs/assign");
    g.Node("add", "AssignAddVariableOp", {"runs", g.Constant("one", {}, {1})}, test::Floats("dtype"));
    g.Node("after", "ReadVariableOp", {"runs", "^add"}, test::Floats("dtype"));
    g.Signature("serving_default", {g.Placeholder("x")}, {g.FloatOp("y", "Mul", {"x", "after"})});
    g.Save("m/1");
  }

  int RunsBeforeServing(const std::string& records, const std::vector<std::string>& flags = {}) {
    Replace("m/1/assets.extra/tf_serving_warmup_requests", records);
    Start(flags);
    const std::string body = Ask(kPredictRoute, R"({"inputs": [1]})").body;
    TearDown();
    return std::stoi(body.substr(body.find('[') + 1)) - 1;
  }

  const std::string record_ = WarmUpRecord(PredictRequest("", "dtype: DT_FLOAT tensor_shape { dim { size: 1 } }"));
};

TEST_F(WarmUp, PassesOverRecordsOfNoType) {
  const std::string only_metadata = TfRecord(ProtoWriter().Bytes(1, "").Take());
  EXPECT_EQ(RunsBeforeServing(TfRecord("") + record_ + only_metadata + record_), 2);
}

TEST_F(WarmUp, RepeatsEachRequestAsOftenAsTheFlagsSay) {
  EXPECT_EQ(RunsBeforeServing(record_ + record_, {"--num_request_iterations_for_warmup=3"}), 6);
  EXPECT_EQ(RunsBeforeServing(record_, {"--num_request_iterations_for_warmup=0"}), 1);
  EXPECT_EQ(RunsBeforeServing(record_, {"--enable_model_warmup=false"}), 0);
}

TEST_F(WarmUp, ThePlatformFileTakesThePlaceOfTheFlags) {
  const std::vector<std::string> flags = {"--platform_config_file=platform", "--num_request_iterations_for_warmup=9",
                                          "--saved_model_tags=gpu"};
  Replace("platform", PlatformConfig("saved_model_tags: 'serve' enable_model_warmup: true model_warmup_options {"
                                     " num_request_iterations { value: 4 } num_model_warmup_threads { value: 2 } }"));
  EXPECT_EQ(RunsBeforeServing(record_, flags), 4);
  Replace("platform", PlatformConfig(""));
  EXPECT_EQ(RunsBeforeServing(record_, flags), 0);
}

}  // namespace
}  // namespace plateau::core
