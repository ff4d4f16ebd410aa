// A model with a damaged file gives TensorFlow's answers for the whole model, or is refused with the name of that file.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "tests/support/graph_session.h"
#include "tests/support/working_folder.h"

namespace plateau::test {
namespace {

namespace fs = std::filesystem;

enum class Damage { kRemoved, kEmptied, kHalved };

std::vector<fs::path> Models() {
  std::vector<fs::path> models;
  for (const char* sample : kSampleModels) models.push_back(fs::absolute(sample));
  return models;
}

void ExpectElements(const core::Tensor& tensor, std::istringstream& recorded) {
  const std::vector<std::string> words(std::istream_iterator<std::string>(recorded), {});
  ASSERT_EQ(tensor.size(), words.size());
  for (size_t i = 0; i < words.size(); ++i) {
    if (tensor.dtype() == DType::kString) {
      EXPECT_EQ(tensor.Values<core::String>()[i].view(), words[i]);
    } else if (tensor.dtype() == DType::kInt64) {
      EXPECT_EQ(tensor.Values<int64_t>()[i], std::stoll(words[i]));
    } else {
      EXPECT_NEAR(tensor.Values<float>()[i], std::stod(words[i]), 1e-5);
    }
  }
}

void ExpectRecordedAnswers(const core::Model& model, const fs::path& original) {
  std::ifstream file(original.parent_path() / "sample_answers.txt");
  int outputs = 0;
  for (std::string line, key, output; std::getline(file, line); ++outputs) {
    std::istringstream recorded(line);
    recorded >> key >> output;
    const core::Signature& signature = model.FindSignature(key);
    const std::vector<core::TensorSpec>& specs = signature.definition().outputs;
    const size_t index = std::ranges::find(specs, output, &core::TensorSpec::key) - specs.begin();
    ExpectElements(SampleRequest(signature, 2).Run().at(index), recorded);
  }
  EXPECT_GT(outputs, 0);
}

// Why the model in `folder` would not be served, if it would not.
std::optional<std::string> Refusal(const std::string& folder) {
  try {
    const core::Model model(folder, {.is_quiet = true});
    for (const core::Signature& signature : model.signatures()) signature.RequireRunnable();
    model.RequireServable();
    return std::nullopt;
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Damage, AWholeModelGivesTheRecordedAnswers) {
  for (const fs::path& model : Models()) ExpectRecordedAnswers(core::Model(model), model);
}

TEST(Damage, ToAnyFileChangesNoAnswerOrIsNamed) {
  int refusals = 0;
  for (const fs::path& model : Models()) {
    for (const fs::directory_entry& file : fs::recursive_directory_iterator(model)) {
      if (!file.is_regular_file()) continue;
      for (const Damage damage : {Damage::kRemoved, Damage::kEmptied, Damage::kHalved}) {
        SCOPED_TRACE(fmt::format("{}, damage {}", file.path().native(), static_cast<int>(damage)));
        const core::WorkingFolder folder;
        fs::copy(model, "model", fs::copy_options::recursive);
        const fs::path damaged = "model" / fs::relative(file, model);
        fs::resize_file(damaged, damage == Damage::kHalved ? file.file_size() / 2 : 0);
        if (damage == Damage::kRemoved) fs::remove(damaged);

        if (const std::optional<std::string> refusal = Refusal("model")) {
          EXPECT_THAT(*refusal, testing::HasSubstr(damaged.filename()));
          ++refusals;
        } else if (damage != Damage::kHalved || damaged.extension() != ".txt") {
          // Nothing tells half of a vocabulary from a short one.
          ExpectRecordedAnswers(core::Model("model"), model);
        }
      }
    }
  }
  EXPECT_GE(refusals, 9 * Models().size());
}

TEST(Damage, AModelWithoutAnyOfItsCheckpointLoadsButRunsNothing) {
  for (const fs::path& original : Models()) {
    SCOPED_TRACE(original);
    const core::WorkingFolder folder;
    fs::copy(original, "model", fs::copy_options::recursive);
    fs::remove_all("model/variables");
    fs::create_directory("model/variables");
    EXPECT_THAT(Refusal("model").value_or(""), testing::HasSubstr("model/variables holds no checkpoint"));
    const core::Model model("model", {.is_quiet = true});
    EXPECT_THAT([&] { SampleRequest(model.FindSignature(""), 1).Run(); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("partly copied")));
  }
}

}  // namespace
}  // namespace plateau::test
