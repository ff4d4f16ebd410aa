#include "io/json_requests.h"

#include <algorithm>
#include <set>

#include "io/row_batcher.h"
#include "io/tensor_json.h"
#include "io/text.h"

namespace plateau::core {
namespace {

constexpr uint64_t kMaxLookaheadBytes = 4 << 20;
constexpr size_t kMaxNotedKeys = 8;

// Opens the lists that the next value starts with, and counts them.
int EnterLists(JsonReader& json) {
  int depth = 0;
  while (json.Peek() == JsonKind::kArray) {
    json.Enter();
    ++depth;
    if (!json.NextElement()) break;
  }
  return depth;
}

class JsonRequests final : public BatchReader {
 public:
  JsonRequests(TextSource& text, const Schema& schema, const ReadOptions& options)
      : json_(text), schema_(schema), options_(options), rows_(schema, options, "line") {}

  std::optional<Batch> Next() override {
    if (auto batch = rows_.Gather([this] { return Advance(); })) return batch;
    if (state_ != State::kAtColumns) return std::nullopt;
    state_ = State::kInRequest;
    return ReadColumns();
  }

 private:
  enum class State { kBetweenDocuments, kInList, kInRequest, kInInstances, kAtColumns };
  using Step = RowBatcher::Step;

  Step Advance() {
    for (;;) {
      switch (state_) {
        case State::kAtColumns:
          return Step::kBreak;
        case State::kInRequest:
          ReadRequestMember();
          break;
        case State::kInList:
        case State::kInInstances:
          if (json_.NextElement()) return ReadRow();
          state_ = state_ == State::kInList ? State::kBetweenDocuments : State::kInRequest;
          break;
        case State::kBetweenDocuments:
          if ((rows_.has_rows() && json_.source().Stalled()) || json_.Peek() == JsonKind::kEnd) return Step::kBreak;
          state_ = AtRequest() ? State::kInRequest : AtListOfRows() ? State::kInList : state_;
          if (state_ == State::kBetweenDocuments) return ReadRow();
          request_has_data_ = false;
          json_.Enter();
          break;
      }
    }
  }

  // Whether the next document is a request of TensorFlow Serving's, and not a row.
  bool AtRequest() {
    if (json_.Peek() != JsonKind::kObject) return false;
    const TextSource::Excursion excursion(json_.source());
    JsonReader ahead(json_.source());
    for (ahead.Enter(); ahead.NextKey(); ahead.Skip()) {
      const bool is_request_key = ahead.key() == "instances" || ahead.key() == "inputs" || ahead.key() == "examples";
      const std::optional<size_t> index = schema_.Find(ahead.key());
      if (!index && (is_request_key || ahead.key() == "signature_name")) return true;
      if (!index) continue;
      if (!is_request_key) return false;
      // Many signatures call their input "inputs". A row's value for it lacks the batch dimension.
      const Field& field = schema_.fields()[*index];
      const bool is_sole = index == schema_.SoleInput();
      const int depth = EnterLists(ahead);
      if (depth <= 1 && ahead.source().Peek() == '{' && !AtBase64Object(ahead)) return true;
      return is_sole && depth >= std::max(1, field.shape.rank());
    }
    return false;
  }

  bool AtListOfRows() {
    if (json_.Peek() != JsonKind::kArray) return false;
    const std::optional<size_t> input = schema_.SoleInput();
    if (!input) return true;
    const TextSource::Excursion excursion(json_.source());
    JsonReader ahead(json_.source());
    const int depth = EnterLists(ahead);
    if (depth == 1 && ahead.source().Peek() == '{' && !AtBase64Object(ahead)) return true;
    const PartialShape row = schema_.fields()[*input].RowShape();
    // A row of one element needs no list, so a list of numbers is a list of such rows.
    const std::optional<Shape> known = row.ToShape();
    return !row.has_rank() || depth > row.rank() || (known && known->size() == 1);
  }

  void ReadRequestMember() {
    if (!json_.NextKey()) {
      if (!request_has_data_) throw InvalidArgument(R"({}: a request needs "instances" or "inputs")", json_.position());
      state_ = State::kBetweenDocuments;
      return;
    }
    const Position position = json_.position();
    const std::string_view key = json_.key();
    if (key == "signature_name") return CheckSignatureName();
    if (key == "context") throw Unimplemented(R"({}: "context" is not read; put its features in each row)", position);
    if (key != "instances" && key != "inputs" && key != "examples") return SkipUnknownKey();
    if (std::exchange(request_has_data_, true)) {
      throw InvalidArgument(R"({}: a request has "instances" or "inputs" once, and not both)", position);
    }
    state_ = key == "inputs" ? State::kAtColumns : State::kInInstances;
    if (state_ == State::kAtColumns) return;
    if (const JsonKind kind = json_.Peek(); kind != JsonKind::kArray) {
      throw InvalidArgument("{}: expected a list of rows, got {}", json_.position(), JsonKindName(kind));
    }
    json_.Enter();
  }

  void CheckSignatureName() {
    if (const JsonKind kind = json_.Peek(); kind != JsonKind::kString) {
      throw InvalidArgument("{}: signature_name: expected a string, got {}", json_.position(), JsonKindName(kind));
    }
    if (const std::string_view name = json_.ReadScalar(); !name.empty() && name != schema_.key()) {
      throw InvalidArgument("{}: the request is for the signature {}, but {} is being run; choose with --signature",
                            json_.position(), Excerpt(name), Excerpt(schema_.key()));
    }
  }

  Step ReadRow() {
    const bool named = AtNamedFields();
    const Position position = json_.position();
    rows_.BeginRow(position.line);
    if (!named) {
      ReadCell(SoleInput());
      return Step::kRow;
    }
    int known = 0, unknown = 0;
    for (json_.Enter(); json_.NextKey();) {
      const std::optional<size_t> field = schema_.Find(json_.key());
      ++(field ? known : unknown);
      if (field) {
        ReadCell(*field);
      } else {
        SkipUnknownKey();
      }
    }
    if (known == 0 && unknown > 0) {
      throw InvalidArgument("{}: the model reads no key of this row; it takes {}", position, schema_.ListFields());
    }
    if (unknown > 0 && HasUnnotedKeys()) NoteAbsentFields(position);
    return Step::kRow;
  }

  // Among more unread keys than are noted, a misspelt one shows only by what it leaves out.
  void NoteAbsentFields(Position position) {
    std::vector<std::string> absent;
    for (size_t i = 0; i < schema_.fields().size(); ++i) {
      const Field& field = schema_.fields()[i];
      if (!field.required && !rows_.Has(i) && noted_fields_.insert(i).second) absent.push_back(field.subject);
    }
    if (!absent.empty()) options_.note(fmt::format("{}: no value for {}", position, Summarise(absent)));
  }

  void ReadCell(size_t index) {
    const Field& field = schema_.fields()[index];
    if (rows_.Has(index)) throw InvalidArgument("{}: {} is given twice", json_.position(), field.subject);
    if (json_.Peek() == JsonKind::kNull && !field.required) return json_.Skip();
    const Position position = json_.position();
    const Shape shape = ReadJsonTensor(json_, field.subject, rows_.Values(index));
    try {
      rows_.SetShape(index, shape);
    } catch (Error& error) {
      error.Prepend(position.ToString());
      throw;
    }
  }

  Batch ReadColumns() {
    const bool named = AtNamedFields();
    const Position position = json_.position();
    const std::span<const Field> inputs = schema_.inputs();
    Batch batch{.inputs = std::vector<Tensor>(inputs.size()), .places = {position.line}};
    const auto read = [&](size_t index) {
      const Field& field = inputs[index];
      if (batch.inputs[index].has_value())
        throw InvalidArgument("{}: {} is given twice", json_.position(), field.subject);
      ValueList values(options_.account, field.dtype);
      const Shape shape = ReadJsonTensor(json_, field.subject, values);
      batch.inputs[index] = values.ToTensor(WithDeclaredTail(shape, field.shape));
    };
    if (named) {
      for (json_.Enter(); json_.NextKey();) read(FindInput(json_.key()));
    } else {
      read(SoleInput());
    }
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i].required && !batch.inputs[i].has_value()) {
        throw InvalidArgument("{}: {} is missing", position, inputs[i].subject);
      }
    }
    return batch;
  }

  size_t FindInput(std::string_view key) const {
    const std::span<const Field> inputs = schema_.inputs();
    if (const auto exact = std::ranges::find(inputs, key, &Field::name); exact != inputs.end()) {
      return exact - inputs.begin();
    }
    const std::optional<size_t> index = schema_.Find(key);
    if (index && *index < inputs.size()) return *index;
    if (index) throw InvalidArgument(R"({}: features such as {} go in "instances")", json_.position(), Excerpt(key));
    throw InvalidArgument("{}: there is no input {}; the model takes {}", json_.position(), Excerpt(key),
                          schema_.ListFields());
  }

  bool AtNamedFields() { return json_.Peek() == JsonKind::kObject && !AtBase64Object(json_); }

  size_t SoleInput() {
    if (const std::optional<size_t> input = schema_.SoleInput()) return *input;
    const JsonKind kind = json_.Peek();
    throw InvalidArgument("{}: expected an object with {}, got {}", json_.position(), schema_.ListFields(),
                          JsonKindName(kind));
  }

  bool HasUnnotedKeys() const { return noted_keys_.size() > kMaxNotedKeys; }

  void SkipUnknownKey() {
    if (!HasUnnotedKeys() && noted_keys_.insert(Excerpt(json_.key())).second) {
      options_.note(fmt::format("{}: the model does not read {}{}", json_.position(), Excerpt(json_.key()),
                                HasUnnotedKeys() ? "; further such keys are not listed" : ""));
    }
    json_.Skip();
  }

  JsonReader json_;
  const Schema& schema_;
  const ReadOptions& options_;
  RowBatcher rows_;
  State state_ = State::kBetweenDocuments;
  bool request_has_data_ = false;
  std::set<std::string> noted_keys_;
  std::set<size_t> noted_fields_;
};

// Skips a value, but gives up, with false, once the excursion is too long.
bool SkipWithin(JsonReader& json, const TextSource::Excursion& excursion) {
  const JsonKind kind = json.Peek();
  if (kind == JsonKind::kArray || kind == JsonKind::kObject) {
    for (json.Enter(); kind == JsonKind::kArray ? json.NextElement() : json.NextKey();) {
      if (!SkipWithin(json, excursion)) return false;
    }
  } else {
    json.ReadScalar();
  }
  return excursion.length() <= kMaxLookaheadBytes;
}

}  // namespace

std::optional<std::string> PeekSignatureName(TextSource& text) {
  const TextSource::Excursion excursion(text);
  JsonReader json(text);
  if (json.Peek() != JsonKind::kObject) return std::nullopt;
  for (json.Enter(); json.NextKey();) {
    if (json.key() == "signature_name" && json.Peek() == JsonKind::kString) return std::string(json.ReadScalar());
    if (!SkipWithin(json, excursion)) break;
  }
  return std::nullopt;
}

std::unique_ptr<BatchReader> ReadJsonRequests(TextSource& text, const Schema& schema, const ReadOptions& options) {
  return std::make_unique<JsonRequests>(text, schema, options);
}

}  // namespace plateau::core
