// The C++ API, through libplateau.so as a user links it.
#include <gmock/gmock.h>

#include "plateau/plateau.h"

namespace {

using plateau::Code;
using plateau::Tensor;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

constexpr const char* kModel = "examples/ranker/model";
constexpr float kClick = 0.7624459F;  // TensorFlow's answer for the candidate below.

plateau::NamedTensors Candidate() {
  return {{"item_id", Tensor::Of<int64_t>({1}, {4})},
          {"category", Tensor::Of<std::string>({1}, {"kitchen"})},
          {"price", Tensor::Of<float>({1}, {24.99F})},
          {"rating", Tensor::Of<float>({1}, {4.7F})},
          {"query_match", Tensor::Of<float>({1}, {0.93F})}};
}

template <class Action>
std::string Failure(const Action& action) {
  try {
    action();
  } catch (const plateau::Error& error) {
    return error.what();
  }
  return "no error";
}

TEST(Api, ASignatureIsOneCallAndItsResultsOutliveTheModel) {
  const plateau::NamedTensors outputs = plateau::Session(kModel).Call("serving_default", Candidate());
  EXPECT_THAT(outputs.at("click").values<float>()[0], FloatNear(kClick, 1e-5F));
  const plateau::MemoryAccount model = plateau::ReadMemoryReport().models.at(0);
  EXPECT_EQ(model.kinds.at("caller_tensors").count, 2);
  EXPECT_EQ(model.kinds.at("caller_tensors").bytes, model.bytes);
}

TEST(Api, RunAndCallablesTakeTheGraphsNames) {
  const plateau::Session session(kModel);
  const plateau::SignatureInfo& signature = session.signatures().at(0);
  plateau::NamedTensors feeds;
  std::vector<std::string> names;
  std::vector<Tensor> values;
  for (const plateau::TensorInfo& input : signature.inputs) {
    EXPECT_THAT(input.shape.value(), ElementsAre(-1));
    feeds[names.emplace_back(input.tensor)] = values.emplace_back(Candidate().at(input.key));
  }
  const std::string& click = signature.outputs.at(0).tensor;
  EXPECT_THAT(session.Run(feeds, {click})[0].values<float>()[0], FloatNear(kClick, 1e-5F));

  plateau::Callable callable = session.MakeCallable(names, {click});
  EXPECT_THAT(session.RunCallable(callable, values)[0].values<float>()[0], FloatNear(kClick, 1e-5F));
  EXPECT_THAT(Failure([&] { session.RunCallable(callable, {}); }), HasSubstr("has 5 feeds"));
  EXPECT_THAT(Failure([&] { plateau::Session(kModel).RunCallable(callable, values); }), HasSubstr("another session"));
  plateau::Session::ReleaseCallable(callable);
  EXPECT_THAT(Failure([&] { session.RunCallable(callable, values); }), HasSubstr("released"));
}

TEST(Api, ErrorsNameTheCallersInput) {
  plateau::Session session(kModel);
  const auto with = [&](const char* key, const Tensor& value) {
    plateau::NamedTensors inputs = Candidate();
    inputs[key] = value;
    return Failure([&] { session.Call("", inputs); });
  };
  EXPECT_THAT(with("price", Tensor::Of<double>({1}, {1})),
              HasSubstr("INVALID_ARGUMENT: input 'price' (serving_default_price:0): expected float32, got float64[1]"));
  EXPECT_THAT(with("price", Tensor::Of<float>({1, 2}, {1, 2})),
              HasSubstr("INVALID_ARGUMENT: input 'price' (serving_default_price:0): expected shape [?], got [1, 2]"));
  EXPECT_THAT(with("price", Tensor::Of<float>({2}, {1, 2})), HasSubstr("'price' (serving_default_price:0) has 2"));
  EXPECT_THAT(with("price", Tensor()), HasSubstr("has no value"));
  EXPECT_THAT(with("prize", Tensor::Of<float>({1}, {1})),
              HasSubstr("no input 'prize'; it has 'category', 'item_id', 'price'"));

  plateau::NamedTensors inputs = Candidate();
  inputs.erase("rating");
  EXPECT_THAT(Failure([&] { session.Call("", inputs); }), HasSubstr("input 'rating' is missing"));
  EXPECT_THAT(Failure([&] { session.Call("predict", inputs); }),
              HasSubstr("NOT_FOUND: the model has no signature 'predict'"));
  EXPECT_THAT(Failure([] { Tensor::Of<float>({2, 2}, {1}); }), HasSubstr("has 4 values, got 1"));
  EXPECT_THAT(Failure([] { Tensor::Of<float>({}, {1}).values<int32_t>(); }), HasSubstr("expected a tensor of int32"));
  session.Close();
  EXPECT_THAT(Failure([&] { session.Call("", Candidate()); }), HasSubstr("CANCELLED"));
}

TEST(Api, LimitsAndTheLedgerAreReachableFromC) {
  EXPECT_THAT(Failure([] { plateau::Session(kModel, {.memory_limit = 1000}); }), HasSubstr("RESOURCE_EXHAUSTED"));
  ASSERT_EQ(plateau_set_memory_limit(4096), static_cast<int>(Code::kOk));
  EXPECT_THAT(Failure([] { Tensor(plateau::DType::kFloat32, {1024}); }), HasSubstr("limit of 4.0 KiB"));
  std::string json(plateau_memory_report(nullptr, 0), '\0');
  EXPECT_EQ(plateau_memory_report(json.data(), json.size() + 1), json.size());
  EXPECT_THAT(json, HasSubstr(R"("limit":4096,"kinds":{"weights":{"bytes":0,)"));
  char cut[4];
  plateau_memory_report(cut, sizeof(cut));
  EXPECT_STREQ(cut, "{\"b");
  plateau_set_memory_limit(0);
}

}  // namespace
