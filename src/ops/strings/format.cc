// Tensors printed into a template.
#include "ops/op.h"
#include "ops/shape_rules.h"
#include "ops/strings/summarize.h"

namespace plateau::core {
namespace {

// The text around the placeholders.
std::vector<std::string> SplitTemplate(std::string_view text, std::string_view placeholder) {
  if (placeholder.empty()) throw InvalidArgument("placeholder: expected some text, got an empty string");
  std::vector<std::string> pieces;
  for (size_t end = 0; (end = text.find(placeholder)) != std::string_view::npos;) {
    pieces.emplace_back(text.substr(0, end));
    text.remove_prefix(end + placeholder.size());
  }
  pieces.emplace_back(text);
  return pieces;
}

Kernel PrepareFormat(const Attrs& attrs) {
  std::vector<std::string> pieces = SplitTemplate(attrs.Text("template"), attrs.Text("placeholder"));
  if (const size_t inputs = attrs.Types("T").size(); pieces.size() != inputs + 1) {
    throw InvalidArgument("template: expected {} placeholders, got {}", inputs, pieces.size() - 1);
  }
  return [pieces = std::move(pieces), edge_items = attrs.Int("summarize")](KernelContext& c) {
    ChargedString text(pieces[0], c.account());
    for (int i = 0; i < c.input_count(); ++i) {
      AppendSummary(c.Input(i), edge_items, text);
      text.append(pieces[i + 1]);
    }
    c.Output(0, DType::kString, {}).SetString(0, text);
  };
}

constexpr OpDef kOps[] = {
    {"StringFormat", "inputs: T -> output: string; template = '%s', placeholder = '%s', summarize = 3", PrepareFormat,
     kPure, shapes::Scalars},
};
const OpFamily kFamily("Strings", kOps);

}  // namespace
}  // namespace plateau::core
