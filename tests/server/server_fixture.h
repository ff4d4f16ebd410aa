// Runs the built `plateau serve` in a temporary working folder, on free ports of loopback.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/callback.h"
#include "cli/runtime/child_process.h"
#include "tests/server/grpc_client.h"
#include "tests/server/http_client.h"
#include "tests/server/models.h"
#include "tests/support/working_folder.h"

namespace plateau::core {

inline constexpr char kPredictRoute[] = "/v1/models/m:predict";
inline constexpr char kPredictMethod[] = "/tensorflow.serving.PredictionService/Predict";
inline constexpr char kEndlessBody[] = R"({"signature_name": "endless", "inputs": 1})";

// Polls for up to a minute. No test depends on how long anything takes.
bool Eventually(Callback<bool()> condition);

testing::Matcher<HttpReply> IsHttpError(int status, const std::string& part);
testing::Matcher<GrpcReply> IsGrpcError(Code code, const std::string& part);

// A message of TensorFlow's, such as a "TensorProto", from its text.
std::string ProtoFromText(std::string_view message, std::string_view text);
std::string ModelSpecField(std::string_view signature = "", std::string_view model = "m");
// For the model "m". `x` is a TensorProto as text.
std::string PredictRequest(std::string_view signature = "", std::string_view x = "dtype: DT_FLOAT float_val: 1");
// A tf.train.Example.
std::string ExampleWithX(float x);
// A record of a warm-up file.
std::string WarmUpRecord(const std::string& predict_request);
// A PlatformConfigMap around the fields of a SessionBundleConfig.
std::string PlatformConfig(std::string_view fields);

enum class Program { kPlateau, kOriginal };  // `plateau serve`, or `tensorflow_model_server`.

class ServerFixture : public testing::Test {
 protected:
  // Checks that the server, if it still runs, stops cleanly.
  void TearDown() override;

  // Version N of the model "m" multiplies by N.
  void AddVersion(int version) const {
    Replace("m/" + std::to_string(version) + "/saved_model.pb", ScalingModel(version));
  }
  // Writes a file in one step.
  void Replace(const std::string& path, std::string_view content) const;

  // Serves the folder "m" as the model "m", unless the flags say otherwise. Start also waits until it listens.
  void Launch(const std::vector<std::string>& flags);
  void Start(const std::vector<std::string>& flags = {});
  // Adds no flags, so nothing keeps it to loopback.
  void LaunchCommand(const std::vector<std::string>& command);
  int ExitStatus();
  std::string Log() const;
  bool Logs(std::string_view part) const;

  HttpReply Ask(std::string_view path, std::string_view body = "") const {
    return HttpClient(rest_port_).Ask(path, body);
  }
  // The version that answers at a route such as "m/labels/stable", or 0.
  int ServingVersion(const std::string& model = "m") const;
  // The sum of the samples whose lines contain `part`.
  double Metric(std::string_view part) const;

  // Waits until the workers and the queues hold just so many.
  bool Has(int running, int waiting) const;
  // Sends a request to predict. Destroying the client is how its caller leaves.
  std::unique_ptr<HttpClient> Begin(std::string_view body, std::string_view path = kPredictRoute) const;

  static const std::filesystem::path kCheckout, kPrograms;
  Program program_ = Program::kPlateau;
  WorkingFolder folder_;
  const int rest_port_ = FreePort();
  int grpc_port_ = 0;
  std::optional<ChildProcess> server_;
};

}  // namespace plateau::core
