#include "tests/server/server_fixture.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "base/environment.h"
#include "base/text.h"
#include "format/file.h"
#include "format/proto_writer.h"
#include "format/text_format.h"

namespace plateau::core {
namespace {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::HasSubstr;

constexpr int kServerPatienceSeconds = 60;

}  // namespace

const fs::path ServerFixture::kCheckout = fs::current_path();
const fs::path ServerFixture::kPrograms =
    fs::absolute(Environment("PLATEAU_BUILD_DIR").empty() ? "build" : Environment("PLATEAU_BUILD_DIR")) / "bin";

bool Eventually(Callback<bool()> condition) {
  for (int attempt = 0; attempt < 100 * kServerPatienceSeconds; ++attempt) {
    if (condition()) return true;
    usleep(10'000);
  }
  return false;
}

testing::Matcher<HttpReply> IsHttpError(int status, const std::string& part) {
  return testing::FieldsAre(status, AllOf(testing::StartsWith(R"({"error":")"), HasSubstr(part)));
}

testing::Matcher<GrpcReply> IsGrpcError(Code code, const std::string& part) {
  return AllOf(testing::Field(&GrpcReply::bytes, HasSubstr(part)), testing::Field(&GrpcReply::code, code));
}

std::string ProtoFromText(std::string_view message, std::string_view text) {
  const Account account{Budget::Process()};
  return std::string(TextToBinary(message, text, account));
}

std::string ModelSpecField(std::string_view signature, std::string_view model) {
  return ProtoWriter().Bytes(1, ProtoWriter().Bytes(1, model).Bytes(3, signature).bytes()).Take();
}

std::string PredictRequest(std::string_view signature, std::string_view x) {
  return ProtoWriter().Raw(ModelSpecField(signature)).Entry(2, "x", ProtoFromText("TensorProto", x)).Take();
}

std::string ExampleWithX(float x) {
  const std::string feature = ProtoWriter().Bytes(2, ProtoWriter().Fixed(1, x).bytes()).Take();
  return ProtoWriter().Bytes(1, ProtoWriter().Entry(1, "x", feature).bytes()).Take();
}

std::string WarmUpRecord(const std::string& predict_request) {
  return TfRecord(ProtoWriter().Bytes(6, ProtoWriter().Bytes(1, predict_request).bytes()).Take());
}

std::string PlatformConfig(std::string_view fields) {
  return fmt::format(
      "platform_configs {{ key: 'tensorflow' value {{ source_adapter_config {{"
      " [type.googleapis.com/tensorflow.serving.SavedModelBundleSourceAdapterConfig] {{ legacy_config {{ {} }} }}"
      " }} }} }}",
      fields);
}

void ServerFixture::TearDown() {
  if (!server_) return;
  kill(server_->pid(), SIGTERM);
  EXPECT_EQ(ExitStatus(), 0);
  if (HasFailure()) std::fputs(Log().c_str(), stderr);
}

void ServerFixture::Replace(const std::string& path, std::string_view content) const {
  folder_.Write("draft", content);
  fs::create_directories(fs::absolute(path).parent_path());
  fs::rename("draft", path);
}

void ServerFixture::Launch(const std::vector<std::string>& flags) {
  while (grpc_port_ == 0 || grpc_port_ == rest_port_) grpc_port_ = FreePort();
  const bool is_original = program_ == Program::kOriginal;
  std::vector<std::string> command = {kPrograms / (is_original ? "tensorflow_model_server" : "plateau"),
                                      is_original ? "--host=127.0.0.1" : "serve",
                                      "--model_name=m",
                                      "--model_base_path=m",
                                      "--file_system_poll_wait_seconds=0.02",
                                      fmt::format("--port={}", grpc_port_),
                                      fmt::format("--rest_api_port={}", rest_port_)};
  command.insert(command.end(), flags.begin(), flags.end());
  LaunchCommand(command);
}

void ServerFixture::LaunchCommand(const std::vector<std::string>& command) {
  const int log = open("log", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  server_.emplace(command, std::vector<std::pair<int, int>>{{log, STDOUT_FILENO}, {log, STDERR_FILENO}});
  close(log);
}

void ServerFixture::Start(const std::vector<std::string>& flags) {
  Launch(flags);
  const char* const words = program_ == Program::kOriginal ? "Exporting HTTP/REST API at:" : "serving REST on ";
  const auto listens = [&] { return Log().find(words) != std::string::npos; };
  if (!Eventually([&] { return listens() || server_->HasEnded(); }) || !listens()) {
    server_.reset();
    throw Internal("the server did not start: {}", Log());
  }
}

int ServerFixture::ExitStatus() {
  const int status = server_->HasEnded(kServerPatienceSeconds) ? server_->exit_status() : -1;
  server_.reset();
  return status;
}

std::string ServerFixture::Log() const {
  const File file("log");
  return file.Head(file.size());
}

bool ServerFixture::Logs(std::string_view part) const {
  return Eventually([&] { return Log().find(part) != std::string::npos; });
}

bool ServerFixture::Has(int running, int waiting) const {
  return Eventually(
      [&] { return Metric("plateau_requests_running") == running && Metric("plateau_requests_waiting") == waiting; });
}

std::unique_ptr<HttpClient> ServerFixture::Begin(std::string_view body, std::string_view path) const {
  auto client = std::make_unique<HttpClient>(rest_port_);
  client->Send(HttpRequest(path, body));
  return client;
}

int ServerFixture::ServingVersion(const std::string& model) const {
  constexpr std::string_view kStart = R"({"outputs":)";
  const HttpReply reply = Ask("/v1/models/" + model + ":predict", R"({"inputs": 1})");
  return reply.body.starts_with(kStart) ? std::stoi(reply.body.substr(kStart.size())) : 0;
}

double ServerFixture::Metric(std::string_view part) const {
  const std::string text = Ask("/monitoring/prometheus/metrics").body;
  double sum = 0;
  for (const std::string_view line : SplitText(text, '\n')) {
    if (line.starts_with('#') || line.find(part) == std::string_view::npos) continue;
    sum += std::stod(std::string(line.substr(line.rfind(' '))));
  }
  return sum;
}

}  // namespace plateau::core
