#pragma once

#include "io/byte_stream.h"
#include "io/value_list.h"

namespace plateau::core {

// An array in NumPy's .npy format, read piece by piece: numbers in either byte order, bytes or Unicode.
class NpyArray {
 public:
  // Reads the header. `bytes` must outlive the array.
  explicit NpyArray(ByteStream& bytes);

  const Shape& shape() const { return shape_; }

  DType dtype() const { return dtype_; }

  // Moves to the next `count` elements. Convert gives them in the dtype of `values`.
  void Load(int64_t count);
  void Convert(ValueList& values) const;

 private:
  void ParseDescription(std::string_view description);
  std::string_view Take(size_t size);

  ByteStream& bytes_;
  ChargedString loaded_{bytes_.account()};
  Shape shape_;
  DType dtype_ = DType::kInvalid;
  size_t element_size_ = 0;
  size_t word_size_ = 1;  // What the byte order applies to: a number, half of a complex one, or a character.
  bool big_endian_ = false;
};

}  // namespace plateau::core
