// Base64 in its web-safe alphabet.
#include "format/base64.h"

#include "ops/shape_rules.h"
#include "ops/strings/each_string.h"

namespace plateau::core {
namespace {

Kernel PrepareEncode(const Attrs& attrs) {
  return [pad = attrs.Bool("pad")](KernelContext& c) {
    Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
    ForEachString(c.Input(0).Values<String>(), [&](int64_t i, std::string_view bytes) {
      EncodeBase64(bytes, pad, [&](size_t size) { return out.ResizeString(i, size); });
    });
  };
}

void DecodeAll(KernelContext& c) {
  Tensor& out = c.Output(0, DType::kString, c.Input(0).shape());
  ForEachString(c.Input(0).Values<String>(), [&](int64_t i, std::string_view text) {
    DecodeBase64(text, [&](size_t size) { return out.ResizeString(i, size); });
  });
}

constexpr OpDef kOps[] = {
    {"EncodeBase64", "input: string -> output: string; pad = false", PrepareEncode, kPure, shapes::Like<0>},
    {"DecodeBase64", "input: string -> output: string", Plain<DecodeAll>, kPure, shapes::Like<0>},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
