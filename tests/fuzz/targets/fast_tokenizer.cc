// The flatbuffer of a fast tokeniser or normaliser, with its tries. Each op that reads one is given the same bytes.
#include "graph/attr.h"
#include "ops/file_access.h"
#include "ops/registry.h"
#include "resource/container.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

constexpr std::string_view kTexts[] = {"the kettle isn't unbelievable, 東京!", "##", "working", "a\xff\xe2\x82 \t", ""};
constexpr int32_t kIds[] = {3, 1, 4, 1, 5, 9, 2, 6};
constexpr int64_t kSplits[] = {0, 3, 8};
constexpr bool kTrue = true;
constexpr float kAlpha = 1;

void Read(std::string_view input, const Account& account) {
  Tensor texts = Tensor::Allocate(account, DType::kString, {std::ssize(kTexts)});
  for (int64_t i = 0; i < texts.size(); ++i) texts.SetString(i, kTexts[i]);
  const Tensor model = Tensor::Borrow(DType::kUInt8, {std::ssize(input)}, input.data());
  const Tensor ids = Tensor::Borrow(DType::kInt32, {std::ssize(kIds)}, kIds);
  const Tensor splits = Tensor::Borrow(DType::kInt64, {std::ssize(kSplits)}, kSplits);
  const Tensor yes = Tensor::Borrow(DType::kBool, {}, &kTrue), count = Tensor::Borrow(DType::kInt32, {}, kIds);
  const Tensor alpha = Tensor::Borrow(DType::kFloat32, {}, &kAlpha);

  Workspace workspace(account.budget);
  ResourceContainer resources;
  const FileAccess files;
  core::Run run{workspace, resources, files};
  bool is_accepted = false;
  const auto call = [&](std::string_view name, std::vector<Tensor> inputs, const AttrMap& attrs = {}) {
    const Op& op = *FindOp(name);
    std::vector<Tensor> outputs(op.parsed.OutputTypes(attrs).size());
    is_accepted |= Attempt([&] { MakeKernel(op, attrs, name).Call(run, inputs, outputs); });
  };
  AttrMap with_offsets;
  with_offsets.Set("get_offsets", true);
  call("FastBertNormalize", {texts, model});
  call("FastBertNormalize", {texts, model}, with_offsets);
  call("FastWordpieceTokenizeWithOffsets", {texts, model});
  call("TFText>FastWordpieceDetokenize", {ids, splits, model});
  call("PhraseTokenize", {texts, model});
  call("TFText>PhraseDetokenize", {ids, splits, model});
  call("TFText>FastSentencepieceTokenize", {model, texts, count, alpha, yes, yes, yes});
  call("TFText>FastSentencepieceDetokenize", {model, ids, splits});
  if (!is_accepted) throw InvalidArgument("no op takes it");
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("text_")) {
    if (recorded.name.find("Fast") == std::string::npos && !recorded.name.starts_with("phrases")) continue;
    for (const oracle::RecordedTensor& feed : recorded.runs[0].feeds) {
      if (feed.dtype == DType::kUInt8) seeds.push_back(feed.data);
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("fast_tokenizer", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
