// A small graph, imported, compiled and run with feeds. It may read the files that come with it and write none.
#include <algorithm>
#include <optional>
#include <stdexcept>

#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "graph/import.h"
#include "ops/file_access.h"
#include "session/session.h"
#include "tests/fuzz/message.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

// Whether the path stays below the folder that it is relative to.
bool IsTame(std::string_view path) {
  const auto is_plain = [](uint8_t c) { return c > ' ' && c <= '~'; };
  return !path.starts_with('/') && path.find("..") == std::string_view::npos && std::ranges::all_of(path, is_plain);
}

void RunOnce(Session& session, std::string_view run) {
  const std::shared_ptr<SharedGraph> graph = session.graph();
  std::vector<Endpoint> feeds, fetches;
  std::vector<int32_t> targets;
  std::vector<Tensor> values;
  for (ProtoReader field(run); field.Next();) {
    if (field.number() == kRunFetch) fetches.push_back(graph->FindTensor(field.Bytes()));
    if (field.number() == kRunTarget) targets.push_back(graph->FindTensor(field.Bytes()).node);
    if (field.number() != kRunFeed) continue;
    const MapEntry feed(field.Bytes());
    feeds.push_back(graph->FindTensor(feed.key));
    values.push_back(DecodeTensor(feed.value, {session.budget(), Use::kCallerTensors}));
  }
  if (fetches.empty() && targets.empty()) throw InvalidArgument("the run asks for nothing");
  std::vector<const Tensor*> pointers;
  for (const Tensor& value : values) pointers.push_back(&value);
  std::vector<Tensor> results(fetches.size());
  session.Run({feeds, fetches, targets}, pointers, results);
  for (const Tensor& result : results) {
    if (!result.has_value()) throw std::logic_error("a run succeeded without one of its results");
    Attempt([&] { EncodeTensor(result); });  // Reads every element.
  }
}

void RunCalls(std::string_view calls, const Account& account) {
  std::optional<WorkingFolder> folder;
  FileAccess files;
  for (ProtoReader field(calls); field.Next(kCallsFile);) {
    if (!folder) files.AllowReading(folder.emplace().path());
    const MapEntry file(field.Bytes());
    try {
      if (IsTame(file.key)) folder->Write(std::string(file.key), file.value);
    } catch (const std::filesystem::filesystem_error&) {
      throw InvalidArgument("the names of the files contradict each other");
    }
  }
  const std::shared_ptr<const Blob> blob = Blob::Copy(account, FindBytes(calls, kCallsGraph));
  Session session(std::make_shared<SharedGraph>(ImportGraphDef(Graph(), blob, blob->bytes(), account), account.budget),
                  {.max_threads = 1, .timeout_ms = kTimeoutMs, .optimize = FindInt(calls, kCallsOptimize) != 0}, files);
  bool any_ran = false;
  for (ProtoReader field(calls); field.Next(kCallsRun);) any_ran |= Attempt([&] { RunOnce(session, field.Bytes()); });
  if (!any_ran) throw InvalidArgument("every run was refused");
}

std::string Encode(const oracle::RecordedTensor& recorded) {
  if (recorded.dtype != DType::kString) {
    return EncodeTensorAsFields(Tensor::Borrow(recorded.dtype, recorded.shape, recorded.data.data()));
  }
  Tensor tensor = Tensor::Allocate({Budget::Process()}, recorded.dtype, recorded.shape);
  for (size_t i = 0; i < recorded.strings.size(); ++i) tensor.SetString(i, recorded.strings[i]);
  return EncodeTensor(tensor);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases()) {
    ProtoWriter calls;
    calls.Bytes(kCallsGraph, recorded.graph_def).Int(kCallsOptimize, seeds.size() % 2);
    for (const oracle::RecordedFile& file : recorded.files) calls.Entry(kCallsFile, file.path, file.content);
    for (const oracle::RecordedRun& run : recorded.runs) {
      ProtoWriter call;
      for (size_t i = 0; i < run.feeds.size(); ++i) call.Entry(kRunFeed, run.feed_names[i], Encode(run.feeds[i]));
      for (const std::string& name : run.fetch_names) call.Bytes(kRunFetch, name);
      for (const std::string& name : run.targets) call.Bytes(kRunTarget, name);
      calls.Bytes(kCallsRun, call.bytes());
    }
    seeds.push_back(calls.Take());
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("graph", {RunCalls, Seeds, "Calls"});

}  // namespace
}  // namespace plateau::core::fuzz
