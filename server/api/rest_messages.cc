#include "server/api/rest_messages.h"

#include <algorithm>
#include <charconv>

#include "io/tensor_json.h"
#include "io/text.h"
#include "server/api/examples.h"
#include "server/api/inflate_body.h"
#include "server/api/json_bodies.h"
#include "server/api/model_info.h"

namespace plateau::core {
namespace {

// Routes are matched without regard to case, as TensorFlow Serving's are.
bool Take(std::string_view& path, std::string_view prefix) {
  if (AsciiLower(path.substr(0, prefix.size())) != prefix) return false;
  path.remove_prefix(prefix.size());
  return true;
}

// Up to the next '/' or ':', with %XX decoded.
std::string TakeSegment(std::string_view& path) {
  std::string segment;
  while (!path.empty() && path[0] != '/' && path[0] != ':') {
    uint8_t byte = 0;
    const bool escaped = path[0] == '%' && path.size() >= 3 &&
                         std::from_chars(path.data() + 1, path.data() + 3, byte, 16).ptr == path.data() + 3;
    segment += escaped ? static_cast<char>(byte) : path[0];
    path.remove_prefix(escaped ? 3 : 1);
  }
  return segment;
}

std::optional<Method> MatchRoute(std::string_view verb, std::string_view path, ModelSpec& model) {
  if (!Take(path, "/v1/models/")) return std::nullopt;
  model.name = TakeSegment(path);
  if (Take(path, "/versions/")) {
    const auto [end, error] = std::from_chars(path.data(), path.data() + path.size(), model.version.emplace());
    if (error != std::errc()) return std::nullopt;
    path.remove_prefix(end - path.data());
  } else if (Take(path, "/labels/")) {
    model.label = TakeSegment(path);
  }
  const std::string rest = AsciiLower(path);
  if (verb == "GET" && rest.empty()) return Method::kStatus;
  if (verb == "GET" && rest == "/metadata") return Method::kMetadata;
  if (verb == "POST" && rest == ":predict") return Method::kPredict;
  if (verb == "POST" && rest == ":classify") return Method::kClassify;
  if (verb == "POST" && rest == ":regress") return Method::kRegress;
  return std::nullopt;
}

// A single output is written as its value, and several are written as an object.
void WriteOutputs(JsonWriter& json, std::span<const Output> outputs, std::optional<int64_t> row) {
  const bool named = outputs.size() != 1;
  if (named) json.BeginObject();
  for (const auto& [spec, tensor] : outputs) {
    if (named) json.Key(spec.key);
    WriteJsonTensor(json, spec.key, row ? TensorPart::Row(tensor, *row) : TensorPart::Whole(tensor));
  }
  if (named) json.EndObject();
}

// An output's length can match the number of instances by chance, so the signature must also say that it has rows.
void RequireRows(std::span<const Output> outputs, int64_t instances) {
  for (const auto& [spec, tensor] : outputs) {
    if (spec.has_rows && tensor.rank() > 0 && tensor.dim(0) == instances) continue;
    throw InvalidArgument(
        R"(the outputs do not split into rows, since {} is {} and has no part for each instance; send "inputs" and not "instances")",
        Excerpt(spec.key), tensor);
  }
}

// Each element, and each row of an empty tensor, is at least a character and a comma.
size_t LeastJsonBytes(std::span<const Output> outputs) {
  constexpr int64_t kBeyondAnyLimit = int64_t{1} << 44;
  size_t bytes = 0;
  for (const auto& [spec, tensor] : outputs) {
    bytes += 2 * std::min(std::max(tensor.size(), tensor.rank() > 0 ? tensor.dim(0) : 0), kBeyondAnyLimit);
  }
  return bytes;
}

void WritePredictions(JsonWriter& json, std::span<const Output> outputs, std::optional<int64_t> instances) {
  if (!instances) return WriteOutputs(json.Key("outputs"), outputs, std::nullopt);
  RequireRows(outputs, *instances);
  json.Key("predictions").BeginArray();
  for (int64_t row = 0; !outputs.empty() && row < *instances; ++row) WriteOutputs(json, outputs, row);
  json.EndArray();
}

void WriteClassifications(JsonWriter& json, const Classifications& found) {
  json.Key("results").BeginArray();
  for (int64_t example = 0; example < found.examples(); ++example) {
    json.BeginArray();
    for (int64_t i = 0; i < found.classes(); ++i) {
      const float score = found.Score(example, i);
      json.BeginArray().Value(found.Label(example, i));
      WriteJsonTensor(json, "", TensorPart::Whole(Tensor::Borrow(DType::kFloat32, {}, &score)));
      json.EndArray();
    }
    json.EndArray();
  }
  json.EndArray();
}

Reply WriteReply(Method method, std::span<const Output> outputs, std::optional<int64_t> rows, const Account& account) {
  std::string text;
  Charge charge(account, 0);
  JsonWriter json(text, &charge);
  json.BeginObject();
  if (method == Method::kPredict) {
    charge.Resize(LeastJsonBytes(outputs));  // A reply that cannot fit is refused before it is written.
    WritePredictions(json, outputs, rows);
  } else if (method == Method::kClassify) {
    WriteClassifications(json, Classifications(outputs, rows.value_or(0)));
  } else {
    WriteJsonTensor(json.Key("results"), "", TensorPart::Whole(Regressions(outputs, rows.value_or(0))));
  }
  json.EndObject();
  return {Code::kOk, std::move(text), std::move(charge)};
}

Inference ReadInference(const Servable& servable, const Call& call, std::string_view body) {
  const ServedSignature& signature =
      servable.FindSignature(ReadSignatureName(body, call.account()), Code::kInvalidArgument);
  Inference inference;
  std::optional<int64_t> rows;
  if (call.method == Method::kPredict) {
    Batch request = ReadPredictBody(body, signature, call.account());
    inference = {&signature.signature, std::move(request.inputs)};
    rows = request.rows;
  } else {
    inference = InferenceOnExamples(call.method, signature, ReadExamplesBody(body, signature, call.account()));
    rows = inference.examples;
  }
  inference.write_reply = [&call, rows](std::span<const Output> outputs) {
    return WriteReply(call.method, outputs, rows, call.account());
  };
  return inference;
}

}  // namespace

void ParseRestRoute(std::string_view verb, std::string_view path, Call& call) {
  const std::optional<Method> method = MatchRoute(verb, path, call.model);
  if (!method) throw InvalidArgument("Malformed request: {} {}", verb, path);
  call.method = *method;
}

ReplyOrInference ReadRestRequest(const Servable& servable, const Call& call, size_t max_body_bytes) {
  if (call.method == Method::kMetadata)
    return Reply{.body = MetadataJson(servable, call.account()), .charge = Charge(call.account(), 0)};
  if (!call.gzipped) return ReadInference(servable, call, call.body);
  return ReadInference(
      servable, call,
      InflateBody(Compression::kGzip, call.body, max_body_bytes, Code::kInvalidArgument, call.account()));
}

std::string ErrorJson(std::string_view message) {
  std::string text;
  JsonWriter(text).BeginObject().Field("error", message).EndObject();
  return text;
}

int HttpStatusOf(Code code) {
  // By the code's number, as in google.rpc.Code.
  constexpr int kStatuses[] = {200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401};
  const auto index = static_cast<size_t>(code);
  return index < std::size(kStatuses) ? kStatuses[index] : 500;
}

}  // namespace plateau::core
