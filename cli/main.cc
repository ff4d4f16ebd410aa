// The command line of the `plateau` program.
#include <CLI/CLI.hpp>

#include <algorithm>
#include <charconv>
#include <functional>
#include <map>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/runtime/workload.h"
#include "cli/terminal/output.h"
#include "cli/terminal/units.h"
#include "memory/byte_size.h"

namespace plateau::core {
namespace {

constexpr int kMaxThreads = 1024;

// Adds an option whose text `take` reads. An Error that it throws is one of usage.
CLI::Option* AddParsed(CLI::App& app, const std::string& name, const std::string& type, const std::string& help,
                       const std::function<void(const std::string&)>& take) {
  const auto parse = [name, take](const std::string& text) {
    try {
      take(text);
    } catch (const Error& error) {
      throw CLI::ValidationError(name, std::string(error.message()));
    }
  };
  return app.add_option_function<std::string>(name, parse, help)->type_name(type);
}

template <class T, class Into>
void AddChoice(CLI::App& app, const std::string& name, Into& into, const std::map<std::string, T>& choices,
               const std::string& help) {
  std::string names;
  for (const auto& [word, value] : choices) names += (names.empty() ? "" : "|") + word;
  AddParsed(app, name, names, help, [&into, choices, names](const std::string& word) {
    if (!choices.contains(word)) throw InvalidArgument("expected one of {}, got '{}'", names, word);
    into = choices.at(word);
  });
}

template <class T>
void AddNumber(CLI::App& app, const std::string& name, T& into, int64_t least, int64_t most, const std::string& help) {
  AddParsed(app, name, "N", fmt::format("{} (default: {})", help, into), [&into, least, most](const std::string& text) {
    int64_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc() || end != text.data() + text.size() || number < least || number > most) {
      throw InvalidArgument("expected a whole number from {} to {}, got '{}'", least, most, text);
    }
    into = static_cast<T>(number);
  });
}

void AddDuration(CLI::App& app, double& seconds, const std::string& help) {
  AddParsed(app, "--duration", "TIME", help, [&seconds](const std::string& text) { seconds = ParseDuration(text); });
}

void AddModelOptions(CLI::App& app, ModelChoice& model) {
  app.add_option("MODEL", model.path, "A SavedModel folder, or a frozen GraphDef")->required()->type_name("");
  AddParsed(app, "--tags", "TAG,...", "Which meta graph to load (default: the only one, or serve)",
            [&model](const std::string& list) {
              model.tags.emplace();
              for (const std::string_view tag : SplitText(list, ',')) {
                if (!tag.empty()) model.tags->emplace_back(tag);
              }
            });
  auto* signature = app.add_option("--signature", model.signature, "Which signature")->type_name("KEY");
  auto* fetch =
      app.add_option("--fetch", model.fetches, "A tensor to compute, in place of a signature; repeat for more");
  fetch->type_name("TENSOR")->allow_extra_args(false)->excludes(signature);
  auto* feed = app.add_option("--feed", model.feeds, "A tensor to feed (default: the placeholders that are needed)");
  feed->type_name("TENSOR")->allow_extra_args(false)->needs(fetch);
}

void AddCharacter(CLI::App& app, const std::string& name, char& into, const std::string& help) {
  AddParsed(app, name, "CHAR", help, [&into](const std::string& text) {
    const bool is_tab = text == "tab" || text == "\\t";
    if (!is_tab && (text.size() != 1 || text.find_first_of("\"\r\n") == 0))
      throw InvalidArgument("expected one ASCII character other than a quote, or tab, got '{}'", text);
    into = is_tab ? '\t' : text[0];
  });
}

void AddNames(CLI::App& app, const std::string& name, std::vector<std::string>& into, const std::string& help) {
  app.add_option(name, into, help)->type_name("NAME,...")->delimiter(',')->allow_extra_args(false);
}

void AddRequestOptions(CLI::App& app, RequestChoice& requests, const std::string& without_input) {
  app.add_option("-i,--input", requests.path, "Requests, or - for standard input" + without_input)->type_name("FILE");
  AddChoice<InputFormat>(app, "--input-format", requests.format,
                         {{"csv", InputFormat::kCsv},
                          {"json", InputFormat::kJson},
                          {"jsonl", InputFormat::kJson},
                          {"npy", InputFormat::kNpy},
                          {"npz", InputFormat::kNpz},
                          {"tfrecord", InputFormat::kTfRecord}},
                         "The format of the input (default: detected from its content)");
  ReadOptions& reading = requests.reading;
  AddNumber(app, "--batch-size", reading.batch_size, 1, 1 << 24, "Rows in one run");
  CLI::App& file = *app.add_option_group("Reading the file");
  file.add_option("--encoding", requests.encoding, "Such as windows-1252 (default: by byte-order mark, or UTF-8)")
      ->type_name("NAME");
  AddNumber(file, "--skip-lines", reading.skipped_lines, 0, INT32_MAX, "Lines to pass over at the top");
  AddNames(file, "--ignore", reading.ignored, "Columns that the model is not meant to read");
  file.add_flag("--missing-as-nan", reading.missing_as_nan, "Read an empty cell, NA or null as NaN");
  AddCharacter(file, "--delimiter", reading.delimiter,
               "Between cells: one character, or tab (default: as in the header)");
  AddCharacter(file, "--list-delimiter", reading.list_delimiter, "Between the values in one cell, as in {1,2} or a|b");
  AddChoice<DecimalMark>(file, "--decimal", reading.decimal_mark,
                         {{"point", DecimalMark::kPoint}, {"comma", DecimalMark::kComma}},
                         "The decimal mark (default: detected from the numbers)");
  AddChoice<ReadOptions::Blanks>(file, "--blanks", reading.blanks,
                                 {{"keep", ReadOptions::Blanks::kKeep}, {"trim", ReadOptions::Blanks::kTrim}},
                                 "What to do with blanks around text");
  file.add_flag("--by-position", reading.by_position, "Feed the columns to the only input, in their order");
  file.add_flag("--verbatim", reading.verbatim,
                "Accept rows and cells that look like mistakes, and read them unchanged");
}

void AddMadeUpRequestOptions(CLI::App& app, RequestChoice& requests) {
  AddRequestOptions(app, requests, " (default: generated requests)");
  AddNumber(app, "--seed", requests.seed, 0, INT64_MAX, "The seed for generated requests");
}

void AddJsonFlag(CLI::App& app, bool& json) { app.add_flag("--json", json, "Report in JSON"); }

double ParseAmount(const std::string& text) {
  double amount = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), amount);
  if (error != std::errc() || end != text.data() + text.size() || !std::isfinite(amount) || amount < 0) {
    throw InvalidArgument("expected a number that is not negative, got '{}'", text);
  }
  return amount;
}

void AddMonitorOptions(CLI::App& app, MonitorChoice& monitor, const std::string& default_duration) {
  AddDuration(app, monitor.seconds, fmt::format("Such as 30s, 10m or 2h (default: {})", default_duration));
  AddParsed(app, "--limit", "SIZE", "Such as 2GiB (default: what the cgroup or the machine has room for)",
            [&monitor](const std::string& text) { monitor.limit_bytes = ParseByteSize(text); });
  app.add_option("--report", monitor.report_path, "Also write one page with the curves")->type_name("FILE.html");
  AddJsonFlag(app, monitor.json);
}

constexpr std::string_view kVerdictHelp =
    "Exits with 0 if memory is flat, 1 if it grows, and 2 if the run is too short to tell.\nCtrl-C ends the run early, "
    "with a verdict.";

class CommandLine {
 public:
  CommandLine() : app_("Runs TensorFlow SavedModels, fast and in flat memory.", "plateau") {
    app_.set_version_flag("--version", "plateau " PLATEAU_VERSION);
    app_.require_subcommand(0, 1);
    app_.get_formatter()->column_width(34);
    app_.footer(
        "Example:\n  plateau run examples/ranker/model --input examples/ranker/candidates.csv\n\n"
        "`plateau COMMAND --help` tells more.");
    AddShow();
    AddCheck();
    AddRun();
    AddBench();
    AddVerify();
    AddSoak();
    AddWatch();
    app_.add_subcommand("serve", "Serve models over TensorFlow Serving's REST and gRPC APIs");
  }

  ExitStatus Run(int argc, char** argv) {
    if (argc > 1 && std::string_view(argv[1]) == "serve") ExecuteServer({argv + 2, argv + argc});
    try {
      app_.parse(argc, argv);
    } catch (const CLI::ParseError& error) {
      if (error.get_exit_code() == 0) return static_cast<ExitStatus>(app_.exit(error));
      const std::string command = app_.get_subcommands().empty() ? "" : app_.get_subcommands()[0]->get_name() + " ";
      Report("usage", fmt::format("{}\nSee `plateau {}--help`.", error.what(), command));
      return ExitStatus::kUsage;
    }
    if (chosen_) return chosen_();
    std::fputs(app_.help().c_str(), stderr);
    return ExitStatus::kUsage;
  }

 private:
  template <class Command>
  CLI::App& Add(const std::string& name, const Command& command, const std::string& summary,
                const std::string& footer) {
    return *app_.add_subcommand(name, summary)->footer(footer)->callback([this, &command] {
      chosen_ = [&command] { return command.Run(); };
    });
  }

  void AddShow() {
    CLI::App& app = Add("show", show_, "List a model's signatures, with a request to try",
                        "Example:\n  plateau show examples/ranker/model");
    AddModelOptions(app, show_.model);
    app.add_flag("--sample", show_.sample_only, "Print only the sample request");
    AddJsonFlag(app, show_.json);
  }

  void AddCheck() {
    CLI::App& app = Add("check", check_, "Say whether each signature can run, and list what is missing",
                        "Exits with 0 if all run, and 1 if not.\n\nExample:\n  plateau check examples/ranker/model");
    AddModelOptions(app, check_.model);
    AddJsonFlag(app, check_.json);
  }

  void AddRun() {
    CLI::App& app = Add("run", run_, "Score a file of requests",
                        "Reads CSV with a header, JSON Lines, TensorFlow Serving's JSON, .npy, .npz and TFRecord, and\n"
                        "writes a line for each row. Exits with 1 if --bad-rows has left rows out.\n\nExample:\n"
                        "  plateau run examples/ranker/model --input examples/ranker/candidates.csv --keep item_id");
    AddModelOptions(app, run_.model);
    AddRequestOptions(app, run_.requests, "");
    app.add_option("-o,--output", run_.output, "Where to write (default: standard output)")->type_name("FILE");
    AddChoice<OutputFormat>(
        app, "--format", run_.format,
        {{"jsonl", OutputFormat::kJsonLines}, {"csv", OutputFormat::kCsv}, {"tsv", OutputFormat::kTsv}},
        "What to write (default: as the output is named, or jsonl)");
    AddNames(app, "--keep", run_.requests.reading.kept, "Columns of the input to write before the results");
    app.add_option("--bad-rows", run_.bad_rows, "Go on past bad rows, and write each here with its reason")
        ->type_name("FILE");
    AddNumber(app, "--threads", run_.model.session.max_threads, 0, kMaxThreads, "Cores to use; 0 is all");
    app.add_flag("--whole-outputs", run_.whole_outputs,
                 "Run one row at a time, and write each output with its first axis");
  }

  void AddBench() {
    CLI::App& app = Add("bench", bench_, "Measure latency, throughput and the time of each step",
                        "Example:\n  plateau bench examples/ranker/model --batch-size 64 --threads 2");
    AddModelOptions(app, bench_.model);
    AddMadeUpRequestOptions(app, bench_.requests);
    AddDuration(app, bench_.seconds, "How long to measure (default: 3s)");
    AddNumber(app, "--threads", bench_.threads, 1, kMaxThreads, "Callers at once");
    AddNumber(app, "--max-threads", bench_.model.session.max_threads, 0, kMaxThreads, "Threads in one run; 0 is all");
    AddNumber(app, "--steps", bench_.steps_shown, 0, INT32_MAX, "How many of the slowest ops and steps to list");
    AddJsonFlag(app, bench_.json);
  }

  void AddVerify() {
    CLI::App& app =
        Add("verify", verify_, "Compare answers, latency and memory with TensorFlow's",
            "Exits with 0 if the answers match, 1 if not, and 2 if both refused every request.\n\nExample:\n"
            "  plateau verify examples/ranker/model --input examples/ranker/candidates.csv");
    AddModelOptions(app, verify_.model);
    app.add_option("--against", verify_.library,
                   "TensorFlow's C library (default: that of $PLATEAU_PYTHON, or of python3)")
        ->type_name("LIBTENSORFLOW");
    AddMadeUpRequestOptions(app, verify_.requests);
    AddNumber(app, "--requests", verify_.made_up_requests, 1, INT64_MAX, "How many to make up");
    AddParsed(app, "--tolerance", "X", "Relative, for floats (default: 1e-4; 1e-9 for float64, 1e-2 for halves)",
              [this](const std::string& text) { verify_.tolerance = ParseAmount(text); });
    AddJsonFlag(app, verify_.json);
  }

  void AddSoak() {
    std::vector<std::vector<std::string>> patterns;
    for (const PatternInfo& info : AllPatterns())
      patterns.push_back({std::string(info.name), std::string(info.summary)});
    patterns.push_back({"all", "each that suits the model, except reload"});
    CLI::App& app = Add("soak", soak_, "Call a model for a long time, and tell whether memory grows",
                        fmt::format("Patterns:\n{}\n{}\n\nExample:\n  plateau soak examples/ranker/model --duration 1m "
                                    "--pattern all --report soak.html",
                                    FormatTable(patterns, "ll", "  "), kVerdictHelp));
    AddModelOptions(app, soak_.model);
    AddMadeUpRequestOptions(app, soak_.requests);
    AddParsed(app, "--qps", "X", "Requests a second; 0 is as many as it answers (default: 100)",
              [this](const std::string& text) { soak_.qps = ParseAmount(text); });
    AddNumber(app, "--threads", soak_.threads, 1, kMaxThreads, "Callers at once");
    app.add_option("--pattern", soak_.patterns, "How to call; several are mixed (default: steady)")
        ->type_name("NAME,...")
        ->delimiter(',')
        ->check([](const std::string& name) {
          const bool is_known = name == "all" || std::ranges::count(AllPatterns(), name, &PatternInfo::name) > 0;
          return is_known ? "" : fmt::format("there is no pattern '{}'", name);
        })
        ->allow_extra_args(false);
    app.add_option("--initializer", soak_.initializers, "A node to run first, such as an iterator's")
        ->type_name("NODE")
        ->allow_extra_args(false);
    app.add_option("--library", soak_.library, "Judge this TensorFlow C library, with Plateau beside it")
        ->type_name("PATH");
    AddMonitorOptions(app, soak_.monitor, "10m");
  }

  void AddWatch() {
    CLI::App& app = Add("watch", watch_, "Follow any process, and tell whether its memory grows",
                        fmt::format("{}\n\nExamples:\n  plateau watch --report service.html -- java -jar service.jar\n"
                                    "  plateau watch --pid 4242 --duration 10m",
                                    kVerdictHelp));
    app.positionals_at_end();
    auto* command = app.add_option("COMMAND", watch_.command, "A command to start, after --")->type_name("");
    app.add_option("--pid", watch_.pid, "A process that is running")
        ->type_name("N")
        ->check(CLI::Range(1, INT32_MAX).description(""))
        ->excludes(command);
    AddMonitorOptions(app, watch_.monitor, "until it ends");
    app.parse_complete_callback([this] {
      if (watch_.pid == 0 && watch_.command.empty()) throw CLI::RequiredError("-- COMMAND or --pid N");
    });
  }

  CLI::App app_;
  std::function<ExitStatus()> chosen_;
  ShowCommand show_;
  CheckCommand check_;
  RunCommand run_;
  BenchCommand bench_;
  VerifyCommand verify_;
  SoakCommand soak_;
  WatchCommand watch_;
};

}  // namespace
}  // namespace plateau::core

int main(int argc, char** argv) {
  using plateau::core::ExitStatus;
  try {
    return static_cast<int>(plateau::core::CommandLine().Run(argc, argv));
  } catch (...) {
    const plateau::Error error = plateau::core::CurrentError();
    plateau::core::Report(plateau::CodeName(error.code()), error.message());
    return static_cast<int>(ExitStatus::kError);
  }
}
