#include "format/tensor_slice.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <vector>

#include "format/proto_writer.h"
#include "tensor/copy.h"

namespace plateau::core {
namespace {

enum SliceField : uint32_t { kExtent = 1 };
enum ExtentField : uint32_t { kStart = 1, kLength = 2 };

struct Extent {
  static constexpr int64_t kAll = -1;

  int64_t start = 0;
  int64_t length = kAll;
};

std::vector<Extent> DecodeExtents(std::string_view proto) {
  std::vector<Extent> extents;
  for (ProtoReader field(proto); field.Next(kExtent);) {
    if (extents.size() == kMaxRank) throw InvalidArgument("a slice has more than {} dimensions", kMaxRank);
    const std::string_view extent = field.Bytes();
    extents.push_back(
        {FindInt(extent, kStart), ProtoReader(extent).Next(kLength) ? FindInt(extent, kLength) : Extent::kAll});
  }
  return extents;
}

std::string EncodeExtents(const std::vector<Extent>& extents) {
  ProtoWriter proto;
  for (const auto& [start, length] : extents) {
    ProtoWriter extent;
    if (start != 0) extent.Int(kStart, start);
    if (length != Extent::kAll) extent.Int(kLength, length);
    proto.Bytes(kExtent, extent.bytes());
  }
  return proto.Take();
}

TensorSlice Resolve(const std::vector<Extent>& extents, const Shape& whole) {
  if (extents.size() != whole.rank()) {
    throw InvalidArgument("a slice of rank {} does not fit the shape {}", extents.size(), whole);
  }
  TensorSlice slice(whole);
  for (int axis = 0; axis < whole.rank(); ++axis) {
    const auto [start, length] = extents[axis];
    if (length == Extent::kAll) continue;
    if (start < 0 || length < 0 || length > whole[axis] - start) {
      throw InvalidArgument("the slice {},{} does not fit axis {} of the shape {}", start, length, axis, whole);
    }
    slice.start[axis] = start;
    slice.shape = slice.shape.WithDim(axis, length);
  }
  return slice;
}

// Removes a number and the separator after it, if there is one.
int64_t TakeNumber(std::string_view& text, char separator) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  text.remove_prefix(end - text.data());
  if (error != std::errc() || number < 0 || (!text.empty() && text[0] != separator)) {
    throw InvalidArgument("expected a shape and a slice like '10 4 0,5:-'");
  }
  if (!text.empty()) text.remove_prefix(1);
  return number;
}

// Keys are in Google's "ordered code", whose bytes sort as the values do.

void AppendOrderedCount(uint8_t count, std::string& key) {
  key.push_back(count > 0);
  if (count > 0) key.push_back(static_cast<char>(count));
}

void AppendOrderedText(std::string_view text, std::string& key) {
  for (const char c : text) {
    key.push_back(c);
    if (c == '\0' || c == '\xff') key.push_back(static_cast<char>(~c));
  }
  key.append({'\0', '\1'});
}

// Writes the value big-endian, in as few bytes as possible. An encoding of n bytes starts with n bits that are the
// opposite of the sign bit, so longer encodings sort correctly.
void AppendOrderedInteger(int64_t value, std::string& key) {
  const int size = static_cast<int>(std::bit_width(static_cast<uint64_t>(value < 0 ? ~value : value))) / 7 + 1;
  const uint32_t marks = 0xffff0000U >> size;
  for (int i = 0; i < size; ++i) {
    const int64_t byte = value >> std::min(8 * (size - 1 - i), 63);
    key.push_back(static_cast<char>(i < 2 ? byte ^ (marks >> (8 - 8 * i)) : byte));
  }
}

}  // namespace

std::optional<TensorSlice> TensorSlice::IntersectedWith(const TensorSlice& other) const {
  TensorSlice common{Shape()};
  for (int axis = 0; axis < shape.rank(); ++axis) {
    common.start[axis] = std::max(start[axis], other.start[axis]);
    const int64_t end = std::min(start[axis] + shape[axis], other.start[axis] + other.shape[axis]);
    if (end <= common.start[axis]) return std::nullopt;
    common.shape.Append(end - common.start[axis]);
  }
  return common;
}

ShapeAndSlice::ShapeAndSlice(std::string_view text) {
  try {
    std::string_view rest = text;
    while (rest.find(' ') != std::string_view::npos) whole.Append(TakeNumber(rest, ' '));
    std::vector<Extent> extents;
    while (!rest.empty() && extents.size() <= kMaxRank) {
      if (rest == "-" || rest.starts_with("-:")) {
        extents.emplace_back();
        rest.remove_prefix(std::min<size_t>(rest.size(), 2));
      } else {
        extents.push_back({TakeNumber(rest, ','), TakeNumber(rest, ':')});
      }
    }
    slice = Resolve(extents, whole);
    proto = EncodeExtents(extents);
  } catch (Error& error) {
    error.Prepend(fmt::format("shape and slice '{}'", text));
    throw;
  }
}

TensorSlice ParseShapeAndSlice(std::string_view text, const Shape& whole) {
  const ShapeAndSlice parsed(text);
  if (parsed.whole != whole)
    throw InvalidArgument("shape and slice '{}': the saved tensor has the shape {}", text, whole);
  return parsed.slice;
}

TensorSlice DecodeTensorSlice(std::string_view proto, const Shape& whole) {
  return Resolve(DecodeExtents(proto), whole);
}

std::string TensorSliceKey(std::string_view name, std::string_view proto) {
  const std::vector<Extent> extents = DecodeExtents(proto);
  std::string key;
  AppendOrderedCount(0, key);
  AppendOrderedText(name, key);
  AppendOrderedCount(extents.size(), key);
  for (const Extent& extent : extents) {
    AppendOrderedInteger(extent.start, key);
    AppendOrderedInteger(extent.length, key);
  }
  return key;
}

void CopySlice(const TensorSlice& part, const Tensor& from, const TensorSlice& from_slice, Tensor& to,
               const TensorSlice& to_slice) {
  const int64_t width = part.shape.rank() == 0 ? 1 : part.shape.last();
  const auto locate = [&](int64_t element, const TensorSlice& slice) {
    int64_t offset = 0, stride = 1;
    for (int axis = part.shape.rank() - 1; axis >= 0; --axis) {
      offset += (element % part.shape[axis] + part.start[axis] - slice.start[axis]) * stride;
      element /= part.shape[axis];
      stride *= slice.shape[axis];
    }
    return offset;
  };
  for (int64_t element = 0; element < part.shape.size(); element += width) {
    CopyElements(from, locate(element, from_slice), to, locate(element, to_slice), width);
  }
}

}  // namespace plateau::core
