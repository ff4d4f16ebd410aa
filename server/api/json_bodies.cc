#include "server/api/json_bodies.h"

#include <optional>
#include <utility>

#include "io/example_features.h"
#include "io/json_requests.h"
#include "io/tensor_json.h"
#include "io/text.h"
#include "server/api/examples.h"
#include "server/api/short_body.h"

namespace plateau::core {
namespace {

// Returns the dtype that the graph parses the feature as, because many JSON writers spell 1.0 as 1. For an unknown
// feature, the number's spelling decides.
DType NumberType(const Schema& schema, std::string_view name, std::string_view number) {
  if (const std::optional<size_t> index = schema.Find(name)) {
    const Field& field = schema.fields()[*index];
    if (field.is_feature && field.name == name && field.dtype != DType::kString) return field.dtype;
  }
  return number.find_first_not_of("-0123456789") == std::string_view::npos ? DType::kInt64 : DType::kFloat32;
}

// The first value sets the dtype of the list.
void ReadFeatureValue(JsonValue value, std::string_view name, const Schema& schema, const ReadOptions& options,
                      std::optional<ValueList>& values) {
  const JsonKind kind = value.kind();
  const bool is_text = kind == JsonKind::kString || kind == JsonKind::kObject;
  const std::string_view number = kind != JsonKind::kBool ? value.source() : value.source() == "true" ? "1" : "0";
  try {
    if (kind == JsonKind::kNull || kind == JsonKind::kArray)
      throw InvalidArgument("expected a number or a string, got {}", JsonKindName(kind));
    if (!values) values.emplace(options.account, is_text ? DType::kString : NumberType(schema, name, number));
    if (is_text != (values->dtype() == DType::kString)) throw InvalidArgument("it mixes numbers and strings");
    is_text ? ReadJsonElement(value, options, *values) : values->AppendText(number);
  } catch (Error& error) {
    error.Prepend(fmt::format("{}: feature {}", value.position(), Excerpt(name)));
    throw;
  }
}

// Any feature goes into the Example, whether or not the graph is known to parse it.
void ReadExample(JsonValue example, const Schema& schema, const ReadOptions& options, ValueList& examples) {
  if (example.kind() != JsonKind::kObject)
    throw example.Fault(fmt::format("expected an example to be an object, got {}", JsonKindName(example.kind())));
  ExampleWriter writer(options.account);
  example.ForEachMember([&](JsonValue key, JsonValue feature) {
    std::optional<ValueList> values;
    for (JsonValue value = feature.kind() == JsonKind::kArray ? feature.begin() : feature; value != feature.end();
         ++value)
      ReadFeatureValue(value, key.text(), schema, options, values);
    if (values) writer.Add(key.text(), *values);
  });
  writer.Finish(examples);
}

}  // namespace

std::string ReadSignatureName(std::string_view body, const Account& account) {
  // This quick search spares most requests a second parse. Without a backslash escape, the key cannot be spelt any
  // other way.
  if (body.find("signature_name") == std::string_view::npos && body.find("\\u") == std::string_view::npos) return "";
  ByteStream text(body, account);
  text.SkipByteOrderMark();
  return PeekSignatureName(text, body.size());
}

Batch ReadPredictBody(std::string_view body, const ServedSignature& signature, const Account& account) {
  if (std::optional<Batch> request = ReadShortBody(body, signature.schema, account)) return std::move(*request);
  const ReadOptions options{.as_served = true, .account = account};
  Batch request;
  RowBatcher rows(signature.schema, options, "line", [&](Batch batch) { request = std::move(batch); });
  ByteStream text(body, account);
  ReadJsonRequests(text, rows);
  rows.Flush();
  return request;
}

Tensor ReadExamplesBody(std::string_view body, const ServedSignature& signature, const Account& account) {
  const ReadOptions options{.as_served = true, .account = account};
  ValueList context(account, DType::kString), examples(account, DType::kString);
  ByteStream text(body, account);
  JsonReader json(text);
  if (json.Peek() != '{') throw InvalidArgument("expected the request to be a JSON object");
  json.Read([&](JsonValue value, int depth) {
    const bool is_context = depth == 1 && json.key() == "context";
    const bool is_example = depth == 2 && json.key() == "examples" && json.in_list();
    if (is_context) context.Clear();
    if (is_context || is_example) ReadExample(value, signature.schema, options, is_context ? context : examples);
    return is_example || depth == 1 ? JsonReader::Then::kDrop : JsonReader::Then::kKeep;
  });
  return JoinExamples(context.size() > 0 ? context.StringAt(0) : "", examples, account);
}

}  // namespace plateau::core
