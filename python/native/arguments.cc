// The arguments of the Python function that a signature was traced from.
#include "format/proto_reader.h"
#include "python/native/functions.h"
#include "python/native/unlocked.h"

namespace plateau::python {
namespace {

// Numbers in graph.proto, node_def.proto, attr_value.proto and function.proto.
constexpr uint32_t kGraphNode = 1, kLibrary = 2, kFunction = 1, kOpDef = 1, kFunctionNode = 3, kArgAttrs = 7;
constexpr uint32_t kName = 1, kNodeAttr = 5, kArgAttr = 1, kMapValue = 2, kText = 2, kFunctionValue = 10;
// Each loading and saving of a model adds a wrapper.
constexpr int kMostWrappers = 16;

std::string_view FindAttr(std::string_view message, uint32_t number, std::string_view name) {
  for (ProtoReader each(message); each.Next(number);) {
    if (const MapEntry attr(each.Bytes()); attr.key == name) return attr.value;
  }
  return {};
}

// The function that the first calling node calls, among those of this name if there is one.
std::string_view FindCallee(std::string_view graph, uint32_t number, std::string_view node = {}) {
  for (ProtoReader each(graph); each.Next(number);) {
    if (!node.empty() && FindBytes(each.Bytes(), kName) != node) continue;
    const std::string_view callee = FindBytes(FindBytes(FindAttr(each.Bytes(), kNodeAttr, "f"), kFunctionValue), kName);
    if (!callee.empty()) return callee;
  }
  return {};
}

std::string_view FindFunction(std::string_view graph, std::string_view name) {
  for (ProtoReader each(FindBytes(graph, kLibrary)); each.Next(kFunction);) {
    if (FindBytes(FindBytes(each.Bytes(), kOpDef), kName) == name) return each.Bytes();
  }
  return {};
}

// The wrapper function and its structured signature list only flat tensors. The inner function names each tensor after
// the Python argument that it came from.
std::vector<std::string> ReadArgumentNames(std::string_view graph, std::string_view output) {
  const auto is_wrapper = [](std::string_view name) { return name.starts_with("__inference_signature_wrapper"); };
  std::string_view callee = FindCallee(graph, kGraphNode, output.substr(0, output.find(':')));
  if (!is_wrapper(callee)) return {};
  for (int depth = 0; depth < kMostWrappers && is_wrapper(callee); ++depth)
    callee = FindCallee(FindFunction(graph, callee), kFunctionNode);
  std::vector<std::string> names;
  for (ProtoReader each(FindFunction(graph, callee)); each.Next(kArgAttrs);) {
    const std::string_view attrs = FindBytes(each.Bytes(), kMapValue);
    names.emplace_back(FindBytes(FindAttr(attrs, kArgAttr, "_user_specified_name"), kText));
  }
  return names;
}

}  // namespace

// Returns the argument name of each tensor, in no particular order, so a sparse or ragged argument's name is repeated.
// Returns no names if the file does not record them.
Ref ArgumentNames(PyObject* signature) {
  const SignatureHandle& handle = Unwrap<SignatureHandle>(signature);
  const auto& outputs = handle.signature.definition().outputs;
  std::vector<std::string> names;
  const auto read = [&](std::string_view graph) { names = ReadArgumentNames(graph, outputs.front().tensor); };
  if (!outputs.empty()) WithoutGil([&] { handle.model->ReadGraphDef(read); });
  return List(names, std::identity());
}

}  // namespace plateau::python
