#include "tensor/tensor.h"

#include <cstring>

#include "tensor/copy.h"

namespace plateau::core {
namespace {

static_assert(sizeof(String) == ElementSize(DType::kString) && sizeof(Handle) == ElementSize(DType::kVariant));

[[noreturn]] void ThrowNoSize(DType dtype, const Shape& shape) {
  if (ElementSize(dtype) == 0)
    throw InvalidArgument("a tensor cannot have the dtype numbered {}", static_cast<int>(dtype));
  throw ResourceExhausted("cannot allocate a tensor of {}{}: its size overflows", dtype, shape);
}

inline size_t BytesFor(DType dtype, const Shape& shape) {
  const size_t width = ElementSize(dtype);
  size_t bytes = 0;
  if (width == 0 || __builtin_mul_overflow(shape.size(), width, &bytes)) ThrowNoSize(dtype, shape);
  return bytes;
}

std::span<Handle> HandlesOf(Block& block) {
  return {reinterpret_cast<Handle*>(block.data()), block.size() / sizeof(Handle)};
}

void ConstructElements(DType dtype, Block& block) {
  if (dtype == DType::kString) {
    ZeroBytes(block.data(), block.size());
  } else if (IsHandle(dtype)) {
    for (Handle& handle : HandlesOf(block)) new (&handle) Handle();
    block.OnRelease([](Block& released) {
      for (Handle& handle : HandlesOf(released)) handle.~Handle();
    });
  }
}

}  // namespace

Tensor Tensor::Allocate(const Account& account, DType dtype, const Shape& shape) {
  Block* block = Block::Allocate(account, BytesFor(dtype, shape));
  Tensor tensor(dtype, shape, block->data(), block);
  ConstructElements(dtype, *block);
  return tensor;
}

void Tensor::Reallocate(Workspace& workspace, DType dtype, const Shape& shape) {
  Recycle(workspace);
  block_ = workspace.Take(BytesFor(dtype, shape));
  data_ = block_->data();
  dtype_ = dtype;
  shape_ = shape;
  if (!IsPlain(dtype)) ConstructElements(dtype, *block_);
}

void Tensor::SetString(int64_t index, std::string_view text) {
  // `text` may be the element's own, which may lie inline.
  if (text.size() <= String::kInlineCapacity) {
    char copy[String::kInlineCapacity];
    text.copy(copy, text.size());
    std::memcpy(ResizeString(index, text.size()), copy, text.size());
  } else {
    std::memcpy(ResizeString(index, text.size()), text.data(), text.size());
  }
}

char* Tensor::ResizeString(int64_t index, size_t size) {
  String& element = MutableValues<String>()[index];
  if (size <= String::kInlineCapacity) return element.MakeInline(size);
  if (block_ == nullptr || size == SIZE_MAX) throw Internal("cannot write a string of {} bytes into {}", size, *this);
  char* text = block_->AllocateText(size + 1);
  text[size] = '\0';  // TensorFlow's own strings end with one, and some callers of the C API rely on that.
  element.MakeView(text, size);
  return text;
}

void Tensor::Narrow(int64_t first_element, const Shape& shape) {
  if (first_element < 0 || shape.size() > size() - first_element) ThrowBadView(first_element, shape);
  data_ += first_element * ElementSize(dtype_);
  shape_ = shape;
}

void Tensor::Bitcast(DType dtype, const Shape& shape) {
  if (!IsPlain(dtype) || !IsPlain(dtype_) || BytesFor(dtype, shape) != byte_size()) {
    throw InvalidArgument("cannot view {} as {}{}", *this, dtype, shape);
  }
  dtype_ = dtype;
  shape_ = shape;
}

std::string Tensor::ToString() const { return has_value() ? fmt::format("{}{}", dtype_, shape_) : "no value"; }

void Tensor::ThrowWrongDType(DType wanted) const {
  throw InvalidArgument("expected a tensor of {}, got {}", wanted, *this);
}

void Tensor::ThrowBadView(int64_t first_element, const Shape& shape) const {
  if (first_element != 0)
    throw InvalidArgument("{} has no part of shape {} at element {}", *this, shape, first_element);
  throw InvalidArgument("cannot give the {} values of {} the shape {}, which has {}", size(), *this, shape,
                        shape.size());
}

Object* Tensor::FirstObject(std::string_view wanted) const {
  if (!IsHandle(dtype_) || size() == 0) throw InvalidArgument("expected a {}, got {}", wanted, *this);
  Object* object = Values<Handle>()[0].get();
  if (object == nullptr) throw InvalidArgument("expected a {}, got an empty handle", wanted);
  return object;
}

}  // namespace plateau::core
