// AttrValue, NodeDef and FunctionDef, parsed from bytes that lie within a blob.
#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "graph/graph.h"

namespace plateau::core {

enum NodeDefField : uint32_t { kNodeName = 1, kNodeOp = 2, kNodeInput = 3, kNodeDevice = 4, kNodeAttr = 5 };
enum FunctionDefField : uint32_t {
  kFunctionSignature = 1,
  kFunctionNode = 3,
  kFunctionReturn = 4,
  kFunctionDefAttr = 5,
  kFunctionControlReturn = 6,
};
enum OpDefField : uint32_t {
  kOpName = 1,
  kOpInput = 2,
  kOpOutput = 3,
  kOpAttr = 4,
  kOpDescription = 6,
  kOpIsStateful = 17,
  kOpControlOutput = 20,
};
enum ArgDefField : uint32_t {
  kArgName = 1,
  kArgType = 3,
  kArgTypeAttr = 4,
  kArgNumberAttr = 5,
  kArgTypeListAttr = 6,
  kArgIsRef = 16,
};
enum AttrDefField : uint32_t { kAttrDefName = 1, kAttrDefType = 2, kAttrDefDefault = 3 };

AttrValue ParseAttrValue(const std::shared_ptr<const Blob>& blob, std::string_view proto);

// Leaves the inputs to the caller, who knows what their names refer to. `producer` is the GraphDef's version.
Node ParseNodeDef(const std::shared_ptr<const Blob>& blob, std::string_view proto, int producer);

std::string_view FunctionDefName(std::string_view proto);
FunctionDef ParseFunctionDef(const std::shared_ptr<const Blob>& blob, std::string_view proto, int producer);

// "name:1", or "name" for output 0.
struct TensorId {
  explicit TensorId(std::string_view name);

  std::string_view node;
  int32_t output = 0;

  auto operator<=>(const TensorId&) const = default;
};

// Nothing unless `digits` is a whole number that fits.
std::optional<int32_t> ParseOutputNumber(std::string_view digits);

// About what the node holds on the heap, itself included.
size_t HeapBytes(const Node& node);

}  // namespace plateau::core
