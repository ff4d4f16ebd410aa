// The commands of the `plateau` program. Each returns its exit status, or throws Error.
#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/model/requests.h"
#include "cli/scoring/result_writer.h"
#include "io/exit_status.h"

namespace plateau::core {

struct ShowCommand {
  ExitStatus Run() const;

  ModelChoice model;
  bool sample_only = false;
  bool json = false;
};

struct CheckCommand {
  ExitStatus Run() const;

  ModelChoice model;
  bool json = false;
};

struct RunCommand {
  ExitStatus Run() const;

  ModelChoice model;
  RequestChoice requests = {.reading = {.batch_size = 256}};
  std::string output = "-";
  std::optional<OutputFormat> format;  // By default, the output file's name decides the format.
  std::string bad_rows;                // The file for skipped rows. If it is empty, the first bad row stops the run.
  bool whole_outputs = false;
};

struct BenchCommand {
  ExitStatus Run() const;

  ModelChoice model;
  RequestChoice requests;
  double seconds = 3;
  int threads = 1;
  int steps_shown = 10;
  bool json = false;
};

struct VerifyCommand {
  ExitStatus Run() const;

  ModelChoice model;
  RequestChoice requests = {.reading = {.batch_size = 8}};
  std::optional<std::string> library;  // By default, the TensorFlow that is installed in Python.
  int64_t made_up_requests = 20;
  std::optional<double> tolerance;
  bool json = false;
};

struct MonitorChoice {
  double seconds;
  std::optional<size_t> limit_bytes;
  std::string report_path;
  bool json = false;
};

struct SoakCommand {
  ExitStatus Run() const;

  ModelChoice model;
  RequestChoice requests;
  MonitorChoice monitor = {.seconds = 600};
  double qps = 100;  // 0 means as fast as the model answers.
  int threads = 1;
  std::vector<std::string> patterns = {"steady"};
  std::vector<std::string> initializers;
  std::string library;
};

struct WatchCommand {
  ExitStatus Run() const;

  // The process to watch is given either as a command to start or as a process id.
  std::vector<std::string> command;
  int pid = 0;
  MonitorChoice monitor = {.seconds = INFINITY};
};

// `plateau serve`: replaces this process with the server, which reads its own flags.
[[noreturn]] void ExecuteServer(std::span<char* const> arguments);

}  // namespace plateau::core
