// A tf.train.Example or SequenceExample, binary or as JSON. The graph target reaches the ops that parse them.
#include "format/example.h"

#include "format/json_example.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

void ReadFeatures(std::string_view example, const Account& account) {
  const auto read = [&](std::string_view feature) {
    const FeatureValues values(feature);
    if (values.dtype() == DType::kInvalid) return;
    Tensor tensor = Tensor::Allocate(account, values.dtype(), {values.size()});
    values.CopyTo(tensor, 0);
  };
  ForEachFeature(example, ExamplePart::kFeatures, [&](std::string_view, std::string_view value) { read(value); });
  ForEachFeature(example, ExamplePart::kFeatureLists,
                 [&](std::string_view, std::string_view list) { ForEachStep(list, read); });
}

void Read(std::string_view input, const Account& account) {
  if (!input.starts_with('{')) return ReadFeatures(input, account);
  ChargedString example(account);
  AppendExampleFromJson(input, example);
  ReadFeatures(example, account);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = RecordedStrings("examples");
  seeds.emplace_back(R"({"features": {"feature": {"a": {"floatList": {"value": [1.5, "NaN"]}},
      "b\u00e9": {"int64_list": {"value": ["-7", 8]}}, "c": {"bytesList": {"value": ["YWJj"]}}, "d": null}}})");
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("example", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
