// Each target survives what once broke it, a sample of its seeds, and mutations of those.
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/fuzz/mutator.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

namespace fs = std::filesystem;

TEST(Fuzz, FindingsStayMended) {
  int count = 0;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator("tests/fuzz/findings")) {
    if (!entry.is_regular_file()) continue;
    const Target& target = Targets().at(entry.path().parent_path().filename().native());
    const std::string input = ReadFile(entry.path());
    // A crash leaves no other trace of which one it was.
    std::fprintf(stderr, "%s\n", entry.path().c_str());
    if (entry.path().extension() == ".pbtxt") {
      ASSERT_NO_THROW(FromText(target.message, input)) << entry.path();
    }
    EXPECT_NO_THROW(fuzz::Run(target, input)) << entry.path();
    ++count;
  }
  EXPECT_GT(count, 0);
}

TEST(Fuzz, AGraphWritesNoFile) {
  const WorkingFolder folder;
  const auto run = [](std::string_view op, std::string_view inputs) {
    return fuzz::Run(Targets().at("graph"), fmt::format(R"(
        graph {{ node {{ name: "x" op: "Placeholder" attr {{ key: "dtype" value {{ type: DT_STRING }} }} }}
                 node {{ name: "y" op: "{}" input: [{}] }} }}
        run {{ feed {{ key: "x" value {{ dtype: DT_STRING string_val: "written" }} }} target: "y" }})",
                                                        op, inputs));
  };
  EXPECT_TRUE(run("StringLength", "'x'"));
  EXPECT_FALSE(run("WriteFile", "'x', 'x'"));
  EXPECT_TRUE(fs::is_empty(folder.path()));
}

// Seeds that were all refused would leave a fuzzer at the door.
TEST(Fuzz, TargetsAcceptTheirSeeds) {
  constexpr size_t kSample = 20;
  for (const auto& entry : Targets()) {
    const Target& target = entry.second;
    const std::vector<std::string> seeds = target.seeds();
    int accepted = 0;
    for (size_t i = 0; i < seeds.size(); i += 1 + seeds.size() / kSample) {
      accepted += Attempt([&] { target.run(seeds[i], {Budget::Process()}); });
      if (target.message.empty()) continue;
      Tree tree = Tree::Parse(target.message, seeds[i]);
      EXPECT_EQ(Tree::Parse(target.message, FromText(target.message, tree.ToText())).ToText(), tree.ToText());
      Mutate(tree, i, [](std::string& bytes) { bytes += '?'; });
      fuzz::Run(target, tree.Serialize());
    }
    EXPECT_GT(accepted, 0) << entry.first;
  }
}

}  // namespace
}  // namespace plateau::core::fuzz
