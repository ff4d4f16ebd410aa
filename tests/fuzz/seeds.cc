#include "tests/fuzz/seeds.h"

#include <algorithm>
#include <fstream>
#include <iterator>

#include "tests/fuzz/message.h"

namespace plateau::core::fuzz {

std::vector<oracle::RecordedCase> RecordedCases(std::string_view prefix) {
  std::vector<oracle::RecordedCase> cases;
  for (const std::filesystem::path& path : oracle::RecordingPaths()) {
    if (!path.filename().native().starts_with(prefix)) continue;
    std::ranges::move(oracle::ReadRecording(path).cases, std::back_inserter(cases));
  }
  return cases;
}

std::vector<std::string> RecordedStrings(std::string_view prefix) {
  std::vector<std::string> strings;
  for (const oracle::RecordedCase& recorded : RecordedCases(prefix)) {
    for (const oracle::RecordedTensor& feed : recorded.runs[0].feeds) {
      strings.insert(strings.end(), feed.strings.begin(), feed.strings.end());
    }
  }
  return strings;
}

std::string AsSavedModel(const oracle::RecordedCase& recorded) {
  Tree model = Tree::Parse("SavedModel", "");
  model["saved_model_schema_version"].integer = 1;
  Tree& meta_graph = model["meta_graphs"];
  meta_graph["meta_info_def"]["tags"].bytes = "serve";
  meta_graph["graph_def"].fields = Tree::Parse("GraphDef", recorded.graph_def).fields;
  meta_graph["signature_def"]["key"].bytes = "serving_default";
  const auto add = [&](std::string_view side, const std::string& tensor) {
    Tree& entry = meta_graph["signature_def"]["value"].Add(side);
    entry["key"].bytes = tensor;
    entry["value"]["name"].bytes = tensor;
  };
  for (const std::string& tensor : recorded.runs[0].feed_names) add("inputs", tensor);
  for (const std::string& tensor : recorded.runs[0].fetch_names) add("outputs", tensor);
  return model.Serialize();
}

std::string ReadFile(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw NotFound("cannot open {}", path.native());
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace plateau::core::fuzz
