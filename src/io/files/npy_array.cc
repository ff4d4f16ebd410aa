#include "io/files/npy_array.h"

#include <utf8proc.h>

#include <algorithm>
#include <charconv>
#include <string>

#include "io/element.h"
#include "io/files/readers.h"
#include "io/text.h"

namespace plateau::core {
namespace {

constexpr size_t kMaxHeaderSize = 1 << 20, kMaxElementSize = 64 << 20;

// The header is a Python dict. This gives the text from the value of `key` on.
std::string_view ValueOf(std::string_view header, std::string_view key) {
  const size_t colon = header.find(':', header.find(key));
  if (colon == std::string_view::npos) throw DataLoss("the array's header has no {}", key);
  return TrimBlanks(header.substr(colon + 1));
}

Shape ParseShape(std::string_view tuple) {
  Shape shape;
  tuple = tuple.substr(0, tuple.find(')'));
  for (size_t at = 0; (at = tuple.find_first_not_of("(, L", at)) != std::string_view::npos;) {
    int64_t dim = 0;
    const auto [end, error] = std::from_chars(tuple.data() + at, tuple.data() + tuple.size(), dim);
    if (error != std::errc()) throw DataLoss("the array's header has the shape {}", Excerpt(tuple));
    shape.Append(dim);
    at = end - tuple.data();
  }
  return shape;
}

}  // namespace

NpyArray::NpyArray(ByteStream& bytes) : bytes_(bytes) {
  const std::string_view start = Take(kNpyMagic.size() + 2);
  if (!start.starts_with(kNpyMagic)) throw InvalidArgument("expected a NumPy array, got {}", Excerpt(start));
  const std::string_view size_bytes = Take(start[kNpyMagic.size()] == 1 ? 2 : 4);
  uint32_t size = 0;
  std::memcpy(&size, size_bytes.data(), size_bytes.size());
  if (size > kMaxHeaderSize) throw DataLoss("the array's header claims {} bytes", size);
  const std::string_view header = Take(size);

  ParseDescription(ValueOf(header, "descr"));
  shape_ = ParseShape(ValueOf(header, "shape"));
  const auto long_dims = std::ranges::count_if(shape_.dims(), [](int64_t dim) { return dim > 1; });
  if (ValueOf(header, "fortran_order").starts_with("True") && long_dims > 1) {
    throw Unimplemented(
        "the array is in column order, so its rows cannot be read in turn; save "
        "numpy.ascontiguousarray(array) instead");
  }
}

void NpyArray::ParseDescription(std::string_view description) {
  if (description.size() < 4 || (description[0] != '\'' && description[0] != '"')) {
    throw Unimplemented("the array has named fields; save one array for each input with numpy.savez");
  }
  description = description.substr(1, description.find(description[0], 3) - 1);
  big_endian_ = description[0] == '>';
  const char kind = description[1];
  if (kind == 'O') throw Unimplemented("the array holds pickled Python objects; save array.astype(str) instead");
  size_t count = 0;
  std::from_chars(description.data() + 2, description.data() + description.size(), count);

  if ((kind == 'S' || kind == 'U') && count > 0 && count <= kMaxElementSize / 4) {
    dtype_ = DType::kString;
    word_size_ = kind == 'U' ? 4 : 1;
    element_size_ = count * word_size_;
    return;
  }
  const std::string_view family = kind == 'f' ? "float" : kind == 'i' ? "int" : kind == 'u' ? "uint" : "complex";
  const std::optional<DType> dtype = kind == 'b' ? DType::kBool : DTypeFromName(fmt::format("{}{}", family, count * 8));
  if (std::string_view("bfiuc").find(kind) == std::string_view::npos || !dtype || ElementSize(*dtype) != count) {
    throw Unimplemented("arrays of the NumPy type {} cannot be read", Excerpt(description));
  }
  dtype_ = *dtype;
  element_size_ = count;
  word_size_ = IsComplex(dtype_) ? count / 2 : count;
}

std::string_view NpyArray::Take(size_t size) {
  const std::string_view taken = bytes_.Peek(size);
  if (taken.size() < size) throw DataLoss("the array is cut short");
  bytes_.Consume(size);
  return taken;
}

void NpyArray::Load(int64_t count) {
  loaded_ = Take(std::min<size_t>(count, SIZE_MAX / element_size_) * element_size_);
  for (size_t at = 0; big_endian_ && at < loaded_.size(); at += word_size_)
    std::reverse(&loaded_[at], &loaded_[at + word_size_]);
}

void NpyArray::Convert(ValueList& values) const {
  const auto* const bytes = reinterpret_cast<const std::byte*>(loaded_.data());
  if (dtype_ != DType::kString) return values.AppendNumbers(dtype_, bytes, loaded_.size() / element_size_);
  if (values.dtype() != DType::kString) throw InvalidArgument("expected {}, got strings", values.dtype());
  std::string text;
  for (size_t at = 0; at < loaded_.size(); at += word_size_) {
    char character[4] = {loaded_[at]};
    const int32_t code_point = word_size_ == 1 ? 0 : LoadElement<int32_t>(bytes + at, 0);
    if (code_point < 0 || code_point > 0x10FFFF)
      throw DataLoss("a string holds {:#x}, which is no character", code_point);
    text.append(character,
                word_size_ == 1 ? 1 : utf8proc_encode_char(code_point, reinterpret_cast<uint8_t*>(character)));
    if ((at + word_size_) % element_size_ != 0) continue;
    text.resize(text.find_last_not_of('\0') + 1);  // NumPy pads strings with zeros.
    values.AppendText(std::exchange(text, {}));
  }
}

}  // namespace plateau::core
