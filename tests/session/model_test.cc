#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "format/tensor_proto.h"
#include "memory/janitor.h"
#include "tests/support/graph_session.h"
#include "tests/support/throws.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

using core::Use;

TEST(Model, LoadLeavesOnlyResourcesAndTheSignaturesPlans) {
  const core::Model model("corpus/tf1/tf1_legacy_init_op/model");
  const core::Budget& budget = *model.session().budget();
  const size_t plans = budget.usage(Use::kPlans).bytes;
  SampleRequest(model.FindSignature(""), 2).Run();
  EXPECT_EQ(budget.usage(Use::kPlans).bytes, plans) << "the first request had to compile";
  DropCaches(budget);
  EXPECT_EQ(budget.usage(Use::kPlans).bytes, plans) << "restore or init was still cached";
}

TEST(Model, IsNamedWhenItsGraphIsDamaged) {
  const core::WorkingFolder folder;
  folder.Write("frozen.pbtxt", R"(node { name: "y" op: "Neg" input: "x" })");
  EXPECT_TRUE(Throws(Code::kInvalidArgument, "'frozen.pbtxt': node 'y': its input 'x' does not exist",
                     [] { const core::Model model("frozen.pbtxt"); }));
}

// In place and at the same length, as `cp` over a file does, so that a mapping of the file would show it.
void OverwriteFilesIn(const std::filesystem::path& folder) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file()) continue;
    std::fstream(entry.path(), std::ios::in | std::ios::out) << std::string(entry.file_size(), 'x');
  }
}

std::vector<std::string> Answers(const core::Signature& signature) {
  std::vector<std::string> answers;
  for (const core::Tensor& result : SampleRequest(signature, 3).Run()) answers.push_back(core::EncodeTensor(result));
  return answers;
}

TEST(Model, OverwritingOrDeletingItsFolderChangesNoAnswer) {
  namespace fs = std::filesystem;
  for (const char* sample : kSampleModels) {
    const fs::path original = fs::absolute(sample);
    const core::Model twin(original);
    for (const bool deletes : {false, true}) {
      SCOPED_TRACE(original.native() + (deletes ? ", deleted" : ", overwritten"));
      const core::WorkingFolder folder;
      fs::copy(original, "model", fs::copy_options::recursive);
      const core::Model model("model");
      OverwriteFilesIn("model");
      if (deletes) fs::remove_all("model");
      for (const core::Signature& signature : model.signatures()) {
        EXPECT_EQ(Answers(signature), Answers(twin.FindSignature(signature.definition().key)));
        // A set of fetches that has never been compiled.
        const core::SignatureDef& definition = signature.definition();
        std::vector<std::string> feeds, fetches = {definition.outputs.back().tensor, definition.inputs.front().tensor};
        for (const core::TensorSpec& input : definition.inputs) feeds.push_back(input.tensor);
        EXPECT_EQ(Answers(model.DefineSignature(feeds, fetches)), Answers(twin.DefineSignature(feeds, fetches)));
      }
    }
  }
}

}  // namespace
}  // namespace plateau::test
