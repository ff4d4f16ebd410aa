// `plateau serve`, and under another name `tensorflow_model_server`.
#include <google/protobuf/stubs/logging.h>
#include <grpc/support/log.h>

#include <cstdio>

#include "base/error.h"
#include "base/log.h"
#include "server/flags.h"
#include "server/serve.h"

int main(int argc, char** argv) {
  using namespace plateau::core;  // NOLINT(google-build-using-namespace)
  LogWithTimes();
  google::protobuf::SetLogHandler(nullptr);
  gpr_set_log_function([](gpr_log_func_args* line) { LogWarning(std::string("gRPC: ") + line->message); });
  try {
    ServerOptions options;
    if (const std::optional<ExitStatus> status = ReadFlags({argv, argv + argc}, options))
      return static_cast<int>(*status);
    Serve(options);
    return static_cast<int>(ExitStatus::kOk);
  } catch (...) {
    std::fprintf(stderr, "plateau: %s\n", CurrentError().what());
    return static_cast<int>(ExitStatus::kError);
  }
}
