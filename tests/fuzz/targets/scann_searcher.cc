// The tensors of a saved ScaNN searcher, which then searches.
#include "format/tensor_proto.h"
#include "ops/retrieval/searcher.h"
#include "tests/fuzz/parts.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

constexpr size_t kTensors = 9;

// A message is given as it is, and any other tensor as a TensorProto.
bool IsMessage(size_t place) { return place == 1 || place == 2 || place == 4; }

void Search(std::string_view input, const Account& account) {
  std::vector<Tensor> t;
  for (const std::string_view part : SplitParts(input, kTensors)) {
    if (IsMessage(t.size())) {
      t.emplace_back(Tensor::Allocate(account, DType::kString, {1})).SetString(0, part);
    } else {
      t.push_back(DecodeTensor(part, account));
    }
  }
  const scann::Searcher searcher({t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8]}, account);
  Tensor query = Tensor::Allocate(account, DType::kFloat32, {searcher.width()});
  for (int64_t i = 0; i < query.size(); ++i) query.MutableValues<float>()[i] = static_cast<float>(i % 5 - 2);
  scann::Searcher::Scratch scratch(account);
  searcher.Search(query.Values<float>(), searcher.Settle({-1, -1, -1, false}), scratch);
  searcher.Search(query.Values<float>(), searcher.Settle({7, 20, 100, true}), scratch);
}

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("nearest_neighbors")) {
    if (recorded.runs[0].targets.empty()) continue;  // The others start by filling their variables.
    std::vector<std::string> parts;
    for (const oracle::RecordedTensor& feed : std::span(recorded.runs[0].feeds).last(kTensors)) {
      parts.push_back(IsMessage(parts.size()) ? feed.strings[0]
                                              : EncodeTensor(Tensor::Borrow(feed.dtype, feed.shape, feed.data.data())));
    }
    seeds.push_back(JoinParts(parts));
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("scann_searcher", {Search, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
