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

// As in any protobuf parser, the parts of a message that comes in several are merged, and the last kind of list wins.
Tensor ReadExamples(std::string_view request, const Account& account) {
  static_assert(+api::ExamplesRequest::kInputFieldNumber == api::MultiInferenceRequest::kInputFieldNumber);
  ValueList examples(account, DType::kString);
  ChargedString context(account);
  bool had_context = false;
  for (ProtoReader input(request); input.Next(api::ExamplesRequest::kInputFieldNumber);) {
    for (ProtoReader list(input.Bytes()); list.Next();) {
      const bool has_context = list.number() == api::Input::kExampleListWithContextFieldNumber;
      if (!has_context && list.number() != api::Input::kExampleListFieldNumber) continue;
      if (std::exchange(had_context, has_context) != has_context) {
        examples.Clear();
        context.clear();
      }
      for (ProtoReader field(list.Bytes()); field.Next();) {
        if (field.number() == api::ExampleList::kExamplesFieldNumber) examples.AppendText(field.Bytes());
        if (field.number() == api::ExampleList::kContextFieldNumber && has_context) context += field.Bytes();
      }
    }
  }
  return JoinExamples(context, examples, account);
}

void WriteClassifications(ReplyMessage& result, const Classifications& found) {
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

void WriteRegressions(ReplyMessage& result, const Tensor& values) {
  for (const float value : values.Values<float>()) {
    result.Nest(api::RegressionResult::kRegressionsFieldNumber,
                [&] { result.Float(api::Regression::kValueFieldNumber, value); });
  }
}

void WriteResult(ReplyMessage& result, Method method, std::span<const Output> outputs, int64_t examples) {
  if (method == Method::kClassify) return WriteClassifications(result, Classifications(outputs, examples));
  WriteRegressions(result, Regressions(outputs, examples));
}

// Of two entries with one key, the later counts.
std::vector<Tensor> ReadInputs(const ServedSignature& signature, std::string_view request, const Account& account) {
  std::vector<std::optional<std::string_view>> protos(signature->definition().inputs.size());
  for (ProtoReader field(request); field.Next(api::PredictRequest::kInputsFieldNumber);) {
    const MapEntry entry(field.Bytes());
    const std::optional<size_t> index = signature->FindInput(entry.key);
    if (!index) throw signature->NoSuchInput(entry.key);
    protos[*index] = entry.value;
  }
  std::vector<Tensor> inputs(protos.size());
  for (size_t i = 0; i < protos.size(); ++i) {
    const std::optional<std::string_view> proto = protos[i];
    if (!proto) continue;
    const Field& input = signature.schema.inputs()[i];
    try {
      const DType dtype = DecodeTensorHeader(*proto).dtype;
      if (dtype != input.dtype) throw InvalidArgument("expected {}, got {}", input.dtype, dtype);
      inputs[i] = DecodeTensor(*proto, account);
    } catch (Error& error) {
      error.Prepend(input.subject);
      throw;
    }
  }
  return inputs;
}

Inference ReadPredict(const Servable& servable, std::string_view bytes, const Account& account, bool as_content) {
  api::PredictRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const ServedSignature& signature =
      servable.FindSignature(request.model_spec().signature_name(), Code::kFailedPrecondition);
  if (request.output_filter_size() > kMaxFilterKeys)
    throw InvalidArgument("output_filter has over {} keys", kMaxFilterKeys);
  Inference inference{&signature.signature, ReadInputs(signature, bytes, account)};
  for (const std::string& key : request.output_filter()) inference.keys.emplace_back(signature->FindOutput(key).key);
  inference.write_reply = [&servable, &signature, &account, as_content](std::span<const Output> outputs) {
    ReplyMessage response(account);
    for (const Output& output : outputs) {
      response.Nest(api::PredictResponse::kOutputsFieldNumber, [&] {
        response.Bytes(api::NamedTensor::kKeyFieldNumber, output.spec.key);
        response.Nest(api::NamedTensor::kValueFieldNumber, [&] { response.TensorFields(output.tensor, as_content); });
      });
    }
    response.Bytes(api::PredictResponse::kModelSpecFieldNumber, SpecMessage(servable, signature->key()));
    return response.Take();
  };
  return inference;
}

Reply MultiInference(const Servable& servable, std::string_view bytes, const Account& account,
                     const RunOptions& options) {
  using Result = api::InferenceResult;
  api::MultiInferenceRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const Tensor examples = ReadExamples(bytes, account);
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
    const Method method = classifies ? Method::kClassify : Method::kRegress;
    const std::vector<Output> outputs = InferenceOnExamples(method, signature, examples).Run(options);
    const Deadline deadline(options.timeout_ms, options.cancelled);
    const DeadlineScope scope(deadline);
    response.Nest(api::MultiInferenceResponse::kResultsFieldNumber, [&] {
      response.Bytes(Result::kModelSpecFieldNumber, SpecMessage(servable, key));
      response.Nest(classifies ? Result::kClassificationResultFieldNumber : Result::kRegressionResultFieldNumber,
                    [&] { WriteResult(response, method, outputs, examples.size()); });
    });
  }
  return response.Take();
}

// For kPredict, kClassify and kRegress. The account must outlive the result.
Inference ReadInference(Method method, const Servable& servable, std::string_view bytes, const Account& account,
                        bool as_content) {
  if (method == Method::kPredict) return ReadPredict(servable, bytes, account, as_content);
  api::ExamplesRequest request;
  const Charge charge = ParseRequest(bytes, request, account);
  const ServedSignature& signature =
      servable.FindSignature(request.model_spec().signature_name(), Code::kInvalidArgument);
  Inference inference = InferenceOnExamples(method, signature, ReadExamples(bytes, account));
  inference.write_reply = [&servable, &signature, &account, method,
                           examples = inference.examples](std::span<const Output> outputs) {
    ReplyMessage response(account);
    response.Nest(api::ExamplesResponse::kResultFieldNumber, [&] { WriteResult(response, method, outputs, examples); });
    response.Bytes(api::ExamplesResponse::kModelSpecFieldNumber, SpecMessage(servable, signature->key()));
    return response.Take();
  };
  return inference;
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
    ProtoReader field(log);
    if (!field.Next(number)) continue;
    const std::string_view request = FindBytes(field.Bytes(), Log::Logged::kRequestFieldNumber);
    if (method == Method::kMultiInference)
      return static_cast<void>(MultiInference(servable, request, account, options));
    const Inference inference = ReadInference(method, servable, request, account, /*as_content=*/true);
    return static_cast<void>(inference.write_reply(inference.Run(options)));
  }
  // TensorFlow Serving passes over a record of no type.
  if (ProtoReader(log).Next(Log::kSessionRunLogFieldNumber) ||
      ProtoReader(log).Next(Log::kPredictStreamedLogFieldNumber))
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
      {"/tensorflow.serving.ModelService/GetModelStatus", Method::kStatus},
      {"/tensorflow.serving.ModelService/HandleReloadConfigRequest", Method::kReloadConfig}};
  for (const auto& [name, method] : kMethods) {
    if (name == path) return method;
  }
  return std::nullopt;
}

ModelSpec ReadModelSpec(const Call& call) {
  if (call.method == Method::kReloadConfig) return {};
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

ReplyOrInference ReadGrpcRequest(const Servable& servable, const Call& call, bool as_tensor_content) {
  if (call.method == Method::kMetadata) return Metadata(servable, call);
  if (call.method == Method::kMultiInference)
    return MultiInference(servable, call.body, call.account(), call.RunOptionsNow());
  return ReadInference(call.method, servable, call.body, call.account(), as_tensor_content);
}

std::string ReloadedMessage() {
  api::ReloadConfigResponse response;
  response.mutable_status();
  return response.SerializeAsString();
}

void ReplayWarmUpRequests(const Servable& servable, const std::string& path, int rounds, const RunOptions& options) {
  const std::string file_path = path + "/assets.extra/tf_serving_warmup_requests";
  if (!IsFile(file_path)) return;
  const Account account{Budget::Process(), Use::kCallerTensors};
  InputFile file(file_path, Compression::kNone, account);
  ChargedString log(account);
  for (int count = 1; ReadTfRecord(file, log); ++count) {
    try {
      if (count > kMaxWarmUpRequests) throw InvalidArgument("there may be at most {}", kMaxWarmUpRequests);
      for (int round = 0; round < rounds; ++round) ReplayLog(servable, log, account, options);
    } catch (Error& error) {
      error.Prepend(fmt::format("warm-up request {}", count));
      throw;
    }
  }
}

}  // namespace plateau::core
