// The body of a REST request, read into tensors, which are then written as a reply would have them.
#include <deque>
#include <stdexcept>

#include "io/tensor_json.h"
#include "server/api/json_bodies.h"
#include "tests/fuzz/target.h"
#include "tests/support/working_folder.h"

namespace plateau::core::fuzz {
namespace {

// Placeholders of many dtypes, in a signature "all", and one of them alone in the default signature.
class Served {
 public:
  Served() {
    std::vector<std::string> all;
    std::string text;
    for (const std::string_view type : {"FLOAT", "DOUBLE", "HALF", "INT8", "INT64", "UINT64", "BOOL", "STRING"}) {
      const std::string_view shape =
          all.empty() ? "dim { size: -1 } dim { size: 2 } dim { size: 3 }" : "unknown_rank: true";
      text += fmt::format(
          "node {{ name: '{}' op: 'Placeholder' attr {{ key: 'dtype' value {{ type: DT_{} }} }}"
          " attr {{ key: 'shape' value {{ shape {{ {} }} }} }} }}",
          all.emplace_back(type.substr(0, 4)), type, shape);
    }
    const WorkingFolder folder;
    folder.Write("graph.pbtxt", text);
    model_.emplace("graph.pbtxt");
    for (const size_t count : {size_t{1}, all.size()})
      served_.push_back({signatures_.emplace_back(model_->DefineSignature({all.data(), count}, {}))});
  }

  const ServedSignature& Find(std::string_view key) const { return served_[key == "all"]; }

 private:
  std::optional<Model> model_;
  std::deque<Signature> signatures_;
  std::deque<ServedSignature> served_;
};

void CheckIsJson(std::string_view reply, const Account& account) {
  ByteStream text(reply, account);
  try {
    JsonReader(text).Read([](JsonValue, int) { return JsonReader::Then::kDrop; });
  } catch (const Error& error) {
    if (error.code() == Code::kInvalidArgument) throw std::logic_error(fmt::format("this is not JSON: {}", reply));
  }
}

void Read(std::string_view body, const Account& account) {
  static const Served& served = *new Served();
  const ServedSignature& signature = served.Find(ReadSignatureName(body, account));
  Attempt([&] { ReadExamplesBody(body, signature, account); });
  for (const Tensor& input : ReadPredictBody(body, signature, account).inputs) {
    if (!input.has_value()) continue;
    std::string reply;
    JsonWriter json(reply);
    WriteJsonTensor(json, "", TensorPart::Whole(input));
    CheckIsJson(reply, account);
  }
}

std::vector<std::string> Seeds() {
  return {R"({"instances": [[[1, 2.5, -3e4], [NaN, Infinity, "7"]]]})",
          R"({"inputs": [], "other": {"a": [null, true]}})",
          R"({"signature_name": "all", "instances": [{"INT8": 1, "STRI": "a\n\u00e9\ud83d\ude00", "BOOL": [true]},
                                                     {"INT8": -128, "STRI": {"b64": "/w=="}, "BOOL": [false]}]})",
          R"({"signature_name": "all", "inputs": {"FLOA": [[]], "DOUB": 1e308, "HALF": [65504], "INT6": [[-1], [1e3]],
                                                  "UINT": 18446744073709551615, "STRI": [{"b64": "YWJj"}, ""]}})",
          R"({"context": {"a": 1, "b": ["x", {"b64": "eQ=="}]}, "examples": [{"c": [1.5, 2], "d": true}, {"e": []}]})"};
}

[[maybe_unused]] const bool kRegistered = Register("server_json", {Read, Seeds});

}  // namespace
}  // namespace plateau::core::fuzz
