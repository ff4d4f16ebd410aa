// Attributes as AttrValue messages, in the form that the protobuf library writes.
#pragma once

#include <string>

#include "format/proto_writer.h"
#include "graph/attr.h"

namespace plateau::core {

// AttrValue and its ListValue number their fields alike, but for functions.
enum AttrField : uint32_t {
  kAttrList = 1,
  kAttrText = 2,
  kAttrInt = 3,
  kAttrFloat = 4,
  kAttrBool = 5,
  kAttrType = 6,
  kAttrShape = 7,
  kAttrTensor = 8,
  kAttrPlaceholder = 9,
  kAttrListedFunction = 9,
  kAttrFunction = 10,
};
enum NameAttrListField : uint32_t { kFunctionName = 1, kFunctionAttr = 2 };

std::string EncodeAttrValue(const AttrValue& value);
// Writes them as the map that has this field number.
void WriteAttrs(uint32_t number, const AttrMap& attrs, ProtoWriter& out);

}  // namespace plateau::core
