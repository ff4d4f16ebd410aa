#include "format/tensor_proto.h"

#include <algorithm>
#include <vector>

#include "format/proto_reader.h"
#include "format/proto_writer.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

enum ShapeField : uint32_t { kDim = 2, kUnknownRank = 3 };
enum DimField : uint32_t { kSize = 1 };
enum TensorField : uint32_t {
  kDType = 1,
  kShape = 2,
  kContent = 4,
  kFloats = 5,
  kDoubles = 6,
  kInts = 7,
  kStrings = 8,
  kComplex64s = 9,
  kInt64s = 10,
  kBools = 11,
  kComplex128s = 12,
  kHalves = 13,
  kResources = 14,
  kVariants = 15,
  kUInt32s = 16,
  kUInt64s = 17,
  kFloat8s = 18,
};

constexpr size_t kMaxDeclaredRank = 254;  // TensorFlow's limit.

std::optional<TensorField> FloatField(DType dtype) {
  if (IsFloat8(dtype)) return kFloat8s;
  if (dtype == DType::kFloat32) return kFloats;
  if (dtype == DType::kFloat64) return kDoubles;
  if (dtype == DType::kComplex64) return kComplex64s;
  if (dtype == DType::kComplex128) return kComplex128s;
  return std::nullopt;
}

TensorField IntegerField(DType dtype) {
  if (IsHalf(dtype)) return kHalves;
  if (dtype == DType::kInt64) return kInt64s;
  if (dtype == DType::kUInt32) return kUInt32s;
  if (dtype == DType::kUInt64) return kUInt64s;
  return dtype == DType::kBool ? kBools : kInts;
}

// Each of these returns the number of elements that it set.

int64_t ReadIntegers(std::string_view proto, Tensor& tensor) {
  const size_t width = ElementSize(tensor.dtype());
  int64_t count = 0;
  for (ProtoReader field(proto); field.Next(IntegerField(tensor.dtype()));) {
    field.ForEachInt([&](int64_t value) {
      if (tensor.dtype() == DType::kBool) value = value != 0;
      if (count < tensor.size()) std::memcpy(tensor.mutable_bytes() + count++ * width, &value, width);
    });
  }
  return count;
}

int64_t ReadFloats(std::string_view proto, TensorField number, size_t width, Tensor& tensor) {
  size_t filled = 0;
  for (ProtoReader field(proto); field.Next(number);) {
    const std::string_view values = field.FixedValues(width).substr(0, tensor.byte_size() - filled);
    filled += values.copy(reinterpret_cast<char*>(tensor.mutable_bytes()) + filled, values.size());
  }
  return static_cast<int64_t>(filled / ElementSize(tensor.dtype()));
}

// The field is one string of bytes, and not a list.
int64_t ReadFloat8s(std::string_view proto, Tensor& tensor) {
  return static_cast<int64_t>(
      FindBytes(proto, kFloat8s).copy(reinterpret_cast<char*>(tensor.mutable_bytes()), tensor.byte_size()));
}

int64_t ReadStrings(std::string_view proto, Tensor& tensor) {
  int64_t count = 0;
  for (ProtoReader field(proto); count < tensor.size() && field.Next(kStrings);) {
    tensor.SetString(count++, field.Bytes());
  }
  return count;
}

int64_t ReadValues(std::string_view proto, Tensor& tensor) {
  const DType dtype = tensor.dtype();
  if (IsFloat8(dtype)) return ReadFloat8s(proto, tensor);
  if (const std::optional<TensorField> field = FloatField(dtype)) {
    return ReadFloats(proto, *field, ElementSize(dtype) / (IsComplex(dtype) ? 2 : 1), tensor);
  }
  return dtype == DType::kString ? ReadStrings(proto, tensor) : ReadIntegers(proto, tensor);
}

void RepeatLast(Tensor& tensor, int64_t count) {
  if (tensor.dtype() == DType::kString) {
    const std::string_view last = tensor.Values<String>()[count - 1];
    for (int64_t i = count; i < tensor.size(); ++i) tensor.SetString(i, last);
    return;
  }
  const int64_t last = count - 1;
  while (count < tensor.size()) {
    const int64_t more = std::min(count - last, tensor.size() - count);
    CopyElements(tensor, last, tensor, count, more);
    count += more;
  }
}

// All the lengths as varints, then all the text.
void ReadStringContent(std::string_view content, Tensor& tensor) {
  std::string_view text = content;
  for (int64_t i = 0; i < tensor.size(); ++i) TakeVarint(text);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetString(i, TakeBytes(text, TakeVarint(content)));
  if (!text.empty()) throw InvalidArgument("tensor_content: {} bytes follow the last string", text.size());
}

void CheckContentSize(std::string_view content, DType dtype, const Shape& shape) {
  const size_t width = ElementSize(dtype);
  const bool fits = IsPlain(dtype) ? content.size() % width == 0 && content.size() / width == shape.size()
                                   : content.size() >= shape.size();
  if (!fits) throw InvalidArgument("tensor_content: {} bytes do not make a {}{}", content.size(), dtype, shape);
}

// Halves count as their bits.
template <class Visit>
void ForEachInteger(const Tensor& tensor, const Visit& visit) {
  const DType dtype = tensor.dtype();
  const size_t width = ElementSize(dtype), spare_bits = 64 - 8 * width;
  const bool extends_sign = dtype == DType::kInt8 || dtype == DType::kInt16 || dtype == DType::kInt32 ||
                            dtype == DType::kQInt8 || dtype == DType::kQInt16 || dtype == DType::kQInt32;
  for (size_t offset = 0; offset < tensor.byte_size(); offset += width) {
    int64_t value = 0;
    std::memcpy(&value, tensor.bytes() + offset, width);
    visit(extends_sign ? value << spare_bits >> spare_bits : value);
  }
}

}  // namespace

PartialShape DecodePartialShape(std::string_view proto) {
  std::vector<int64_t> dims;
  for (ProtoReader field(proto); field.Next();) {
    if (field.number() == kUnknownRank && field.Bool()) return {};
    if (field.number() != kDim) continue;
    if (dims.size() == kMaxDeclaredRank) throw InvalidArgument("a shape has more than {} dimensions", dims.size());
    // Graph optimisers leave symbolic sizes below -1.
    dims.push_back(std::max(FindInt(field.Bytes(), kSize), PartialShape::kUnknownDim));
  }
  return PartialShape(dims);
}

Shape DecodeShape(std::string_view proto) {
  Shape shape;
  for (ProtoReader field(proto); field.Next();) {
    if (field.number() == kUnknownRank && field.Bool()) throw InvalidArgument("expected a shape of known rank");
    if (field.number() == kDim) shape.Append(FindInt(field.Bytes(), kSize));
  }
  return shape;
}

std::string EncodeShape(const PartialShape& shape) {
  ProtoWriter proto;
  if (!shape.has_rank()) proto.Int(kUnknownRank, 1);
  for (const int64_t dim : shape.dims()) proto.Bytes(kDim, dim == 0 ? "" : ProtoWriter().Int(kSize, dim).Take());
  return proto.Take();
}

TensorHeader DecodeTensorHeader(std::string_view proto) {
  TensorHeader header;
  for (ProtoReader field(proto); field.Next();) {
    if (field.number() == kDType) header.dtype = DTypeFromProto(field.Int32());
    if (field.number() == kShape) header.shape_proto = field.Bytes();
  }
  return header;
}

Tensor DecodeTensor(std::string_view proto, const Account& account) {
  const auto [dtype, shape_proto] = DecodeTensorHeader(proto);
  if (dtype <= DType::kInvalid) throw InvalidArgument("the tensor has no dtype");
  if (ElementSize(dtype) == 0) throw Unimplemented("tensors of dtype {}", dtype);
  const Shape shape = DecodeShape(shape_proto);
  const std::string_view content = FindBytes(proto, kContent);
  if (!content.empty() && shape.size() > 0) CheckContentSize(content, dtype, shape);
  Tensor tensor = Tensor::Allocate(account, dtype, shape);
  DecodeTensorValues(proto, tensor);
  return tensor;
}

void DecodeTensorValues(std::string_view proto, Tensor& tensor) {
  if (tensor.size() == 0) return;
  const std::string_view content = FindBytes(proto, kContent);
  if (IsHandle(tensor.dtype())) {
    if (content.empty() && !ProtoReader(proto).Next(kResources) && !ProtoReader(proto).Next(kVariants)) return;
    throw Unimplemented("serialised values of dtype {}", tensor.dtype());
  }
  if (content.empty()) {
    const int64_t count = ReadValues(proto, tensor);
    return count == 0 ? FillZeros(tensor) : RepeatLast(tensor, count);
  }
  CheckContentSize(content, tensor.dtype(), tensor.shape());
  if (tensor.dtype() == DType::kString) return ReadStringContent(content, tensor);
  std::memcpy(tensor.mutable_bytes(), content.data(), content.size());
  NormalizeBools(tensor);
}

namespace {

using Allocate = Callback<char*(size_t size)>;

ProtoWriter HeadOf(const Tensor& tensor) {
  ProtoWriter head;
  head.Int(kDType, static_cast<int>(tensor.dtype())).Bytes(kShape, EncodeShape(PartialShape(tensor.shape())));
  return head;
}

// Writes `head`, and returns room for `size` more bytes.
char* AllocateAfter(const ProtoWriter& head, size_t size, Allocate allocate) {
  return std::ranges::copy(head.bytes(), allocate(head.bytes().size() + size)).out;
}

void EncodeHeadAndFields(const Tensor& tensor, Allocate allocate) {
  EncodeValueFields(tensor, [&](size_t size) { return AllocateAfter(HeadOf(tensor), size, allocate); });
}

std::string EncodeIntoString(void (*encode)(const Tensor&, Allocate), const Tensor& tensor) {
  std::string proto;
  encode(tensor, [&](size_t size) {
    proto.resize(size);
    return proto.data();
  });
  return proto;
}

}  // namespace

void EncodeTensor(const Tensor& tensor, Callback<char*(size_t size)> allocate) {
  if (IsHandle(tensor.dtype())) throw Unimplemented("serialising a tensor of dtype {}", tensor.dtype());
  if (tensor.dtype() == DType::kString) return EncodeHeadAndFields(tensor, allocate);
  ProtoWriter head = HeadOf(tensor);
  if (tensor.size() > 0) head.Tag(kContent, WireType::kBytes).Varint(tensor.byte_size());
  char* out = AllocateAfter(head, tensor.byte_size(), allocate);
  if (tensor.size() > 0) std::memcpy(out, tensor.bytes(), tensor.byte_size());
}

std::string EncodeTensor(const Tensor& tensor) { return EncodeIntoString(EncodeTensor, tensor); }

void EncodeTensorAsFields(const Tensor& tensor, Callback<char*(size_t size)> allocate) {
  if (!IsPlain(tensor.dtype()) || tensor.size() == 0) return EncodeTensor(tensor, allocate);
  EncodeHeadAndFields(tensor, allocate);
}

std::string EncodeTensorAsFields(const Tensor& tensor) { return EncodeIntoString(EncodeTensorAsFields, tensor); }

void EncodeValueFields(const Tensor& tensor, Callback<char*(size_t size)> allocate) {
  const auto start_field = [&](TensorField number, size_t size) {
    const std::string head = ProtoWriter().Tag(number, WireType::kBytes).Varint(size).Take();
    return std::ranges::copy(head, allocate(head.size() + size)).out;
  };
  size_t size = 0;
  if (tensor.size() == 0) {
    allocate(0);
  } else if (tensor.dtype() == DType::kString) {
    for (const std::string_view text : tensor.Values<String>()) size += 1 + VarintSize(text.size()) + text.size();
    char* out = allocate(size);
    for (const std::string_view text : tensor.Values<String>()) {
      *out++ = kStrings << 3 | static_cast<int>(WireType::kBytes);
      out = std::copy(text.begin(), text.end(), PutVarint(out, text.size()));
    }
  } else if (const std::optional<TensorField> field = FloatField(tensor.dtype())) {
    std::memcpy(start_field(*field, tensor.byte_size()), tensor.bytes(), tensor.byte_size());
  } else {
    ForEachInteger(tensor, [&](int64_t value) { size += VarintSize(value); });
    char* out = start_field(IntegerField(tensor.dtype()), size);
    ForEachInteger(tensor, [&](int64_t value) { out = PutVarint(out, value); });
  }
}

void NormalizeBools(Tensor& tensor) {
  if (tensor.dtype() != DType::kBool) return;
  for (std::byte& value : std::span(tensor.mutable_bytes(), tensor.byte_size())) value = std::min(value, std::byte{1});
}

}  // namespace plateau::core
