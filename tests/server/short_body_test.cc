#include <random>

#include "tests/server/server_fixture.h"

namespace plateau::core {
namespace {

using ShortBodies = ServerFixture;

// A key that the shortcut does not know sends a body to the general reader, which passes over it.
TEST_F(ShortBodies, GetTheAnswersOfTheGeneralReader) {
  AddVersion(2);
  Start();
  const std::string kData[] = {
      R"("instances": [[1.5, -0], [3e2, 0.1]]})", R"("inputs": {"x": [[16777217], [-2.5E-3]]}})",
      R"("signature_name": "offset", "instances": [{"offset": 1, "x": 2}, {"x": 3, "offset": 4}]})"};
  constexpr std::string_view kSlips = "0123456789-+.eE[]{},: \"x";
  std::mt19937 random(1);
  HttpClient client(rest_port_);
  int answered = 0;
  for (int round = 0; round < 1500; ++round) {
    std::string data = kData[round % std::size(kData)];
    const size_t place = data.find(':') + random() % (data.size() - data.find(':'));
    data.replace(place, random() % 2, random() % 2, kSlips[random() % kSlips.size()]);
    const HttpReply shortcut = client.Ask(kPredictRoute, "{" + data);
    const HttpReply general = client.Ask(kPredictRoute, R"({"note": null, )" + data);
    ASSERT_EQ(shortcut.status, general.status) << data;
    if (shortcut.status != 200) continue;
    ASSERT_EQ(shortcut.body, general.body) << data;
    ++answered;
  }
  EXPECT_GT(answered, 300);
}

}  // namespace
}  // namespace plateau::core
