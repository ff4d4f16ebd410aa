#include <zlib.h>

#include <random>

#include "format/file.h"
#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

class Rest : public ServerFixture {
 protected:
  void SetUp() override {
    AddVersion(2);
    Start({"--max_body_size=1MiB"});
  }
};

const HttpReply kSix{200, R"({"outputs":6.0})"};

const struct {
  const char *method, *request, *response;
} kAnswers[] = {
    {"predict", R"({"instances": [1.0, 2, 5e0]})", R"({"predictions":[2.0,4.0,10.0]})"},
    {"predict", R"({"instances": [[[1, 2]], [[3, 4]]]})", R"({"predictions":[[[2.0,4.0]],[[6.0,8.0]]]})"},
    {"predict", R"({"instances": [{"x": [1]}, {"x": [2]}], "other": {}})", R"({"predictions":[[2.0],[4.0]]})"},
    {"predict", R"({"instances": [NaN, -Infinity]})", R"({"predictions":[NaN,-Infinity]})"},
    {"predict", R"({"inputs": [[1], [2]], "signature_name": ""})", R"({"outputs":[[2.0],[4.0]]})"},
    {"predict", R"({"inputs": {"x": 4, "unused": [1]}})", R"({"outputs":8.0})"},
    {"predict", R"({"inputs": []})", R"({"outputs":[]})"},
    {"predict", R"({"instances": [{"x": 1, "tag": "é"}, {"tag": {"b64": "/w=="}, "x": 2}], "signature_name": "pair"})",
     R"({"predictions":[{"tag":"é","tag_bytes":{"b64":"w6k="},"y":2.0},)"
     R"({"tag":{"b64":"/w=="},"tag_bytes":{"b64":"/w=="},"y":4.0}]})"},
    {"predict", R"({"\u0073ignature_name": "pair", "inputs": {"x": [1, 2], "tag": "a"}})",
     R"({"outputs":{"tag":"a","tag_bytes":{"b64":"YQ=="},"y":[2.0,4.0]}})"},
    {"predict", R"({"signature_name": "offset", "inputs": {"x": 1}})", R"({"outputs":101.0})"},
    {"predict", R"({"signature_name": "offset", "inputs": {"x": 1, "offset": 2}})", R"({"outputs":3.0})"},
    {"predict", "{\"instances\": [1], \"note\": \"caf\xE9\"};", R"({"predictions":[2.0]})"},
    {"regress", R"({"signature_name": "regress", "examples": [{"x": 1.5}, {"x": [2], "unused": [true, 7]}]})",
     R"({"results":[3.0,4.0]})"},
    {"classify", R"({"signature_name": "classify", "examples": [{"x": 1, "name": []}, {"x": 2, "name": "b"}]})",
     R"({"results":[[["?",2.0]],[["b",4.0]]]})"},
    {"classify",
     R"({"examples": [{}, {"x": 3}], "context": {"x": 1, "name": {"b64": "YQ=="}}, "signature_name": "classify"})",
     R"({"results":[[["a",2.0]],[["a",6.0]]]})"},
};

TEST_F(Rest, AnswersInTheFormOfTheRequest) {
  HttpClient client(rest_port_);
  for (const auto& c : kAnswers) {
    EXPECT_EQ(client.Ask(std::string("/v1/models/m:") + c.method, c.request), (HttpReply{200, c.response}))
        << c.request;
  }
}

TEST_F(Rest, NamesTheFaultInABodyAndKeepsTheConnection) {
  const struct {
    const char* method;
    std::string request;
    const char* message;
    int status = 400;
  } kCases[] = {
      {"predict", " ", "expected the request to be a JSON object"},
      {"predict", "{}", "the request needs"},
      {"predict", R"({"instances": [1)", "line 1, column 17"},
      {"predict", R"({"instances": []})", "is empty"},
      {"predict", R"({"instances": 1})", "expected a list of rows"},
      {"predict", R"({"instances": [1], "inputs": 1})", "not both"},
      {"predict", R"({"instances": [[1], [1, 2]]})", "expected the shape [1] like the row before, got [2]"},
      {"predict", R"({"instances": [true]})", "input 'x': expected float32, got a boolean"},
      {"predict", R"({"instances": [{"X": 1}]})", "there is no input 'X'; the model takes 'x'"},
      {"predict", R"({"instances": [{"x": 1, "x": 2}]})", "input 'x' is given twice"},
      {"predict", R"({"instances": [{"x": 1}, {}]})", "input 'x' is in some rows but not all"},
      {"predict", R"({"instances": [{}, {"x": 1}]})", "input 'x' is in some rows but not all"},
      {"predict", R"({"inputs": 1, "deep": )" + std::string(100'000, '['), "nested more than 64 deep"},
      {"predict", R"({"signature_name": 1, "inputs": 1})", "to be a string"},
      {"predict", R"({"signature_name": "none", "inputs": 1})", "no signature 'none'; it has 'classify'"},
      {"predict", R"({"signature_name": "exotic", "inputs": 1})", "Frobnicate", 501},
      {"predict", R"({"signature_name": "count", "instances": [1]})", "do not split into rows"},
      {"predict", R"({"signature_name": "pair", "instances": [1]})", "expected an object with 'tag' and 'x'"},
      {"predict", R"({"signature_name": "pair", "inputs": {"x": 1}})", "input 'tag' is missing"},
      {"predict", R"({"signature_name": "pair", "inputs": {"x": 1, "tag": {"b64": "*"}}})", "expected base64"},
      {"predict", R"({"signature_name": "offset", "inputs": {"x": 1, "ofset": 2}})", "there is no input 'ofset'"},
      {"regress", R"({"examples": [{"x": 1}]})", "signature 'serving_default' cannot regress"},
      {"classify", R"({"signature_name": "regress", "examples": [{"x": 1}]})", "cannot classify"},
      {"regress", R"({"signature_name": "regress", "examples": []})", "no examples"},
      {"regress", R"({"signature_name": "regress", "examples": [1]})", "an example to be an object"},
      {"regress", R"({"signature_name": "regress", "examples": [{"x": [1, "a"]}]})", "mixes numbers and strings"},
      {"regress", R"({"signature_name": "regress", "examples": [{"x": [[1]]}]})", "feature 'x': expected a number"},
      {"regress", R"({"signature_name": "regress", "examples": [{}]})", "ParseExample"},
  };
  HttpClient client(rest_port_);
  for (const auto& c : kCases) {
    EXPECT_THAT(client.Ask(std::string("/v1/models/m:") + c.method, c.request), IsHttpError(c.status, c.message));
  }
}

TEST_F(Rest, SurvivesDamagedBodies) {
  std::mt19937 random(1);
  HttpClient client(rest_port_);
  for (int round = 0; round < 2000; ++round) {
    const auto& c = kAnswers[random() % std::size(kAnswers)];
    std::string body = c.request;
    const std::string_view other = kAnswers[random() % std::size(kAnswers)].request;
    body.replace(random() % body.size(), random() % 4, other.substr(random() % other.size(), random() % 8));
    ASSERT_THAT(client.Ask(std::string("/v1/models/m:") + c.method, body).status, testing::AnyOf(200, 400)) << body;
  }
  EXPECT_TRUE(Eventually([&] { return Metric("plateau_request_memory_bytes") == 0; }));
}

TEST_F(Rest, Routes) {
  const std::string body = R"({"inputs": 3})";
  EXPECT_EQ(Ask("/v1/models/m/versions/2:predict", body), kSix);
  EXPECT_EQ(Ask("/V1/Models/%6d:Predict?trace=1", body), kSix);
  EXPECT_THAT(Ask("/v1/models/n:predict", body), IsHttpError(404, "Servable not found for request: Latest(n)"));
  EXPECT_THAT(Ask("/v1/models/m/versions/3:predict", body), IsHttpError(404, "Specific(m, 3)"));
  EXPECT_THAT(Ask("/v1/models/m/labels/new:predict", body),
              IsHttpError(400, "Unrecognized servable version label: new"));
  EXPECT_THAT(Ask("/v1/models/m/versions/99999999999999999999:predict", body), IsHttpError(400, "Malformed request"));
  EXPECT_THAT(Ask(kPredictRoute), IsHttpError(400, "Malformed request: GET /v1/models/m:predict"));
  EXPECT_THAT(Ask("/v1/models/"), IsHttpError(400, "names no model"));
  EXPECT_THAT(Ask("/v1/models/n"), IsHttpError(404, "Could not find any versions of model n"));
  EXPECT_THAT(Ask("/v1/models/m/versions/3"), IsHttpError(404, "Could not find version 3 of model m"));
  EXPECT_EQ(Ask("/livez").status, 200);
  EXPECT_EQ(Ask("/readyz").status, 200);
}

TEST_F(Rest, StatusAndMetadata) {
  EXPECT_EQ(Ask("/v1/models/m").body, R"({"model_version_status":[{"version":"2","state":"AVAILABLE",)"
                                      R"("status":{"error_code":"OK","error_message":""}}]})");
  EXPECT_THAT(Ask("/v1/models/m/metadata").body,
              testing::StartsWith(
                  R"({"model_spec":{"name":"m","signature_name":"","version":"2"},"metadata":{"signature_def":{)"
                  R"("signature_def":{"serving_default":{"inputs":{"x":{"dtype":"DT_FLOAT","tensor_shape":{"dim":[],)"
                  R"("unknown_rank":true},"name":"x:0"}},"outputs":{"y":{"dtype":"DT_FLOAT","tensor_shape":{"dim":[],)"
                  R"("unknown_rank":true},"name":"y:0"}},"method_name":"tensorflow/serving/predict","defaults":{}},)"));
  EXPECT_THAT(Ask("/v1/models/m/metadata").body,
              testing::ContainsRegex(R"("defaults":\{"offset":\{"dtype":"DT_FLOAT",[^}]*"float_val":\[100\])"));
}

TEST_F(Rest, TakesARequestInAnyPieces) {
  const std::string request = HttpRequest(kPredictRoute, R"({"inputs": 3})");
  HttpClient client(rest_port_);
  for (const char c : request) client.Send({&c, 1});
  EXPECT_EQ(client.Receive(), kSix);

  constexpr int kPipelined = 1000;  // More bytes than the server reads ahead.
  std::string requests;
  for (int i = 0; i < kPipelined; ++i) requests += request + (i % 2 == 0 ? "" : "\r\n");
  client.Send(requests);
  for (int i = 0; i < kPipelined; ++i) ASSERT_EQ(client.Receive(), kSix);

  client.Send("POST /v1/models/m:predict HTTP/1.1\r\nTransfer-Encoding: chunked\r\nExpect: 100-continue\r\n\r\n");
  EXPECT_EQ(client.Receive().status, 100);
  EXPECT_EQ(client.Send("5\r\n{\"inp\r\n8\r\nuts\": 3}\r\n0\r\n\r\n").Receive(), kSix);

  EXPECT_EQ(client.Send("GET /livez HTTP/1.0\r\n\r\n").Receive().status, 200);
  EXPECT_FALSE(client.ReceiveMore());
}

TEST_F(Rest, RefusesWhatIsTooLargeOrNotHttp) {
  const auto send = [&](const std::string& bytes) { return HttpClient(rest_port_).Send(bytes).Receive(); };
  const std::string large(2 << 20, ' '), chunked = "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n";
  EXPECT_THAT(send(HttpRequest(kPredictRoute, large)), IsHttpError(413, "1.0 MiB"));
  EXPECT_THAT(send(chunked + "200000\r\n" + large), IsHttpError(413, "1.0 MiB"));
  EXPECT_THAT(send(chunked + "1;" + large), IsHttpError(431, "32.0 KiB"));
  EXPECT_THAT(send(HttpRequest("/" + std::string(100'000, 'a'))), IsHttpError(431, "32.0 KiB"));
  EXPECT_THAT(send("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), IsHttpError(400, "not HTTP/1.1"));
}

TEST_F(Rest, InflatesABodyUpToTheLimit) {
  const auto gzip = [](const std::string& text) {
    gzFile out = gzopen("body.gz", "wb");
    gzwrite(out, text.data(), text.size());
    gzclose(out);
    return File("body.gz").Head(1 << 20);
  };
  const auto send = [&](const std::string& body, const std::string& encoding = "gzip") {
    return HttpClient(rest_port_)
        .Send(HttpRequest(kPredictRoute, body, "Content-Encoding: " + encoding + "\r\n"))
        .Receive();
  };
  const std::string packed = gzip(std::string(100'000, ' ') + R"({"inputs": 3})");
  EXPECT_EQ(send(packed), kSix);
  EXPECT_THAT(send(packed.substr(0, packed.size() - 1)), IsHttpError(400, "cut short"));
  EXPECT_THAT(send("{}{}"), IsHttpError(400, "not gzip"));
  EXPECT_THAT(send(gzip(std::string(2 << 20, ' '))), IsHttpError(400, "inflates to over 1.0 MiB"));
  EXPECT_EQ(send(packed, "X-GZIP"), kSix);
  EXPECT_EQ(send(R"({"inputs": 3})", "UTF-8"), kSix);
  EXPECT_THAT(send(packed, "br"), IsHttpError(400, "JSON"));
}

TEST_F(Rest, CountsRequestsWithoutASeriesForEachMadeUpName) {
  for (const char* model : {"m", "m", "made", "up"}) ServingVersion(model);
  Ask(kPredictRoute, "{}");
  EXPECT_EQ(Metric(R"(plateau_requests_total{model="m",protocol="rest",method="predict",code="OK",version="2"})"), 2);
  EXPECT_EQ(
      Metric(
          R"(plateau_requests_total{model="m",protocol="rest",method="predict",code="INVALID_ARGUMENT",version="2"})"),
      1);
  EXPECT_EQ(Metric(R"(plateau_requests_total{model="",protocol="rest",method="predict",code="NOT_FOUND",version=""})"),
            2);
  EXPECT_EQ(
      Metric(R"(plateau_request_seconds_bucket{model="m",protocol="rest",method="predict",version="2",le="+Inf"})"), 2);
  EXPECT_GT(Metric(R"(plateau_request_seconds_sum{model="m")"), 0);
  EXPECT_GT(Metric(R"(plateau_model_memory_bytes{model="m",version="2",kind="plans"})"), 0);
  EXPECT_THAT(Ask("/metrics").body, HasSubstr("# TYPE plateau_request_seconds histogram\n"));
}

}  // namespace
}  // namespace plateau::core
