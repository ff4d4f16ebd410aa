// A saved_model.pb, loaded as a whole: parsed, restored, initialised and compiled.
#include "io/schema.h"
#include "session/model.h"
#include "tests/fuzz/message.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

namespace fs = std::filesystem;

// It is small, and has variables, assets and an init op.
constexpr std::string_view kDonor = "corpus/tf1/tf1_legacy_init_op/model";

void Load(std::string_view input, const Account&) {
  const fs::path donor = fs::absolute(kDonor);
  const WorkingFolder folder;
  folder.Write("saved_model.pb", input);
  if (input.find("Restore") != std::string_view::npos) {
    for (const char* part : {"variables", "assets"}) fs::copy(donor / part, part);
  }
  const Model model(".", {.session = {.max_threads = 1, .timeout_ms = kTimeoutMs, .memory_limit = kMemoryLimit}});
  for (const Signature& signature : model.signatures()) Attempt([&] { const Schema schema(signature); });
  if (model.signatures().empty()) Attempt([&] { model.WholeGraph().verdict(); });
  model.session().graph()->ToGraphDef();
}

std::vector<std::string> Seeds() {
  // Without the fields that only inform, which are most of the file.
  const std::string donor = ReadFile(fs::path(kDonor) / "saved_model.pb");
  std::vector<std::string> seeds = {Tree::Parse("SavedModel", donor).Serialize()};
  for (const std::string_view module :
       {"functions", "dataflow", "examples", "values_and_feeds", "variables", "rewritten_graphs", "fused_layers"}) {
    for (const oracle::RecordedCase& recorded : RecordedCases(module)) {
      seeds.push_back(seeds.size() % 16 == 0 ? recorded.graph_def : AsSavedModel(recorded));
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("saved_model", {Load, Seeds, "SavedModel"});

}  // namespace
}  // namespace plateau::core::fuzz
