// FastSentencepieceTokenizer: a unigram model that was converted to a flatbuffer. It has rules of its own for spaces
// and for unknown text, so its ids can differ from those of the model that it came from.
#include <algorithm>

#include "ops/text/sentencepiece/rules.h"
#include "ops/text/tokens.h"

namespace plateau::core {
namespace {

bool IsSpace(char byte) { return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n'; }

FlatTable ModelOf(const KernelContext& c) {
  const FlatTable model(c.Input(0));
  if (model.Scalar<uint8_t>(0) != 0) ThrowDamagedTokenizer("its version is unknown");
  return model;
}

class Encoder {
 public:
  Encoder(const FlatTable& model, const Account& account)
      : pieces_(model.Child(kPieces).Array<uint32_t>(0)),
        rules_(model.Child(kRules).Array<uint32_t>(0)),
        pool_(model.Bytes(kPool)),
        scores_(model.Array<float>(kScores)),
        unknown_id_(model.Scalar<int32_t>(kUnknownId, -1)),
        unknown_score_(model.Scalar<float>(kUnknownScore)),
        id_offset_(model.Scalar<int32_t>(kIdOffset)),
        trims_spaces_(model.Bool(kTrimsSpaces)),
        adds_space_(model.Bool(kAddsSpace)),
        marks_spaces_(model.Bool(kMarksSpaces)),
        text_(account),
        spare_(account),
        best_(account) {}

  // Adds the ids from last to first.
  void AddReversed(std::string_view text, TokenList& list) {
    if (text.empty()) return;
    Rewrite(text_.assign(adds_space_, ' ').append(text), spare_);
    TidySpaces(spare_, text_);
    RequireShortText(text_.size());
    FindBest(text_);
    for (size_t end = text_.size(); best_[end].begin >= 0; end = best_[end].begin) {
      const int32_t id = best_[end].id;
      list.Add({}, 0, 0, id == unknown_id_ ? id : WrappingAdd(id, id_offset_));
    }
  }

  enum Field {
    kBeginId = 1,
    kEndId,
    kUnknownId,
    kUnknownScore,
    kIdOffset,
    kPieces,
    kScores,
    kTrimsSpaces,
    kAddsSpace,
    kMarksSpaces,
    kRules,
    kPool,
  };

 private:
  // The last piece of the best way to some offset.
  struct Arrival {
    float score = 0;
    int32_t begin = -1;
    int32_t id = -1;
  };

  void Rewrite(std::string_view text, ChargedString& out) {
    for (out.clear(); !text.empty(); pace_.Step()) {
      const DartsTrie::Match rule = rules_.LongestPrefix(text);
      if (rule.size == 0) out.push_back(text[0]);
      if (rule.size > 0) out.append(PooledText(pool_, rule.value));
      text.remove_prefix(std::max<size_t>(rule.size, 1));
    }
  }

  void TidySpaces(std::string_view text, ChargedString& out) {
    out.clear();
    for (size_t at = 0; at < text.size(); pace_.Step()) {
      char byte = text[at++];
      if (trims_spaces_ && IsSpace(byte)) {
        for (; at < text.size() && IsSpace(text[at]); ++at) byte = ' ';
        if (at == text.size()) break;
      }
      if (marks_spaces_ && IsSpace(byte)) {
        for (const char mark_byte : kSpaceMark) out.push_back(mark_byte);
      } else {
        out.push_back(byte);
      }
    }
  }

  void FindBest(std::string_view text) {
    best_.assign(text.size() + 1, {});
    for (int32_t at = 0; at < std::ssize(text); ++at, pace_.Step(8)) {
      const Arrival here = best_[at];
      if (at > 0 && here.begin < 0) continue;
      const auto offer = [&](size_t size, Arrival offered) {
        Arrival& arrival = best_[at + size];
        if (arrival.begin < 0 || arrival.score < offered.score) arrival = offered;
      };
      // A run of unknown bytes is one token.
      if (unknown_id_ >= 0)
        offer(1, {here.score + unknown_score_, here.id == unknown_id_ ? here.begin : at, unknown_id_});
      pieces_.ForEachPrefix({text.data() + at, text.size() - at}, [&](DartsTrie::Match piece) {
        offer(piece.size, {here.score + scores_[piece.value], at, piece.value});
      });
    }
  }

  const DartsTrie pieces_;
  const DartsTrie rules_;
  const std::string_view pool_;
  const PackedArray<float> scores_;
  const int32_t unknown_id_;
  const float unknown_score_;
  const int32_t id_offset_;
  const bool trims_spaces_;
  const bool adds_space_;
  const bool marks_spaces_;
  ChargedString text_;
  ChargedString spare_;
  ChargedVector<Arrival> best_;
  Pace pace_;
};

// It never samples, whatever `nbest_size` and `alpha` are.
Kernel PrepareTokenize(const Attrs& attrs) {
  if (attrs.Type("out_type") != DType::kInt32) ThrowUnsupportedDType(attrs.Type("out_type"));
  return [splits_dtype = attrs.Type("Tsplits")](KernelContext& c) {
    const FlatTable model = ModelOf(c);
    const bool adds_begin = c.Scalar<bool>(4, "add_bos"), adds_end = c.Scalar<bool>(5, "add_eos");
    const bool reverses = c.Scalar<bool>(6, "reverse");
    const auto begin_id = model.Scalar<int32_t>(Encoder::kBeginId), end_id = model.Scalar<int32_t>(Encoder::kEndId);
    ChargedVector<std::unique_ptr<Encoder>> encoders(c.run().threads, c.account());
    const Tokens tokens(c, c.Input(1).Values<String>(), 200, [&](const Tokens::Row& row, TokenList& list) {
      std::unique_ptr<Encoder>& encoder = encoders[row.worker];
      if (!encoder) encoder = std::make_unique<Encoder>(model, c.account());
      const size_t first = list.size();
      if (adds_end) list.Add({}, 0, 0, end_id);
      encoder->AddReversed(row.text, list);
      if (adds_begin) list.Add({}, 0, 0, begin_id);
      if (!reverses) std::ranges::reverse(list.From(first));
    });
    tokens.SetNumbers(0, &Token::id, DType::kInt32);
    tokens.SetSplits(1, splits_dtype);
  };
}

void Detokenize(KernelContext& c) {
  enum Field { kIdOffset = 1, kPieces, kDropsFirstSpace = 5 };
  const FlatTable model = ModelOf(c);
  const FlatStrings pieces = model.Strings(kPieces);
  const int64_t first_id = model.Scalar<int32_t>(kIdOffset);
  const bool drops_first_space = model.Bool(kDropsFirstSpace);
  const std::span<const int32_t> ids = c.Input(1).Values<int32_t>();
  JoinRows(c, RowSplitsInput(c, 2, std::ssize(ids)), [&](int64_t begin, int64_t end, ChargedString& text) {
    for (const int64_t i : Paced(begin, end)) {
      if (ids[i] < first_id || ids[i] >= first_id + pieces.size())
        throw Internal("expected an id in [{}, {}), got {}", first_id, first_id + pieces.size(), ids[i]);
      const std::string_view piece = pieces.OfId(ids[i] - first_id);
      text += piece.substr(drops_first_space && i == begin && piece.starts_with(' '));
    }
  });
}

constexpr OpDef kOps[] = {
    {"TFText>FastSentencepieceTokenize",
     "sp_model: uint8, input: string, nbest_size: int32, alpha: float32, add_bos: bool, add_eos: bool, "
     "reverse: bool -> output_values: out_type, output_splits: Tsplits; out_type = int32, Tsplits = int32",
     PrepareTokenize},
    {"TFText>FastSentencepieceDetokenize",
     "sp_model: uint8, input_values: int32, input_splits: Tsplits -> output: string; Tsplits = int64",
     Plain<Detokenize>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
