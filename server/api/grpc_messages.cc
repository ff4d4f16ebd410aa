#include "server/api/grpc_messages.h"

#include <set>
#include <utility>

#include "format/proto_writer.h"
#include "format/tensor_proto.h"
#include "format/tfrecord.h"
#include "io/text.h"
#include "server/api/examples.h"
#include "server/api/reply_message.h"

namespace plateau::core {
namespace {

// Field numbers, from the files in tensorflow_serving/apis.
enum SpecField : uint32_t { kName = 1, kVersion = 2, kSignatureName = 3, kVersionLabel = 4, kWrappedValue = 1 };
enum RequestField : uint32_t { kRequestSpec = 1, kInput = 2, kOutputFilter = 3, kMetadataField = 2 };
enum ResponseField : uint32_t { kResult = 1, kResponseSpec = 2, kEntryKey = 1, kEntryValue = 2 };
enum InputField : uint32_t { kExampleList = 1, kExampleListWithContext = 2, kExample = 1, kContext = 2 };
enum ResultField : uint32_t { kPerExample = 1, kClass = 1, kLabel = 1, kScore = 2, kRegressionValue = 1 };
enum TaskField : uint32_t { kTask = 1, kTaskSpec = 1, kTaskMethod = 2, kTaskClassified = 2, kTaskRegressed = 3 };
enum MetadataField : uint32_t { kMetadataSpec = 1, kMetadata = 2, kAnyType = 1, kAnyValue = 2 };
enum StatusField : uint32_t { kVersionStatus = 1, kNumber = 1, kState = 2, kStatus = 3, kCode = 1, kMessage = 2 };
enum LogField : uint32_t { kClassifyLog = 2, kRegressLog = 3, kMultiLog = 4, kPredictLog = 6, kLoggedRequest = 1 };

constexpr size_t kMaxNameBytes = 4096;
constexpr size_t kMaxFilterKeys = 4096;
constexpr int kMaxWarmUpRequests = 1000;  // As in TensorFlow Serving.

std::string EncodeSpec(const Servable& servable, std::string_view signature) {
  ProtoWriter spec;
  spec.Bytes(kName, servable.name()).Bytes(kVersion, ProtoWriter().Int(kWrappedValue, servable.version()).bytes());
  if (!signature.empty()) spec.Bytes(kSignatureName, signature);
  return spec.Take();
}

std::string_view SignatureName(std::string_view request) {
  return FindBytes(FindBytes(request, kRequestSpec), kSignatureName);
}

Tensor ReadExamples(std::string_view request, const Account& account) {
  const std::string_view input = FindBytes(request, kInput);
  const std::string_view with_context = FindBytes(input, kExampleListWithContext);
  ValueList examples(account, DType::kString);
  for (ProtoReader field(with_context.empty() ? FindBytes(input, kExampleList) : with_context); field.Next(kExample);) {
    examples.AppendText(field.Bytes());
  }
  return JoinExamples(FindBytes(with_context, kContext), examples, account);
}

void WriteClassifications(ReplyMessage& result, const ServedSignature& signature, const Tensor& examples,
                          const RunOptions& options) {
  const Classifications found(signature, examples, options);
  for (int64_t example = 0; example < found.examples(); ++example) {
    result.Nest(kPerExample, [&] {
      for (int64_t i = 0; i < found.classes(); ++i) {
        result.Nest(kClass, [&] {
          result.Bytes(kLabel, found.Label(example, i));
          result.Float(kScore, found.Score(example, i));
        });
      }
    });
  }
}

void WriteRegressions(ReplyMessage& result, const ServedSignature& signature, const Tensor& examples,
                      const RunOptions& options) {
  const Tensor values = Regress(signature, examples, options);
  for (const float value : values.Values<float>()) {
    result.Nest(kPerExample, [&] { result.Float(kRegressionValue, value); });
  }
}

Reply Predict(const Servable& servable, std::string_view request, const Account& account, const RunOptions& options) {
  const ServedSignature& signature = servable.FindSignature(SignatureName(request), Code::kFailedPrecondition);
  std::vector<Tensor> inputs(signature->definition().inputs.size());
  std::vector<std::string_view> filter;
  for (ProtoReader field(request); field.Next();) {
    if (field.number() == kOutputFilter) filter.push_back(field.Bytes());
    if (filter.size() > kMaxFilterKeys) throw InvalidArgument("output_filter has over {} keys", kMaxFilterKeys);
    if (field.number() != kInput) continue;
    const MapEntry entry(field.Bytes());
    const std::optional<size_t> index = signature->FindInput(entry.key);
    if (!index) throw signature->NoSuchInput(entry.key);
    const Field& input = signature.schema.inputs()[*index];
    try {
      if (inputs[*index].has_value()) throw InvalidArgument("it is given twice");
      const DType dtype = DecodeTensorHeader(entry.value).dtype;
      if (dtype != input.dtype) throw InvalidArgument("expected {}, got {}", input.dtype, dtype);
      inputs[*index] = DecodeTensor(entry.value, account);
    } catch (Error& error) {
      error.Prepend(input.subject);
      throw;
    }
  }
  ReplyMessage response(account);
  for (const Output& output : signature->Call(inputs, filter, options)) {
    response.Nest(kResult, [&] {
      response.Bytes(kEntryKey, output.spec.key);
      response.Nest(kEntryValue, [&] { response.TensorFields(output.tensor); });
    });
  }
  response.Bytes(kResponseSpec, EncodeSpec(servable, signature->key()));
  return response.Take();
}

Reply MultiInference(const Servable& servable, std::string_view request, const Account& account,
                     const RunOptions& options) {
  const Tensor examples = ReadExamples(request, account);
  std::set<const ServedSignature*> done;
  std::optional<std::string_view> model;
  ReplyMessage response(account);
  for (ProtoReader field(request); field.Next(kTask);) {
    const std::string_view task = field.Bytes(), method = FindBytes(task, kTaskMethod);
    const std::string_view name = FindBytes(FindBytes(task, kTaskSpec), kName);
    if (std::exchange(model, name).value_or(name) != name) throw InvalidArgument("the tasks name different models");
    const ServedSignature& signature = servable.FindSignature(SignatureName(task), Code::kInvalidArgument);
    const std::string& key = signature->key();
    if (!done.insert(&signature).second) throw InvalidArgument("two tasks run the signature {}", Excerpt(key));
    const bool classifies = method == "tensorflow/serving/classify";
    if (!classifies && method != "tensorflow/serving/regress") {
      throw Unimplemented("a task's method_name must be tensorflow/serving/classify or regress, got {}",
                          Excerpt(method));
    }
    response.Nest(kResult, [&] {
      response.Bytes(kTaskSpec, EncodeSpec(servable, key));
      response.Nest(classifies ? kTaskClassified : kTaskRegressed, [&] {
        (classifies ? WriteClassifications : WriteRegressions)(response, signature, examples, options);
      });
    });
  }
  return response.Take();
}

Reply Infer(Method method, const Servable& servable, std::string_view request, const Account& account,
            const RunOptions& options) {
  if (method == Method::kPredict) return Predict(servable, request, account, options);
  if (method == Method::kMultiInference) return MultiInference(servable, request, account, options);
  const ServedSignature& signature = servable.FindSignature(SignatureName(request), Code::kInvalidArgument);
  const auto write = method == Method::kClassify ? WriteClassifications : WriteRegressions;
  ReplyMessage response(account);
  response.Nest(kResult, [&] { write(response, signature, ReadExamples(request, account), options); });
  response.Bytes(kResponseSpec, EncodeSpec(servable, signature->key()));
  return response.Take();
}

std::string Metadata(const Servable& servable, std::string_view request) {
  constexpr std::string_view kOnlyField = "signature_def";
  ProtoReader field(request);
  if (!field.Next(kMetadataField)) throw InvalidArgument("metadata_field must list '{}'", kOnlyField);
  do {
    if (field.Bytes() != kOnlyField) {
      throw InvalidArgument("metadata_field: expected '{}', got {}", kOnlyField, Excerpt(field.Bytes()));
    }
  } while (field.Next(kMetadataField));
  ProtoWriter any;
  any.Bytes(kAnyType, "type.googleapis.com/tensorflow.serving.SignatureDefMap")
      .Bytes(kAnyValue, servable.signature_map());
  return ProtoWriter().Bytes(kMetadataSpec, EncodeSpec(servable, "")).Entry(kMetadata, kOnlyField, any.bytes()).Take();
}

std::string Status(const std::vector<VersionStatus>& versions) {
  ProtoWriter response;
  for (const auto& [version, state, error] : versions) {
    ProtoWriter status, entry;
    // A proto3 string that is not UTF-8 makes the client refuse the whole response.
    if (error) status.Int(kCode, static_cast<int>(error->code())).Bytes(kMessage, Visible(error->message()));
    entry.Int(kNumber, version).Int(kState, static_cast<int>(state)).Bytes(kStatus, status.bytes());
    response.Bytes(kVersionStatus, entry.bytes());
  }
  return response.Take();
}

void ReplayLog(const Servable& servable, std::string_view log, const Account& account, const RunOptions& options) {
  constexpr std::pair<LogField, Method> kLogs[] = {{kPredictLog, Method::kPredict},
                                                   {kClassifyLog, Method::kClassify},
                                                   {kRegressLog, Method::kRegress},
                                                   {kMultiLog, Method::kMultiInference}};
  for (const auto& [number, method] : kLogs) {
    if (ProtoReader field(log); field.Next(number)) {
      Infer(method, servable, FindBytes(field.Bytes(), kLoggedRequest), account, options);
      return;
    }
  }
  throw Unimplemented("expected a PredictionLog of Predict, Classify, Regress or MultiInference");
}

}  // namespace

std::optional<Method> FindGrpcMethod(std::string_view path) {
  constexpr std::pair<std::string_view, Method> kMethods[] = {
      {"/tensorflow.serving.PredictionService/Predict", Method::kPredict},
      {"/tensorflow.serving.PredictionService/Classify", Method::kClassify},
      {"/tensorflow.serving.PredictionService/Regress", Method::kRegress},
      {"/tensorflow.serving.PredictionService/MultiInference", Method::kMultiInference},
      {"/tensorflow.serving.PredictionService/GetModelMetadata", Method::kMetadata},
      {"/tensorflow.serving.ModelService/GetModelStatus", Method::kStatus}};
  for (const auto& [name, method] : kMethods) {
    if (name == path) return method;
  }
  return std::nullopt;
}

ModelSpec ReadModelSpec(Method method, std::string_view request) {
  if (ProtoReader task(request); method == Method::kMultiInference && task.Next(kTask)) request = task.Bytes();
  const std::string_view proto = FindBytes(request, kRequestSpec);
  if (proto.size() > kMaxNameBytes) throw InvalidArgument("model_spec has over {} bytes", kMaxNameBytes);
  ModelSpec spec;
  for (ProtoReader field(proto); field.Next();) {
    if (field.number() == kName) spec.name = field.Bytes();
    if (field.number() == kVersion) spec.version = FindInt(field.Bytes(), kWrappedValue);
    if (field.number() == kVersionLabel) spec.label = field.Bytes();
  }
  return spec;
}

Reply AnswerGrpc(const Catalog& catalog, const Call& call) {
  if (call.method == Method::kStatus) return {.body = Status(catalog.Status(call.model))};
  const std::shared_ptr<const Servable> servable = catalog.Find(call.model);
  if (call.method == Method::kMetadata)
    return {.body = Metadata(*servable, call.body), .charge = Charge(call.account(), 0)};
  return Infer(call.method, *servable, call.body, call.account(), call.RunOptionsNow());
}

void ReplayWarmUpRequests(const Servable& servable, const std::string& path, const RunOptions& options) {
  const std::string file_path = path + "/assets.extra/tf_serving_warmup_requests";
  if (!IsFile(file_path)) return;
  const Account account{Budget::Process(), Use::kCallerTensors};
  InputFile file(file_path, Compression::kNone, account);
  ChargedString log(account);
  for (int count = 1; ReadTfRecord(file, log); ++count) {
    try {
      if (count > kMaxWarmUpRequests) throw InvalidArgument("there may be at most {}", kMaxWarmUpRequests);
      ReplayLog(servable, log, account, options);
    } catch (Error& error) {
      error.Prepend(fmt::format("warm-up request {}", count));
      throw;
    }
  }
}

}  // namespace plateau::core
