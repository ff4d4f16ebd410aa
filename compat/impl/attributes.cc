// An operation's attributes, with the op's defaults filled in as TensorFlow does on import.
#include <algorithm>
#include <cstring>

#include "compat/impl/graph.h"
#include "compat/impl/tensor.h"
#include "format/tensor_proto.h"

namespace plateau::compat {
namespace {

const AttrValue& AttrOf(const TF_Operation* operation, const char* name) { return ViewOf(operation).Attr(name); }

template <class T>
const T& Get(const TF_Operation* operation, const char* name) {
  const AttrValue& value = AttrOf(operation, name);
  if (!std::holds_alternative<T>(value))
    throw InvalidArgument("attribute '{}' is {}, which is of another type", name, AttrToString(value));
  return std::get<T>(value);
}

// The first `most` items.
template <class T>
std::vector<T> GetList(const TF_Operation* operation, const char* name, int most) {
  if (std::holds_alternative<EmptyListAttr>(AttrOf(operation, name))) return {};
  const auto& list = Get<std::vector<T>>(operation, name);
  return {list.begin(), list.begin() + std::clamp<int64_t>(most, 0, std::ssize(list))};
}

template <class T, class Out>
void CopyValue(TF_Operation* operation, const char* name, Out* out, TF_Status* status) {
  Guard(status, [&] { *out = static_cast<Out>(Get<T>(operation, name)); });
}

template <class T, class Out>
void CopyList(TF_Operation* operation, const char* name, Out* out, int most, TF_Status* status) {
  Guard(status, [&] {
    for (const T value : GetList<T>(operation, name, most)) *out++ = static_cast<Out>(value);
  });
}

TF_Tensor* DecodeForCaller(const TensorAttr& tensor) {
  return WrapResult(tensor.Decode({Budget::Process(), Use::kCallerTensors}));
}

struct Describer {
  static TF_AttrMetadata One(TF_AttrType type, int64_t total_size = -1) { return {0, -1, type, total_size}; }

  TF_AttrMetadata operator()(std::monostate) const { throw InvalidArgument("the attribute has no value"); }
  TF_AttrMetadata operator()(int64_t) const { return One(TF_ATTR_INT); }
  TF_AttrMetadata operator()(float) const { return One(TF_ATTR_FLOAT); }
  TF_AttrMetadata operator()(bool) const { return One(TF_ATTR_BOOL); }
  TF_AttrMetadata operator()(DType) const { return One(TF_ATTR_TYPE); }
  TF_AttrMetadata operator()(const std::string& text) const { return One(TF_ATTR_STRING, std::ssize(text)); }
  TF_AttrMetadata operator()(const PartialShape& shape) const { return One(TF_ATTR_SHAPE, shape.rank()); }
  TF_AttrMetadata operator()(const TensorAttr&) const { return One(TF_ATTR_TENSOR); }
  TF_AttrMetadata operator()(const FunctionAttr&) const { return One(TF_ATTR_FUNC); }
  TF_AttrMetadata operator()(const PlaceholderAttr&) const { return One(TF_ATTR_PLACEHOLDER); }
  TF_AttrMetadata operator()(EmptyListAttr) const { return {1, 0, TF_ATTR_INT, 0}; }

  template <class T>
  TF_AttrMetadata operator()(const std::vector<T>& list) const {
    TF_AttrMetadata metadata{1, std::ssize(list), (*this)(T()).type, -1};
    if (metadata.type != TF_ATTR_STRING && metadata.type != TF_ATTR_SHAPE) return metadata;
    metadata.total_size = 0;
    for (const T& item : list) metadata.total_size += std::max<int64_t>((*this)(item).total_size, 0);
    return metadata;
  }
};

}  // namespace

int TF_OperationGetNumAttrs(TF_Operation* operation) noexcept {
  return Guard<int>(nullptr, 0, [&] { return static_cast<int>(ViewOf(operation).AttrNames().size()); });
}

int TF_OperationGetAttrNameLength(TF_Operation* operation, int i) noexcept {
  return Guard<int>(nullptr, -1, [&] { return static_cast<int>(ViewOf(operation).AttrNames().at(i).size()); });
}

void TF_OperationGetAttrName(TF_Operation* operation, int i, char* name, TF_Status* status) noexcept {
  Guard(status, [&] {
    const std::vector<std::string_view> names = ViewOf(operation).AttrNames();
    if (i < 0 || i >= std::ssize(names))
      throw OutOfRange("the operation has {} attributes, not {}", names.size(), i + int64_t{1});
    std::ranges::copy(names[i], name);
  });
}

TF_AttrMetadata TF_OperationGetAttrMetadata(TF_Operation* operation, const char* name, TF_Status* status) noexcept {
  return Guard<TF_AttrMetadata>(status, {}, [&] { return std::visit(Describer(), AttrOf(operation, name)); });
}

void TF_OperationGetAttrString(TF_Operation* operation, const char* name, void* text, size_t capacity,
                               TF_Status* status) noexcept {
  Guard(status, [&] { Get<std::string>(operation, name).copy(static_cast<char*>(text), capacity); });
}

void TF_OperationGetAttrStringList(TF_Operation* operation, const char* name, void** texts, size_t* lengths, int most,
                                   void* storage, size_t capacity, TF_Status* status) noexcept {
  Guard(status, [&] {
    size_t used = 0;
    for (const std::string& text : GetList<std::string>(operation, name, most)) {
      if (text.size() > capacity - used)
        throw InvalidArgument("the strings of attribute '{}' need over {} bytes", name, capacity);
      char* place = static_cast<char*>(storage) + used;
      *texts++ = place;
      used += * lengths++ = text.copy(place, text.size());
    }
  });
}

void TF_OperationGetAttrInt(TF_Operation* operation, const char* name, int64_t* value, TF_Status* status) noexcept {
  CopyValue<int64_t>(operation, name, value, status);
}

void TF_OperationGetAttrIntList(TF_Operation* operation, const char* name, int64_t* values, int most,
                                TF_Status* status) noexcept {
  CopyList<int64_t>(operation, name, values, most, status);
}

void TF_OperationGetAttrFloat(TF_Operation* operation, const char* name, float* value, TF_Status* status) noexcept {
  CopyValue<float>(operation, name, value, status);
}

void TF_OperationGetAttrFloatList(TF_Operation* operation, const char* name, float* values, int most,
                                  TF_Status* status) noexcept {
  CopyList<float>(operation, name, values, most, status);
}

void TF_OperationGetAttrBool(TF_Operation* operation, const char* name, unsigned char* value,
                             TF_Status* status) noexcept {
  CopyValue<bool>(operation, name, value, status);
}

void TF_OperationGetAttrBoolList(TF_Operation* operation, const char* name, unsigned char* values, int most,
                                 TF_Status* status) noexcept {
  CopyList<bool>(operation, name, values, most, status);
}

void TF_OperationGetAttrType(TF_Operation* operation, const char* name, TF_DataType* value,
                             TF_Status* status) noexcept {
  CopyValue<DType>(operation, name, value, status);
}

void TF_OperationGetAttrTypeList(TF_Operation* operation, const char* name, TF_DataType* values, int most,
                                 TF_Status* status) noexcept {
  CopyList<DType>(operation, name, values, most, status);
}

void TF_OperationGetAttrShape(TF_Operation* operation, const char* name, int64_t* dims, int most,
                              TF_Status* status) noexcept {
  Guard(status, [&] {
    const auto& shape = Get<PartialShape>(operation, name);
    std::copy_n(shape.dims().begin(), std::min(most, shape.rank()), dims);
  });
}

void TF_OperationGetAttrShapeList(TF_Operation* operation, const char* name, int64_t** dims, int* ranks, int most,
                                  int64_t* storage, int capacity, TF_Status* status) noexcept {
  Guard(status, [&] {
    for (const PartialShape& shape : GetList<PartialShape>(operation, name, most)) {
      capacity -= static_cast<int>(shape.dims().size());
      if (capacity < 0) throw InvalidArgument("there is too little room for the shapes of attribute '{}'", name);
      *ranks++ = shape.rank();
      *dims++ = std::exchange(storage, std::ranges::copy(shape.dims(), storage).out);
    }
  });
}

void TF_OperationGetAttrTensorShapeProto(TF_Operation* operation, const char* name, TF_Buffer* proto,
                                         TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(proto, EncodeShape(Get<PartialShape>(operation, name))); });
}

void TF_OperationGetAttrTensorShapeProtoList(TF_Operation* operation, const char* name, TF_Buffer** protos, int most,
                                             TF_Status* status) noexcept {
  Guard(status, [&] {
    for (const PartialShape& shape : GetList<PartialShape>(operation, name, most)) {
      const std::string proto = EncodeShape(shape);
      *protos++ = TF_NewBufferFromString(proto.data(), proto.size());
    }
  });
}

void TF_OperationGetAttrTensor(TF_Operation* operation, const char* name, TF_Tensor** tensor,
                               TF_Status* status) noexcept {
  *tensor = Guard<TF_Tensor*>(status, nullptr, [&] { return DecodeForCaller(Get<TensorAttr>(operation, name)); });
}

void TF_OperationGetAttrTensorList(TF_Operation* operation, const char* name, TF_Tensor** tensors, int most,
                                   TF_Status* status) noexcept {
  Guard(status, [&] {
    std::vector<std::unique_ptr<TF_Tensor>> decoded;
    for (const TensorAttr& tensor : GetList<TensorAttr>(operation, name, most))
      decoded.emplace_back().reset(DecodeForCaller(tensor));
    for (std::unique_ptr<TF_Tensor>& tensor : decoded) *tensors++ = tensor.release();
  });
}

void TF_OperationGetAttrValueProto(TF_Operation* operation, const char* name, TF_Buffer* proto,
                                   TF_Status* status) noexcept {
  Guard(status, [&] { FillBuffer(proto, ViewOf(operation).AttrProto(name)); });
}

}  // namespace plateau::compat
