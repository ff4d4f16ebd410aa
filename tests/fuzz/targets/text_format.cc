// A SavedModel or a GraphDef in protobuf's text format.
#include "format/text_format.h"

#include <stdexcept>

#include "format/proto_reader.h"
#include "tests/fuzz/message.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

void Convert(std::string_view input, const Account& account) {
  const ChargedString binary = ModelTextToBinary(input, account);
  if (!Attempt([&] { FindBytes(binary, /*a number that no field has*/ 1000); })) {
    throw std::logic_error("the text became a malformed message");
  }
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = {
      R"(# A comment.
         meta_graphs < collection_def: [{ key: 'a' "b\x41\u00e9\U0001f600\n"; value { any_list { value {
           [type.googleapis.com/tensorflow.AssetFileDef] { filename: "f" } } } } }],
           saver_def { version: V2 sharded: t max_to_keep: 0x1F keep_checkpoint_every_n_hours: -1.5e+3f }
           object_graph_def { nodes { a: [1, -inf, 017] b: "c" [d.e] { } } } >)"};
  for (const std::string_view module : {"functions", "values_and_feeds"}) {
    for (const oracle::RecordedCase& recorded : RecordedCases(module)) {
      seeds.push_back(seeds.size() % 2 == 0 ? Tree::Parse("GraphDef", recorded.graph_def).ToText()
                                            : Tree::Parse("SavedModel", AsSavedModel(recorded)).ToText());
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("text_format", {Convert, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
