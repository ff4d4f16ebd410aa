#include "server/api/examples.h"

#include <algorithm>

#include "io/text.h"

namespace plateau::core {
namespace {

bool TakesExamples(const SignatureDef& signature) {
  return signature.inputs.size() == 1 && signature.inputs[0].key == "inputs" &&
         signature.inputs[0].dtype == DType::kString;
}

int64_t CountOutputs(const SignatureDef& signature, std::string_view key) {
  return std::ranges::count(signature.outputs, key, &TensorSpec::key);
}

Error WrongForm(const SignatureDef& signature, std::string_view method, std::string_view outputs) {
  return InvalidArgument(
      "signature {} cannot {}: that needs one string input, 'inputs', and {}. Use predict, or "
      "another signature_name",
      Excerpt(signature.key), method, outputs);
}

}  // namespace

// Concatenation merges protobuf messages, and of two features with one name the later counts.
Tensor JoinExamples(std::string_view context, const ValueList& examples, const Account& account) {
  if (examples.size() == 0) throw InvalidArgument("the request has no examples");
  Tensor joined = Tensor::Allocate(account, DType::kString, {examples.size()});
  for (int64_t i = 0; i < examples.size(); ++i) {
    const std::string_view example = examples.StringAt(i);
    std::ranges::copy(example, std::ranges::copy(context, joined.ResizeString(i, context.size() + example.size())).out);
  }
  return joined;
}

Inference InferenceOnExamples(Method method, const ServedSignature& signature, Tensor examples) {
  const SignatureDef& definition = signature->definition();
  if (method == Method::kRegress) {
    if (!TakesExamples(definition) || definition.outputs.size() != 1 || CountOutputs(definition, "outputs") == 0)
      throw WrongForm(definition, "regress", "one output, 'outputs'");
  } else if (!TakesExamples(definition) || definition.outputs.size() > 2 ||
             CountOutputs(definition, "classes") + CountOutputs(definition, "scores") == 0) {
    throw WrongForm(definition, "classify", "the outputs 'classes', 'scores' or both");
  }
  const int64_t count = examples.size();
  return {.signature = &signature.signature, .inputs = {std::move(examples)}, .examples = count};
}

Classifications::Classifications(std::span<const Output> outputs, int64_t examples) {
  for (const auto& [spec, tensor] : outputs) {
    const std::string& key = spec.key;
    if (key != "classes" && key != "scores") continue;
    const DType dtype = key == "classes" ? DType::kString : DType::kFloat32;
    if (tensor.dtype() != dtype || tensor.rank() != 2 || tensor.dim(0) != examples) {
      throw InvalidArgument("output '{}': expected {}[{}, classes], got {}", key, dtype, examples, tensor);
    }
    if (shape_.rank() > 0 && shape_ != tensor.shape()) {
      throw InvalidArgument("'classes' and 'scores' differ in shape: {} and {}", shape_, tensor.shape());
    }
    shape_ = tensor.shape();
    (key == "classes" ? labels_ : scores_) = tensor;
  }
}

std::string_view Classifications::Label(int64_t example, int64_t index) const {
  return labels_.has_value() ? labels_.Values<String>()[example * classes() + index].view() : "";
}

float Classifications::Score(int64_t example, int64_t index) const {
  return scores_.has_value() ? scores_.Values<float>()[example * classes() + index] : 0;
}

Tensor Regressions(std::span<const Output> outputs, int64_t examples) {
  Tensor values = outputs[0].tensor;
  if (values.dtype() != DType::kFloat32 ||
      (values.shape() != Shape{examples} && values.shape() != Shape{examples, 1})) {
    throw InvalidArgument("output 'outputs': expected float32[{0}] or float32[{0}, 1], got {1}", examples, values);
  }
  values.Reshape({examples});
  return values;
}

}  // namespace plateau::core
