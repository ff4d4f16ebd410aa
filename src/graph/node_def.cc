#include "graph/node_def.h"

#include <charconv>

#include "format/proto_reader.h"
#include "format/tensor_proto.h"
#include "graph/attr_proto.h"

namespace plateau::core {
namespace {

constexpr size_t kMaxAttrs = 1000;
// Before this GraphDef version, a Placeholder's empty shape meant an unknown shape and not a scalar.
constexpr int kFirstProducerOfScalarPlaceholders = 22;

template <class T>
void Append(AttrValue& list, T value) {
  if (std::holds_alternative<EmptyListAttr>(list)) list = std::vector<T>();
  auto* values = std::get_if<std::vector<T>>(&list);
  if (values == nullptr) throw InvalidArgument("a list holds values of two types");
  values->push_back(std::move(value));
}

class AttrParser {
 public:
  AttrParser(const std::shared_ptr<const Blob>& blob, int depth) : blob_(blob), depth_(depth) { CheckNesting(depth); }

  void AddEntry(std::string_view proto, AttrMap& attrs) const {
    if (attrs.entries().size() == kMaxAttrs) throw InvalidArgument("there are more than {} attributes", kMaxAttrs);
    const MapEntry entry(proto);
    try {
      attrs.Set(entry.key, Value(entry.value));
    } catch (Error& error) {
      if (depth_ == 0) error.Prepend(fmt::format("attribute '{}'", entry.key));
      throw;
    }
  }

  AttrValue Value(std::string_view proto) const {
    AttrValue value;
    for (ProtoReader field(proto); field.Next();) {
      if (field.number() <= kAttrFunction) value = ValueOf(field);
    }
    return value;
  }

 private:
  AttrValue ValueOf(const ProtoReader& field) const {
    switch (field.number()) {
      case kAttrList:
        return List(field.Bytes());
      case kAttrText:
        return std::string(field.Bytes());
      case kAttrInt:
        return field.Int();
      case kAttrFloat:
        return field.Fixed<float>();
      case kAttrBool:
        return field.Bool();
      case kAttrType:
        return DTypeFromProto(field.Int32());
      case kAttrShape:
        return DecodePartialShape(field.Bytes());
      case kAttrTensor:
        return Constant(field.Bytes());
      case kAttrPlaceholder:
        return PlaceholderAttr{std::string(field.Bytes())};
      default:
        return Function(field.Bytes());
    }
  }

  AttrValue List(std::string_view proto) const {
    AttrValue list = EmptyListAttr();
    for (ProtoReader field(proto); field.Next();) {
      const uint32_t number = field.number();
      if (number == kAttrText) Append(list, std::string(field.Bytes()));
      if (number == kAttrInt) field.ForEachInt([&](int64_t value) { Append(list, value); });
      if (number == kAttrFloat) field.ForEachFixed<float>([&](float value) { Append(list, value); });
      if (number == kAttrBool) field.ForEachInt([&](int64_t value) { Append(list, value != 0); });
      if (number == kAttrType) field.ForEachInt([&](int64_t value) { Append(list, DTypeFromProto(value)); });
      if (number == kAttrShape) Append(list, DecodePartialShape(field.Bytes()));
      if (number == kAttrTensor) Append(list, Constant(field.Bytes()));
      if (number == kAttrListedFunction) Append(list, Function(field.Bytes()));
    }
    return list;
  }

  TensorAttr Constant(std::string_view proto) const {
    const TensorHeader header = DecodeTensorHeader(proto);
    return {blob_, proto, header.dtype, DecodePartialShape(header.shape_proto)};
  }

  FunctionAttr Function(std::string_view proto) const {
    FunctionAttr function{std::string(FindBytes(proto, kFunctionName))};
    AttrMap attrs;
    for (ProtoReader field(proto); field.Next(kFunctionAttr);) {
      AttrParser(blob_, depth_ + 1).AddEntry(field.Bytes(), attrs);
    }
    if (!attrs.entries().empty()) function.attrs = std::make_shared<const AttrMap>(std::move(attrs));
    return function;
  }

  const std::shared_ptr<const Blob>& blob_;
  int depth_;
};

size_t HeapBytes(const AttrMap& attrs);

struct HeapCounter {
  static constexpr size_t kMallocOverhead = 16;

  template <class T>
  size_t operator()(const T&) const {
    return 0;
  }
  size_t operator()(const std::string& text) const {
    return text.capacity() > std::string().capacity() ? text.capacity() + kMallocOverhead : 0;
  }
  size_t operator()(const PartialShape& shape) const {
    return shape.dims().empty() ? 0 : shape.dims().size_bytes() + kMallocOverhead;
  }
  size_t operator()(const TensorAttr& tensor) const { return (*this)(tensor.shape); }
  size_t operator()(const FunctionAttr& function) const {
    return (*this)(function.name) + (function.attrs ? HeapBytes(*function.attrs) : 0);
  }
  size_t operator()(const AttrMap::Entry& entry) const {
    return (*this)(entry.first) + std::visit(*this, entry.second);
  }
  template <class T>
  size_t operator()(const std::vector<T>& list) const {
    size_t bytes = list.empty() ? 0 : list.capacity() * sizeof(T) + kMallocOverhead;
    for (const T& value : list) bytes += (*this)(value);
    return bytes;
  }
};

size_t HeapBytes(const AttrMap& attrs) { return HeapCounter()(attrs.entries()); }

}  // namespace

AttrValue ParseAttrValue(const std::shared_ptr<const Blob>& blob, std::string_view proto) {
  return AttrParser(blob, 0).Value(proto);
}

Node ParseNodeDef(const std::shared_ptr<const Blob>& blob, std::string_view proto, int producer) {
  Node node{.proto = proto};
  try {
    for (ProtoReader field(proto); field.Next();) {
      if (field.number() == kNodeName) node.name = field.Bytes();
      if (field.number() == kNodeOp) node.op = field.Bytes();
      if (field.number() == kNodeDevice) node.device = field.Bytes();
      if (field.number() == kNodeAttr) AttrParser(blob, 0).AddEntry(field.Bytes(), node.attrs);
    }
    if (node.name.empty()) throw InvalidArgument("a node needs a name");
    if (node.op.empty()) throw InvalidArgument("a node needs an op");
  } catch (Error& error) {
    error.Prepend(fmt::format("node '{}'", node.name));
    throw;
  }
  if (producer < kFirstProducerOfScalarPlaceholders && node.op == "Placeholder") {
    const auto* shape = node.attrs.FindAs<PartialShape>("shape");
    if (shape != nullptr && shape->rank() == 0) node.attrs.Set("shape", PartialShape());
  }
  return node;
}

std::optional<int32_t> ParseOutputNumber(std::string_view digits) {
  int32_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || digits.starts_with('-')) return std::nullopt;
  return number;
}

TensorId::TensorId(std::string_view name) : node(name) {
  const size_t colon = name.rfind(':');
  if (colon == std::string_view::npos) return;
  if (const std::optional<int32_t> number = ParseOutputNumber(name.substr(colon + 1))) {
    node = name.substr(0, colon);
    output = *number;
  }
}

size_t HeapBytes(const Node& node) {
  const HeapCounter count;
  return sizeof(Node) + count(node.name) + count(node.op) + count(node.device) + count(node.inputs) +
         count(node.control_inputs) + HeapBytes(node.attrs);
}

}  // namespace plateau::core
