#include "session/op_catalog.h"

#include <algorithm>
#include <set>

#include "base/mutex.h"
#include "base/text.h"
#include "graph/attr_proto.h"
#include "graph/node_def.h"
#include "ops/attr_types.h"
#include "ops/binding.h"
#include "ops/private_ops.h"

namespace plateau::core {
namespace {

constexpr uint32_t kListedItem = 1;  // In an OpList and in a KernelList.

struct Library {
  std::string_view family;
  std::string_view names;  // With spaces between them.
};

constexpr Library kBuiltInLibraries[] = {
    {"Decision forests", "inference"},
    {"Nearest neighbours", "scann_ops"},
    {"TensorFlow Text",
     "boise_offset_converter byte_splitter constrained_sequence_op fast_bert_normalizer fast_sentencepiece_tokenizer "
     "fast_wordpiece_tokenizer mst_ops ngrams_op normalize_ops phrase_tokenizer regex_split_ops sentence_breaking_ops "
     "sentencepiece_tokenizer split_merge_from_logits_tokenizer split_merge_tokenizer state_based_sentence_breaker_op "
     "text_similarity_metric_ops trimmer_ops unicode_script_tokenizer utf8_binarize_op whitespace_tokenizer "
     "whitespace_tokenizer_v2 wordpiece_tokenizer"},
};

// "_normalize_ops.so" and "lib/libnormalize_ops.so.1" give "normalize_ops".
std::string_view LibraryName(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1);
  if (name.starts_with("lib")) name.remove_prefix(3);
  if (name.starts_with('_')) name.remove_prefix(1);
  return name.substr(0, name.find('.'));
}

std::string ArgDefOf(const Op& op, const OpSignature::Argument& argument) {
  ProtoWriter proto;
  proto.Bytes(kArgName, argument.name);
  if (argument.type_attr.empty()) {
    proto.Int(kArgType, static_cast<int>(argument.dtype));
  } else {
    proto.Bytes(AttrTypeOf(op, argument.type_attr) == "type" ? kArgTypeAttr : kArgTypeListAttr, argument.type_attr);
  }
  if (!argument.count_attr.empty()) proto.Bytes(kArgNumberAttr, argument.count_attr);
  if (argument.is_ref) proto.Int(kArgIsRef, 1);
  return proto.Take();
}

std::string OpDefOf(const Op& op) {
  ProtoWriter proto;
  proto.Bytes(kOpName, op.name);
  for (const OpSignature::Argument& input : op.parsed.inputs()) proto.Bytes(kOpInput, ArgDefOf(op, input));
  for (const OpSignature::Argument& output : op.parsed.outputs()) proto.Bytes(kOpOutput, ArgDefOf(op, output));
  for (const std::string_view name : op.parsed.attr_names()) {
    ProtoWriter attr;
    attr.Bytes(kAttrDefName, name).Bytes(kAttrDefType, AttrTypeOf(op, name));
    if (const AttrValue* value = op.parsed.defaults().Find(name)) attr.Bytes(kAttrDefDefault, EncodeAttrValue(*value));
    proto.Bytes(kOpAttr, attr.bytes());
  }
  if (IsStatefulInTensorFlow(op)) proto.Int(kOpIsStateful, 1);
  return proto.Take();
}

std::string KernelDefOf(const Op& op) {
  enum KernelDefField : uint32_t { kKernelOp = 1, kKernelDevice = 2 };
  return ProtoWriter().Bytes(kKernelOp, op.name).Bytes(kKernelDevice, "CPU").Take();
}

std::string ListOps(std::string (*describe)(const Op&), Callback<bool(const Op&)> is_wanted) {
  ProtoWriter list;
  for (const Op& op : AllOps()) {
    if (!IsPrivateOp(op.name) && is_wanted(op)) list.Bytes(kListedItem, describe(op));
  }
  return list.Take();
}

}  // namespace

std::string OpDefOf(std::string_view op) { return OpDefOf(FindPublicOp(op)); }

std::string AllOpsAsOpList() {
  return ListOps(OpDefOf, [](const Op& op) { return !op.name.starts_with('_'); });
}

std::optional<std::string> OpListOfLibrary(std::string_view path) {
  for (const Library& library : kBuiltInLibraries) {
    if (std::ranges::count(SplitText(library.names, ' '), LibraryName(path)) > 0)
      return ListOps(OpDefOf, [&](const Op& op) { return op.family == library.family; });
  }
  return std::nullopt;
}

std::string KernelListOf(std::string_view op) {
  return ListOps(KernelDefOf, [&](const Op& each) { return op.empty() || each.name == op; });
}

bool IsStatefulOp(std::string_view op) { return IsStatefulInTensorFlow(FindPublicOp(op)); }

std::string_view AttrTypeInOp(std::string_view op, std::string_view attr) {
  const std::string_view type = AttrTypeOf(FindPublicOp(op), attr);
  if (type.empty()) throw InvalidArgument("the op {} has no attribute '{}'", op, attr);
  return type;
}

const char* CountAttrOfInput(std::string_view op, int input) {
  const std::vector<OpSignature::Argument>& inputs = FindPublicOp(op).parsed.inputs();
  if (input < 0 || input >= std::ssize(inputs)) throw InvalidArgument("the op {} has no input {}", op, input);
  if (inputs[input].count_attr.empty()) throw NotFound("input {} of the op {} is not a counted list", input, op);
  // The signature's text has no zero after the name. There are only a few such names.
  static auto& names = *new std::set<std::string>;
  static auto& mutex = *new Mutex;
  const std::lock_guard lock(mutex);
  return names.emplace(inputs[input].count_attr).first->c_str();
}

}  // namespace plateau::core
