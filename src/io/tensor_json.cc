#include "io/tensor_json.h"

#include <algorithm>

#include "base/pace.h"
#include "io/element.h"
#include "io/schema.h"
#include "io/text.h"

namespace plateau::core {
namespace {

// Leaves `at` at the value that an error is about.
void ReadLevel(JsonValue value, std::span<const int64_t> dims, const ReadOptions& options, ValueList& values,
               JsonValue& at) {
  at = value;
  if ((value.kind() == JsonKind::kArray) == dims.empty()) {
    throw InvalidArgument("expected {} like the one before, got {}", dims.empty() ? "a single value" : "a list",
                          JsonKindName(value.kind()));
  }
  if (dims.empty()) return ReadJsonElement(value, options, values);
  int64_t count = 0;
  for (const JsonValue element : value) {
    ReadLevel(element, dims.subspan(1), options, values, at);
    ++count;
  }
  at = value;
  if (count != dims[0])
    throw InvalidArgument("expected a list of {} like the one before, got one of {}", dims[0], count);
}

void WriteLevel(JsonWriter& json, const Tensor& tensor, std::span<const int64_t> dims, bool as_bytes, int64_t& index) {
  CountWork();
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

bool IsNamedValues(JsonValue value) {
  return value.kind() == JsonKind::kObject && (value.empty() || value.begin().text() != "b64");
}

void ReadJsonElement(JsonValue value, const ReadOptions& options, ValueList& values) {
  const JsonKind kind = value.kind();
  const DType dtype = values.dtype();
  if (kind == JsonKind::kNull && IsAnyFloat(dtype) && !options.as_served) {
    if (!options.missing_as_nan)
      throw InvalidArgument("expected {}, got null; --missing-as-nan reads it as NaN", dtype);
    values.AppendText("NaN");
  } else if (dtype != DType::kString &&
             (kind == JsonKind::kNumber || (kind == JsonKind::kBool && dtype == DType::kBool))) {
    values.AppendText(value.source());
  } else if (kind == JsonKind::kString) {
    if (dtype == DType::kString && !options.as_served && !IsUtf8(value.text()))
      throw InvalidArgument(
          R"({} is not UTF-8; name the file's encoding with --encoding, or give bytes as {{"b64": "..."}})",
          Excerpt(value.text()));
    values.AppendText(dtype == DType::kString ? value.text() : TrimBlanks(value.text()));
  } else if (kind == JsonKind::kObject && dtype == DType::kString) {
    if (IsNamedValues(value) || value.begin().end().kind() != JsonKind::kString ||
        value.begin().end().end() != value.end())
      throw InvalidArgument(R"(expected a string or {{"b64": "..."}}, got another object)");
    values.AppendText(FromBase64(value.begin().end().text(), options.account));
  } else {
    throw InvalidArgument("expected {}, got {}", dtype, JsonKindName(kind));
  }
}

Shape ReadJsonTensor(JsonValue value, std::string_view subject, const ReadOptions& options, ValueList& values) {
  JsonValue at = value;
  try {
    Shape shape = kScalar;
    for (JsonValue first = value; shape.size() > 0 && first.kind() == JsonKind::kArray; first = first.begin()) {
      int64_t length = 0;
      for ([[maybe_unused]] const JsonValue element : first) ++length;
      shape.Append(length);
    }
    ReadLevel(value, shape.dims(), options, values, at);
    return shape;
  } catch (Error& error) {
    error.Prepend(fmt::format("{}: {}", at.position(), subject));
    throw;
  }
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
