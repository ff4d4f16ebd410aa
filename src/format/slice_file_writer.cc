#include "format/slice_file_writer.h"

#include <filesystem>

#include "format/proto_writer.h"
#include "format/slice_file_fields.h"
#include "format/tensor_proto.h"
#include "format/tensor_slice.h"

namespace plateau::core {
namespace {

using namespace slice_file;

constexpr int kFormatVersion = 1;
constexpr size_t kLargestMessage = INT32_MAX;  // That protobuf reads.

// What comes before the bytes of a field.
std::string FieldHead(uint32_t number, size_t size) {
  return ProtoWriter().Tag(number, WireType::kBytes).Varint(size).Take();
}

const std::string& InExistingFolder(const std::string& path, PathResolver resolve) {
  if (!IsFolder(std::filesystem::path(resolve(path)).parent_path()))
    throw NotFound("{}: there is no such folder", path);
  return path;
}

// With TensorFlow's status codes.
void RequireSavable(std::string_view name, DType dtype) {
  const bool is_invalid = dtype == DType::kUInt32 || dtype == DType::kUInt64;
  if (is_invalid || IsHandle(dtype) || dtype == DType::kBFloat16 || IsFloat8(dtype) || dtype == DType::kQInt16 ||
      dtype == DType::kQUInt16) {
    throw Error(is_invalid ? Code::kInvalidArgument : Code::kUnimplemented,
                fmt::format("tensor '{}': a checkpoint of version 1 cannot hold {}", name, dtype));
  }
}

std::string WholeSlice(const Shape& shape) {
  constexpr uint32_t kExtent = 1;
  ProtoWriter slice;
  for (int axis = 0; axis < shape.rank(); ++axis) slice.Bytes(kExtent, "");
  return slice.Take();
}

ProtoWriter Named(uint32_t number, std::string_view name) {
  ProtoWriter message;
  if (!name.empty()) message.Bytes(number, name);
  return message;
}

}  // namespace

SliceFileWriter::SliceFileWriter(const std::string& path, PathResolver resolve, const Account& account)
    : account_(account), file_(InExistingFolder(path, resolve), resolve) {}

void SliceFileWriter::Add(std::string_view name, std::string_view shape_and_slice, const Tensor& tensor) {
  RequireSavable(name, tensor.dtype());
  Shape whole = tensor.shape();
  std::string slice = WholeSlice(whole);
  if (!shape_and_slice.empty()) {
    const ShapeAndSlice part(shape_and_slice);
    if (part.slice.shape != tensor.shape()) {
      throw InvalidArgument("the slice '{}' of '{}': expected shape {}, got {}", shape_and_slice, name,
                            part.slice.shape, tensor.shape());
    }
    whole = part.whole;
    slice = part.proto;
  }
  Declare(name, tensor.dtype(), whole, slice);

  const auto [place, is_new] = records_.try_emplace(ChargedString(TensorSliceKey(name, slice), account_), account_);
  if (!is_new) throw InvalidArgument("the tensor '{}' is saved twice", name);
  EncodeValueFields(tensor, [&, &record = place->second](size_t size) {
    const std::string head = Named(kDataName, name).Bytes(kDataSlice, slice).Raw(FieldHead(kValues, size)).Take();
    record.append(FieldHead(kData, head.size() + size)).append(head);
    if (record.size() + size > kLargestMessage) {
      throw InvalidArgument("tensor '{}': a checkpoint of version 1 cannot hold a slice of {} bytes", name, size);
    }
    record.resize(record.size() + size);
    return record.data() + record.size() - size;
  });
}

void SliceFileWriter::Declare(std::string_view name, DType dtype, const Shape& whole, std::string_view slice) {
  const std::string head =
      Named(kName, name).Bytes(kShape, EncodeShape(PartialShape(whole))).Int(kDType, static_cast<int>(dtype)).Take();
  if (head_.empty() || std::string_view(name_) != name) {
    EndDeclaration();
    name_ = name;
    head_ = head;
  } else if (std::string_view(head_) != head) {
    throw InvalidArgument("the slices of the tensor '{}' disagree on its dtype or shape", name);
  }
  slices_.append(FieldHead(kSlice, slice.size())).append(slice);
}

void SliceFileWriter::EndDeclaration() {
  if (head_.empty()) return;
  declarations_.append(FieldHead(kTensor, head_.size() + slices_.size())).append(head_).append(slices_);
  slices_.clear();
}

void SliceFileWriter::Finish() {
  EndDeclaration();
  declarations_ += ProtoWriter().Bytes(kVersions, ProtoWriter().Int(kProducer, kFormatVersion).bytes()).bytes();
  declarations_.insert(0, FieldHead(kMeta, declarations_.size()));
  records_.try_emplace(ChargedString(account_), std::move(declarations_));
  WriteSortedTable(records_, file_);
  file_.Commit();
}

}  // namespace plateau::core
