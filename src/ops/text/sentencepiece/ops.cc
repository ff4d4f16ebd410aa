// The ops around a SentencePiece model that a session holds.
#include "base/mutex.h"
#include "format/hashes.h"
#include "ops/strings/each_string.h"
#include "ops/text/sentencepiece/decoder.h"
#include "ops/text/sentencepiece/encoder.h"
#include "resource/container.h"

namespace plateau::core {
namespace {

const SentencePieceModel& OpenedModel(const KernelContext& c) { return c.Input(0).As<SentencePieceModel>(); }

// A model without a name belongs to its node, and nodes of different functions may be called alike. It never changes,
// so it goes by its contents, and all that have the same share one.
std::string NameOf(const Attrs& attrs) {
  if (!attrs.Text("shared_name").empty() || attrs.Bool("use_node_name_sharing")) return attrs.ResourceName();
  const std::string& model = attrs.Text("model");
  return fmt::format("sentencepiece {:x} {:x}", Fingerprint64(model), MurmurHash64(model));
}

// The serialised model can take megabytes, so a kernel keeps it only until the session has the model.
class ModelSource {
 public:
  explicit ModelSource(const Attrs& attrs)
      : name_(NameOf(attrs)), serialized_(std::make_shared<const std::string>(attrs.Text("model"))) {}

  Handle Open(const Run& run) {
    std::unique_lock lock(mutex_);
    const std::shared_ptr<const std::string> serialized = serialized_;
    Handle model = model_;
    lock.unlock();
    model = run.resources.FindOrCreate<SentencePieceModel>(name_, [&]() -> Handle {
      if (model) return model;
      if (serialized->empty()) throw InvalidArgument("attribute 'model': expected a SentencePiece model, got nothing");
      return std::make_shared<SentencePieceModel>(run.AccountFor(Use::kTables), *serialized);
    });
    lock.lock();
    serialized_.reset();
    return model_ = model;
  }

 private:
  const std::string name_;
  Mutex mutex_;
  std::shared_ptr<const std::string> serialized_;
  Handle model_;
};

Kernel PrepareOpen(const Attrs& attrs) {
  return [source = std::make_unique<ModelSource>(attrs)](KernelContext& c) {
    c.SetHandleOutput(0, DType::kResource, source->Open(c.run()));
  };
}

Framing FramingOf(const KernelContext& c, int first) {
  Framing framing{.reverses = c.Scalar<bool>(first + 2, "reverse")};
  if (c.Scalar<bool>(first, "add_bos")) framing.begin_id = OpenedModel(c).BeginId();
  if (c.Scalar<bool>(first + 1, "add_eos")) framing.end_id = OpenedModel(c).EndId();
  return framing;
}

// An input with one value for all rows, or one for each.
template <class T>
T ValueForRow(const KernelContext& c, int input, std::string_view name, int64_t row) {
  const Tensor& values = c.Input(input);
  if (values.rank() == 1 ? row >= values.size() : values.size() != 1)
    throw InvalidArgument("{}: expected a scalar, or a value for each row, got {}", name, values);
  return values.Values<T>()[values.rank() == 1 ? row : 0];
}

Kernel PrepareTokenizeOp(const Attrs& attrs) {
  const DType dtype = attrs.Type("out_type");
  if (dtype != DType::kInt32 && dtype != DType::kString) ThrowUnsupportedDType(dtype);
  return [gives_texts = dtype == DType::kString, splits_dtype = attrs.Type("Tsplits"),
          gives_several = attrs.Bool("return_nbest")](KernelContext& c) {
    const SentencePieceEncoder::Options options{FramingOf(c, 4), gives_texts, c.output_count() > 2};
    if (gives_several && c.Scalar<int32_t>(2, "nbest_size") < 1)
      throw InvalidArgument("nbest_size: expected at least 1 with return_nbest, got {}", c.Scalar<int32_t>(2, ""));
    const SentencePieceModel& model = OpenedModel(c);
    ChargedVector<std::unique_ptr<SentencePieceEncoder>> encoders(c.run().threads, c.account());
    const Tokens tokens(c, c.Input(1).Values<String>(), 200, [&](const Tokens::Row& row, TokenList& list) {
      std::unique_ptr<SentencePieceEncoder>& encoder = encoders[row.worker];
      if (!encoder) encoder = std::make_unique<SentencePieceEncoder>(model, c.account(), options);
      const auto count = ValueForRow<int32_t>(c, 2, "nbest_size", row.index);
      if (gives_several) return encoder->AddSeveralBest(row.text, count, list);
      if (count == 0 || count == 1) return encoder->AddBest(row.text, list);
      const auto alpha = ValueForRow<float>(c, 3, "alpha", row.index);
      encoder->AddSample(row.text, count, alpha, list);
    });
    gives_texts ? tokens.SetTexts(0) : tokens.SetNumbers(0, &Token::id, DType::kInt32);
    tokens.SetSplits(1, splits_dtype);
    if (options.gives_offsets) tokens.SetOffsets(2);
  };
}

std::string_view TextOfId(const SentencePieceModel& model, int32_t id) {
  if (id < 0 || id >= model.size()) throw OutOfRange("expected an id in [0, {}), got {}", model.size(), id);
  return model.text(id);
}

void DetokenizeIds(KernelContext& c) {
  const SentencePieceModel& model = OpenedModel(c);
  const Tensor& pieces = c.Input(1);
  const Framing framing = FramingOf(c, 3);
  SentencePieceDecoder decoder(model, c.account());
  const auto add_id = [&](int32_t id) {
    const std::string_view text = TextOfId(model, id);
    decoder.Add(model.has_hidden_pieces() ? model.IdOf(text) : id, text);
  };
  const auto add = [&](int64_t i) {
    if (pieces.dtype() != DType::kString) return add_id(pieces.Values<int32_t>()[i]);
    const std::string_view text = pieces.Values<String>()[i];
    decoder.Add(model.IdOf(text), text);
  };
  const std::optional<int32_t> first = framing.reverses ? framing.end_id : framing.begin_id;
  const std::optional<int32_t> last = framing.reverses ? framing.begin_id : framing.end_id;
  JoinRows(c, RowSplitsInput(c, 2, pieces.size()), [&](int64_t begin, int64_t end, ChargedString& text) {
    if (pieces.size() == 0) return;
    if (first) add_id(*first);
    for (const int64_t i : Paced(end - begin)) add(framing.reverses ? end - 1 - i : begin + i);
    if (last) add_id(*last);
    decoder.Finish(text);
  });
}

void VocabularySize(KernelContext& c) { c.Output<int32_t>(0, {})[0] = OpenedModel(c).size(); }

void IdsToTexts(KernelContext& c) {
  const SentencePieceModel& model = OpenedModel(c);
  const std::span<const int32_t> ids = c.Input(1).Values<int32_t>();
  Tensor& out = c.Output(0, DType::kString, c.Input(1).shape());
  for (const int64_t i : Paced(out.size())) out.SetString(i, TextOfId(model, ids[i]));
}

void TextsToIds(KernelContext& c) {
  const SentencePieceModel& model = OpenedModel(c);
  const std::span<int32_t> ids = c.Output<int32_t>(0, c.Input(1).shape());
  ForEachString(c.Input(1).Values<String>(), [&](int64_t i, std::string_view text) { ids[i] = model.IdOf(text); });
}

// A tokeniser is stateful because it may sample.
constexpr OpDef kOps[] = {
    {"SentencepieceOp",
     "-> handle: resource; model = '', container = '', shared_name = '', use_node_name_sharing = false", PrepareOpen,
     kOpensResource},
    {"SentencepieceTokenizeOp",
     "sp_handle: resource, input: string, nbest_size: int32, alpha: float32, add_bos: bool, add_eos: bool, "
     "reverse: bool -> output_values: out_type, output_splits: Tsplits; out_type = int32, Tsplits = int64, "
     "return_nbest = false",
     PrepareTokenizeOp, kStateful},
    {"SentencepieceTokenizeWithOffsetsOp",
     "sp_handle: resource, input: string, nbest_size: int32, alpha: float32, add_bos: bool, add_eos: bool, "
     "reverse: bool -> output_values: out_type, output_splits: Tsplits, output_offset_starts: int64, "
     "output_offset_limits: int64; out_type = int32, Tsplits = int64, return_nbest = false",
     PrepareTokenizeOp, kStateful},
    {"SentencepieceDetokenizeOp",
     "sp_handle: resource, input_values: T, input_splits: Tsplits, add_bos: bool, add_eos: bool, reverse: bool -> "
     "output: string; T = int32, Tsplits = int64",
     Plain<DetokenizeIds>},
    {"SentencepieceVocabSizeOp", "sp_handle: resource -> vocab_size: int32", Plain<VocabularySize>},
    {"SentencepieceIdToStringOp", "sp_handle: resource, input: int32 -> values: string", Plain<IdsToTexts>},
    {"SentencepieceStringToIdOp", "sp_handle: resource, input: string -> values: int32", Plain<TextsToIds>},
};
const OpFamily kFamily("TensorFlow Text", kOps);

}  // namespace
}  // namespace plateau::core
