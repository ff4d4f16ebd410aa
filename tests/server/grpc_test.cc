// long/clients.py asks the same of the real client, whose generated code is the judge of the field numbers here.
#include <random>

#include "format/proto_writer.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

const std::string kService = "/tensorflow.serving.PredictionService/";

class Grpc : public ServerFixture {
 protected:
  void SetUp() override {
    AddVersion(2);
    Start({"--max_body_size=1MiB", "--max_request_memory=16MiB"});
    client_.emplace(grpc_port_);
  }

  std::string Answer(const std::string& method, std::string_view request) const {
    const GrpcReply reply = client_->Call(method, request);
    EXPECT_EQ(reply.code, Code::kOk) << reply.bytes;
    return reply.bytes;
  }

  std::optional<GrpcClient> client_;
};

std::string Field(uint32_t number, std::string_view bytes) { return ProtoWriter().Bytes(number, bytes).Take(); }
std::string Float(uint32_t number, float value) { return ProtoWriter().Fixed(number, value).Take(); }
std::string Int(uint32_t number, int64_t value) { return ProtoWriter().Int(number, value).Take(); }
std::string Entry(uint32_t number, std::string_view key, std::string_view value) {
  return ProtoWriter().Entry(number, key, value).Take();
}

std::string SpecOf(std::string_view signature) { return Field(1, "m") + Field(2, Int(1, 2)) + Field(3, signature); }

// An example with x = 3, and one that takes x = 1 from the context.
const std::string kInput = Field(2, Field(2, Field(1, ExampleWithX(3)) + Field(1, "") + Field(2, ExampleWithX(1))));
const std::string kRegressed = Field(1, Float(1, 6)) + Field(1, Float(1, 2));
const std::string kClassified =
    Field(1, Field(1, Field(1, "?") + Float(2, 6))) + Field(1, Field(1, Field(1, "?") + Float(2, 2)));

TEST_F(Grpc, PredictsIntoTheFieldOfTheDType) {
  const float doubled[] = {2, 8};
  const std::string y = ProtoFromText("TensorProto", "dtype: DT_FLOAT tensor_shape { dim { size: 2 } }") +
                        Field(5, {reinterpret_cast<const char*>(doubled), sizeof(doubled)});
  EXPECT_EQ(
      Answer(kPredictMethod, PredictRequest("", "dtype: DT_FLOAT tensor_shape { dim { size: 2 } } float_val: [1, 4]")),
      Entry(1, "y", y) + Field(2, SpecOf("serving_default")));
}

TEST_F(Grpc, ComputesOnlyTheOutputsInTheFilter) {
  EXPECT_EQ(FindBytes(Answer(kPredictMethod, PredictRequest("endless") + Field(3, "y")), 1),
            FindBytes(Answer(kPredictMethod, PredictRequest()), 1));
}

TEST_F(Grpc, ClassifiesAndRegresses) {
  EXPECT_EQ(Answer(kService + "Regress", ModelSpecField("regress") + kInput),
            Field(1, kRegressed) + Field(2, SpecOf("regress")));
  EXPECT_EQ(Answer(kService + "Classify", ModelSpecField("classify") + kInput),
            Field(1, kClassified) + Field(2, SpecOf("classify")));
  const std::string tasks = Field(1, ModelSpecField("regress") + Field(2, "tensorflow/serving/regress")) +
                            Field(1, ModelSpecField("classify") + Field(2, "tensorflow/serving/classify"));
  EXPECT_EQ(Answer(kService + "MultiInference", tasks + kInput),
            Field(1, Field(1, SpecOf("regress")) + Field(3, kRegressed)) +
                Field(1, Field(1, SpecOf("classify")) + Field(2, kClassified)));
}

TEST_F(Grpc, TakesRepeatedFieldsAsProtobufDoes) {
  const std::string five = ProtoFromText("TensorProto", "dtype: DT_FLOAT float_val: 5");
  EXPECT_EQ(Answer(kPredictMethod, PredictRequest("", "dtype: DT_DOUBLE") + Entry(2, "x", five)),
            Answer(kPredictMethod, ModelSpecField() + Entry(2, "x", five)));

  const std::string regressed = Field(1, kRegressed) + Field(2, SpecOf("regress"));
  const std::string spec_in_parts = Field(1, Field(1, "n") + Field(3, "regress")) + Field(1, Field(1, "m"));
  EXPECT_EQ(Answer(kService + "Regress", spec_in_parts + kInput), regressed);
  const auto list = [](float x) { return Field(2, Field(1, Field(1, ExampleWithX(x)))); };
  EXPECT_EQ(Answer(kService + "Regress", ModelSpecField("regress") + list(3) + list(1)), regressed);
  // The two kinds of list are a oneof.
  EXPECT_EQ(Answer(kService + "Regress", ModelSpecField("regress") + list(9) + kInput), regressed);
  EXPECT_EQ(Answer(kService + "Regress", ModelSpecField("regress") + kInput + list(3) + list(1)), regressed);
}

TEST_F(Grpc, StatusMetadataAndHealth) {
  EXPECT_EQ(Answer("/tensorflow.serving.ModelService/GetModelStatus", ModelSpecField()),
            Field(1, Int(1, 2) + Int(2, 30) + Field(3, "")));
  const std::string metadata = Answer(kService + "GetModelMetadata", ModelSpecField() + Field(2, "signature_def"));
  const MapEntry entry(FindBytes(metadata, 2));
  EXPECT_EQ(FindBytes(entry.value, 1), "type.googleapis.com/tensorflow.serving.SignatureDefMap");
  EXPECT_EQ(MapEntry(FindBytes(FindBytes(entry.value, 2), 1)).key, "exotic");
  EXPECT_EQ(Answer("/grpc.health.v1.Health/Check", ""), Int(1, 1));
}

TEST_F(Grpc, NamesTheFault) {
  const struct {
    const char* method;
    std::string request;
    Code code;
    const char* message;
  } kCases[] = {
      {"Predict", "", Code::kInvalidArgument, "names no model"},
      {"Predict", "\x0a\x7f", Code::kInvalidArgument, "127 more bytes"},
      {"Predict", ModelSpecField("", "n"), Code::kNotFound, "Latest(n)"},
      {"Predict", Field(1, Field(1, "m") + Field(2, "")), Code::kNotFound, "Specific(m, 0)"},
      {"Predict", Field(1, Field(1, "m") + Field(4, std::string(4000, '\xff'))), Code::kInvalidArgument, "label"},
      {"Predict", Field(1, Field(1, "m") + "\x1a\x7f"), Code::kInvalidArgument, "model_spec is malformed"},
      {"Predict", PredictRequest("\xff"), Code::kFailedPrecondition, "no signature"},
      {"Predict", PredictRequest() + Field(3, "\xff"), Code::kInvalidArgument, "no output"},
      {"MultiInference", Field(1, ModelSpecField()) + Field(1, "\x0a\x7f"), Code::kInvalidArgument, "malformed"},
      {"Predict", PredictRequest("none"), Code::kFailedPrecondition, "no signature 'none'"},
      {"Predict", ModelSpecField(), Code::kInvalidArgument, "input 'x' is missing"},
      {"Predict", PredictRequest() + Entry(2, "z", ""), Code::kInvalidArgument, "no input 'z'"},
      {"Predict", PredictRequest("", "dtype: DT_DOUBLE"), Code::kInvalidArgument, "expected float32, got float64"},
      {"Predict", PredictRequest() + Field(3, "z"), Code::kInvalidArgument, "no output 'z'; it has 'y'"},
      {"Predict", PredictRequest() + Field(3, "y") + Field(3, "y"), Code::kInvalidArgument, "twice"},
      {"Predict", PredictRequest("", "dtype: DT_FLOAT tensor_shape { dim { size: 100000000 } }"),
       Code::kResourceExhausted, "input 'x'"},
      {"Predict", PredictRequest() + Field(9, std::string(2 << 20, ' ')), Code::kResourceExhausted, "larger than max"},
      {"Regress", ModelSpecField("regress"), Code::kInvalidArgument, "no examples"},
      {"MultiInference", Field(1, ModelSpecField("regress")) + kInput, Code::kUnimplemented, "method_name"},
      {"GetModelMetadata", ModelSpecField(), Code::kInvalidArgument, "must list 'signature_def'"},
      {"Divine", "", Code::kUnimplemented, "Divine"},
  };
  for (const auto& c : kCases)
    EXPECT_THAT(client_->Call(kService + c.method, c.request), IsGrpcError(c.code, c.message));
  EXPECT_THAT(Log(), testing::Not(testing::HasSubstr("libprotobuf")));
}

TEST_F(Grpc, InflatesAMessageOnlyUpToTheLimit) {
  // gRPC compresses only what gets smaller by it.
  const auto padded = [](size_t size) { return PredictRequest() + Field(9, std::string(size, ' ')); };
  for (const Compression compression : {Compression::kGzip, Compression::kZlib}) {
    const GrpcClient client(grpc_port_, compression);
    EXPECT_EQ(client.Call(kPredictMethod, padded(100'000)).bytes, Answer(kPredictMethod, PredictRequest()));
    EXPECT_THAT(client.Call(kPredictMethod, padded(2 << 20)),
                IsGrpcError(Code::kResourceExhausted, "inflates to over 1.0 MiB"));
  }
}

TEST_F(Grpc, SurvivesDamagedMessages) {
  const std::pair<const char*, std::string> kRequests[] = {{"Predict", PredictRequest() + Field(3, "y")},
                                                           {"Classify", ModelSpecField("classify") + kInput}};
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    auto [method, request] = kRequests[round % std::size(kRequests)];
    request[random() % request.size()] = static_cast<char>(random());
    const GrpcReply reply = client_->Call(kService + method, request);
    ASSERT_THAT(reply.code,
                testing::AnyOf(Code::kOk, Code::kInvalidArgument, Code::kNotFound, Code::kFailedPrecondition))
        << reply.bytes;
  }
  EXPECT_TRUE(Eventually([&] { return Metric("plateau_request_memory_bytes") == 0; }));
}

}  // namespace
}  // namespace plateau::core
