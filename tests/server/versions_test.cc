#include <atomic>
#include <thread>

#include "base/error.h"
#include "tests/server/server_fixture.h"
#include "tests/support/model_text.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

class Versions : public ServerFixture {
 protected:
  bool Serves(int version, const std::string& model = "m") const {
    return Eventually([&] { return ServingVersion(model) == version; });
  }
  bool StatusSays(int version, std::string_view part) const {
    return Eventually(
        [&] { return Ask(fmt::format("/v1/models/m/versions/{}", version)).body.find(part) != std::string::npos; });
  }

  void Configure(std::string_view fields, std::string_view other_models = "") const {
    Replace("config",
            fmt::format("model_config_list {{ config {{ name: 'm' base_path: 'm' {} }} {} }}", fields, other_models));
  }
  void StartConfigured() {
    Start({"--model_config_file=config", "--model_config_file_poll_wait_seconds=0.02",
           "--file_system_poll_wait_seconds=0.02"});
  }
};

TEST_F(Versions, SwapWithoutAFailedRequestAndGiveBackTheirMemory) {
  AddVersion(1);
  Start();
  std::atomic<int> failures = 0;
  std::jthread rest([&](const std::stop_token& stop) {
    for (HttpClient client(rest_port_); !stop.stop_requested(); usleep(200)) {
      failures += client.Ask(kPredictRoute, R"({"inputs": 1})").status != 200;
    }
  });
  std::jthread grpc([&](const std::stop_token& stop) {
    for (const GrpcClient client(grpc_port_); !stop.stop_requested(); usleep(200)) {
      failures += client.Call(kPredictMethod, PredictRequest()).code != Code::kOk;
    }
  });
  for (int version = 2; version <= 12; ++version) {
    AddVersion(version);
    ASSERT_TRUE(Serves(version));
  }
  rest = {};
  grpc = {};
  EXPECT_EQ(failures, 0);
  EXPECT_TRUE(StatusSays(11, R"("state":"END")"));
  EXPECT_EQ(Ask("/v1/models/m/versions/1").status, 404);
  // All that is left in the ledger belongs to the last version.
  EXPECT_TRUE(Eventually([&] {
    return Metric("plateau_memory_bytes") == Metric(R"(plateau_model_memory_bytes{model="m",version="12")");
  }));
}

TEST_F(Versions, ABadOneLeavesTheOldOneServingUntilItIsMended) {
  AddVersion(1);
  Start();
  const std::string whole = ScalingModel(2);
  const std::pair<std::string, const char*> kDamage[] = {{whole.substr(0, whole.size() / 2), "saved_model.pb"},
                                                         {UnrunnableModel(), "Frobnicate"}};
  for (const auto& [bytes, message] : kDamage) {
    Replace("m/2/saved_model.pb", bytes);
    EXPECT_TRUE(StatusSays(2, message));
    EXPECT_EQ(ServingVersion(), 1);
  }
  AddVersion(2);
  EXPECT_TRUE(Serves(2));
  EXPECT_TRUE(StatusSays(2, R"("error_code":"OK")"));
}

TEST_F(Versions, AHalfCopiedCheckpointIsNotServed) {
  AddVersion(1);
  Start();
  const fs::path ranker = kCheckout / "examples/ranker/model", data = "variables/variables.data-00000-of-00001";
  fs::create_directories("m/2/variables");
  fs::copy(ranker / "saved_model.pb", "m/2");
  EXPECT_TRUE(StatusSays(2, "holds no checkpoint"));
  fs::copy(ranker / "variables/variables.index", "m/2/variables");
  folder_.Write("m/2" / data, "the start");
  EXPECT_TRUE(StatusSays(2, "cannot restore the variables"));
  EXPECT_EQ(ServingVersion(), 1);

  fs::copy(ranker, "m/2", fs::copy_options::recursive | fs::copy_options::overwrite_existing);
  EXPECT_TRUE(StatusSays(2, "AVAILABLE"));
  EXPECT_THAT(Ask(kPredictRoute, R"({"instances": [{"item_id": 4, "category": "kitchen", "price": 24.99,
                                                    "rating": 4.7, "query_match": 0.93}]})")
                  .body,
              HasSubstr(R"("click":0.7624)"));
}

TEST_F(Versions, OneWhoseVariableNothingFillsIsNotServed) {
  AddVersion(1);
  Start();
  test::ModelText g;
  const std::string x = g.Placeholder("x");
  g.Signature("serving_default", {x}, {g.FloatOp("y", "Mul", {x, g.Variable("factor", x) + "/read"})});
  g.Save("m/2");
  EXPECT_TRUE(StatusSays(2, "the variable 'factor'"));
  EXPECT_EQ(ServingVersion(), 1);
}

TEST_F(Versions, AVocabularyThatIsCutShortInPlaceLeavesTheWholeOneServing) {
  test::ModelText g;
  g.Signature("serving_default", {g.Placeholder("x", "DT_STRING")}, {g.Vocabulary("ids", g.Asset("words.txt"), "x")});
  g.InitOp("ids/fill");
  g.Save("m/1");
  Replace("m/1/assets/words.txt", "apple\nriver\nstone\n");
  Start();
  const auto id_of_stone = [&] { return Ask(kPredictRoute, R"({"instances": ["stone"]})").body; };
  Replace("m/1/assets/words.txt", "apple\n");
  EXPECT_TRUE(Logs("words.txt had 18 bytes and now has 6"));
  EXPECT_EQ(id_of_stone(), R"({"predictions":[2]})");

  // A retrained model, whose vocabulary begins otherwise.
  Replace("m/1/assets/words.txt", "cloud\nap");
  g.Placeholder("new_in_this_export");
  g.Save("m/1");
  EXPECT_TRUE(Logs("words.txt had 18 bytes and now has 8"));
  EXPECT_EQ(id_of_stone(), R"({"predictions":[2]})");

  Replace("m/1/assets/words.txt", "apple\nriver\ncloud\nstone\n");
  EXPECT_TRUE(Eventually([&] { return id_of_stone() == R"({"predictions":[3]})"; }));
  Replace("next/assets/words.txt", "stone\n");
  g.Save("next");
  fs::rename("next", "m/2");
  EXPECT_TRUE(Eventually([&] { return id_of_stone() == R"({"predictions":[0]})"; }));
}

TEST_F(Versions, ALinkThatMovesIsFollowedThoughSizesAndTimesAreEqual) {
  AddVersion(2);
  AddVersion(3);
  fs::rename("m", "releases");
  fs::last_write_time("releases/3/saved_model.pb", fs::last_write_time("releases/2/saved_model.pb"));
  fs::create_directory("m");
  fs::create_symlink("../releases/2", "m/1");
  Start();
  EXPECT_EQ(ServingVersion(), 2);
  fs::create_symlink("../releases/3", "next");
  fs::rename("next", "m/1");
  EXPECT_TRUE(Eventually([&] { return ServingVersion() == 3; }));
}

TEST_F(Versions, TheBasePathMayBeAFileUrl) {
  AddVersion(3);
  Start({"--model_base_path=file://" + fs::absolute("m").string()});
  EXPECT_EQ(ServingVersion(), 3);
}

TEST_F(Versions, AFailedLoadIsLoggedWhenOnlyErrorsAre) {
  AddVersion(1);
  Replace("m/2/saved_model.pb", UnrunnableModel());
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", /*overwrite=*/1);
  Launch({});
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  EXPECT_TRUE(Logs("cannot load version 2"));
  EXPECT_TRUE(Eventually([&] {
    try {
      return ServingVersion() == 1;
    } catch (const Error&) {
      return false;  // It does not listen yet.
    }
  }));
  EXPECT_THAT(Log(), testing::Not(HasSubstr("loaded version")));
}

TEST_F(Versions, AnUnchangedFailureIsRetriedAsOftenAsAllowed) {
  AddVersion(1);
  Replace("m/2/saved_model.pb", UnrunnableModel());
  Start({"--load_retry_interval_micros=1", "--max_num_load_retries=3"});
  EXPECT_EQ(ServingVersion(), 1);
  EXPECT_TRUE(Eventually([&] { return Metric(R"(outcome="failed")") >= 4; }));
  AddVersion(3);
  EXPECT_TRUE(Serves(3));
  EXPECT_EQ(Metric(R"(outcome="failed")"), 4);
}

TEST_F(Versions, FollowTheFoldersButOutliveTheLast) {
  AddVersion(1);
  AddVersion(2);
  folder_.Write("m/3.tmp/saved_model.pb", ScalingModel(3));
  Start();
  EXPECT_EQ(ServingVersion(), 2);
  fs::rename("m/2", "withdrawn");
  EXPECT_TRUE(Serves(1));
  Replace("m/1/saved_model.pb", ScalingModel(7));
  EXPECT_TRUE(Serves(7));
  fs::rename("m", "unmounted");
  EXPECT_TRUE(Logs("No such file"));
  EXPECT_EQ(ServingVersion(), 7);
}

TEST_F(Versions, AreWarmedWithTheirOwnRequests) {
  const auto add = [&](int version, const std::string& records) {
    folder_.Write("staged/assets.extra/tf_serving_warmup_requests", records);
    folder_.Write("staged/saved_model.pb", ScalingModel(version));
    fs::rename("staged", fmt::format("m/{}", version));
  };
  fs::create_directory("m");
  add(1, WarmUpRecord(PredictRequest()));
  Start();
  add(2, WarmUpRecord(PredictRequest()) + WarmUpRecord(PredictRequest("pair")));
  EXPECT_TRUE(StatusSays(2, "warm-up request 2: input 'tag' is missing"));
  // The old version serves for as long as warming takes, and stopping the server ends that.
  add(3, WarmUpRecord(PredictRequest("endless")));
  EXPECT_TRUE(StatusSays(3, "LOADING"));
  EXPECT_EQ(ServingVersion(), 1);
}

TEST_F(Versions, Policies) {
  for (const int version : {1, 2, 3}) AddVersion(version);
  Configure("model_platform: 'tensorflow' model_type: TENSORFLOW");
  StartConfigured();
  const std::pair<const char*, const char*> kCases[] = {{"latest { num_versions: 2 }", "023"},
                                                        {"specific { versions: 1 versions: 3 }", "103"},
                                                        {"all {}", "123"},
                                                        {"specific { versions: [2] }", "020"},
                                                        {"latest {}", "003"}};
  for (const auto& c : kCases) {
    Configure(fmt::format("model_version_policy {{ {} }}", c.first));
    EXPECT_TRUE(Eventually([&] {
      return fmt::format("{}{}{}", ServingVersion("m/versions/1"), ServingVersion("m/versions/2"),
                         ServingVersion("m/versions/3")) == c.second;
    })) << c.first;
  }
}

TEST_F(Versions, ANamedOneThatFailsDoesNotDisplaceTheOneBeforeIt) {
  for (const int version : {1, 2}) AddVersion(version);
  Replace("m/3/saved_model.pb", UnrunnableModel());
  Configure("model_version_policy { specific { versions: [1, 2] } }");
  StartConfigured();
  Configure("model_version_policy { specific { versions: [1, 3] } }");
  EXPECT_TRUE(StatusSays(3, "Frobnicate"));
  EXPECT_EQ(ServingVersion(), 2);
  AddVersion(3);
  EXPECT_TRUE(Serves(0, "m/versions/2"));
  EXPECT_EQ(ServingVersion(), 3);
}

TEST_F(Versions, ANamedOneThatIsNotCopiedYetDoesNotDisplaceTheOneBeforeIt) {
  for (const int version : {1, 2}) AddVersion(version);
  Configure("model_version_policy { specific { versions: [1, 2] } }");
  StartConfigured();
  // The label shows when the edit has taken effect.
  Configure("model_version_policy { specific { versions: [1, 3] } } version_labels { key: 'old' value: 1 }");
  EXPECT_TRUE(Serves(1, "m/labels/old"));
  EXPECT_EQ(ServingVersion(), 2);
  AddVersion(3);
  EXPECT_TRUE(Serves(0, "m/versions/2"));
  EXPECT_EQ(ServingVersion(), 3);
}

TEST_F(Versions, ALabelMovesOnlyToAVersionThatIsServed) {
  for (const int version : {1, 2}) AddVersion(version);
  Configure("model_version_policy { all {} } version_labels { key: 'stable' value: 1 }");
  StartConfigured();
  EXPECT_EQ(ServingVersion("m/labels/stable"), 1);
  Configure(
      "model_version_policy { specific { versions: [2, 3] } } version_labels { key: 'stable' value: 3 }"
      "version_labels { key: 'canary' value: 2 }");
  EXPECT_TRUE(Serves(2, "m/labels/canary"));
  EXPECT_EQ(ServingVersion("m/labels/stable"), 1);
  AddVersion(3);
  EXPECT_TRUE(Serves(3, "m/labels/stable"));
  EXPECT_TRUE(Serves(0, "m/versions/1"));
}

TEST_F(Versions, ModelsComeAndGoWithTheConfigFileUnlessItIsBad) {
  AddVersion(1);
  Replace("other/00000004/saved_model.pb", ScalingModel(4));
  Configure("");
  StartConfigured();
  Configure("", "config { name: 'other' base_path: 'other' } config { name: 'absent' base_path: 'absent' }");
  EXPECT_TRUE(Serves(4, "other/versions/4"));
  EXPECT_EQ(Ask("/readyz").status, 200);
  Replace("config", "");
  EXPECT_TRUE(Logs("the models stay as they are"));
  EXPECT_EQ(ServingVersion("other"), 4);
  Configure("");
  EXPECT_TRUE(Serves(0, "other"));
  EXPECT_EQ(Metric(R"(model="other")"), 0);
  EXPECT_EQ(ServingVersion(), 1);
}

TEST_F(Versions, ConfigFilesAsPeopleSaveThem) {
  Replace("caf\xe9/1/saved_model.pb", ScalingModel(1));
  for (const int version : {1, 2}) AddVersion(version);
  const char* const kFiles[] = {
      "\xef\xbb\xbf# Caf\xc3\xa9\r\nmodel_config_list: {\r\n\tconfig: { # One\r\n\t\tname: \"m\",\r\n"
      "\t\tbase_path: \"caf\xe9\";\r\n\t},\r\n}\r\n# The end",
      "model_config_list < config [{ name'm' base_path 'm' model_type TENSORFLOW model_version_policy {"
      " specific { versions 1 } } }] >",
      "model_config_list {} model_config_list { config { name: 'n' name: 'm' base_path: 'm'"
      " model_version_policy { all {} } model_version_policy { specific { versions [1] } } } }",
      "model_config_list { config { name: 'm' base_path: 'caf\\351' [some.extension] { a: 1 } logging_config {"
      " log_collector_config { type: '' filename_prefix: 'a' 'b' } sampling_config { sampling_rate: 1e-2f }"
      " custom_logging_config { [type.googleapis.com/some.Type] { list: [A, B] more: [{ a: -inf }] } } }, model_type: "
      "1; } }"};
  Replace("monitoring", "\xef\xbb\xbfprometheus_config {\r\n  enable: true,\r\n  path: \"/mine\"\r\n}\r\n");
  for (const char* file : kFiles) {
    SCOPED_TRACE(file);
    Replace("config", file);
    Start({"--model_config_file=config", "--monitoring_config_file=monitoring"});
    EXPECT_EQ(ServingVersion(), 1);
    EXPECT_EQ(Ask("/mine").status, 200);
    EXPECT_THAT(Log(), testing::Not(HasSubstr("libprotobuf")));
    TearDown();
  }
}

TEST_F(Versions, ABadConfigFileStopsTheStart) {
  const auto repeated = [](std::string_view text, int count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  const std::pair<std::string, const char*> kCases[] = {
      {"\r\n# Note\r\n  name: 'open\r\n", "config: line 3, column 15: String literals cannot cross line"},
      {"\nversion_labels { value: 'one' }", "config: line 2, column 25: Expected integer"},
      {"name: 'caf\xe9'", "its name is not printable text"},
      {"logging_config { sampling_config " + repeated("{ a ", 100'000), "too deep"},
      {"logging_config { sampling_config: " + repeated("[", 100'000), "too deep"},
      {repeated("} config {", 400'000), "names and values"},
      {"model_verison_policy {}",
       R"(config: line 1, column 76: Message type "tensorflow.serving.ModelConfig" has no field named "model_verison_policy")"},
      {"model_platform: 'onnx'", "expected the platform 'tensorflow', got 'onnx'"},
      {"model_version_policy { all {} latest {} }", "just one of"},
      {"model_version_policy { specific {} }", "lists no versions"},
      {"} config { name: 'm' base_path: 'n'", "model 'm' is listed twice"},
      {"} config { name: 'n'", "model 'n' has no base_path"},
      {"} config { name: 'n' base_path: 'store://bucket'", "is not a local folder"}};
  for (const auto& [fields, message] : kCases) {
    Configure(fields);
    Launch({"--model_config_file=config"});
    EXPECT_EQ(ExitStatus(), 3);
    EXPECT_THAT(Log(), HasSubstr(message));
  }
}

}  // namespace
}  // namespace plateau::core
