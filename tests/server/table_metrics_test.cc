#include "base/error.h"
#include "tests/server/server_fixture.h"
#include "tests/support/model_text.h"

namespace plateau::core {
namespace {

using testing::HasSubstr;

class TableMetrics : public ServerFixture {};

TEST_F(TableMetrics, CountRequestsButNotWarmingUpAndShowNoKeys) {
  test::ModelText model;
  const std::string x = model.Placeholder("x", "DT_STRING");
  model.Signature("serving_default", {x}, {model.Vocabulary("t", model.Asset("a\"b.txt"), x)});
  model.InitOp("t/fill");
  model.Save("m/7");
  folder_.Write("m/7/assets/a\"b.txt", "kitchen\ntoys\n");
  const std::string request = PredictRequest("", "dtype: DT_STRING tensor_shape { dim { size: 1 } } string_val: 'z'");
  folder_.Write("m/7/assets.extra/tf_serving_warmup_requests", WarmUpRecord(request));
  Start();
  const auto has_counts = [](int keys, int unknown) {
    constexpr std::string_view kLabels = R"({model="m",version="7",table="a\"b.txt"})";
    return AllOf(HasSubstr(fmt::format("\nplateau_table_keys_total{} {}\n", kLabels, keys)),
                 HasSubstr(fmt::format("\nplateau_table_unknown_keys_total{} {}\n", kLabels, unknown)));
  };
  EXPECT_THAT(Ask("/metrics").body, has_counts(0, 0));

  EXPECT_EQ(Ask(kPredictRoute, R"({"instances": ["kitchen", "Kitchen", "toys"]})").status, 200);
  EXPECT_EQ(GrpcClient(grpc_port_).Call(kPredictMethod, request).code, Code::kOk);
  EXPECT_THAT(Ask("/metrics").body, AllOf(has_counts(4, 2), Not(HasSubstr("Kitchen"))));
}

}  // namespace
}  // namespace plateau::core
