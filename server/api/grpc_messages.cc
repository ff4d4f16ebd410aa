#include "server/api/grpc_messages.h"

#include <set>
#include <utility>

#include "format/proto_reader.h"
#include "format/tensor_proto.h"
#include "format/tfrecord.h"
#include "io/text.h"
#include "server/api/examples.h"
#include "server/api/model_info.h"
#include "server/api/protobuf.h"
#include "server/api/reply_message.h"
#include "server/proto/apis.pb.h"

namespace plateau::core {
namespace {

namespace api = tensorflow::serving;

constexpr size_t kMaxNameBytes = 4096;
constexpr int kMaxFilterKeys = 4096;
constexpr int kMaxWarmUpRequests = 1000;  // As in TensorFlow Serving.

Tensor ReadExamples(std::string_view input, const Account& account) {
  const std::string_view with_context = FindBytes(input, api::Input::kExampleListWithContextFieldNumber);
  ValueList examples(account, DType::kString);
  ProtoReader list(with_context.empty() ? FindBytes(input, api::Input::kExampleListFieldNumber) : with_context);
  while (list.Next(api::ExampleList::kExamplesFieldNumber)) examples.AppendText(list.Bytes());
  return JoinExamples(FindBytes(with_context, api::ExampleList::kContextFieldNumber), examples, account);
}

void WriteClassifications(ReplyMessage& result, const ServedSignature& signature, const Tensor& examples,
                          const RunOptions& options) {
  const Classifications found(signature, examples, options);
  for (int64_t example = 0; example < found.examples(); ++example) {
    result.Nest(api::ClassificationResult::kClassificationsFieldNumber, [&] {
      for (int64_t i = 0; i < found.classes(); ++i) {
        result.Nest(api::Classifications::kClassesFieldNumber, [&] {
          result.Bytes(api::Class::kLabelFieldNumber, found.Label(example, i));
          result.Float(api::Class::kScoreFieldNumber, found.Score(example, i));
        });
      }
    });
  }
}

void WriteRegressions(ReplyMessage& result, const ServedSignature& signature, const Tensor& examples,
                      const RunOptions& options) {
  const Tensor values = Regress(signature, examples, options);
  for (const float value : values.Values<float>()) {
    result.Nest(api::RegressionResult::kRegressionsFieldNumber,
                [&] { result.Float(api::Regression::kValueFieldNumber, value); });
  }
}

Reply Predict(const Servable& servable, std::string_view bytes, const Account& account, const RunOptions& options) {
  api::PredictRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const ServedSignature& signature =
      servable.FindSignature(request.model_spec().signature_name(), Code::kFailedPrecondition);
  if (request.output_filter_size() > kMaxFilterKeys)
    throw InvalidArgument("output_filter has over {} keys", kMaxFilterKeys);
  const std::vector<std::string_view> filter(request.output_filter().begin(), request.output_filter().end());
  std::vector<Tensor> inputs(signature->definition().inputs.size());
  for (ProtoReader field(bytes); field.Next(api::PredictRequest::kInputsFieldNumber);) {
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
    response.Nest(api::PredictResponse::kOutputsFieldNumber, [&] {
      response.Bytes(api::NamedTensor::kKeyFieldNumber, output.spec.key);
      response.Nest(api::NamedTensor::kValueFieldNumber, [&] { response.TensorFields(output.tensor); });
    });
  }
  response.Bytes(api::PredictResponse::kModelSpecFieldNumber, SpecMessage(servable, signature->key()));
  return response.Take();
}

Reply MultiInference(const Servable& servable, std::string_view bytes, const Account& account,
                     const RunOptions& options) {
  using Result = api::InferenceResult;
  api::MultiInferenceRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const Tensor examples = ReadExamples(FindBytes(bytes, api::MultiInferenceRequest::kInputFieldNumber), account);
  std::set<const ServedSignature*> done;
  ReplyMessage response(account);
  for (const api::InferenceTask& task : request.tasks()) {
    const api::ModelSpec& spec = task.model_spec();
    if (spec.name() != request.tasks(0).model_spec().name()) throw InvalidArgument("the tasks name different models");
    const ServedSignature& signature = servable.FindSignature(spec.signature_name(), Code::kInvalidArgument);
    const std::string& key = signature->key();
    if (!done.insert(&signature).second) throw InvalidArgument("two tasks run the signature {}", Excerpt(key));
    const bool classifies = task.method_name() == "tensorflow/serving/classify";
    if (!classifies && task.method_name() != "tensorflow/serving/regress") {
      throw Unimplemented("a task's method_name must be tensorflow/serving/classify or regress, got {}",
                          Excerpt(task.method_name()));
    }
    const auto write = classifies ? WriteClassifications : WriteRegressions;
    response.Nest(api::MultiInferenceResponse::kResultsFieldNumber, [&] {
      response.Bytes(Result::kModelSpecFieldNumber, SpecMessage(servable, key));
      response.Nest(classifies ? Result::kClassificationResultFieldNumber : Result::kRegressionResultFieldNumber,
                    [&] { write(response, signature, examples, options); });
    });
  }
  return response.Take();
}

Reply Infer(Method method, const Servable& servable, std::string_view bytes, const Account& account,
            const RunOptions& options) {
  if (method == Method::kPredict) return Predict(servable, bytes, account, options);
  if (method == Method::kMultiInference) return MultiInference(servable, bytes, account, options);
  api::ExamplesRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const ServedSignature& signature =
      servable.FindSignature(request.model_spec().signature_name(), Code::kInvalidArgument);
  const Tensor examples = ReadExamples(FindBytes(bytes, api::ExamplesRequest::kInputFieldNumber), account);
  const auto write = method == Method::kClassify ? WriteClassifications : WriteRegressions;
  ReplyMessage response(account);
  response.Nest(api::ExamplesResponse::kResultFieldNumber, [&] { write(response, signature, examples, options); });
  response.Bytes(api::ExamplesResponse::kModelSpecFieldNumber, SpecMessage(servable, signature->key()));
  return response.Take();
}

Reply Metadata(const Servable& servable, const Call& call) {
  api::GetModelMetadataRequest request;
  const Charge charge = ParseRequest(call.body, request, call.account());
  if (request.metadata_field().empty()) throw InvalidArgument("metadata_field must list '{}'", kSignatureMetadata);
  for (const std::string& field : request.metadata_field()) {
    if (field != kSignatureMetadata) {
      throw InvalidArgument("metadata_field: expected '{}', got {}", kSignatureMetadata, Excerpt(field));
    }
  }
  return {.body = MetadataMessage(servable), .charge = Charge(call.account(), 0)};
}

void ReplayLog(const Servable& servable, std::string_view log, const Account& account, const RunOptions& options) {
  using Log = api::PredictionLog;
  constexpr std::pair<uint32_t, Method> kLogs[] = {{Log::kPredictLogFieldNumber, Method::kPredict},
                                                   {Log::kClassifyLogFieldNumber, Method::kClassify},
                                                   {Log::kRegressLogFieldNumber, Method::kRegress},
                                                   {Log::kMultiInferenceLogFieldNumber, Method::kMultiInference}};
  for (const auto& [number, method] : kLogs) {
    if (ProtoReader field(log); field.Next(number)) {
      Infer(method, servable, FindBytes(field.Bytes(), Log::Logged::kRequestFieldNumber), account, options);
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

ModelSpec ReadModelSpec(const Call& call) {
  std::string_view request = call.body;
  if (ProtoReader task(request);
      call.method == Method::kMultiInference && task.Next(api::MultiInferenceRequest::kTasksFieldNumber)) {
    request = task.Bytes();
  }
  // Every request, and every task, has its ModelSpec in the same field.
  std::string bytes;
  for (ProtoReader field(request); field.Next(api::PredictRequest::kModelSpecFieldNumber);) {
    bytes += field.Bytes().substr(0, kMaxNameBytes + 1);
    if (bytes.size() > kMaxNameBytes) throw InvalidArgument("model_spec has over {} bytes", kMaxNameBytes);
  }
  api::ModelSpec proto;
  if (!proto.ParseFromString(bytes)) throw InvalidArgument("model_spec is malformed");
  ModelSpec spec{proto.name()};
  if (proto.has_version()) spec.version = proto.version().value();
  if (proto.has_version_label()) spec.label = proto.version_label();
  return spec;
}

Reply AnswerGrpc(const Catalog& catalog, const Call& call) {
  if (call.method == Method::kStatus) return {.body = StatusMessage(catalog.Status(call.model))};
  const std::shared_ptr<const Servable> servable = catalog.Find(call.model);
  if (call.method == Method::kMetadata) return Metadata(*servable, call);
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
