// A SentencePiece model, and each way to encode and decode with it.
#include "format/proto_reader.h"
#include "ops/text/sentencepiece/decoder.h"
#include "ops/text/sentencepiece/encoder.h"
#include "tests/fuzz/seeds.h"
#include "tests/fuzz/target.h"

namespace plateau::core::fuzz {
namespace {

void Read(std::string_view input, const Account& account) {
  const SentencePieceModel model(account, input);
  SentencePieceEncoder encoder(model, account, {.gives_texts = true, .gives_offsets = true});
  TokenList tokens(account);
  // The model's own bytes spell its pieces, however those have been changed.
  for (const std::string_view text : {std::string_view(" The kettle <mask> ﬁne\t½ 東京\xff "), input.substr(0, 400)}) {
    Attempt([&] { encoder.AddBest(text, tokens); });
    Attempt([&] { encoder.AddSeveralBest(text, 3, tokens); });
    for (const int32_t count : {-1, 2}) Attempt([&] { encoder.AddSample(text, count, 0.5, tokens); });
  }
  SentencePieceDecoder decoder(model, account);
  for (const Token& token : tokens.From(0)) decoder.Add(token.id, token.text);
  for (int32_t id = 0; id < model.size(); ++id) decoder.Add(model.IdOf(model.text(id)), model.text(id));
  ChargedString text(account);
  decoder.Finish(text);
}

std::vector<std::string> Seeds() {
  constexpr uint32_t kNode = 1, kAttr = 5, kText = 2;
  std::vector<std::string> seeds;
  for (const oracle::RecordedCase& recorded : RecordedCases("text_sentencepiece")) {
    for (ProtoReader node(recorded.graph_def); node.Next(kNode);) {
      for (ProtoReader attr(node.Bytes()); attr.Next(kAttr);) {
        if (const MapEntry entry(attr.Bytes()); entry.key == "model") seeds.emplace_back(FindBytes(entry.value, kText));
      }
    }
  }
  return seeds;
}

[[maybe_unused]] const bool kRegistered = Register("sentencepiece", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
