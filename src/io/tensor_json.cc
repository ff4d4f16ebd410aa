#include "io/tensor_json.h"

#include <algorithm>

#include "io/element.h"
#include "io/text.h"

namespace plateau::core {
namespace {

class TensorParser {
 public:
  TensorParser(JsonReader& json, std::string_view subject, ValueList& values)
      : json_(json), subject_(subject), values_(values) {
    std::ranges::fill(dims_, -1);
  }

  Shape Parse() {
    ReadLevel(0);
    return Shape(std::span(dims_, rank_));
  }

 private:
  void ReadLevel(int depth) {
    const JsonKind kind = json_.Peek();
    const Position position = json_.position();
    const bool is_list = kind == JsonKind::kArray;
    if (rank_ >= 0 && is_list != (depth < rank_)) {
      throw Fault(position, fmt::format("expected {} like the one before, got {}",
                                        is_list ? "a single value" : "a list", JsonKindName(kind)));
    }
    if (!is_list) {
      rank_ = depth;
      return ReadElement(kind, position);
    }
    if (depth == kMaxRank) throw Fault(position, fmt::format("a tensor has at most {} dimensions", kMaxRank));
    int64_t count = 0;
    for (json_.Enter(); json_.NextElement(); ++count) ReadLevel(depth + 1);
    if (rank_ < 0) rank_ = depth + 1;
    if (dims_[depth] >= 0 && dims_[depth] != count) {
      throw Fault(position,
                  fmt::format("expected a list of {} like the one before, got one of {}", dims_[depth], count));
    }
    dims_[depth] = count;
  }

  void ReadElement(JsonKind kind, Position position) {
    const DType dtype = values_.dtype();
    const bool is_text = dtype == DType::kString;
    const bool suits = kind == JsonKind::kString || (kind == JsonKind::kObject && is_text) ||
                       (kind == JsonKind::kNumber && !is_text) || (kind == JsonKind::kBool && dtype == DType::kBool);
    if (!suits) throw Fault(position, fmt::format("expected {}, got {}", dtype, JsonKindName(kind)));

    const bool is_base64 = kind == JsonKind::kObject;
    if (is_base64) {
      json_.Enter();
      if (!json_.NextKey() || json_.key() != "b64" || json_.Peek() != JsonKind::kString) throw NotBase64(position);
    }
    const std::string_view text = json_.ReadScalar();
    try {
      if (is_base64) {
        values_.AppendText(FromBase64(text, json_.source().account()));
      } else {
        values_.AppendText(kind == JsonKind::kString && !is_text ? TrimBlanks(text) : text);
      }
    } catch (Error& error) {
      error.Prepend(fmt::format("{}: {}", position, subject_));
      throw;
    }
    if (is_base64 && json_.NextKey()) throw NotBase64(position);
  }

  Error Fault(Position position, std::string_view message) const {
    return InvalidArgument("{}: {}: {}", position, subject_, message);
  }
  Error NotBase64(Position position) const {
    return Fault(position, R"(expected a string or {"b64": "..."}, got another object)");
  }

  JsonReader& json_;
  std::string_view subject_;
  ValueList& values_;
  int rank_ = -1;  // Set by the first element, or the first empty list.
  int64_t dims_[kMaxRank];
};

void WriteLevel(JsonWriter& json, const Tensor& tensor, std::span<const int64_t> dims, bool as_bytes, int64_t& index) {
  if (!dims.empty()) {
    json.BeginArray();
    for (int64_t i = 0; i < dims[0]; ++i) WriteLevel(json, tensor, dims.subspan(1), as_bytes, index);
    json.EndArray();
  } else if (IsComplex(tensor.dtype())) {
    json.Value(ElementText(tensor, index++));
  } else if (tensor.dtype() != DType::kString) {
    json.Raw(ElementText(tensor, index++));
  } else if (const std::string_view text = tensor.Values<String>()[index++]; !as_bytes && IsUtf8(text)) {
    json.Value(text);
  } else {
    json.BeginObject().Key("b64").Base64(text).EndObject();
  }
}

}  // namespace

bool AtBase64Object(JsonReader& json) {
  if (json.Peek() != JsonKind::kObject) return false;
  const TextSource::Excursion excursion(json.source());
  JsonReader ahead(json.source());
  ahead.Enter();
  return ahead.NextKey() && ahead.key() == "b64";
}

Shape ReadJsonTensor(JsonReader& json, std::string_view subject, ValueList& values) {
  return TensorParser(json, subject, values).Parse();
}

Shape WithDeclaredTail(Shape shape, const PartialShape& declared) {
  while (shape.size() == 0 && shape.rank() < declared.rank()) {
    shape.Append(std::max<int64_t>(0, declared.dims()[shape.rank()]));
  }
  return shape;
}

void WriteJsonTensor(JsonWriter& json, std::string_view key, const TensorPart& part) {
  // An empty tensor can have any number of empty lists.
  constexpr int64_t kMostEmptyLists = 1 << 20;
  const auto zero = std::ranges::find(part.dims, 0);
  if (zero != part.dims.end() && Shape(std::span(part.dims.begin(), zero)).size() > kMostEmptyLists) {
    json.BeginArray().EndArray();
    return;
  }
  int64_t index = part.first;
  WriteLevel(json, *part.tensor, part.dims, key.ends_with("_bytes"), index);
}

}  // namespace plateau::core
