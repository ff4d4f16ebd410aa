// Putting an op together, and executing it.
#include "compat/impl/attr_values.h"
#include "compat/impl/eager.h"
#include "graph/device.h"
#include "session/node_builder.h"
#include "tensor/copy.h"

struct TFE_Op {
  TFE_Context* owner;
  std::shared_ptr<plateau::core::EagerContext> context;
  plateau::core::EagerCall call;
  std::string device;
  std::vector<std::shared_ptr<TF_Tensor>> lenders;  // One for each input.
  // Bindings make every constant with a Const op. Its value is kept as it is, and not as a serialised attribute.
  std::optional<plateau::core::eager::Value> constant;
  // An execution drops the inputs, but bindings then ask for the lengths of lists, which those imply.
  std::vector<plateau::DType> executed_dtypes;
  std::vector<int> executed_group_sizes;
  mutable std::vector<std::unique_ptr<TFE_TensorHandle>> lent_inputs;
  plateau::compat::DelayedError error;
};

namespace plateau::compat {
namespace {

void Set(TFE_Op* op, const char* name, TF_Status* status, Callback<AttrValue()> value) noexcept {
  if (op == nullptr) return Guard(status, [&] { Required(op, "the op"); });
  op->error.Try(status, [&] {
    // As in TensorFlow, the first value stands.
    if (op->call.attrs.Find(TextOf(name, "the attribute's name")) == nullptr) op->call.attrs.Set(name, value());
  });
}

FunctionAttr FunctionValue(const TFE_Op* function) {
  const EagerCall& call = Required(function, "the function").call;
  return {call.op, call.attrs.entries().empty() ? nullptr : std::make_shared<const AttrMap>(call.attrs)};
}

std::vector<DType> InputDTypes(const EagerCall& call) {
  std::vector<DType> dtypes;
  dtypes.reserve(call.inputs.size());
  for (const eager::Value& input : call.inputs) dtypes.push_back(input.dtype());
  return dtypes;
}

AttrMap CompleteAttrs(const TFE_Op& op) {
  const EagerCall& call = op.call;
  if (call.inputs.empty() && !op.executed_group_sizes.empty())
    return op.context->CompleteAttrs(call.op, call.attrs, op.executed_dtypes, op.executed_group_sizes);
  return op.context->CompleteAttrs(call.op, call.attrs, InputDTypes(call), call.group_sizes);
}

std::unique_ptr<TFE_TensorHandle> HandleOf(const TFE_Op& op, eager::Value value,
                                           std::shared_ptr<TF_Tensor> lender = nullptr) {
  std::shared_ptr<EagerContext> context = IsHandle(value.dtype()) ? op.context : nullptr;
  return std::make_unique<TFE_TensorHandle>(std::move(context), std::move(lender), std::move(value));
}

// Leaves the op without inputs, whether or not it fails.
std::vector<eager::Value> Execute(TFE_Op& op) {
  struct Spent {
    ~Spent() {
      op.lent_inputs.clear();
      op.call.inputs.clear();
      op.call.group_sizes.clear();
      op.lenders.clear();
    }
    TFE_Op& op;
  } spent{op};
  op.error.Throw();
  if (op.constant) {
    if (const auto* dtype = op.call.attrs.FindAs<DType>("dtype"); dtype == nullptr || *dtype != op.constant->dtype())
      throw InvalidArgument("Const: the attribute 'dtype' must be that of the value, {}", op.constant->dtype());
    return {*op.constant};
  }
  std::vector<eager::Value> results = op.context->Execute(op.call);
  op.executed_dtypes = InputDTypes(op.call);
  op.executed_group_sizes.swap(op.call.group_sizes);
  return results;
}

}  // namespace

TFE_Op* TFE_NewOp(TFE_Context* context, const char* name, TF_Status* status) noexcept {
  return Guard<TFE_Op*>(status, nullptr, [&] {
    Required(context, "the context").context->RequireCallable(TextOf(name, "the op's name"));
    return new TFE_Op{context, context->context, {name}};
  });
}

void TFE_OpReset(TFE_Op* op, const char* name, const char* device, TF_Status* status) noexcept {
  Guard(status, [&] {
    Required(op, "the op").context->RequireCallable(TextOf(name, "the op's name"));
    if (device != nullptr) RequireLocalDevice(device);
    *op = {op->owner, op->context, {name}, device != nullptr ? device : ""};
  });
}

void TFE_DeleteOp(TFE_Op* op) noexcept { delete op; }

const char* TFE_OpGetName(const TFE_Op* op, TF_Status* status) noexcept {
  return Guard<const char*>(status, nullptr, [&] { return Required(op, "the op").call.op.c_str(); });
}

TFE_Context* TFE_OpGetContext(const TFE_Op* op, TF_Status* status) noexcept {
  return Guard<TFE_Context*>(status, nullptr, [&] { return Required(op, "the op").owner; });
}

void TFE_OpSetDevice(TFE_Op* op, const char* device, TF_Status* status) noexcept {
  Guard(status, [&] {
    const std::string_view name = device != nullptr ? device : "";
    RequireLocalDevice(name);
    Required(op, "the op").device = name;
  });
}

const char* TFE_OpGetDevice(const TFE_Op* op, TF_Status* status) noexcept {
  return Guard<const char*>(status, nullptr, [&] { return Required(op, "the op").device.c_str(); });
}

void TFE_OpAddInput(TFE_Op* op, TFE_TensorHandle* input, TF_Status* status) noexcept {
  TFE_OpAddInputList(op, &input, 1, status);
}

void TFE_OpAddInputList(TFE_Op* op, TFE_TensorHandle** inputs, int count, TF_Status* status) noexcept {
  Guard(status, [&] {
    EagerCall& call = Required(op, "the op").call;
    for (const TFE_TensorHandle* input : ListOf(inputs, count, "inputs")) {
      if (Required(input, "an input").context && input->context != op->context)
        throw InvalidArgument("an input of {} belongs to another context", input->value.dtype());
    }
    for (int i = 0; i < count; ++i) {
      op->lenders.push_back(inputs[i]->lender);
      call.inputs.push_back(inputs[i]->value);
    }
    call.group_sizes.push_back(count);
  });
}

int TFE_OpGetFlatInputCount(const TFE_Op* op, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] { return static_cast<int>(Required(op, "the op").call.inputs.size()); });
}

TFE_TensorHandle* TFE_OpGetFlatInput(const TFE_Op* op, int index, TF_Status* status) noexcept {
  return Guard<TFE_TensorHandle*>(status, nullptr, [&] {
    const std::vector<eager::Value>& inputs = Required(op, "the op").call.inputs;
    if (index < 0 || index >= std::ssize(inputs)) throw OutOfRange("the op has no input {}", index);
    op->lent_inputs.resize(inputs.size());
    if (!op->lent_inputs[index]) op->lent_inputs[index] = HandleOf(*op, inputs[index], op->lenders[index]);
    return op->lent_inputs[index].get();
  });
}

int TFE_OpGetInputLength(TFE_Op* op, const char* name, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] {
    return Required(op, "the op")
        .context->InputLength(op->call.op, CompleteAttrs(*op), TextOf(name, "the input's name"));
  });
}

int TFE_OpGetOutputLength(TFE_Op* op, const char* name, TF_Status* status) noexcept {
  return Guard<int>(status, -1, [&] {
    return Required(op, "the op")
        .context->OutputLength(op->call.op, CompleteAttrs(*op), TextOf(name, "the output's name"));
  });
}

TF_AttrType TFE_OpGetAttrType(TFE_Op* op, const char* name, unsigned char* is_list, TF_Status* status) noexcept {
  return TFE_OpNameGetAttrType(nullptr, op != nullptr ? op->call.op.c_str() : nullptr, name, is_list, status);
}

void TFE_Execute(TFE_Op* op, TFE_TensorHandle** results, int* count, TF_Status* status) noexcept {
  Guard(status, [&] {
    const size_t room = ListOf(results, Required(count, "the number of results"), "places for results").size();
    std::vector<eager::Value> values = Execute(Required(op, "the op"));
    if (values.size() > room)
      throw InvalidArgument("{} gives {} results, but there is room for {}", op->call.op, values.size(), room);
    std::vector<std::unique_ptr<TFE_TensorHandle>> handles;
    handles.reserve(values.size());
    for (eager::Value& value : values) handles.push_back(HandleOf(*op, std::move(value)));
    *count = static_cast<int>(handles.size());
    for (std::unique_ptr<TFE_TensorHandle>& handle : handles) *results++ = handle.release();
  });
}

void TFE_OpSetAttrString(TFE_Op* op, const char* name, const void* text, size_t length) noexcept {
  Set(op, name, nullptr, [&] { return std::string(BytesOf(text, length)); });
}

void TFE_OpSetAttrStringList(TFE_Op* op, const char* name, const void* const* texts, const size_t* lengths,
                             int count) noexcept {
  Set(op, name, nullptr, [&] { return StringListValue(texts, lengths, count); });
}

void TFE_OpSetAttrInt(TFE_Op* op, const char* name, int64_t value) noexcept {
  Set(op, name, nullptr, [&] { return value; });
}

void TFE_OpSetAttrIntList(TFE_Op* op, const char* name, const int64_t* values, int count) noexcept {
  Set(op, name, nullptr, [&] { return ListValue(values, count); });
}

void TFE_OpSetAttrFloat(TFE_Op* op, const char* name, float value) noexcept {
  Set(op, name, nullptr, [&] { return value; });
}

void TFE_OpSetAttrFloatList(TFE_Op* op, const char* name, const float* values, int count) noexcept {
  Set(op, name, nullptr, [&] { return ListValue(values, count); });
}

void TFE_OpSetAttrBool(TFE_Op* op, const char* name, unsigned char value) noexcept {
  Set(op, name, nullptr, [&] { return value != 0; });
}

void TFE_OpSetAttrBoolList(TFE_Op* op, const char* name, const unsigned char* values, int count) noexcept {
  Set(op, name, nullptr, [&] { return ListValue(values, count); });
}

void TFE_OpSetAttrType(TFE_Op* op, const char* name, TF_DataType value) noexcept {
  Set(op, name, nullptr, [&] { return DTypeFromProto(value); });
}

void TFE_OpSetAttrTypeList(TFE_Op* op, const char* name, const TF_DataType* values, int count) noexcept {
  Set(op, name, nullptr, [&] { return ListValue(values, count); });
}

void TFE_OpSetAttrShape(TFE_Op* op, const char* name, const int64_t* dims, int rank, TF_Status* status) noexcept {
  Set(op, name, status, [&] { return ShapeValue(dims, rank); });
}

void TFE_OpSetAttrShapeList(TFE_Op* op, const char* name, const int64_t** dims, const int* ranks, int count,
                            TF_Status* status) noexcept {
  Set(op, name, status, [&] { return ShapeListValue(dims, ranks, count); });
}

void TFE_OpSetAttrFunctionName(TFE_Op* op, const char* name, const char* function, size_t length) noexcept {
  Set(op, name, nullptr, [&] { return FunctionAttr{std::string(BytesOf(function, length))}; });
}

void TFE_OpSetAttrFunction(TFE_Op* op, const char* name, const TFE_Op* function) noexcept {
  Set(op, name, nullptr, [&] { return FunctionValue(function); });
}

void TFE_OpSetAttrFunctionList(TFE_Op* op, const char* name, const TFE_Op** functions, int count) noexcept {
  Set(op, name, nullptr,
      [&] { return ListValue(functions, count, [&](int i) { return FunctionValue(functions[i]); }); });
}

void TFE_OpSetAttrTensor(TFE_Op* op, const char* name, TF_Tensor* value, TF_Status* status) noexcept {
  if (op != nullptr && op->call.op == "Const" && name != nullptr && name == std::string_view("value"))
    return Guard(status, [&] { op->constant.emplace(Copy(eager::ValueAccount(), ValueOf(value))); });
  Set(op, name, status, [&] { return TensorAttribute(ValueOf(value)); });
}

// TensorFlow declares the op const, and changes it all the same.
void TFE_OpSetAttrValueProto(const TFE_Op* op, const char* name, const void* proto, size_t length,
                             TF_Status* status) noexcept {
  Set(const_cast<TFE_Op*>(op), name, status, [&] { return ParseAttribute(BytesOf(proto, length)); });
}

}  // namespace plateau::compat
