#include "session/function_definition.h"

#include "compile/function_writer.h"
#include "graph/attr_proto.h"
#include "graph/import.h"
#include "graph/node_def.h"

namespace plateau::core {
namespace {

Account HostAccount() { return {Budget::Process(), Use::kGraph}; }

}  // namespace

FunctionDefinition::FunctionDefinition(StoredFunction stored)
    : stored_(std::move(stored)), name_(FunctionDefName(stored_.proto)) {}

FunctionDefinition FunctionDefinition::Parse(std::string_view proto) {
  const std::shared_ptr<const Blob> blob = Blob::Copy(HostAccount(), proto);
  if (ParseFunctionDef(blob, blob->bytes(), kCurrentProducer).name.empty())
    throw InvalidArgument("a function needs a name");
  return FunctionDefinition({blob, blob->bytes()});
}

FunctionDefinition FunctionDefinition::FromGraph(const SharedGraph& graph, const FunctionRequest& request) {
  return FunctionDefinition(WriteFunction(*graph.snapshot(), request, HostAccount()));
}

std::string_view FunctionDefinition::Attr(std::string_view name) const {
  for (ProtoReader field(stored_.proto); field.Next(kFunctionDefAttr);) {
    if (const MapEntry entry(field.Bytes()); entry.key == name) return entry.value;
  }
  throw InvalidArgument("function '{}' has no attribute '{}'", name_, name);
}

void FunctionDefinition::SetAttr(std::string_view name, std::string_view value) {
  ParseAttrValue(nullptr, value);
  // Fields stay in the order of their numbers, so that a binding which parses and writes them gives the same bytes.
  ProtoWriter before, after;
  for (ProtoReader field(stored_.proto); field.Next();) {
    if (field.number() != kFunctionDefAttr || MapEntry(field.Bytes()).key != name)
      (field.number() <= kFunctionDefAttr ? before : after).Raw(field.raw());
  }
  stored_.blob = Blob::Copy(HostAccount(), before.Entry(kFunctionDefAttr, name, value).Raw(after.bytes()).bytes());
  stored_.proto = stored_.blob->bytes();
}

}  // namespace plateau::core
