#include "tests/oracle/replay.h"

#include <cstring>

#include "graph/import.h"
#include "memory/blob.h"
#include "ops/file_access.h"
#include "session/session.h"
#include "tests/oracle/compare.h"
#include "tests/support/working_folder.h"

namespace plateau::core::oracle {
namespace {

RecordedTensor FromTensor(const Tensor& tensor) {
  RecordedTensor recorded{tensor.dtype(), tensor.shape()};
  if (tensor.dtype() == DType::kString) {
    for (const String& text : tensor.Values<String>()) recorded.strings.emplace_back(text.view());
  } else if (tensor.size() > 0) {
    recorded.data.assign(reinterpret_cast<const char*>(tensor.bytes()), tensor.byte_size());
  }
  return recorded;
}

std::optional<std::string> CodeDifference(const Error& error, const RecordedRun& run) {
  if (error.code() == run.code) return std::nullopt;
  if (run.compare == Compare::kNothing && error.code() != Code::kInternal) return std::nullopt;
  return fmt::format("expected {}, got {}", CodeName(run.code), error.what());
}

std::optional<std::string> ReplayRun(Session& session, const RecordedRun& run) {
  const Account account{session.budget(), Use::kCallerTensors};
  std::vector<Tensor> values, results(run.fetch_names.size());
  std::vector<const Tensor*> pointers;
  for (const RecordedTensor& feed : run.feeds) values.push_back(ToTensor(account, feed));
  for (const Tensor& value : values) pointers.push_back(&value);

  const CallLists call = session.graph()->FindCall(run.feed_names, run.fetch_names, run.targets);
  try {
    session.Run(call.spec(), pointers, results);
  } catch (const Error& error) {
    return CodeDifference(error, run);
  }
  for (size_t i = 0; i < values.size(); ++i) {
    const RecordedTensor after = FromTensor(values[i]);
    if (after.data != run.feeds[i].data || after.strings != run.feeds[i].strings) {
      return fmt::format("the feed {} was overwritten", run.feed_names[i]);
    }
  }
  if (run.compare == Compare::kNothing) return std::nullopt;
  if (run.code != Code::kOk) return fmt::format("expected {}, but the run succeeded", CodeName(run.code));
  std::vector<RecordedTensor> recorded;
  for (const Tensor& result : results) recorded.push_back(FromTensor(result));
  return Difference(std::move(recorded), run);
}

std::optional<std::string> ReplayRuns(const RecordedCase& recorded, const std::shared_ptr<Budget>& budget,
                                      const SessionOptions& options) {
  std::optional<WorkingFolder> folder;
  FileAccess files;
  if (recorded.needs_folder) files.AllowReadingAndWriting(folder.emplace().path());
  for (const RecordedFile& file : recorded.files) folder->Write(file.path, file.content);

  const Account account{budget, Use::kGraph};
  const std::shared_ptr<const Blob> blob = Blob::Copy(account, recorded.graph_def);
  std::shared_ptr<const Graph> graph;
  try {
    graph = ImportGraphDef(Graph(), blob, blob->bytes(), account);
  } catch (const Error& error) {
    return CodeDifference(error, recorded.runs[0]);
  }
  Session session(std::make_shared<SharedGraph>(graph, budget), options, std::move(files));
  for (size_t i = 0; i < recorded.runs.size(); ++i) {
    if (const auto problem = ReplayRun(session, recorded.runs[i])) {
      return recorded.runs.size() > 1 ? fmt::format("run {}: {}", i, *problem) : problem;
    }
  }
  return std::nullopt;
}

}  // namespace

Tensor ToTensor(const Account& account, const RecordedTensor& recorded) {
  Tensor tensor = Tensor::Allocate(account, recorded.dtype, recorded.shape);
  if (!recorded.data.empty()) std::memcpy(tensor.mutable_bytes(), recorded.data.data(), tensor.byte_size());
  for (size_t i = 0; i < recorded.strings.size(); ++i) tensor.SetString(i, recorded.strings[i]);
  return tensor;
}

std::optional<std::string> Replay(const RecordedCase& recorded, const SessionOptions& options) {
  const std::shared_ptr<Budget> budget = MakeModelBudget("oracle", options);
  if (auto problem = ReplayRuns(recorded, budget, options)) return problem;
  if (budget->used() != 0) return fmt::format("{} bytes are still charged", budget->used());
  return std::nullopt;
}

}  // namespace plateau::core::oracle
