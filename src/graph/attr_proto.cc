#include "graph/attr_proto.h"

#include "format/tensor_proto.h"

namespace plateau::core {
namespace {

std::string EncodeFunction(const FunctionAttr& function) {
  ProtoWriter proto;
  proto.Bytes(kFunctionName, function.name);
  if (function.attrs) WriteAttrs(kFunctionAttr, *function.attrs, proto);
  return proto.Take();
}

struct Encoder {
  void operator()(std::monostate) const {}
  void operator()(const std::string& text) const { out.Bytes(kAttrText, text); }
  void operator()(int64_t value) const { out.Int(kAttrInt, value); }
  void operator()(float value) const { out.Fixed(kAttrFloat, value); }
  void operator()(bool value) const { out.Int(kAttrBool, value); }
  void operator()(DType dtype) const { out.Int(kAttrType, static_cast<int>(dtype)); }
  void operator()(const PartialShape& shape) const { out.Bytes(kAttrShape, EncodeShape(shape)); }
  void operator()(const TensorAttr& tensor) const { out.Bytes(kAttrTensor, tensor.proto); }
  void operator()(const FunctionAttr& function) const { out.Bytes(kAttrFunction, EncodeFunction(function)); }
  void operator()(const PlaceholderAttr& placeholder) const { out.Bytes(kAttrPlaceholder, placeholder.name); }
  void operator()(EmptyListAttr) const { out.Bytes(kAttrList, ""); }

  void operator()(const std::vector<int64_t>& list) const { Pack(kAttrInt, list); }
  void operator()(const std::vector<bool>& list) const { Pack(kAttrBool, list); }
  void operator()(const std::vector<DType>& list) const { Pack(kAttrType, list); }
  void operator()(const std::vector<float>& list) const {
    Packed(kAttrFloat, {reinterpret_cast<const char*>(list.data()), list.size() * sizeof(float)});
  }
  void operator()(const std::vector<FunctionAttr>& list) const {
    ProtoWriter items;
    for (const FunctionAttr& function : list) items.Bytes(kAttrListedFunction, EncodeFunction(function));
    out.Bytes(kAttrList, items.bytes());
  }
  template <class T>
  void operator()(const std::vector<T>& list) const {
    ProtoWriter items;
    for (const T& item : list) Encoder{items}(item);
    out.Bytes(kAttrList, items.bytes());
  }

  template <class T>
  void Pack(uint32_t number, const std::vector<T>& list) const {
    ProtoWriter items;
    for (const T item : list) items.Varint(static_cast<uint64_t>(item));
    Packed(number, items.bytes());
  }
  void Packed(uint32_t number, std::string_view items) const {
    out.Bytes(kAttrList, items.empty() ? "" : ProtoWriter().Bytes(number, items).Take());
  }

  ProtoWriter& out;
};

}  // namespace

std::string EncodeAttrValue(const AttrValue& value) {
  ProtoWriter proto;
  std::visit(Encoder{proto}, value);
  return proto.Take();
}

void WriteAttrs(uint32_t number, const AttrMap& attrs, ProtoWriter& out) {
  for (const auto& [name, value] : attrs.entries()) out.Entry(number, name, EncodeAttrValue(value));
}

}  // namespace plateau::core
