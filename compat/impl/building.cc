// Adding operations to a graph.
#include "compat/impl/attr_values.h"
#include "compat/impl/graph.h"
#include "format/tensor_proto.h"

struct TF_OperationDescription {
  std::shared_ptr<plateau::compat::Operations> operations;
  plateau::core::NodeBuilder builder;
  plateau::compat::DelayedError error;
};

namespace plateau::compat {
namespace {

// A description is null if it could not be made, which TF_FinishOperation then reports.
void Change(TF_OperationDescription* description, TF_Status* status,
            Callback<void(NodeBuilder&, const Operations&)> change) noexcept {
  if (description == nullptr) return Guard(status, [&] { Required(description, "the operation's description"); });
  description->error.Try(status, [&] { change(description->builder, *description->operations); });
}

void Set(TF_OperationDescription* description, const char* name, TF_Status* status,
         Callback<AttrValue()> value) noexcept {
  Change(description, status, [&](NodeBuilder& builder, const Operations&) {
    builder.SetAttr(TextOf(name, "the attribute's name"), value());
  });
}

}  // namespace

TF_OperationDescription* TF_NewOperation(TF_Graph* graph, const char* op, const char* name) noexcept {
  return Guard<TF_OperationDescription*>(nullptr, nullptr, [&] {
    const std::shared_ptr<Operations>& operations = Required(graph, "the graph").operations;
    return new TF_OperationDescription{operations,
                                       {operations->graph(), op != nullptr ? op : "", name != nullptr ? name : ""}};
  });
}

TF_Operation* TF_FinishOperation(TF_OperationDescription* description, TF_Status* status) noexcept {
  const std::unique_ptr<TF_OperationDescription> owned(description);
  return Guard<TF_Operation*>(status, nullptr, [&] {
    Required(description, "the operation's description").error.Throw();
    return description->operations->Add(description->builder);
  });
}

// These two are for a caller that holds the graph's lock, which only TensorFlow's own gradient code can.
TF_OperationDescription* TF_NewOperationLocked(TF_Graph* graph, const char* op, const char* name) noexcept {
  return TF_NewOperation(graph, op, name);
}

TF_Operation* TF_FinishOperationLocked(TF_OperationDescription* description, TF_Status* status) noexcept {
  return TF_FinishOperation(description, status);
}

void TF_AddInput(TF_OperationDescription* description, TF_Output input) noexcept {
  TF_AddInputList(description, &input, 1);
}

void TF_AddInputList(TF_OperationDescription* description, const TF_Output* inputs, int count) noexcept {
  Change(description, nullptr, [&](NodeBuilder& builder, const Operations& graph) {
    builder.AddInputList(graph.EndpointsOf(ListOf(inputs, count, "inputs")));
  });
}

void TF_AddControlInput(TF_OperationDescription* description, TF_Operation* input) noexcept {
  Change(description, nullptr,
         [&](NodeBuilder& builder, const Operations& graph) { builder.AddControlInput(graph.IdOf(input)); });
}

void TF_ColocateWith(TF_OperationDescription* description, TF_Operation* other) noexcept {
  Change(description, nullptr,
         [&](NodeBuilder& builder, const Operations& graph) { builder.ColocateWith(graph.IdOf(other)); });
}

void TF_SetDevice(TF_OperationDescription* description, const char* device) noexcept {
  Change(description, nullptr, [&](NodeBuilder& builder, const Operations&) {
    builder.SetDevice(std::string(TextOf(device, "the device")));
  });
}

void TF_SetAttrString(TF_OperationDescription* description, const char* name, const void* text,
                      size_t length) noexcept {
  Set(description, name, nullptr, [&] { return std::string(BytesOf(text, length)); });
}

void TF_SetAttrStringList(TF_OperationDescription* description, const char* name, const void* const* texts,
                          const size_t* lengths, int count) noexcept {
  Set(description, name, nullptr, [&] { return StringListValue(texts, lengths, count); });
}

void TF_SetAttrInt(TF_OperationDescription* description, const char* name, int64_t value) noexcept {
  Set(description, name, nullptr, [&] { return value; });
}

void TF_SetAttrIntList(TF_OperationDescription* description, const char* name, const int64_t* values,
                       int count) noexcept {
  Set(description, name, nullptr, [&] { return ListValue(values, count); });
}

void TF_SetAttrFloat(TF_OperationDescription* description, const char* name, float value) noexcept {
  Set(description, name, nullptr, [&] { return value; });
}

void TF_SetAttrFloatList(TF_OperationDescription* description, const char* name, const float* values,
                         int count) noexcept {
  Set(description, name, nullptr, [&] { return ListValue(values, count); });
}

void TF_SetAttrBool(TF_OperationDescription* description, const char* name, unsigned char value) noexcept {
  Set(description, name, nullptr, [&] { return value != 0; });
}

void TF_SetAttrBoolList(TF_OperationDescription* description, const char* name, const unsigned char* values,
                        int count) noexcept {
  Set(description, name, nullptr, [&] { return ListValue(values, count); });
}

void TF_SetAttrType(TF_OperationDescription* description, const char* name, TF_DataType value) noexcept {
  Set(description, name, nullptr, [&] { return DTypeFromProto(value); });
}

void TF_SetAttrTypeList(TF_OperationDescription* description, const char* name, const TF_DataType* values,
                        int count) noexcept {
  Set(description, name, nullptr, [&] { return ListValue(values, count); });
}

void TF_SetAttrPlaceholder(TF_OperationDescription* description, const char* name, const char* placeholder) noexcept {
  Set(description, name, nullptr, [&] { return PlaceholderAttr{std::string(TextOf(placeholder, "the placeholder"))}; });
}

void TF_SetAttrFuncName(TF_OperationDescription* description, const char* name, const char* function,
                        size_t length) noexcept {
  Set(description, name, nullptr, [&] { return FunctionAttr{std::string(BytesOf(function, length))}; });
}

void TF_SetAttrShape(TF_OperationDescription* description, const char* name, const int64_t* dims, int rank) noexcept {
  Set(description, name, nullptr, [&] { return ShapeValue(dims, rank); });
}

void TF_SetAttrShapeList(TF_OperationDescription* description, const char* name, const int64_t* const* dims,
                         const int* ranks, int count) noexcept {
  Set(description, name, nullptr, [&] { return ShapeListValue(dims, ranks, count); });
}

void TF_SetAttrTensorShapeProto(TF_OperationDescription* description, const char* name, const void* proto,
                                size_t length, TF_Status* status) noexcept {
  Set(description, name, status, [&] { return DecodePartialShape(BytesOf(proto, length)); });
}

void TF_SetAttrTensorShapeProtoList(TF_OperationDescription* description, const char* name, const void* const* protos,
                                    const size_t* lengths, int count, TF_Status* status) noexcept {
  Set(description, name, status, [&] {
    return ListValue(protos, count, [&](int i) { return DecodePartialShape(BytesOf(protos[i], lengths[i])); });
  });
}

void TF_SetAttrTensor(TF_OperationDescription* description, const char* name, TF_Tensor* value,
                      TF_Status* status) noexcept {
  Set(description, name, status, [&] { return TensorAttribute(ValueOf(value)); });
}

void TF_SetAttrTensorList(TF_OperationDescription* description, const char* name, TF_Tensor* const* values, int count,
                          TF_Status* status) noexcept {
  Set(description, name, status, [&] {
    return ListValue(values, count, [&](int i) { return std::get<TensorAttr>(TensorAttribute(ValueOf(values[i]))); });
  });
}

void TF_SetAttrValueProto(TF_OperationDescription* description, const char* name, const void* proto, size_t length,
                          TF_Status* status) noexcept {
  Set(description, name, status, [&] { return ParseAttribute(BytesOf(proto, length)); });
}

}  // namespace plateau::compat
